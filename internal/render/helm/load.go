package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const (
	maxChartBytes   = 100 << 20
	maxChartNesting = 10
)

var errChartTooLarge error = &model.LimitError{What: "the chart's size with its subcharts", Limit: "100 MiB"}

// loaded is a parsed chart that renders share. Each render works on a copy.
type loaded struct {
	chart *chart.Chart
	// failure has a File from the chart's top.
	failure *manifest.Failure
	size    int

	instrumented map[*common.File]instrumentedFile
	// schemas are by their first bytes.
	schemas map[*byte]*compiledSchema
	// recordSize estimates the chart's share of a release record. It is 0 until a render needs it.
	recordSize int
}

// load returns an error only for what may pass, such as a download; a bad chart is a failure.
func (r *Renderer) load(ctx context.Context, c *Chart) (*loaded, error) {
	if known, found := r.charts.Get(c.Digest); found {
		return known, nil
	}
	shared, err, _ := r.loading.Do(c.Digest, func() (any, error) {
		files, err := c.files(ctx)
		if err != nil {
			return nil, err
		}
		l := load(files)
		r.charts.Put(c.Digest, l, 3*l.size)
		return l, nil
	})
	l, _ := shared.(*loaded)
	return l, err
}

// chartFiles is a chart's content. Packed has the archives, by their names in chartPackage.
type chartFiles struct {
	Loose  []*archive.BufferedFile
	Packed map[string][]byte
}

func (c *Chart) files(ctx context.Context) (files chartFiles, err error) {
	files = chartFiles{c.loose, map[string][]byte{}}
	for _, p := range c.packages {
		if files.Packed[p.name], err = p.bytes(ctx); err != nil {
			return chartFiles{}, err
		}
	}
	return files, nil
}

func load(files chartFiles) *loaded {
	l := &loaded{instrumented: map[*common.File]instrumentedFile{}, schemas: map[*byte]*compiledSchema{}}
	if err := l.parse(files.Loose, files.Packed); err != nil {
		l.failure = manifest.FailureOf(err)
	}
	return l
}

func (l *loaded) parse(loose []*archive.BufferedFile, packed map[string][]byte) (err error) {
	var files []*archive.BufferedFile
	for _, file := range loose {
		files = append(files, &archive.BufferedFile{Name: file.Name, Data: file.Data}) // Helm's loader renames them.
	}
	for name, data := range packed {
		if name != "" {
			files = append(files, &archive.BufferedFile{Name: name, Data: data})
		} else if files, err = unpack(data); err != nil {
			return fmt.Errorf("the chart's archive: %w", err)
		}
	}
	if files, err = l.expand(files, 0); err != nil {
		return err
	}
	described := slices.DeleteFunc(slices.Clone(files), func(f *archive.BufferedFile) bool { return f.Name != "values.yaml" && f.Name != "Chart.yaml" })
	if l.chart, err = loader.LoadFiles(files); err != nil {
		for _, file := range described {
			if problem := yamlpos.Check(file.Data); problem != nil && strings.Contains(err.Error(), file.Name) {
				return &manifest.Failure{File: file.Name, Line: problem.Line, Column: problem.Column, Message: "the chart's " + file.Name + ": " + problem.Message}
			}
		}
		return &manifest.Failure{File: "Chart.yaml", Message: "the chart does not load: " + manifest.Shorten(err.Error())}
	}
	if version := l.chart.Metadata.APIVersion; version != chart.APIVersionV1 && version != chart.APIVersionV2 {
		return &manifest.Failure{File: "Chart.yaml", Path: model.PathOf("apiVersion"), Message: "helm-controller cannot use a chart of apiVersion " + version}
	}
	settle(l.chart)
	return nil
}

// expand unpacks packaged subcharts itself, so that one limit holds for all of them together.
func (l *loaded) expand(files []*archive.BufferedFile, nesting int) ([]*archive.BufferedFile, error) {
	var expanded []*archive.BufferedFile
	for _, file := range files {
		if l.size += len(file.Data); l.size > maxChartBytes {
			return nil, errChartTooLarge
		}
		if base := path.Base(file.Name); base == "values.yaml" || base == "Chart.yaml" {
			if problem := yamlpos.CheckLimits(file.Data); problem != nil {
				return nil, &manifest.Failure{File: file.Name, Line: problem.Line, Message: "the chart's " + file.Name + ": " + problem.Message, Unchecked: true}
			}
		}
		if !isPackagedSubchart(file.Name) {
			expanded = append(expanded, file)
			continue
		}
		if nesting == maxChartNesting {
			return nil, &model.LimitError{What: "the nesting of packaged subcharts", Limit: fmt.Sprint(maxChartNesting)}
		}
		inner, err := unpack(file.Data)
		if err == nil {
			inner, err = l.expand(inner, nesting+1)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		for _, f := range inner {
			f.Name = file.Name + ".d/" + f.Name
		}
		expanded = append(expanded, inner...)
	}
	return expanded, nil
}

func isPackagedSubchart(name string) bool {
	segments := strings.Split(name, "/")
	for i := 0; i < len(segments); i += 2 {
		if segments[i] != "charts" || i+1 == len(segments) || strings.IndexAny(segments[i+1], "_.") == 0 {
			return false
		}
	}
	return path.Ext(name) == ".tgz"
}

func unpack(data []byte) ([]*archive.BufferedFile, error) {
	content, err := source.Unpack(data)
	if err != nil {
		return nil, err
	}
	var files []*archive.BufferedFile
	err = tree.Walk(content, ".", func(name string, isDir bool) error {
		_, inside, found := strings.Cut(name, "/")
		if isDir || !found {
			return nil
		}
		data, err := content.Read(name)
		files = append(files, &archive.BufferedFile{Name: inside, Data: bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))})
		return err
	})
	return files, err
}

// settle orders the subcharts, which Helm's loader takes from a map.
func settle(c *chart.Chart) {
	c.Raw = slices.DeleteFunc(c.Raw, func(f *common.File) bool { return f.Name != "values.yaml" })
	slices.SortFunc(c.Dependencies(), func(a, b *chart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	for _, subchart := range c.Dependencies() {
		settle(subchart)
	}
}

// copyChart copies what Helm changes as it resolves dependencies.
func copyChart(c *chart.Chart) *chart.Chart {
	copied, metadata := *c, *c.Metadata
	copied.Metadata, metadata.Dependencies = &metadata, slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		if dependency != nil {
			own := *dependency
			metadata.Dependencies[i] = &own
		}
	}
	subcharts := make([]*chart.Chart, len(c.Dependencies()))
	for i, subchart := range c.Dependencies() {
		subcharts[i] = copyChart(subchart)
	}
	copied.SetDependencies(subcharts...)
	return &copied
}

// eachPart visits a chart and its subcharts, with the prefix of their files' names.
func eachPart(c *chart.Chart, prefix string, visit func(part *chart.Chart, prefix string)) {
	visit(c, prefix)
	for _, subchart := range c.Dependencies() {
		eachPart(subchart, prefix+"charts/"+subchart.Name()+"/", visit)
	}
}
