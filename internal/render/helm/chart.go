package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// Chart is a chart's content, which is loaded only if a render is not cached.
type Chart struct {
	Digest string
	// Folders has the repository folder of the chart ("") and of its subcharts ("db", "db/common").
	Folders map[string]string
	// Files are the repository's files that make the chart.
	Files []string

	loose    []*archive.BufferedFile
	packages []chartPackage
	// repacked and ignore are as in chartFiles.
	repacked bool
	ignore   string
}

// chartPackage is an archive: the chart itself, or a dependency at its name under charts/.
type chartPackage struct {
	name  string
	bytes func(context.Context) ([]byte, error)
}

// FromArchive is a packaged chart.
func FromArchive(digest string, bytes func(context.Context) ([]byte, error)) *Chart {
	return &Chart{Digest: digest, packages: []chartPackage{{bytes: bytes}}}
}

// FromLayer is an OCI layer that source-controller unpacks, and packs again without what is ignored.
func FromLayer(digest string, bytes func(context.Context) ([]byte, error), ignore string) *Chart {
	c := FromArchive(cache.KeyOf(digest, ignore).String(), bytes)
	c.repacked, c.ignore = true, ignore
	return c
}

// Downloader gets a chart's dependencies.
type Downloader func(ctx context.Context, request source.ChartRequest) (*source.Archive, error)

// FromSource is the chart at a path of a Git repository or a bucket, with its dependencies as
// source-controller gathers them. Without download, it has only those that it holds. A failure's File
// is a path in the repository.
func FromSource(ctx context.Context, from *artifact.Artifact, name string, download Downloader) (*Chart, error) {
	c := &assembler{Chart: &Chart{Folders: map[string]string{}}, from: from}
	if err := c.add(name, "", ""); err != nil {
		return nil, err
	}
	if len(c.loose) > 0 && download != nil {
		if err := c.addDependencies(ctx, name, download); err != nil {
			return nil, err
		}
	}
	for _, file := range c.loose {
		c.digests = append(c.digests, file.Name, string(file.Data))
	}
	c.Digest = cache.KeyOf(c.digests...).String()
	return c.Chart, nil
}

type assembler struct {
	*Chart
	from    *artifact.Artifact
	digests []string
	// size counts the dependencies too.
	size int
}

func (c *assembler) read(name string) ([]byte, error) {
	if origin := c.from.Origin(name); origin != "" {
		c.Files = append(c.Files, origin)
	}
	data, err := c.from.Read(name)
	c.size += len(data)
	if c.size > maxChartBytes {
		return nil, errChartTooLarge
	}
	return data, err
}

// add takes in a folder or an archive, with prefix before its files' names.
func (c *assembler) add(name, prefix, part string) error {
	kind, err := tree.Stat(c.from, name)
	if err != nil {
		return err
	}
	if kind == tree.File {
		data, err := c.read(name)
		c.addPackage(prefix, cache.KeyOf(string(data)).String(), func(context.Context) ([]byte, error) { return data, nil })
		return err
	}
	kind, err = tree.Stat(c.from, path.Join(name, "Chart.yaml"))
	if err != nil || kind != tree.File {
		return cmp.Or(err, error(manifest.Failuref("the source has no chart at %s", name)))
	}
	rules := ignore.Empty()
	if data, err := c.from.Read(path.Join(name, ignore.HelmIgnore)); err == nil {
		rules, err = ignore.Parse(bytes.NewReader(data))
		if err != nil {
			return &manifest.Failure{File: c.from.Origin(path.Join(name, ignore.HelmIgnore)), Message: ".helmignore: " + err.Error()}
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	rules.AddDefaults()
	parts := map[string]string{}
	return tree.Walk(c.from, name, func(file string, isDir bool) error {
		relative := strings.TrimPrefix(file, name+"/")
		if rules.Ignore(relative, entryInfo{isDir: isDir}) {
			return fs.SkipDir
		}
		if isDir {
			return nil
		}
		data, err := c.read(file)
		data = bytes.TrimPrefix(data, byteOrderMark)
		c.loose = append(c.loose, &archive.BufferedFile{Name: prefix + relative, Data: data})
		if path.Base(file) == "Chart.yaml" {
			c.noteFolder(parts, file, name, part, data)
		}
		return err
	})
}

// noteFolder records where a chart lies. A walk meets Chart.yaml before the folder charts/.
func (c *assembler) noteFolder(parts map[string]string, file, top, topPart string, data []byte) {
	dir, part := path.Dir(file), topPart
	if dir != top {
		parent, isSubchart := parts[path.Dir(path.Dir(dir))]
		var metadata chart.Metadata
		if !isSubchart || path.Base(path.Dir(dir)) != "charts" || manifest.Unmarshal(data, &metadata) != nil {
			return
		}
		part = path.Join(parent, metadata.Name)
	}
	parts[dir] = part
	if origin := c.from.Origin(file); origin != "" {
		c.Folders[part] = path.Dir(origin)
	}
}

func (c *assembler) addPackage(prefix, digest string, bytes func(context.Context) ([]byte, error)) {
	name := ""
	if prefix != "" {
		name = strings.TrimSuffix(prefix, "/") + ".tgz"
	}
	c.packages = append(c.packages, chartPackage{name, bytes})
	c.digests = append(c.digests, name, digest)
}

func (c *assembler) addDependencies(ctx context.Context, dir string, download Downloader) error {
	file, dependencies, err := c.dependencies(dir)
	if err != nil {
		return err
	}
	present, err := c.vendored()
	if err != nil || len(present) == len(dependencies) {
		return err
	}
	added := map[string]bool{}
	for i, dependency := range dependencies {
		if dependency == nil || slices.Contains(present, dependency.Name) ||
			slices.Contains(present, dependency.Alias) || added[dependency.Name+dependency.Version] {
			continue
		}
		added[dependency.Name+dependency.Version] = true
		if err := c.addDependency(ctx, dir, fmt.Sprintf("charts/dependency-%d/", i), dependency, download); err != nil {
			failure := manifest.FailureOf(err)
			failure.Message = fmt.Sprintf("the chart's dependency %s: %s", dependency.Name, failure.Message)
			if failure.File == "" && c.from.Origin(file) != "" {
				failure.File, failure.Path = c.from.Origin(file), model.Path{"dependencies", i}
			}
			return failure
		}
	}
	return nil
}

// dependencies come from the lock file where there is one.
func (c *assembler) dependencies(dir string) (file string, dependencies []*chart.Dependency, err error) {
	for _, name := range []string{"Chart.lock", "requirements.lock", "requirements.yaml", "Chart.yaml"} {
		at := slices.IndexFunc(c.loose, func(f *archive.BufferedFile) bool { return f.Name == name })
		if at < 0 {
			continue
		}
		var list struct {
			Dependencies []*chart.Dependency `json:"dependencies"`
		}
		file = path.Join(dir, name)
		if manifest.Unmarshal(c.loose[at].Data, &list) == nil {
			return file, list.Dependencies, nil
		}
		failure := &manifest.Failure{File: c.from.Origin(file), Message: name + " has no valid list of dependencies"}
		if problem := cmp.Or(yamlpos.CheckLimits(c.loose[at].Data), yamlpos.Check(c.loose[at].Data)); problem != nil {
			failure.Line, failure.Column, failure.Message = problem.Line, problem.Column, name+": "+problem.Message
			failure.Unchecked = problem.Limit
		}
		return file, nil, failure
	}
	return "", nil, nil
}

// vendored names the charts under charts/.
func (c *assembler) vendored() ([]string, error) {
	var names []string
	for _, file := range c.loose {
		inside, isBelow := strings.CutPrefix(file.Name, "charts/")
		data := file.Data
		switch depth := strings.Count(inside, "/"); {
		case !isBelow || strings.IndexAny(inside, "_.") == 0:
			continue
		case depth == 0 && path.Ext(inside) == ".tgz":
			files, err := unpack(data)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
			if at := slices.IndexFunc(files, func(f *archive.BufferedFile) bool { return f.Name == "Chart.yaml" }); at >= 0 {
				data = files[at].Data
			}
		case depth != 1 || path.Base(inside) != "Chart.yaml":
			continue
		}
		var metadata chart.Metadata
		if err := manifest.Unmarshal(data, &metadata); err != nil {
			if errors.As(err, new(*manifest.Failure)) {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
			return nil, manifest.Failuref("%s has no valid Chart.yaml", file.Name)
		}
		names = append(names, metadata.Name)
	}
	return names, nil
}

func (c *assembler) addDependency(ctx context.Context, dir, prefix string, dependency *chart.Dependency, download Downloader) error {
	switch repository := dependency.Repository; {
	case repository == "":
		return manifest.Failuref("charts/%s is missing", dependency.Name)
	case strings.HasPrefix(repository, "file://"):
		name := path.Join(dir, strings.TrimPrefix(repository, "file://"))
		if !fs.ValidPath(name) {
			return manifest.Failuref("%s lies outside the source", repository)
		}
		if err := c.checkVersion(name, dependency.Version); err != nil {
			return err
		}
		return c.add(name, prefix, dependency.Name)
	case !strings.Contains(repository, "://"):
		return manifest.Failuref("source-controller needs a URL, and cannot use the repository alias %s", repository)
	default:
		found, err := download(ctx, source.ChartRequest{
			URL: repository, OCI: strings.HasPrefix(repository, "oci://"), Name: dependency.Name,
			Version: dependency.Version,
		})
		if err == nil {
			c.addPackage(prefix, found.Digest, found.Bytes)
		}
		return err
	}
}

func (c *assembler) checkVersion(dir, wanted string) error {
	data, err := c.from.Read(path.Join(dir, "Chart.yaml"))
	var metadata chart.Metadata
	if err != nil || manifest.Unmarshal(data, &metadata) != nil {
		return nil //nolint:nilerr // Loading the chart reports it.
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return manifest.Failuref("%q is not a version or a range", wanted)
	}
	if version, err := semver.NewVersion(metadata.Version); err != nil || !constraint.Check(version) {
		return manifest.Failuref("%s has version %s, which does not meet %s", dir, metadata.Version, wanted)
	}
	return nil
}

// entryInfo is as much of a file's details as .helmignore rules look at.
type entryInfo struct {
	fs.FileInfo
	isDir bool
}

func (e entryInfo) IsDir() bool { return e.isDir }
