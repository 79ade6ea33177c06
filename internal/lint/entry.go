package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/live"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// entry adds to a cluster what the flags and the config say about it.
func (v *view) entry(cluster model.EntryPoint) (render.Entry, error) {
	var stated config.Cluster
	if at := slices.IndexFunc(v.config.Clusters, func(c config.Cluster) bool { return c.Name == cluster.Name && !cluster.Fragment }); at >= 0 {
		stated = v.config.Clusters[at]
	}
	entry := render.Entry{
		Name: cluster.Name, Path: cluster.Path, Base: cluster.Base, Declared: cluster.Declared, Fragment: cluster.Fragment, Only: cluster.Only,
		Kube: cmp.Or(render.ParseVersion(v.options.KubeVersion, model.FromFlag), render.ParseVersion(stated.KubeVersion, model.FromConfig)),
		Flux: cmp.Or(render.ParseFluxVersion(v.options.FluxVersion, model.FromFlag), render.ParseFluxVersion(stated.FluxVersion, model.FromConfig)),
		CRDs: stated.CRDs, Variables: stated.Variables, Tables: v.config.Tables, InstallOnly: v.phase == model.Install,
	}
	for _, name := range stated.Externals {
		externals, err := v.readExternals(name)
		if err != nil {
			return entry, v.configError(name, err)
		}
		entry.Externals = append(entry.Externals, externals...)
	}
	var err error
	if entry.Bootstrapped, err = discover.Bootstrapped(v.repo, cluster.Path); err != nil {
		return entry, fmt.Errorf("read the bootstrap of cluster %s: %w", cluster.Name, err)
	}
	entry.Live, err = v.readSnapshot(stated)
	return entry, err
}

// readExternals reads a file, or the YAML files below a folder.
func (v *view) readExternals(name string) ([]*model.Object, error) {
	files, inside, isOutside := v.outside(name)
	names := []string{inside}
	if kind, err := tree.Stat(files, inside); err == nil && kind == tree.Folder {
		names = nil
		err := tree.Walk(files, inside, func(file string, isDir bool) error {
			if !isDir && (strings.HasSuffix(file, ".yaml") || strings.HasSuffix(file, ".yml")) {
				names = append(names, file)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	var externals []*model.Object
	for _, file := range names {
		data, err := files.Read(file)
		if err != nil {
			return nil, err
		}
		objects, err := render.Externals(file, data)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if !isOutside {
				object.File = file
			}
		}
		externals = append(externals, objects...)
	}
	return externals, nil
}

func (v *view) readSnapshot(stated config.Cluster) (*model.Snapshot, error) {
	if v.selection.Live != "" {
		data, err := readNamed(v.selection.Live)
		if err != nil {
			return nil, fmt.Errorf("--live: %w", err)
		}
		return live.Parse(v.displayName(v.selection.Live), data)
	}
	if stated.Live == "" {
		return nil, nil //nolint:nilnil // A snapshot is optional.
	}
	files, inside, _ := v.outside(stated.Live)
	data, err := files.Read(inside)
	if err != nil {
		return nil, v.configError(stated.Live, err)
	}
	return live.Parse(stated.Live, data)
}

// describe presents the view's tree to the renderer. work is the tree that is being checked.
func (v *view) describe(work tree.Tree) error {
	v.repository = &render.Repository{Tree: v.repo, Folders: map[string]render.Folder{}}
	for id, name := range v.config.Sources {
		files, inside, isOutside := v.outside(name)
		if kind, err := tree.Stat(work, inside); !isOutside && (kind == tree.Folder || errors.Is(err, fs.ErrPermission)) {
			v.repository.Folders[id] = render.Folder{Path: inside}
			continue
		}
		if kind, err := tree.Stat(files, inside); err != nil || kind != tree.Folder {
			return v.configError(name, cmp.Or(err, fmt.Errorf("there is no folder %s", name)))
		}
		// An ignored folder, such as another repository's checkout, is in no revision of this one.
		v.repository.Folders[id] = render.Folder{Path: inside, Outside: files}
	}
	if v.git == nil {
		return nil
	}
	checkout, err := v.checkout()
	if err != nil {
		return err
	}
	v.repository.Submodules, v.repository.Remotes, v.repository.Revision = checkout.Submodules(), v.remotes, v.localRevision
	return nil
}

// findRevision finds in the clone what a GitRepository for this repository picks.
func (e *Engine) findRevision(ctx context.Context, request source.GitRequest) (*source.Checkout, error) {
	branch, isBranch := strings.CutPrefix(request.Name, "refs/heads/")
	var candidates []string
	switch {
	case request.Commit != "":
		candidates = []string{request.Commit}
	case request.Name != "" && !isBranch:
		candidates = []string{request.Name}
	case request.Name == "" && request.Tag != "":
		candidates = []string{"refs/tags/" + request.Tag}
	case request.Name == "" && request.SemVer != "":
		tags, err := e.git.Tags(ctx)
		if err != nil {
			return nil, err
		}
		if tag, err := source.PickVersion(request.SemVer, tags); err == nil {
			candidates = []string{"refs/tags/" + tag}
		}
	default:
		branch = cmp.Or(branch, request.Branch)
		candidates = []string{"refs/remotes/origin/" + branch, "refs/heads/" + branch}
	}
	for _, candidate := range candidates {
		commit, found, err := e.git.Resolve(ctx, candidate)
		if err != nil {
			return nil, err
		}
		if found {
			files, err := e.git.Tree(ctx, commit)
			return &source.Checkout{Commit: commit, Tree: files}, err
		}
	}
	return nil, nil //nolint:nilnil // It is then fetched.
}
