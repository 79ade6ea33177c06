package gate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Root is what starts a cluster: its first Kustomization, and its FluxInstance if it has one.
// The renderer takes both at their word, since nothing else could be checked otherwise.
type Root struct {
	Entry   model.EntryPoint
	Repo    tree.Tree
	Cluster *model.Cluster
}

func (r *Root) owner() *model.Owner { return r.Cluster.Owners[0] }

// instance is the FluxInstance that follows a Git repository, or nil.
func (r *Root) instance() *model.Object {
	for _, object := range slices.Concat(r.Cluster.Objects, []*model.Object{r.Entry.Declared}) {
		if object != nil && object.Is(model.OperatorGroup, "FluxInstance") && model.Text(object.Manifest, "spec", "sync", "kind") == "GitRepository" {
			return object
		}
	}
	return nil
}

func pathField(object *model.Object) model.Path {
	if object.Kind == "FluxInstance" {
		return model.PathOf("spec", "sync", "path")
	}
	return model.PathOf("spec", "path")
}

func textAt(object *model.Object, field model.Path) string {
	value, _ := field.Get(object.Manifest)
	return model.Text(value)
}

// folderOf is the folder that a root Kustomization or a FluxInstance names.
func (r *Root) folderOf(object *model.Object) string {
	return path.Join(r.Entry.Base, tree.Clean(textAt(object, pathField(object))))
}

func (r *Root) hasFolder(dir string) (bool, error) {
	kind, err := tree.Stat(r.Repo, dir)
	if errors.Is(err, fs.ErrPermission) {
		return true, nil
	}
	return kind == tree.Folder, err
}

// Handover finds out whether the entry's folder gives its root another path. Flux applies that, and
// from then on builds the other folder alone. It returns the entry to render instead, or nil. before
// is nil without a base, and clusters are the repository's.
func (r *Root) Handover(before *Root, clusters []model.EntryPoint) (*model.EntryPoint, error) {
	if !r.owner().Synthetic || r.Entry.Fragment {
		return nil, nil
	}
	// It takes the base, or a target that is a cluster, to tell a root from any other Kustomization.
	id, wasRoot := r.owner().ID(), before != nil && !before.owner().Synthetic
	if wasRoot {
		id = before.owner().ID()
	}
	var declared *model.Object
	if at := slices.IndexFunc(r.owner().Objects, func(object *model.Object) bool { return object.ID() == id }); at >= 0 {
		declared = r.owner().Objects[at]
	} else if before != nil && before.instance() != nil && before.folderOf(before.instance()) == before.Entry.Path {
		declared, wasRoot = r.instance(), true
	}
	if declared == nil {
		return nil, nil
	}
	target := r.folderOf(declared)
	isCluster := slices.ContainsFunc(clusters, func(c model.EntryPoint) bool { return c.Path == target && c.Declared == nil })
	if exists, err := r.hasFolder(target); !exists || target == r.Entry.Path || !wasRoot && !isCluster {
		return nil, err
	}
	root := &model.Object{Ref: declared.Ref, Key: declared.ID(), Manifest: declared.Manifest, File: cmp.Or(declared.File, declared.Owner.Object.File)}
	return &model.EntryPoint{Name: r.Entry.Name, Path: target, Base: r.Entry.Base, Declared: root}, nil
}

// HandoverGap tells that a cluster's own folder is no longer applied.
func HandoverGap(from, to model.EntryPoint) model.Verdict {
	return model.Verdict{
		Rule: model.NotRendered, Severity: model.Warning, Subject: to.Declared, Key: "handover", At: model.Place{Object: to.Declared, Path: pathField(to.Declared)},
		Message: fmt.Sprintf("%s was not checked: its root makes Flux apply %s in its place", from.Path, to.Path),
		Help:    fmt.Sprintf("set the path to ./%s, or delete that folder if the cluster has moved", strings.TrimPrefix(from.Path, from.Base+"/")),
	}
}

// Faults are the mistakes after which a cluster no longer follows Git. before is nil without a base.
// hasBranch reports whether the clone knows a branch.
func (r *Root) Faults(before *Root, hasBranch func(string) (bool, error)) ([]model.Verdict, error) {
	if r.Entry.Fragment {
		return nil, nil
	}
	faults := r.missingSource(before)
	missing, err := r.missingPath(before)
	if err != nil || before == nil {
		return append(faults, missing...), err
	}
	spec, synced := model.PathOf("spec"), model.PathOf("spec", "sync")
	old, now := before.owner().Source, r.owner().Source
	fields := []model.Path{spec.With("url"), spec.With("ref", "branch"), spec.With("ref", "name"), spec.With("ref", "tag"), spec.With("ref", "semver"), spec.With("ref", "commit")}
	if old == nil || now == nil || now.Kind != "GitRepository" {
		old, now, fields = before.instance(), r.instance(), []model.Path{synced.With("url"), synced.With("ref")}
	}
	moved, err := movedSource(old, now, fields, hasBranch)
	return slices.Concat(faults, missing, moved), err
}

func stopsSync(subject *model.Object, field model.Path, cause, help string) model.Verdict {
	return model.Verdict{
		Rule: model.RenderFailed, Severity: model.Error, Subject: subject, At: model.Place{Object: subject, Path: field}, Help: help,
		Message: fmt.Sprintf("%s fails: %s, so the cluster stops following Git and no later commit can mend it", subject, cause),
	}
}

// missingSource needs evidence, since whatever bootstrapped the cluster may have made the source.
func (r *Root) missingSource(before *Root) []model.Verdict {
	root := r.owner()
	named := func(owner *model.Owner) model.Ref {
		ref := model.Map(owner.Object.Manifest, "spec", "sourceRef")
		return model.Ref{Kind: model.Text(ref, "kind"), Namespace: cmp.Or(model.Text(ref, "namespace"), owner.Namespace), Name: model.Text(ref, "name")}
	}
	wanted := named(root)
	if root.Synthetic || !root.Rendered || root.Source != nil || model.IsUnknown(wanted.ID()) || r.instance() != nil {
		return nil
	}
	var meant *model.Object
	for _, object := range slices.Concat(r.Cluster.Objects, r.Cluster.Externals) {
		switch {
		case object.Group() != model.SourceGroup || object.Kind == "HelmRepository" || object.Kind == "HelmChart":
		case object.ID() == wanted.ID():
			return nil
		case object.File == root.Object.File && object.File != "", object.Namespace == wanted.Namespace && cluster.IsTypo(object.Name, wanted.Name):
			meant = object
		}
	}
	field, cause := model.PathOf("spec", "sourceRef", "name"), "its source "+wanted.String()+" does not exist"
	switch {
	case meant != nil:
		return []model.Verdict{stopsSync(root.Object, field, cause, "did you mean "+meant.String()+"?")}
	case before == nil || before.owner().Synthetic:
	case before.owner().Source != nil && before.owner().Source.Owner != nil && r.Cluster.Complete():
		return []model.Verdict{stopsSync(root.Object, field, cause, "declare the source again, or correct the reference")}
	case cluster.IsTypo(named(before.owner()).ID(), wanted.ID()):
		return []model.Verdict{stopsSync(root.Object, field, cause, "did you mean "+named(before.owner()).String()+"?")}
	}
	return nil
}

// missingPath needs evidence, since a FluxInstance may follow another repository.
func (r *Root) missingPath(before *Root) ([]model.Verdict, error) {
	instance := r.instance()
	if instance == nil || model.IsUnknown(r.folderOf(instance)) || strings.Contains(r.folderOf(instance), "${") {
		return nil, nil
	}
	hasPath := func(object *model.Object) bool {
		return object != nil && model.Field(object.Manifest, "spec", "sync", "path") != nil
	}
	if before != nil && hasPath(before.instance()) && !hasPath(instance) {
		return []model.Verdict{stopsSync(instance, model.PathOf("spec", "sync"), "it has lost its path", "set sync.path again")}, nil
	}
	dir := r.folderOf(instance)
	if exists, err := r.hasFolder(dir); exists || err != nil {
		return nil, err
	}
	isOurs := model.Nearest(dir, []string{r.Entry.Path}) != ""
	if url := model.PathOf("spec", "sync", "url"); !isOurs && before != nil && before.instance() != nil && textAt(before.instance(), url) == textAt(instance, url) {
		var err error
		if isOurs, err = before.hasFolder(before.folderOf(before.instance())); err != nil {
			return nil, err
		}
	}
	if !isOurs {
		return nil, nil
	}
	help := "did you mean " + strings.TrimPrefix(r.Entry.Path, r.Entry.Base+"/") + "?"
	return []model.Verdict{stopsSync(instance, pathField(instance), "the path "+dir+" does not exist", help)}, nil
}

// movedSource tells where the change makes a cluster follow something else than the work tree.
func movedSource(old, now *model.Object, fields []model.Path, hasBranch func(string) (bool, error)) ([]model.Verdict, error) {
	if old == nil || now == nil {
		return nil, nil
	}
	for _, field := range fields {
		was, is := textAt(old, field), textAt(now, field)
		isURL := field[len(field)-1] == "url"
		if was == is || is == "" || model.IsUnknown(was+is) || isURL && strings.TrimSuffix(was, ".git") == strings.TrimSuffix(is, ".git") {
			continue
		}
		if cluster.IsTypo(was, is) && !isURL {
			if known, err := hasBranch(strings.TrimPrefix(is, "refs/heads/")); err != nil {
				return nil, err
			} else if !known {
				return []model.Verdict{stopsSync(now, field, "this clone knows no branch "+is, "did you mean "+was+"? If the branch is new, fetch it")}, nil
			}
		}
		message := fmt.Sprintf("the cluster will follow another %s, and gitlint has checked the work tree in its place", field[len(field)-1])
		return []model.Verdict{{
			Rule: model.InputUnknown, Severity: model.Warning, Subject: now, At: model.Place{Object: now, Path: field}, Key: "root source",
			Message: message, Help: "make sure that it exists and holds this change, since no later commit here can mend it",
		}}, nil
	}
	return nil, nil
}
