package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// include is an entry of a GitRepository's spec.include. into is the ID of the files that it adds to.
type include struct {
	into     string
	other    *artifact.Artifact
	from, to string
}

// packaged does to a source's files what source-controller does, in its order: the sparse checkout,
// the includes, then the ignore rules. id is equal for equal files.
func (s sourceReader) packaged(ctx context.Context, files *artifact.Artifact, id string, object *model.Object, ref reference) (*artifact.Artifact, error) {
	spec := model.Map(manifestOf(object), "spec")
	var sparse []string
	for _, dir := range model.List(spec, "sparseCheckout") {
		sparse = append(sparse, model.Text(dir))
	}
	if len(sparse) > 0 {
		if err := needKnown(object, model.PathOf("spec", "sparseCheckout")); err != nil {
			return nil, err
		}
	}
	files = files.Sparse(sparse)
	for i, dir := range sparse {
		if held, err := files.Holds(dir); err != nil {
			return nil, err
		} else if !held {
			failure := &manifest.Failure{
				Message: fmt.Sprintf("%s lists %s under sparseCheckout, and its checkout has no such folder", object, dir),
				Help:    "source-controller then fails the whole GitRepository; drop the entry, or spell it from the repository's top",
			}
			if err := s.sourceFails(ref, failure.At(object, "spec", "sparseCheckout", i)); err != nil {
				return nil, err
			}
		}
	}
	id += fmt.Sprintf(" %q", sparse)
	for i, entry := range model.List(spec, "include") {
		name := model.Text(entry, "repository", "name")
		other, err := s.artifact(ctx, reference{
			key:    cluster.ID{Group: model.SourceGroup, Kind: "GitRepository", Namespace: object.Namespace, Name: name},
			holder: object, path: model.Path{"spec", "include", i, "repository"}, depth: ref.depth + 1,
		})
		if err != nil {
			return nil, err
		}
		from, to := model.Text(entry, "fromPath"), cmp.Or(model.Text(entry, "toPath"), name)
		joined, err := s.in.repo.includes.Get(include{id, other, from, to}, func() (*artifact.Artifact, error) {
			return files.Include(other, from, to)
		})
		if err == nil {
			files = joined
		} else if err := s.sourceFails(ref, manifest.FailureOf(fmt.Errorf("the include of %s: %w", name, err)).At(object, "spec", "include", i)); err != nil {
			return nil, err
		}
		id += fmt.Sprintf(" with %p %q %q", other, from, to) // Equal artifacts are one value.
	}
	ignore := model.Text(spec, "ignore")
	return s.in.repo.artifacts.Get(fmt.Sprintf("%s %q", id, ignore), func() (*artifact.Artifact, error) { return files.Filter(ignore) })
}

// sourceFails ends the render of an owner whose source fails. The cluster's own source fails only the
// root, and the rest is still checked, since nothing else would be.
func (s sourceReader) sourceFails(ref reference, failure *manifest.Failure) error {
	switch {
	case failure == nil:
	case ref.key != s.in.root.homes[0]:
		return failure
	case s.in.isRoot:
		s.out.failures = append(s.out.failures, ownerFailure{err: failure, key: "source " + failure.Path.String()})
	}
	return nil
}

// checkRef refuses a ref that source-controller finds in no repository. That holds also where the
// work tree or a folder takes the place of the source.
func checkRef(object *model.Object) *manifest.Failure {
	ref := model.Map(manifestOf(object), "spec", "ref")
	if ref == nil || model.IsUnknown(ref) {
		return nil
	}
	failure, field := refFailure(object.Kind, ref)
	if failure == nil {
		return nil
	}
	failure.Message = object.String() + ": " + failure.Message
	return failure.At(object, "spec", "ref", field)
}

// checkSyncRef does the same for the source that Flux Operator makes of a FluxInstance.
func checkSyncRef(instance *model.Object) *manifest.Failure {
	sync := model.Map(manifestOf(instance), "spec", "sync")
	if sync == nil || model.IsUnknown(sync["ref"]) {
		return nil
	}
	failure, _ := refFailure(model.Text(sync, "kind"), map[string]any{"name": sync["ref"], "tag": sync["ref"]})
	if failure == nil {
		return nil
	}
	failure.Message = "the source of " + instance.String() + ": " + failure.Message
	return failure.At(instance, "spec", "sync", "ref")
}

func refFailure(kind string, ref map[string]any) (failure *manifest.Failure, field string) {
	switch name := model.Text(ref, "name"); {
	case kind == "OCIRepository":
		request := source.OCIRequest{Tag: model.Text(ref, "tag"), SemVer: model.Text(ref, "semver"), Digest: model.Text(ref, "digest")}
		if err := request.CheckReference(); err != nil && request.Digest != "" {
			return manifest.FailureOf(err), "digest"
		} else if err != nil {
			return manifest.FailureOf(err), "tag"
		}
	case kind == "GitRepository" && model.Text(ref, "commit") == "" && name != "" && name != "HEAD" && !strings.HasPrefix(name, "refs/"):
		return &manifest.Failure{
			Message: fmt.Sprintf("Flux finds no reference %q, because it needs the full name, which starts with refs/", name),
			Help:    fmt.Sprintf("write refs/heads/%[1]s for a branch, or refs/tags/%[1]s for a tag", name),
		}, "name"
	}
	return nil, ""
}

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
			s.out.unknown(model.Warning, model.Place{
				Object: ref.holder, Path: ref.path.With("name"),
			}, "submodule "+module, message+", so nothing in it is applied", help)
		default:
			refused[name] = &manifest.Failure{Message: message, Help: help, Path: model.PathOf("spec", "path")}
		}
	}
	if hidden == nil {
		return files, nil
	}
	return &artifact.Artifact{
		Tree: tree.Unreadable(tree.Without(files.Tree, hidden), refused), Origin: files.Origin,
		Unfiltered: files.Unfiltered,
	}, nil
}

// isSearched reports whether Flux, which lists the manifests of a path without a kustomization
// file, would come to a folder below it.
func isSearched(files tree.Tree, top, dir string) (bool, error) {
	if dir == top || !tree.Within(dir, top) {
		return false, nil
	}
	for dir != top {
		dir = path.Dir(dir)
		for _, name := range kustomization.Names {
			if kind, err := tree.Stat(files, path.Join(dir, name)); kind == tree.File || err != nil {
				return false, err
			}
		}
	}
	return true, nil
}
