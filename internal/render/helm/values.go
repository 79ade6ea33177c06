package helm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/strvals"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// Stored holds the keys of the ConfigMaps and Secrets that valuesFrom names, by "Kind/name".
type Stored map[string]map[string]string

// ComposeValues merges valuesFrom and the inline values with Flux's own code.
func ComposeValues(ctx context.Context, stored Stored, inline map[string]any, references ...meta.ValuesReference) (map[string]any, error) {
	for _, reference := range references {
		if err := checkIndexes(reference, stored[reference.Kind+"/"+reference.Name][reference.GetValuesKey()]); err != nil {
			return nil, err
		}
	}
	values := model.Map(withFloats(inline))
	return chartutil.ChartValuesFromReferences(ctx, logr.Discard(), storedClient{stored: stored}, "", values, references...)
}

// withFloats copies inline values as the controller decodes them: every number is a float.
func withFloats(value any) any {
	switch v := value.(type) {
	case int:
		return float64(v)
	case int64:
		return float64(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = withFloats(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = withFloats(field)
		}
		return fields
	}
	return value
}

var listIndex = regexp.MustCompile(`\[\+?(\d+)\][=.\[]`)

// checkIndexes bounds the lists that a targetPath makes. Helm reads its value as `--set` does, where
// each ",a[65000]=x" takes a megabyte.
func checkIndexes(reference meta.ValuesReference, value string) error {
	const maxItems = 1_000_000
	if reference.TargetPath == "" {
		return nil
	}
	if reference.Literal {
		value = ""
	}
	items := 0
	for _, match := range listIndex.FindAllStringSubmatch(reference.TargetPath+"="+value, -1) {
		if index, err := strconv.Atoi(match[1]); err == nil && index <= strvals.MaxIndex {
			items += index
		}
	}
	if items > maxItems {
		return &model.LimitError{What: "the number of list items that a targetPath makes", Limit: "1,000,000"}
	}
	return nil
}

// storedClient answers the one call that Flux's code makes.
type storedClient struct {
	client.Client
	stored Stored
}

func (c storedClient) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	var found bool
	switch into := object.(type) {
	case *corev1.ConfigMap:
		into.Data, found = c.stored["ConfigMap/"+key.Name]
	case *corev1.Secret:
		var data map[string]string
		data, found = c.stored["Secret/"+key.Name]
		into.Data = map[string][]byte{}
		for name, text := range data {
			into.Data[name] = []byte(text)
		}
	}
	if !found {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return nil
}

// ShortenName fits a release's name in Helm's 53 characters, as helm-controller does.
func ShortenName(name string) string {
	if len(name) <= 53 {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:40], digest[:6])
}

func mergeValuesFiles(c *chart.Chart, files []ValuesFile) (map[string]any, error) {
	merged := map[string]any{}
	for i, file := range files {
		data, found := file.Data, file.Outside
		for _, own := range slices.Concat(c.Raw, c.Files) {
			if !found && own.Name == path.Clean(file.Name) {
				data, found = own.Data, true
			}
		}
		field := model.Path{"valuesFiles", i}
		if !found {
			if file.Optional {
				continue
			}
			return nil, &manifest.Failure{Path: field, Message: "the values file " + file.Name + " does not exist"}
		}
		values, failure := ReadValues(data)
		if failure != nil {
			message := "the values file " + file.Name + " is not valid: " + failure.WithLine()
			return nil, &manifest.Failure{Path: field, Message: message, Unchecked: failure.Unchecked}
		}
		merged = chartutil.MergeMaps(merged, values)
	}
	return merged, nil
}

// ReadValues parses values as Helm does. A failure has the line in the text, and quotes nothing.
func ReadValues(data []byte) (map[string]any, *manifest.Failure) {
	problem := yamlpos.CheckLimits(data)
	if problem == nil {
		values, err := common.ReadValues(data)
		if err == nil {
			return values, nil
		}
		problem = yamlpos.Check(data)
		if problem == nil {
			return nil, &manifest.Failure{Message: "they are not a mapping"}
		}
	}
	return nil, &manifest.Failure{Message: problem.Message, Line: problem.Line, Column: problem.Column, Unchecked: problem.Limit}
}

// keepsNulls reports whether a version of Helm hands the nulls of a chart's own defaults to its templates.
// From 4.2 on, as in the linked engine, they are dropped.
func keepsNulls(version string) bool {
	return slices.ContainsFunc([]string{"v3.", "v4.0.", "v4.1."}, func(prefix string) bool { return strings.HasPrefix(version, prefix) })
}

// coalesceWithNulls lays values over a chart's defaults as Helm did before 4.2. A null only deletes a key
// that lies below it.
func coalesceWithNulls(c *chart.Chart, values map[string]any) (common.Values, error) {
	// A subchart that is set to null keeps its defaults.
	given := maps.Clone(values)
	maps.DeleteFunc(given, func(key string, value any) bool { return value == nil && hasSubchart(c, key) })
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
		case isMap && !hasSubchart(c, key):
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

// hasSubchart is false for a nil chart.
func hasSubchart(c *chart.Chart, name string) bool {
	return c != nil && slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == name })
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
