package render

import (
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// withoutSubmodules takes from this repository's files what a GitRepository without
// recurseSubmodules lacks. A build that asks for such a folder fails, and says why.
func (s sourceReader) withoutSubmodules(files *artifact.Artifact, object *model.Object, ref reference) (*artifact.Artifact, error) {
	top := files.Origin(".")
	if top == "" || object == nil || object.Kind != "GitRepository" || model.Field(object.Manifest, "spec", "recurseSubmodules") == true {
		return files, nil
	}
	var hidden []string
	refused := map[string]error{}
	help := "set spec.recurseSubmodules: true on " + object.String()
	for _, module := range s.in.repo.Submodules {
		if module == top || !tree.Within(module, top) {
			continue
		}
		name, message := strings.TrimPrefix(module, top+"/"), "Flux does not check out the submodule "+module
		hidden = append(hidden, name)
		if ref.wanted == "" {
			continue
		}
		searched, err := isSearched(files, ref.wanted, name)
		switch {
		case err != nil:
			return nil, err
		case searched:
			s.out.unknown(model.Warning, model.Place{Object: ref.holder, Path: ref.path.With("name")}, "submodule "+module, message+", so nothing in it is applied", help)
		default:
			refused[name] = &manifest.Failure{Message: message, Help: help, Path: model.PathOf("spec", "path")}
		}
	}
	if hidden == nil {
		return files, nil
	}
	return &artifact.Artifact{Tree: tree.Unreadable(tree.Without(files.Tree, hidden), refused), Origin: files.Origin, Unfiltered: files.Unfiltered}, nil
}

// isSearched reports whether Flux, which lists the manifests of a path without a kustomization
// file, would come to a folder below it.
func isSearched(files tree.Tree, top, dir string) (bool, error) {
	if dir == top || !tree.Within(dir, top) {
		return false, nil
	}
	for dir != top {
		dir = path.Dir(dir)
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			if kind, err := tree.Stat(files, path.Join(dir, name)); kind == tree.File || err != nil {
				return false, err
			}
		}
	}
	return true, nil
}
