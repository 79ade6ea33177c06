package artifact

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// assembly is an artifact under construction, whose files stay in the artifacts that they came from.
type assembly map[string]borrowed

type borrowed struct {
	from *Artifact
	name string
}

// eachFile visits the file called name, or every file below the folder, with its path from name.
func eachFile(from *Artifact, name string, visit func(file, relative string) error) error {
	kind, err := tree.Stat(from, name)
	switch {
	case err != nil:
		return err
	case kind == tree.Missing:
		return missing(name)
	case kind == tree.File:
		return visit(name, ".")
	}
	return tree.Walk(from, name, func(file string, isDir bool) error {
		if isDir {
			return nil
		}
		return visit(file, strings.TrimPrefix(file, name+"/"))
	})
}

func (a assembly) copy(from *Artifact, name, to string) error {
	return eachFile(from, name, func(file, relative string) error {
		a[path.Join(to, relative)] = borrowed{from, file}
		return nil
	})
}

func (a assembly) artifact() *Artifact {
	return &Artifact{
		Tree: tree.Index(slices.Collect(maps.Keys(a)), func(name string) ([]byte, error) { return a[name].from.Read(a[name].name) }),
		Origin: func(name string) string {
			if file, found := a[name]; found {
				return file.from.Origin(file.name)
			}
			return ""
		},
	}
}

// Include returns the artifact with a part of another copied in, as GitRepository's spec.include does.
func (a *Artifact) Include(other *Artifact, fromPath, toPath string) (*Artifact, error) {
	files := assembly{}
	if err := files.copy(other, tree.Clean(fromPath), tree.Clean(toPath)); err != nil {
		return nil, err
	}
	// source-controller renames the copy into place, which can replace nothing but a file with a file.
	taken, err := a.Holds(toPath)
	if err != nil {
		return nil, err
	}
	if _, isFile := files[tree.Clean(toPath)]; taken {
		if kind, err := tree.Stat(a, tree.Clean(toPath)); err != nil || !isFile || kind != tree.File {
			return nil, cmp.Or(err, error(manifest.Failuref("%s exists already, and Flux needs a toPath that does not", toPath)))
		}
	}
	included := files.artifact()
	return &Artifact{Tree: tree.Overlay(a, included), Unfiltered: a.Unfiltered, Origin: func(name string) string {
		if _, found := files[name]; found {
			return included.Origin(name)
		}
		return a.Origin(name)
	}}, nil
}
