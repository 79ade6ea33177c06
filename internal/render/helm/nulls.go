package helm

import (
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// keepsNulls reports whether a version of Helm hands the nulls of a chart's own defaults to its templates.
// From 4.2 on, as in the linked engine, they are dropped.
func keepsNulls(version string) bool {
	return slices.ContainsFunc([]string{"v3.", "v4.0.", "v4.1."}, func(prefix string) bool { return strings.HasPrefix(version, prefix) })
}

// coalesceWithNulls lays values over a chart's defaults as Helm did before 4.2. A null only deletes a key
// that lies below it.
func coalesceWithNulls(c *chart.Chart, values map[string]any) (common.Values, error) {
	given := map[string]any{}
	for key, value := range values {
		if value != nil || subchart(c, key) == nil { // A subchart that is set to null keeps its defaults.
			given[key] = value
		}
	}
	merged, err := util.MergeValues(c, given)
	if err == nil {
		deleteNulled(merged, c, c.Values, []map[string]any{given})
	}
	return merged, err
}

// deleteNulled deletes from merged each key of defaults that one of overrides sets to null. c is the
// chart whose defaults start here, and nil further down.
func deleteNulled(merged map[string]any, c *chart.Chart, defaults map[string]any, overrides []map[string]any) {
	for key, value := range defaults {
		overridden := slices.ContainsFunc(overrides, func(above map[string]any) bool { _, has := above[key]; return has })
		inner, isMap := merged[key].(map[string]any)
		innerDefaults, _ := value.(map[string]any)
		switch {
		case merged[key] == nil && overridden:
			delete(merged, key)
		case isMap && subchart(c, key) == nil:
			deleteNulled(inner, nil, innerDefaults, sections(overrides, key))
		}
	}
	if c == nil {
		return
	}
	for _, sub := range c.Dependencies() {
		if inner, isMap := merged[sub.Name()].(map[string]any); isMap {
			deleteNulled(inner, sub, sub.Values, sections(append(slices.Clip(overrides), defaults), sub.Name()))
		}
	}
}

func subchart(c *chart.Chart, name string) *chart.Chart {
	if c == nil {
		return nil
	}
	for _, sub := range c.Dependencies() {
		if sub.Name() == name {
			return sub
		}
	}
	return nil
}

// sections gives the mapping that each of layers has under key.
func sections(layers []map[string]any, key string) []map[string]any {
	var found []map[string]any
	for _, layer := range layers {
		if section, isMap := layer[key].(map[string]any); isMap {
			found = append(found, section)
		}
	}
	return found
}
