// Package kustomize builds a Flux Kustomization's path with kustomize's library.
package kustomize

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/worker"
)

// specFields are the fields of a Flux Kustomization that take part in the build.
var specFields = []string{
	"targetNamespace", "namePrefix", "nameSuffix", "patches", "patchesStrategicMerge", "patchesJson6902",
	"images", "components", "ignoreMissingComponents", "buildMetadata",
}

// Builder has workers build, and remembers. It is safe for concurrent use.
type Builder struct {
	Memo   *memo.Store
	Limits worker.Limits
	// Remote gets remote bases.
	Remote *source.Client
}

// Request is one build.
type Request struct {
	Artifact *artifact.Artifact
	Dir      string
	// Spec is the Flux Kustomization's, or nil.
	Spec map[string]any
	// Only, if set, builds these files of Dir and ignores its kustomization file.
	Only []string
	// Borrowed is true where the author of Spec may not see the Secrets in the files. A patch can turn a Secret into
	// anything, so all their values then count as copied.
	Borrowed bool
}

// Result is a build's output before substitution. Names are those in the artifact.
type Result struct {
	Objects []Object
	// Files were read by the build.
	Files []string
	// Secrets are the values that replacements and vars copy out of Secrets.
	Secrets []string
	Idle    []IdlePatch
	// Matched are the other targets in kustomization files.
	Matched []IdlePatch
	// GitBases are the places that name a remote Git base, each with its address as Message.
	GitBases []*manifest.Failure
	Failure  *manifest.Failure
	// Stopped is true where the worker ended without a result.
	Stopped bool
	// Parts are the CRDs' schemas until they are stored. Schemas loads them.
	Parts   memo.Parts
	Schemas model.SchemaLoader `json:"-"`
}

// TakeParts implements memo.Divisible.
func (r *Result) TakeParts() (parts memo.Parts) {
	parts, r.Parts = r.Parts, nil
	return parts
}

// CauseScratch marks a failure to use the temporary folder. It says nothing about the inputs, so no cache may keep it.
const CauseScratch = "scratch"

// Transient implements memo.Transient.
func (r *Result) Transient() bool {
	return r.Stopped || r.Failure != nil && r.Failure.Cause == CauseScratch
}

// Object is one built manifest.
type Object struct {
	Body manifest.Body
	// Digest is that of Body.
	Digest, SchemaDigest string
	// These say what substitution would meet in Body and in the schemas.
	HasDollar, SchemasHaveDollar, SchemasHaveExpression bool
	// File declared the object. For a generated one it is the kustomization file.
	File      string
	Generated bool
	// Writers may be nil, except from Trace.
	Writers []Writer
	Misread []model.WrittenValue
}

// Build runs kustomize as kustomize-controller does. A failure of the build is part of the result.
func (b *Builder) Build(ctx context.Context, request Request) (*Result, error) {
	return b.remembered(ctx, request, false)
}

// Patch builds one object with a Flux Kustomization's patches, which may also delete it.
func (b *Builder) Patch(ctx context.Context, object map[string]any, patches []any) ([]Object, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	files := artifact.Foreign(tree.Memory(map[string][]byte{"object.yaml": data}))
	built, err := b.Build(ctx, Request{Artifact: files, Dir: ".", Spec: map[string]any{"patches": patches}})
	if err != nil {
		return nil, err
	}
	if built.Failure != nil {
		return nil, built.Failure
	}
	return built.Objects, nil
}

func (b *Builder) remembered(ctx context.Context, request Request, trace bool) (*Result, error) {
	spec := map[string]any{}
	for _, field := range specFields {
		if value := request.Spec[field]; value != nil {
			spec[field] = value
		}
	}
	o := workerRequest{Dir: request.Dir, Spec: spec, Only: request.Only, Borrowed: request.Borrowed, Trace: trace}
	key := cache.KeyOf("kustomize", strconv.FormatBool(trace), request.Artifact.Origin("."), request.Dir, cache.Digest(spec),
		strings.Join(request.Only, "\x00"), strconv.FormatBool(request.Borrowed))
	build := b.computation(ctx, request.Artifact, o)
	shared, err := memo.Do(b.Memo, key, build.Answer, build.Compute)
	if err != nil {
		return nil, err
	}
	result := *shared
	// Schemas may be loaded after ctx has ended.
	result.Schemas = manifest.SchemasOf(b.Memo, b.computation(context.WithoutCancel(ctx), request.Artifact, o))
	return &result, nil
}

// job is one build, with the further runs that explain it.
type job struct {
	workerRequest
	files *mounts
	// top is the kustomization file that Flux would write.
	top *kustomization
}

func (j *job) build() *Result {
	built, bodies, failure := j.output(nil)
	if failure != nil {
		return &Result{Failure: failure}
	}
	result := &Result{GitBases: slices.Clone(j.files.gitBases)}
	origins, predicted := j.origins(bodies)
	f := &prediction{holds: predicted, reached: map[string]bool{}}
	for i, body := range bodies {
		object := Object{Body: body, File: artifactName(origins[i].file), Generated: origins[i].generated}
		if predicted {
			object.Writers = j.writers(origins[i], f.selection(origins[i], body))
			object.Misread = j.misread(origins[i], body, f.selection(origins[i], body))
		}
		if !isKustomizationFile(body) {
			result.Objects = append(result.Objects, object)
		}
	}
	if !f.holds {
		for i := range result.Objects {
			result.Objects[i].Writers = nil
		}
	}
	result.Idle = j.idlePatches(built, func(p patch) bool { return predicted && !f.reached[p.id()] })
	result.Matched = j.matchedPatches(result.Idle)
	return result
}

func (j *job) output(change patchChange) (resmap.ResMap, []manifest.Body, *manifest.Failure) {
	if failure := j.prepare(); failure != nil {
		return nil, nil, failure
	}
	built, err := j.run(change)
	if err != nil {
		return nil, nil, j.diagnose(err)
	}
	bodies := make([]manifest.Body, built.Size())
	for i, res := range built.Resources() {
		bodies[i], err = manifest.FromNode(&res.RNode)
		if err != nil {
			return nil, nil, j.diagnose(err)
		}
	}
	return built, bodies, nil
}

// isKustomizationFile recognises what Flux drops from the output.
func isKustomizationFile(body manifest.Body) bool {
	return model.RefOf(body).Is("kustomize.config.k8s.io", "Kustomization")
}

func (j *job) run(change patchChange) (built resmap.ResMap, err error) {
	j.files.change, j.files.stopped, j.files.lastRead = change, nil, ""
	err = manifest.InKustomize(func() (err error) {
		options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
		built, err = krusty.MakeKustomizer(options).Run(j.files, filepath.FromSlash(j.top.dir))
		return err
	})
	return built, err
}

// prepare finds or generates the path's kustomization file and folds the Flux fields into it.
func (j *job) prepare() *manifest.Failure {
	dir := path.Join(artifactMount, j.Dir)
	if j.files.kind(dir) != tree.Folder {
		return &manifest.Failure{
			Path:    model.PathOf("spec", "path"),
			Message: fmt.Sprintf("the path %s %s", j.Dir, j.files.whyMissing(dir, tree.Folder)),
		}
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
	// Flux adds these, since kustomize refuses an empty file.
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
		top.Kustomization, failure = j.fold(dir, own)
		if failure != nil {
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

// fold adds the Flux Kustomization's fields to a kustomization.
func (j *job) fold(dir string, own types.Kustomization) (folded types.Kustomization, failure *manifest.Failure) {
	spec := maps.Clone(map[string]any(j.Spec))
	if spec["ignoreMissingComponents"] == true {
		delete(spec, "ignoreMissingComponents")
		spec["components"] = slices.DeleteFunc(slices.Clone(model.List(spec, "components")), func(component any) bool {
			name := model.Text(component)
			return fluxkustomize.IsLocalRelativePath(name) && j.files.kind(path.Join(dir, name)) == tree.Missing
		})
	}
	data, refusal, err := generate(own, spec)
	if err != nil {
		return folded, &manifest.Failure{
			Unchecked: true, Cause: CauseScratch, Message: "cannot use the temporary folder: " + err.Error(),
			Help: "free some room, or set TMPDIR",
		}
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

// generate calls Flux's generator, which may refuse the spec. It reads only from disk, so it gets a scratch folder.
func generate(own types.Kustomization, spec map[string]any) (folded []byte, refusal, err error) {
	data, err := yaml.Marshal(own)
	if err != nil {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp("", "gitlint-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.WriteFile(filepath.Join(dir, konfig.DefaultKustomizationFileName()), data, 0o600); err != nil {
		return nil, nil, err
	}
	generator := fluxkustomize.NewGenerator("", unstructured.Unstructured{Object: map[string]any{"spec": spec}})
	folded, _, _, refusal = generator.GenerateManifest(dir)
	return folded, refusal, nil
}
