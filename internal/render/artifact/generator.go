package artifact

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fluxcd/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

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
	files := assembly{}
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
		err = copier{files, operation, from, tree.Clean(to)}.run(pattern)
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
	return files.artifact().Filter("")
}

// SplitAlias cuts "@alias/rest".
func SplitAlias(text string) (alias, rest string, ok bool) {
	alias, rest, ok = strings.Cut(text, "/")
	return strings.TrimPrefix(alias, "@"), rest, ok && strings.HasPrefix(alias, "@")
}

type copier struct {
	files assembly
	Copy
	from *Artifact
	to   string
}

func (c copier) run(pattern string) error {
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

func (c copier) copyNamed(name string) error {
	kind, err := tree.Stat(c.from, name)
	if err != nil {
		return err
	}
	into := kind == tree.Folder || strings.HasSuffix(c.To, "/")
	for file := range c.files {
		into = into || file != c.to && tree.Within(file, c.to)
	}
	if into {
		return c.copyAll(name, name, path.Join(c.to, path.Base(name)))
	}
	return c.copyAll(name, name, c.to)
}

func (c copier) copyAll(name, excludeBase, to string) error {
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
			c.files[target] = borrowed{c.from, file}
		}
		return nil
	})
}

func (c copier) excludes(file, base string) bool {
	for name := file; name != "."; name = path.Dir(name) {
		for _, pattern := range c.Exclude {
			if doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, base+"/")) ||
				!strings.Contains(pattern, "/") && name != base && tree.Within(name, base) && doublestar.MatchUnvalidated(pattern, path.Base(name)) {
				return true
			}
		}
	}
	return false
}

func (c copier) extract(file string) error {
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
	return c.files.copy(Foreign(content), ".", c.to)
}

func (c copier) merge(target string, layers ...borrowed) error {
	var merged map[string]any
	for _, layer := range layers {
		data, err := layer.from.Read(layer.name)
		if err != nil {
			return err
		}
		var values map[string]any
		if err := yaml.Unmarshal(data, &values); err != nil {
			return manifest.Failuref("%s: %v", layer.name, err)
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
