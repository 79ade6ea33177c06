package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fluxcd/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Artifacts can be made of each other, and each level can multiply the files.
const (
	maxFiles          = 500_000
	maxExtractedBytes = 256 << 20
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
		return a.add(path.Join(to, relative), borrowed{from, file})
	})
}

func (a assembly) add(name string, file borrowed) error {
	if len(a) >= maxFiles {
		return &model.LimitError{What: "the number of files copied into an artifact", Limit: "500,000"}
	}
	a[name] = file
	return nil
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

// Copy is one operation of an ArtifactGenerator.
type Copy struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
	Optional bool     `json:"optional"`
}

// Alternatives in a pattern multiply the work of matching it; source-watcher has the same bound.
const maxAlternatives = 20

// Generate runs the operations over the sources, which open gives by alias.
func Generate(operations []Copy, open func(alias string) (*Artifact, error)) (*Artifact, error) {
	c := &copier{files: assembly{}}
	for _, operation := range operations {
		alias, pattern, fromOK := SplitAlias(operation.From)
		to, toOK := strings.CutPrefix(operation.To, "@artifact/")
		if !fromOK || !toOK {
			return nil, manifest.Failuref("a copy goes from @ALIAS/… to @artifact/…, not from %q to %q", operation.From, operation.To)
		}
		if slices.ContainsFunc(append([]string{pattern}, operation.Exclude...), func(p string) bool { return strings.Count(p, ",") > maxAlternatives }) {
			return nil, manifest.Failuref("a pattern of the copy from %s has more than %d alternatives", operation.From, maxAlternatives)
		}
		from, err := open(alias)
		if err != nil {
			return nil, err
		}
		c.Copy, c.from, c.to = operation, from, tree.Clean(to)
		err = c.run(pattern)
		if errors.Is(err, fs.ErrNotExist) {
			if operation.Optional {
				continue
			}
			return nil, manifest.Failuref("no file matches %s", operation.From)
		}
		if err != nil {
			return nil, fmt.Errorf("copy from %s: %w", operation.From, err)
		}
	}
	return c.files.artifact().Filter("")
}

// SplitAlias cuts "@alias/rest".
func SplitAlias(text string) (alias, rest string, ok bool) {
	alias, rest, ok = strings.Cut(text, "/")
	return strings.TrimPrefix(alias, "@"), rest, ok && strings.HasPrefix(alias, "@")
}

// copier fills one artifact.
type copier struct {
	files          assembly
	extractedBytes int

	// These belong to the current operation.
	Copy
	from *Artifact
	to   string
}

func (c *copier) run(pattern string) error {
	if !strings.ContainsAny(pattern, "*?[]") {
		return c.copyNamed(tree.Clean(pattern))
	}
	matches, err := Glob(c.from, pattern, c.Strategy == "Extract")
	if err != nil {
		return err
	}
	if len(matches) == 0 {
		return fs.ErrNotExist
	}
	fixed, _ := doublestar.SplitPattern(pattern)
	for _, match := range matches {
		// "dir/**" copies the folder's content; any other pattern keeps the whole path.
		kept := match
		if dir, isContent := strings.CutSuffix(pattern, "/**"); isContent {
			kept = strings.TrimPrefix(match, dir+"/")
		}
		if err := c.copyAll(match, fixed, path.Join(c.to, kept)); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copyNamed(name string) error {
	kind, err := tree.Stat(c.from, name)
	if err != nil {
		return err
	}
	into := kind == tree.Folder || strings.HasSuffix(c.To, "/")
	for file := range c.files {
		if into {
			break
		}
		into = file != c.to && tree.Within(file, c.to)
	}
	if into {
		return c.copyAll(name, name, path.Join(c.to, path.Base(name)))
	}
	return c.copyAll(name, name, c.to)
}

func (c *copier) copyAll(name, excludeBase, to string) error {
	return eachFile(c.from, name, func(file, relative string) error {
		target := path.Join(to, relative)
		earlier, exists := c.files[target]
		switch {
		case c.excludes(file, excludeBase):
		case c.Strategy == "Extract":
			return c.extract(file)
		case c.Strategy == "Merge" && exists && relative == ".": // Files inside a matched folder are overwritten.
			return c.merge(target, earlier, borrowed{c.from, file})
		default:
			return c.files.add(target, borrowed{c.from, file})
		}
		return nil
	})
}

func (c *copier) excludes(file, base string) bool {
	for name := file; name != "."; name = path.Dir(name) {
		for _, pattern := range c.Exclude {
			if doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, base+"/")) ||
				!strings.Contains(pattern, "/") && name != base && tree.Within(name, base) &&
					doublestar.MatchUnvalidated(pattern, path.Base(name)) {
				return true
			}
		}
	}
	return false
}

func (c *copier) extract(file string) error {
	if !strings.HasSuffix(file, ".tgz") && !strings.HasSuffix(file, ".tar.gz") {
		return nil
	}
	data, err := c.from.Read(file)
	if err != nil {
		return err
	}
	content, err := source.Unpack(data)
	if err != nil {
		return err
	}
	archive := Foreign(content)
	return eachFile(archive, ".", func(name, _ string) error {
		data, err := archive.Read(name)
		c.extractedBytes += len(data)
		if c.extractedBytes > maxExtractedBytes {
			return &model.LimitError{What: "what one artifact extracts", Limit: "256 MiB"}
		}
		return cmp.Or(err, c.files.add(path.Join(c.to, name), borrowed{archive, name}))
	})
}

func (c *copier) merge(target string, layers ...borrowed) error {
	var merged map[string]any
	for _, layer := range layers {
		data, err := layer.from.Read(layer.name)
		if err != nil {
			return err
		}
		var values map[string]any
		if err := manifest.Unmarshal(data, &values); err != nil {
			failure := manifest.Failuref("%s: %v", layer.name, err)
			failure.Unchecked = errors.As(err, new(*manifest.Failure))
			return failure
		}
		merged = chartutil.MergeMaps(merged, values)
	}
	data, err := yaml.Marshal(merged)
	c.files[target] = borrowed{Foreign(tree.Memory(map[string][]byte{target: data})), target}
	return err
}

// Glob lists the files and folders that match. Unless deep is set, "**" is one level, as in
// source-watcher, which then copies each matching folder whole.
func Glob(from *Artifact, pattern string, deep bool) ([]string, error) {
	pattern = strings.TrimPrefix(pattern, "./")
	if !deep {
		pattern = strings.ReplaceAll(pattern, "**", "*")
	}
	fixed, _ := doublestar.SplitPattern(pattern)
	var matches []string
	err := tree.Walk(from, tree.Clean(fixed), func(name string, isDir bool) error {
		matched, err := doublestar.Match(pattern, name)
		if err != nil {
			return manifest.Failuref("%s: %v", pattern, err)
		}
		if matched {
			matches = append(matches, name)
		}
		if isDir && !deep && strings.Count(name, "/") >= strings.Count(pattern, "/") {
			return fs.SkipDir
		}
		return nil
	})
	return matches, err
}
