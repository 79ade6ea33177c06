package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const (
	maxChartBytes   = 100 << 20
	maxChartNesting = 10
	maxChartParts   = 10_000
)

var errChartTooLarge error = &model.LimitError{What: "the chart's size with its subcharts", Limit: "100 MiB"}

var byteOrderMark = []byte("\xef\xbb\xbf")

// loadedChart is a parsed chart that renders share. Each render works on a copy.
type loadedChart struct {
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
func (r *Renderer) load(ctx context.Context, c *Chart) (*loadedChart, error) {
	if known, found := r.charts.Get(c.Digest); found {
		return known, nil
	}
	files, err := c.files(ctx)
	if err != nil {
		return nil, err
	}
	l := load(files)
	r.charts.Put(c.Digest, l, 3*l.size)
	return l, nil
}

// chartFiles is a chart's content, as it goes to a worker.
type chartFiles struct {
	Loose []*archive.BufferedFile
	// Packed has the chart's own archive under "", or else its dependencies' under their names in charts/.
	Packed map[string][]byte
	// Repacked is true for an OCI layer that source-controller packs again, without what Ignore names.
	Repacked bool
	Ignore   string
}

// unpackOwn reads the chart's own archive.
func (c chartFiles) unpackOwn() ([]*archive.BufferedFile, error) {
	if !c.Repacked {
		return unpack(c.Packed[""])
	}
	content, err := source.Unpack(c.Packed[""])
	if err == nil {
		content, err = artifact.Foreign(content).Filter(c.Ignore)
	}
	if err != nil {
		return nil, err
	}
	return filesOf(content)
}

func (c *Chart) files(ctx context.Context) (files chartFiles, err error) {
	files = chartFiles{c.loose, map[string][]byte{}, c.repacked, c.ignore}
	for _, p := range c.packages {
		files.Packed[p.name], err = p.bytes(ctx)
		if err != nil {
			return chartFiles{}, err
		}
	}
	return files, nil
}

func load(files chartFiles) *loadedChart {
	l := &loadedChart{instrumented: map[*common.File]instrumentedFile{}, schemas: map[*byte]*compiledSchema{}}
	if err := l.parse(files); err != nil {
		l.failure = manifest.FailureOf(err)
	}
	return l
}

func (l *loadedChart) parse(content chartFiles) (err error) {
	var files []*archive.BufferedFile
	for _, file := range content.Loose {
		files = append(files, &archive.BufferedFile{Name: file.Name, Data: file.Data}) // Helm's loader renames them.
	}
	for name, data := range content.Packed {
		if name != "" {
			files = append(files, &archive.BufferedFile{Name: name, Data: data})
			continue
		}
		files, err = content.unpackOwn()
		if err != nil {
			return fmt.Errorf("the chart's archive: %w", err)
		}
	}
	files, err = l.expand(files, 0)
	if err != nil {
		return err
	}
	described := slices.DeleteFunc(slices.Clone(files), func(f *archive.BufferedFile) bool {
		return f.Name != "values.yaml" && f.Name != "Chart.yaml"
	})
	l.chart, err = loader.LoadFiles(files)
	if err != nil {
		for _, file := range described {
			if problem := yamlpos.Check(file.Data); problem != nil && strings.Contains(err.Error(), file.Name) {
				return &manifest.Failure{
					File: file.Name, Line: problem.Line, Column: problem.Column,
					Message: "the chart's " + file.Name + ": " + problem.Message,
				}
			}
		}
		return &manifest.Failure{File: "Chart.yaml", Message: "the chart does not load: " + manifest.Shorten(err.Error())}
	}
	if version := l.chart.Metadata.APIVersion; version != chart.APIVersionV1 && version != chart.APIVersionV2 {
		return &manifest.Failure{
			File: "Chart.yaml", Path: model.PathOf("apiVersion"),
			Message: "helm-controller cannot use a chart of apiVersion " + version,
		}
	}
	if countParts(l.chart) > maxChartParts {
		return &model.LimitError{What: "the number of subcharts with their aliases", Limit: "10,000"}
	}
	tidy(l.chart)
	return nil
}

// expand unpacks packaged subcharts itself, so that one limit holds for all of them together.
func (l *loadedChart) expand(files []*archive.BufferedFile, nesting int) ([]*archive.BufferedFile, error) {
	var expanded []*archive.BufferedFile
	for _, file := range files {
		l.size += len(file.Data)
		if l.size > maxChartBytes {
			return nil, errChartTooLarge
		}
		if base := path.Base(file.Name); base == "values.yaml" || base == "Chart.yaml" {
			if problem := yamlpos.CheckLimits(file.Data); problem != nil {
				return nil, &manifest.Failure{
					File: file.Name, Line: problem.Line, Message: "the chart's " + file.Name + ": " + problem.Message,
					Unchecked: true,
				}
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
	content, err := source.UnpackChart(data)
	if err != nil {
		return nil, err
	}
	return filesOf(content)
}

// filesOf lists an archive's files as Helm does: without the folder that holds them.
func filesOf(content tree.Tree) (files []*archive.BufferedFile, err error) {
	err = tree.Walk(content, ".", func(name string, isDir bool) error {
		if isDir {
			return nil
		}
		_, inside, found := strings.Cut(name, "/")
		if !found {
			return manifest.Failuref("%s lies outside the chart's folder, which Helm refuses", name)
		}
		data, err := content.Read(name)
		files = append(files, &archive.BufferedFile{Name: inside, Data: bytes.TrimPrefix(data, byteOrderMark)})
		return err
	})
	return files, err
}

// tidy orders the subcharts, which Helm's loader takes from a map, and keeps only values.yaml of the raw files.
func tidy(c *chart.Chart) {
	c.Raw = slices.DeleteFunc(c.Raw, func(f *common.File) bool { return f.Name != "values.yaml" })
	slices.SortFunc(c.Dependencies(), func(a, b *chart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	for _, subchart := range c.Dependencies() {
		tidy(subchart)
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

// Content describes a request's chart to the stages that probe it.
func (r *Renderer) Content(ctx context.Context, request Request) (*model.ChartContent, error) {
	l, err := r.load(ctx, request.Chart)
	if err != nil {
		return nil, err
	}
	if l.failure != nil {
		return nil, l.failure
	}
	resolved, defaults, err := defaultsOf(l, request)
	if err != nil {
		return nil, err
	}
	enabled := map[string]bool{}
	eachPart(resolved, "", func(_ *chart.Chart, prefix string) { enabled[prefix] = true })
	content := &model.ChartContent{
		Defaults: defaults,
		Final:    func() (map[string]any, error) { return util.CoalesceValues(resolved, model.Clone(request.Values)) },
	}
	if len(request.ValuesFiles) > 0 {
		shipped := request
		shipped.ValuesFiles, shipped.Values = nil, chartutil.MergeMaps(resolved.Values, request.Values)
		if _, content.Shipped, err = defaultsOf(l, shipped); err != nil {
			return nil, err
		}
	}
	eachAlias(l.chart, model.ChartPart{}, "", func(c *chart.Chart, part model.ChartPart, names string) {
		part.Enabled, part.Dir, part.Schema, part.Templates = enabled[part.Prefix], request.Chart.Folders[names], c.Schema, map[string][]byte{}
		for _, file := range c.Templates {
			part.Templates[part.Prefix+file.Name] = file.Data
		}
		for _, file := range c.Files {
			if strings.HasPrefix(file.Name, "crds/") {
				part.CRDs = append(part.CRDs, file.Data)
			}
		}
		for _, file := range c.Raw {
			if file.Name == "values.yaml" {
				part.ValuesText = file.Data
			}
		}
		for _, dependency := range c.Metadata.Dependencies {
			for condition := range strings.SplitSeq(dependency.Condition, ",") {
				condition = strings.TrimSpace(condition)
				if condition != "" {
					part.Conditions = append(part.Conditions, strings.Join(append(slices.Clip(part.ValuesKey), condition), "."))
				}
			}
			for _, tag := range dependency.Tags {
				part.Conditions = append(part.Conditions, "tags."+tag)
			}
		}
		content.Parts = append(content.Parts, part)
	})
	return content, nil
}

// defaultsOf resolves a chart, and merges its values with those of its enabled subcharts.
func defaultsOf(l *loadedChart, request Request) (resolved *chart.Chart, defaults map[string]any, err error) {
	if resolved, err = resolve(l, request); err == nil {
		defaults, err = util.MergeValues(resolved, nil)
	}
	return resolved, defaults, err
}

// eachAlias visits a chart, and each subchart once for each name that it goes by. names is the
// chain of the charts' own names, as in Chart.Folders.
func eachAlias(c *chart.Chart, part model.ChartPart, names string, visit func(*chart.Chart, model.ChartPart, string)) {
	visit(c, part, names)
	for _, subchart := range c.Dependencies() {
		for _, alias := range aliasesOf(c, subchart) {
			inner := model.ChartPart{Prefix: part.Prefix + "charts/" + alias + "/", ValuesKey: append(slices.Clip(part.ValuesKey), alias)}
			eachAlias(subchart, inner, path.Join(names, subchart.Name()), visit)
		}
	}
}

func aliasesOf(c, subchart *chart.Chart) []string {
	var aliases []string
	for _, dependency := range c.Metadata.Dependencies {
		if dependency.Name == subchart.Name() {
			aliases = append(aliases, cmp.Or(dependency.Alias, dependency.Name))
		}
	}
	if aliases == nil {
		return []string{subchart.Name()}
	}
	return aliases
}

// countParts counts what eachAlias would visit, up to just past the limit. Aliases multiply with each level.
func countParts(c *chart.Chart) int {
	count := 1
	for _, subchart := range c.Dependencies() {
		count += len(aliasesOf(c, subchart)) * countParts(subchart)
	}
	return min(count, maxChartParts+1)
}

// RepositoryFile is the path in the repository of one of a chart's files, or "".
func (r *Renderer) RepositoryFile(ctx context.Context, c *Chart, name string) (string, error) {
	if len(c.Folders) == 0 {
		return "", nil
	}
	file := path.Join(c.Folders[""], name)
	if strings.HasPrefix(name, "charts/") {
		l, err := r.load(ctx, c)
		if err != nil || l.failure != nil {
			return "", err
		}
		eachAlias(l.chart, model.ChartPart{}, "", func(_ *chart.Chart, part model.ChartPart, names string) {
			if inside, found := strings.CutPrefix(name, part.Prefix); found {
				file = path.Join(c.Folders[names], inside)
			}
		})
	}
	if !slices.Contains(c.Files, file) {
		return "", nil
	}
	return file, nil
}
