package helm

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitlint/gitlint/internal/model"
)

// Content describes a request's chart to the stages that probe it.
func (r *Renderer) Content(ctx context.Context, request Request) (*model.ChartContent, error) {
	l, err := r.load(ctx, request.Chart)
	if err != nil {
		return nil, err
	}
	if l.failure != nil {
		return nil, l.failure
	}
	resolved, err := resolve(l, request)
	if err != nil {
		return nil, err
	}
	defaults, err := util.MergeValues(resolved, nil)
	if err != nil {
		return nil, err
	}
	enabled := map[string]bool{}
	eachPart(resolved, "", func(_ *chart.Chart, prefix string) { enabled[prefix] = true })
	content := &model.ChartContent{Defaults: defaults}
	if len(request.ValuesFiles) > 0 {
		request.ValuesFiles, request.Values = nil, chartutil.MergeMaps(resolved.Values, request.Values)
		if resolved, err = resolve(l, request); err != nil {
			return nil, err
		}
		if content.Shipped, err = util.MergeValues(resolved, nil); err != nil {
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
				if condition = strings.TrimSpace(condition); condition != "" {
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

// eachAlias visits a chart, and each subchart once for each name that it goes by. names is the
// chain of the charts' own names, as in Chart.Folders.
func eachAlias(c *chart.Chart, part model.ChartPart, names string, visit func(*chart.Chart, model.ChartPart, string)) {
	visit(c, part, names)
	for _, subchart := range c.Dependencies() {
		var aliases []string
		for _, dependency := range c.Metadata.Dependencies {
			if dependency.Name == subchart.Name() {
				aliases = append(aliases, cmp.Or(dependency.Alias, dependency.Name))
			}
		}
		if aliases == nil {
			aliases = []string{subchart.Name()}
		}
		for _, alias := range aliases {
			inner := model.ChartPart{Prefix: part.Prefix + "charts/" + alias + "/", ValuesKey: append(slices.Clip(part.ValuesKey), alias)}
			eachAlias(subchart, inner, path.Join(names, subchart.Name()), visit)
		}
	}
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
