package render

import (
	"cmp"
	"path"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Tenant is a repository that the clusters of a fleet apply. Repository.Tree then has its files, and those of
// the fleet under model.FleetDir.
type Tenant struct {
	// IDs are the git.RepositoryID of each of its URLs.
	IDs []string
	// Names are words by which a release's values may name it.
	Names []string
}

// StandsIn reports whether the tenant's files take the place of a source, which may be nil.
func (r *Repository) StandsIn(source *model.Object) bool {
	return source != nil && (r.hasTenantsURL(source) || r.isTenants(r.Folders[source.ID()]))
}

func (r *Repository) hasTenantsURL(source *model.Object) bool {
	return r.Tenant != nil && source != nil && source.Kind == "GitRepository" &&
		slices.Contains(r.Tenant.IDs, git.RepositoryID(model.Text(source.Manifest, "spec", "url")))
}

func (r *Repository) isTenants(folder Folder) bool {
	return r.Tenant != nil && folder.Path != "" && folder.Outside == nil && folder.Revision == nil && !model.InFleet(folder.Path)
}

// folder is a folder of the tree. A build of the tenant's files can read none of the fleet's.
func (r *Repository) folder(name string) (files *artifact.Artifact, id string) {
	whole := r.Tree
	if r.Tenant != nil && !model.InFleet(name) {
		whole = tree.Without(whole, []string{model.FleetDir})
	}
	return artifact.InRepository(whole, name), "here " + name
}

// borrows reports whether the tenant has a Kustomization build files that may be the fleet's. source may be nil.
func (r *Repository) borrows(kustomization, source *model.Object) bool {
	if r.Tenant == nil || r.StandsIn(source) && model.Field(source.Manifest, "spec", "include") == nil {
		return false
	}
	return r.StandsIn(source) || IsTenants(kustomization)
}

// IsTenants reports whether an object in a fleet's cluster, or an owner above it, comes from the tenant's files.
func IsTenants(object *model.Object) bool {
	return slices.ContainsFunc(object.Lineage(), func(owner *model.Owner) bool {
		return slices.ContainsFunc(owner.Files, func(file string) bool { return !model.InFleet(file) })
	})
}

// mappedChart is the name of a chart in the folder that the config gives for a HelmRepository. A tenant may build
// only some of a HelmRepository's charts, so the others are not mapped, and its folder may be the chart itself.
func (t *task) mappedChart(ref reference, chart string) (name string, mapped bool, err error) {
	folder, mapped := t.repo.Folders[ref.key.Ref().ID()]
	if !t.repo.isTenants(folder) {
		return chart, mapped, nil
	}
	for _, name := range []string{tree.Clean(chart), "."} {
		file := path.Join(folder.Path, name, "Chart.yaml")
		if kind, err := tree.Stat(t.repo.Tree, file); err != nil {
			return "", false, err
		} else if kind != tree.File {
			continue
		}
		if name != "." {
			return chart, true, nil
		}
		data, err := t.repo.Tree.Read(file)
		var metadata map[string]any
		// The render reports a Chart.yaml that does not parse.
		return name, manifest.Unmarshal(data, &metadata) != nil || model.Text(metadata, "name") == path.Base(chart), err
	}
	return chart, false, nil
}

// sourceOf describes the files that a Kustomization builds, where those are not the repository's.
func (r *Repository) sourceOf(owner *model.Owner, files *artifact.Artifact) *model.Source {
	source := &model.Source{Ref: sourceRefOf(owner.Object).key.Ref(), Files: files}
	spec := model.Map(manifestOf(owner.Source), "spec")
	if _, mapped := r.Folders[source.Ref.ID()]; mapped || source.Ref.Kind != "GitRepository" || spec["include"] != nil {
		return source
	}
	if ref := model.Map(spec, "ref"); ref["semver"] == nil {
		source.Remote = model.Text(spec, "url")
		source.Revision = cmp.Or(model.Text(ref, "commit"), model.Text(ref, "name"), model.Text(ref, "tag"), branchOf(ref))
	}
	return source
}
