package kustomize

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// prepare finds or generates the path's kustomization file and folds the Flux fields into it.
func (j *job) prepare() *manifest.Failure {
	dir := path.Join(artifactMount, j.Dir)
	if j.files.kind(dir) != tree.Folder {
		return &manifest.Failure{Path: model.PathOf("spec", "path"), Message: fmt.Sprintf("the path %s %s", j.Dir, j.files.whyMissing(dir, tree.Folder))}
	}
	top := &kustomization{dir: dir, file: j.files.kustomizationIn(dir)}
	var own types.Kustomization
	if top.file == "" || j.Only != nil {
		top.file, top.generated = path.Join(dir, konfig.DefaultKustomizationFileName()), true
		for _, name := range j.resources(dir) {
			own.Resources = append(own.Resources, "./"+name)
		}
	} else {
		data, err := j.files.read(top.file)
		if err == nil {
			err = yaml.Unmarshal(data, &own)
		}
		if err != nil {
			return j.files.blame(top.file, err)
		}
	}
	// So Flux keeps the file from being empty.
	if len(own.Resources) == 0 && top.generated {
		own.Namespace = "_placeholder"
	} else if len(own.Resources) == 0 {
		own.BuildMetadata = []string{types.OriginAnnotations}
	}
	if j.files.stopped != nil {
		return manifest.FailureOf(j.files.stopped)
	}
	top.Kustomization, top.own = own, own
	if len(j.Spec) > 0 {
		var failure *manifest.Failure
		if top.Kustomization, failure = j.fold(dir, own); failure != nil {
			return failure
		}
	}
	j.top, j.files.top = top, top
	return nil
}

// resources lists what Flux puts in a generated kustomization file.
func (j *job) resources(dir string) []string {
	if j.Only != nil {
		return j.Only
	}
	var names []string
	for _, entry := range j.files.list(dir) {
		child := path.Join(dir, entry.Name)
		switch extension := path.Ext(entry.Name); {
		case entry.IsDir && j.files.kustomizationIn(child) == "":
			for _, name := range j.resources(child) {
				names = append(names, entry.Name+"/"+name)
			}
		case entry.IsDir, extension == ".yaml", extension == ".yml":
			names = append(names, entry.Name)
		}
	}
	return names
}

// fold calls Flux's generator. That reads only from disk, so it gets a folder with the one file.
func (j *job) fold(dir string, own types.Kustomization) (folded types.Kustomization, failure *manifest.Failure) {
	spec := maps.Clone(map[string]any(j.Spec))
	if spec["ignoreMissingComponents"] == true {
		delete(spec, "ignoreMissingComponents")
		spec["components"] = slices.DeleteFunc(slices.Clone(model.List(spec, "components")), func(component any) bool {
			name := model.Text(component)
			return fluxkustomize.IsLocalRelativePath(name) && j.files.kind(path.Join(dir, name)) == tree.Missing
		})
	}
	var data []byte
	var refusal error
	err := withScratchFile(own, func(scratch string) {
		generator := fluxkustomize.NewGenerator("", unstructured.Unstructured{Object: map[string]any{"spec": spec}})
		data, _, _, refusal = generator.GenerateManifest(scratch)
	})
	if err != nil {
		j.noScratch = true
		return folded, &manifest.Failure{Unchecked: true, Cause: "scratch", Message: "cannot use the temporary folder: " + err.Error(), Help: "free some room, or set TMPDIR"}
	}
	if refusal == nil {
		refusal = yaml.Unmarshal(data, &folded)
	}
	if refusal != nil {
		return folded, &manifest.Failure{Path: model.PathOf("spec"), Message: manifest.Shorten(refusal.Error())}
	}
	if len(model.List(spec, "buildMetadata")) == 0 {
		folded.BuildMetadata = own.BuildMetadata // The generator takes the scratch file for the user's.
	}
	return folded, nil
}

func withScratchFile(content types.Kustomization, use func(dir string)) (err error) {
	data, err := yaml.Marshal(content)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gitlint-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.WriteFile(filepath.Join(dir, konfig.DefaultKustomizationFileName()), data, 0o600); err != nil {
		return err
	}
	use(dir)
	return nil
}
