package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// chartFailure places a failed render. It is unchecked where an input that gitlint lacks may be the cause.
func (r *releaseTask) chartFailure(ctx context.Context, rendered *helm.Result) error {
	noted := len(r.failures)
	if err := r.noteSchemaFaults(ctx, rendered, ""); err != nil {
		return err
	}
	if len(r.failures) > noted {
		return errNoted
	}
	failure := *rendered.Failure
	mayBeUnknowns, err := r.mayComeFromUnknowns(ctx, &failure)
	switch {
	case err != nil:
		return err
	case failure.Cause == helm.CauseKubeVersion && r.entry.Kube.Origin == model.Assumed:
		failure.Unchecked = true
		failure.Help = "state the cluster's version with --kube-version, or kubeVersion in .gitlint.yaml"
	case mayBeUnknowns:
		failure.Unchecked, failure.Cause = true, causeValues
		failure.Message = "it does not render without the values that Git does not hold: " + failure.Message
		failure.Help = "give stand-ins under the cluster's `externals` or `variables` in .gitlint.yaml"
	case lacksAPI(failure, rendered.Unserved):
		failure.Unchecked, failure.Cause = true, "unknown APIs"
		failure.Help = "if the cluster has that CRD, list it under the cluster's `externals` in .gitlint.yaml, " +
			"or pass a snapshot with --live"
	}
	placed, err := r.placeChartFailure(ctx, failure, rendered.Failure.Cause == helm.CauseRefused)
	if err != nil {
		return err
	}
	return placed
}

// placeChartFailure turns a name in the chart into a file of the repository, or else a field of the release.
// What the chart refuses on purpose is mended in the values.
func (r *releaseTask) placeChartFailure(
	ctx context.Context, failure manifest.Failure, onPurpose bool,
) (_ *manifest.Failure, err error) {
	chart := r.release.Chart
	if failure.File != "" {
		failure.Message = fmt.Sprintf("%s (chart %s, %s)", failure.Message,
			strings.TrimSpace(chart.Name+" "+chart.Version), fileAndLine(&failure))
		failure.File, err = r.helm.RepositoryFile(ctx, r.request.Chart, failure.File)
		if onPurpose {
			failure.File, failure.Path = "", model.PathOf("spec", "values")
		}
	}
	switch {
	case len(failure.Path) > 0 && failure.Path[0] == "valuesFiles":
		failure.Path = r.chartSpec.Path.With(failure.Path...)
		return failure.At(r.chartSpec.Object), err
	case failure.File == "" && failure.Path == nil:
		return r.blameChart(&failure), err
	}
	return &failure, err
}

// noteSchemaFaults adds each complaint of the values schemas that stands whatever the unknown values are.
// None is about a placeholder, but an unknown layer can override all except spec.values.
func (r *releaseTask) noteSchemaFaults(ctx context.Context, rendered *helm.Result, only model.Phase) error {
	first := true
	for i, fault := range rendered.SchemaFaults {
		value, inline := fault.Values.Get(model.Field(r.object.Manifest, "spec", "values"))
		if r.layerUnknown && fault.Cause == helm.CauseSchema && (!inline || value == nil || len(fault.Values) == 0) {
			continue
		}
		failure := *fault
		if only != "" {
			failure.Message = fmt.Sprintf("on an %s, where disableSchemaValidation is not set, %s", only, failure.Message)
		}
		placed, err := r.placeChartFailure(ctx, failure, false)
		if err != nil {
			return err
		}
		noted := ownerFailure{err: placed, only: only}
		if !first {
			noted.key = cmp.Or(fault.Values.String(), fmt.Sprint(i))
		}
		r.failures, first = append(r.failures, noted), false
	}
	return nil
}

// lacksAPI reports whether a chart refused to render after it asked in vain for a custom API, which
// something outside Git or something unrendered may bring.
func lacksAPI(failure manifest.Failure, unserved []string) bool {
	return failure.Cause == helm.CauseRefused && slices.ContainsFunc(unserved, func(api string) bool {
		group, _, _ := strings.Cut(api, "/")
		return strings.Contains(group, ".") && model.Mentions(failure.Message, group, "CRD", "API")
	})
}

// mayComeFromUnknowns reports whether other values in the place of the placeholders could avoid a failure.
// They cannot if it names none of their keys, and is still there with those keys empty and with them left out.
func (r *releaseTask) mayComeFromUnknowns(ctx context.Context, failure *manifest.Failure) (bool, error) {
	switch {
	case !r.request.ValuesUnknown, failure.Unchecked,
		failure.Cause == helm.CauseChart, failure.Cause == helm.CauseKubeVersion:
		return false, nil
	case r.layerUnknown, namesUnknown(failure, r.request.Values),
		slices.ContainsFunc(r.request.Existing, func(fields map[string]any) bool { return model.IsUnknown(fields) }):
		return true, nil
	}
	emptied := replacePlaceholders(r.request.Values, func(model.Path, string) string { return "" })
	for _, values := range []map[string]any{emptied, withoutPlaceholders(r.request.Values)} {
		trial := r.request
		trial.Values, trial.SkipSchema = values, true
		rendered, err := r.helm.Render(ctx, trial)
		if err != nil || rendered.Failure == nil {
			return true, err
		}
		// A chart that requires one of the values stops before it comes to its own failure.
		if rendered.Failure.Message != failure.Message && !namesUnknown(rendered.Failure, r.request.Values) {
			return true, nil
		}
	}
	return false, nil
}

// namesUnknown reports whether a failure quotes a placeholder, or the key of one.
func namesUnknown(failure *manifest.Failure, values map[string]any) bool {
	named := model.IsUnknown(failure.Message)
	model.WalkLeaves(values, func(path model.Path, leaf any) {
		named = named || model.IsUnknown(leaf) && namesKey(failure, path)
	})
	return named
}

func namesKey(failure *manifest.Failure, path model.Path) bool {
	key := path.LastKey()
	return key != "" && strings.Contains(strings.ToLower(failure.Message), strings.ToLower(key))
}

// shapes are forms that charts demand of a value: a reference to a variable, a URL, and a long key.
var shapes = []func(placeholder string) string{
	func(placeholder string) string { return "${" + placeholder + "}" },
	func(placeholder string) string { return "https://" + placeholder + ".invalid" },
	func(placeholder string) string { return placeholder + strings.Repeat("0", max(32-len(placeholder), 0)) },
}

// reshapePlaceholders tries other shapes for the placeholders whose keys a chart names as it refuses them.
// It keeps the first with which the release renders.
func (r *releaseTask) reshapePlaceholders(ctx context.Context, failed *helm.Result) (*helm.Result, error) {
	if failed.Failure.Cause != helm.CauseRefused || !namesUnknown(failed.Failure, r.request.Values) {
		return failed, nil
	}
	for _, shape := range shapes {
		trial := r.request
		trial.Values = replacePlaceholders(r.request.Values, func(path model.Path, text string) string {
			if namesKey(failed.Failure, path) {
				return shape(text)
			}
			return text
		})
		rendered, err := r.helm.Render(ctx, trial)
		if err != nil || rendered.Failure == nil {
			r.request = trial
			return rendered, err
		}
	}
	return failed, nil
}

func replacePlaceholders(values map[string]any, replace func(model.Path, string) string) map[string]any {
	return model.Map(manifest.MapLeaves(values, func(path model.Path, leaf any) any {
		if text, isText := leaf.(string); isText && model.IsUnknown(text) {
			return replace(path, text)
		}
		return leaf
	}))
}

// withoutPlaceholders drops each key whose value is no mapping and holds a placeholder, so that its default counts.
func withoutPlaceholders(values map[string]any) map[string]any {
	known := map[string]any{}
	for key, value := range values {
		if inner, isMapping := value.(map[string]any); isMapping {
			known[key] = withoutPlaceholders(inner)
		} else if !model.IsUnknown(value) {
			known[key] = value
		}
	}
	return known
}
