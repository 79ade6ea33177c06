// Package root describes what starts a cluster: its first Kustomization, its source and its FluxInstance.
// The renderer takes them at their word, since nothing else could be checked otherwise.
package root

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.root. It is empty for a fragment and for a remote cluster.
type Facts struct {
	// MissingSource is present where the root Kustomization names a source that the cluster lacks.
	MissingSource *MissingSource `json:"missing_source"`
	// Instance is present where a FluxInstance follows a Git repository.
	Instance *Instance `json:"instance"`
	// Redirect is the first field by which the change makes the cluster follow another URL or ref.
	Redirect *Redirect `json:"redirect"`
}

// MissingSource is the source of a root, with at least one sign of a mistake. Without one, whatever
// bootstrapped the cluster may have made the source.
type MissingSource struct {
	Subject facts.OwnerName `json:"subject"`
	Wanted  string          `json:"wanted"`
	// Similar is a source in the root's own file, or one with nearly the wanted name.
	Similar string `json:"similar,omitempty"`
	// WasInGit is true where the base's root had its source in Git, and nothing unrendered may hold it.
	WasInGit bool `json:"was_in_git"`
	// Former is the source that the base named, if the wanted one is a near miss of it.
	Former string `json:"former,omitempty"`
}

// Instance is a FluxInstance, which may follow this repository or another.
type Instance struct {
	Subject facts.OwnerName `json:"subject"`
	// LostPath is true where only the base has sync.path.
	LostPath bool `json:"lost_path"`
	// MissingFolder is the folder of sync.path, if this repository lacks it.
	MissingFolder string `json:"missing_folder,omitempty"`
	// FollowsRepository is true where that folder is a near miss of the cluster's, or where the base
	// had the same URL and a folder that existed.
	FollowsRepository bool `json:"follows_repository"`
	// ClusterFolder is the path that would name the cluster's folder.
	ClusterFolder string `json:"cluster_folder"`
}

// Redirect is a changed field of the root's GitRepository or FluxInstance.
type Redirect struct {
	Subject facts.OwnerName `json:"subject"`
	Path    model.Path      `json:"path"`
	From    string          `json:"from"`
	To      string          `json:"to"`
	// Misspelt is true for a near miss of the old ref that the clone does not know as a branch.
	Misspelt bool `json:"misspelt"`
}

// Build prepares the family.
func Build(ctx context.Context, source *facts.Source) (out Facts, err error) {
	if source.Root == nil || source.Root.Entry.Fragment {
		return out, nil
	}
	out.MissingSource = missingSource(source)
	if object := source.Root.Instance(); object != nil {
		if out.Instance, err = instance(source, object); err != nil {
			return out, err
		}
	}
	if source.BaseRoot != nil {
		out.Redirect, err = redirect(ctx, source)
	}
	return out, err
}

// LacksSource reports whether an object is the root Kustomization, and MissingSource tells of it.
func LacksSource(source *facts.Source, object *model.Object) bool {
	root := source.Root
	return root != nil && !root.Entry.Fragment && root.Owner().Object == object && missingSource(source) != nil
}

func sourceNamedBy(owner *model.Owner) model.Ref {
	ref := model.Map(owner.Object.Manifest, "spec", "sourceRef")
	namespace := cmp.Or(model.Text(ref, "namespace"), owner.Namespace)
	return model.Ref{Kind: model.Text(ref, "kind"), Namespace: namespace, Name: model.Text(ref, "name")}
}

func missingSource(source *facts.Source) *MissingSource {
	root := source.Root.Owner()
	wanted := sourceNamedBy(root)
	if root.Synthetic || !root.Rendered || root.Source != nil || model.IsUnknown(wanted.ID()) ||
		source.Root.Instance() != nil {
		return nil
	}
	missing := &MissingSource{Subject: source.Head.NameOf(root.Object), Wanted: wanted.String()}
	for _, object := range slices.Concat(source.Cluster.Objects, source.Cluster.Externals) {
		switch {
		case object.Group() != model.SourceGroup || object.Kind == "HelmRepository" || object.Kind == "HelmChart":
		case object.ID() == wanted.ID():
			return nil
		case object.File == root.Object.File && object.File != "",
			object.Namespace == wanted.Namespace && model.IsTypo(object.Name, wanted.Name):
			missing.Similar = object.String()
		}
	}
	if source.BaseRoot != nil && !source.BaseRoot.Owner().Synthetic {
		before := source.BaseRoot.Owner()
		missing.WasInGit = before.Source != nil && before.Source.Owner != nil && source.Cluster.Complete()
		if former := sourceNamedBy(before); model.IsTypo(former.ID(), wanted.ID()) {
			missing.Former = former.String()
		}
	}
	if missing.Similar == "" && !missing.WasInGit && missing.Former == "" {
		return nil
	}
	return missing
}

func instance(source *facts.Source, object *model.Object) (*Instance, error) {
	entry, before := source.Root.Entry, source.BaseRoot.Instance()
	sync := model.Map(object.Manifest, "spec", "sync")
	out := &Instance{
		Subject: source.Head.NameOf(object), ClusterFolder: strings.TrimPrefix(entry.Path, entry.Base+"/"),
		LostPath: before != nil && model.Field(before.Manifest, "spec", "sync", "path") != nil && sync["path"] == nil,
	}
	dir, exists, err := source.Root.FolderOf(object)
	if exists || err != nil || (model.Pending{Variables: true}).In(dir) {
		return out, err
	}
	out.MissingFolder, out.FollowsRepository = dir, model.Nearest(dir, []string{entry.Path}) != ""
	url := model.Text(sync, "url")
	if !out.FollowsRepository && before != nil && model.Text(before.Manifest, "spec", "sync", "url") == url {
		_, out.FollowsRepository, err = source.BaseRoot.FolderOf(before)
	}
	return out, err
}

var (
	repositoryFields = []model.Path{
		{"spec", "url"}, {"spec", "ref", "branch"}, {"spec", "ref", "name"},
		{"spec", "ref", "tag"}, {"spec", "ref", "semver"}, {"spec", "ref", "commit"},
	}
	instanceFields = []model.Path{{"spec", "sync", "url"}, {"spec", "sync", "ref"}}
)

func redirect(ctx context.Context, source *facts.Source) (*Redirect, error) {
	before, after, fields := source.BaseRoot.Owner().Source, source.Root.Owner().Source, repositoryFields
	if before == nil || after == nil || after.Kind != "GitRepository" {
		before, after, fields = source.BaseRoot.Instance(), source.Root.Instance(), instanceFields
	}
	if before == nil || after == nil {
		return nil, nil
	}
	for _, field := range fields {
		old, _ := field.Get(before.Manifest)
		now, _ := field.Get(after.Manifest)
		from, to, isURL := model.Text(old), model.Text(now), field[len(field)-1] == "url"
		if isURL {
			from, to = strings.TrimSuffix(from, ".git"), strings.TrimSuffix(to, ".git")
		}
		if from == to || to == "" || model.IsUnknown(from+to) {
			continue
		}
		out := &Redirect{Subject: source.Head.NameOf(after), Path: field, From: from, To: to}
		if isURL || !model.IsTypo(from, to) {
			return out, nil
		}
		known, err := source.HasBranch(ctx, strings.TrimPrefix(to, "refs/heads/"))
		out.Misspelt = !known
		return out, err
	}
	return nil, nil
}
