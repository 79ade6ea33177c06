package lint

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/live"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// stated is what today's config says about a cluster.
func (s *Session) stated(cluster model.EntryPoint) config.Cluster {
	at := slices.IndexFunc(s.config.Clusters, func(c config.Cluster) bool { return c.Name == cluster.Name })
	if at < 0 || cluster.Fragment {
		return config.Cluster{}
	}
	return s.config.Clusters[at]
}

// statedBefore is what the base's own config says about a cluster of the base, which has today's name.
func (p *plan) statedBefore(cluster model.EntryPoint) config.Cluster {
	at := slices.IndexFunc(p.former.Clusters, func(c config.Cluster) bool { return c.Path == cluster.Path })
	if at < 0 {
		at = slices.IndexFunc(p.former.Clusters, func(c config.Cluster) bool { return c.Name == cluster.Name })
	}
	if at < 0 || cluster.Fragment {
		return config.Cluster{}
	}
	return p.former.Clusters[at]
}

// entry adds to a cluster what the flags and the config say about it. A base keeps what its own config
// says. Today's fills the rest, since stating a fact for the first time changes no cluster.
func (v *view) entry(cluster model.EntryPoint) (render.Entry, error) {
	stated := v.stated(cluster)
	var formerExternals []string
	if v.former != nil {
		old := v.statedBefore(cluster)
		variables := map[string]string{}
		maps.Copy(variables, stated.Variables)
		maps.Copy(variables, old.Variables)
		stated.KubeVersion, stated.CRDs = cmp.Or(old.KubeVersion, stated.KubeVersion), cmp.Or(old.CRDs, stated.CRDs)
		stated.FluxVersion, stated.Variables, formerExternals = old.FluxVersion, variables, old.Externals
	}
	entry := render.Entry{
		Name: cluster.Name, Path: cluster.Path, Base: cluster.Base, Declared: cluster.Declared,
		RootName: cluster.RootName, Fragment: cluster.Fragment, Only: cluster.Only,
		Kube: cmp.Or(render.ParseVersion(v.options.KubeVersion, model.FromFlag),
			render.ParseVersion(stated.KubeVersion, model.FromConfig)),
		Flux: cmp.Or(render.ParseFluxVersion(v.options.FluxVersion, model.FromFlag),
			render.ParseFluxVersion(stated.FluxVersion, model.FromConfig)),
		CRDs: stated.CRDs, Variables: stated.Variables, Tables: v.config.Tables, InstallOnly: v.phase == model.Install,
	}
	if cluster.Guessed {
		entry.Guessed = "a cluster applies " + cluster.Path + "; if one does, list it under `clusters` in .gitlint.yaml"
	}
	var err error
	if entry.Externals, err = v.externals(formerExternals, stated.Externals); err != nil {
		return entry, err
	}
	if entry.Bootstrapped, err = discover.Bootstrapped(v.repo, cluster.Path); err != nil {
		return entry, fmt.Errorf("read the bootstrap of cluster %s: %w", cluster.Name, err)
	}
	entry.Live, err = v.readSnapshot(stated)
	return entry, err
}

// sameSettings reports whether two revisions of a cluster agree in what the config says about it.
func sameSettings(a, b *model.Cluster) bool {
	sameObject := func(x, y *model.Object) bool { return reflect.DeepEqual(x.Manifest, y.Manifest) }
	return a.Kube == b.Kube && a.Flux.Version == b.Flux.Version && a.CRDCount == b.CRDCount &&
		slices.EqualFunc(a.Externals, b.Externals, sameObject)
}

// externals reads the objects of the base's own files, then those of today's files that the base lacks.
func (v *view) externals(former, today []string) ([]*model.Object, error) {
	var all []*model.Object
	inBase := map[string]bool{}
	for _, name := range former {
		objects, err := readExternals(v.repo, name, false)
		// A file that the base lacks or got wrong must not block the change that mends it.
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the base's externals: %w", err)
		}
		for _, object := range objects {
			all, inBase[object.ID()] = append(all, object), true
		}
	}
	for _, name := range today {
		objects, err := readExternals(v.outside(name))
		if err != nil {
			return nil, v.configError(name, err)
		}
		all = append(all, slices.DeleteFunc(objects, func(object *model.Object) bool { return inBase[object.ID()] })...)
	}
	return all, nil
}

// readExternals reads a file, or the YAML files below a folder.
func readExternals(files tree.Tree, inside string, isOutside bool) ([]*model.Object, error) {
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
