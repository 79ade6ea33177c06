package cluster

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Root is what starts a cluster in one tree: its first Kustomization, and its FluxInstance if it has one.
type Root struct {
	Entry   model.EntryPoint
	Repo    tree.Tree
	Cluster *model.Cluster
}

// Owner is the root Kustomization.
func (r *Root) Owner() *model.Owner { return r.Cluster.Owners[0] }

// Instance is the FluxInstance that follows a Git repository. It is nil without one, and for a nil root.
func (r *Root) Instance() *model.Object {
	if r == nil {
		return nil
	}
	for _, object := range slices.Concat(r.Cluster.Objects, []*model.Object{r.Entry.Declared}) {
		if object != nil && object.Is(model.OperatorGroup, "FluxInstance") &&
			model.Text(object.Manifest, "spec", "sync", "kind") == "GitRepository" {
			return object
		}
	}
	return nil
}

// PathField is the field in which a root Kustomization or a FluxInstance names its folder.
func PathField(object *model.Object) model.Path {
	if object.Kind == "FluxInstance" {
		return model.PathOf("spec", "sync", "path")
	}
	return model.PathOf("spec", "path")
}

// FolderOf returns the folder that a root Kustomization or a FluxInstance names, and whether the tree has it.
func (r *Root) FolderOf(object *model.Object) (dir string, exists bool, err error) {
	value, _ := PathField(object).Get(object.Manifest)
	dir = path.Join(r.Entry.Base, tree.Clean(model.Text(value)))
	kind, err := tree.Stat(r.Repo, dir)
	if errors.Is(err, fs.ErrPermission) {
		return dir, true, nil
	}
	return dir, kind == tree.Folder, err
}
