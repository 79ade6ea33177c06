package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitlint/gitlint/internal/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

func (t *task) renderRelease(ctx context.Context) error {
	spec, err := decodeSpec[helmv2.HelmReleaseSpec](t.object)
	if err != nil {
		return err
	}
	declared := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: t.object.Name, Namespace: t.object.Namespace}, Spec: spec}
	t.flux, t.apis = t.fluxNow, &apiView{set: t.apisOf(t.targetName()), release: keyOf(t.object.Ref)}
	request, release := t.request(declared), t.owner.Release
	release.Name, release.Namespace, release.StorageNamespace = request.Name, request.Namespace, declared.GetStorageNamespace()
	release.PostRenderersReachHooks = request.Strategy != helm.NoHooks
	// The values come first, so that a release whose chart is not at hand is still described in full.
	valuesErr := t.composeValues(ctx, spec.ValuesFrom)
	if err := t.pickChart(ctx, spec, &request); err != nil {
		t.gaps = nil // Unknown values do not matter without a chart.
		return err
	}
	if valuesErr != nil {
		return valuesErr
	}
	if err := t.checkPostRenderers(); err != nil {
		return err
	}
	request.Values, request.ValuesUnknown = release.Values, release.ValuesUnknown || model.IsUnknown(release.Values)
	result, err := t.helm.Render(ctx, request)
	if err != nil {
		return err
	}
	t.recipe.release, t.recipe.declared = &request, declared
	if result.ChartName != "" {
		release.Chart.Name, release.Chart.Version = result.ChartName, result.ChartVersion
	}
	if result.Failure != nil {
		return t.chartFailure(ctx, request, result)
	}
	for i, unknown := range result.Unknown {
		t.unknown(unknown.Severity, release.Chart.PickedAt.Path, fmt.Sprint("chart ", release.Chart.Name, " ", i), t.object.String()+": "+unknown.Message, unknown.Help)
		t.gaps[len(t.gaps)-1].At = release.Chart.PickedAt
	}
	release.RecordBytes = result.RecordBytes
	t.owner.Objects, t.recipe.patches = releaseObjects(t.owner, declared, result), map[*model.Object][]model.Path{}
	for i, object := range t.owner.Objects {
		t.recipe.patches[object] = result.Objects[i].Patches
	}
	t.noteIdlePatches(result.Idle)
	return nil
}

func (t *task) request(declared *helmv2.HelmRelease) helm.Request {
	install, upgrade := declared.GetInstall(), declared.GetUpgrade()
	request := helm.Request{
		Name: helm.ShortenName(declared.GetReleaseName()), Namespace: declared.GetReleaseNamespace(),
		Owner:       model.Ref{Namespace: t.object.Namespace, Name: t.object.Name},
		KubeVersion: t.Kube.Text, HelmVersion: helmVersion(t.flux), APIs: t.apis,
		PostRenderers: model.List(t.object.Manifest, "spec", "postRenderers"), Strategy: postRenderStrategy(t.flux, declared.Spec.PostRenderStrategy),
		// A release whose values are checked for one action only may well be running.
		SkipSchema: install.DisableSchemaValidation || upgrade.DisableSchemaValidation,
		SkipCRDs:   install.CRDs == helmv2.Skip && (upgrade.CRDs == helmv2.Skip || t.InstallOnly), InstallOnly: t.InstallOnly,
	}
	if common := declared.Spec.CommonMetadata; common != nil {
		request.Labels, request.Annotations = common.Labels, common.Annotations
	}
	if t.targetName() == t.Name {
		for _, external := range t.Externals {
			request.Existing = append(request.Existing, external.Manifest)
		}
	}
	return request
}

func (t *task) checkPostRenderers() error {
	for i, renderer := range model.List(t.object.Manifest, "spec", "postRenderers") {
		for _, field := range []string{"patchesStrategicMerge", "patchesJson6902"} {
			if model.Field(renderer, "kustomize", field) != nil && !strings.Contains(t.object.APIVersion, "beta") {
				return &manifest.Failure{
					Path: model.Path{"spec", "postRenderers", i, "kustomize", field}, Help: "move its entries to `patches`",
					Message: fmt.Sprintf("the API server refuses %s in %s", field, t.object.APIVersion),
				}
			}
		}
	}
	return nil
}

// chartFailure places a failed render, and says where gitlint's own ignorance may be the cause.
func (t *task) chartFailure(ctx context.Context, request helm.Request, result *helm.Result) error {
	failure, chart := *result.Failure, t.owner.Release.Chart
	if failure.File != "" {
		file, err := t.helm.RepositoryFile(ctx, request.Chart, failure.File)
		if err != nil {
			return err
		}
		failure.Message = fmt.Sprintf("%s (chart %s, %s)", failure.Message, strings.TrimSpace(chart.Name+" "+chart.Version), fileAndLine(&failure))
		// What the chart refuses on purpose is mended in the values.
		if failure.File = file; failure.Cause == helm.CauseRefused {
			failure.File, failure.Path = "", model.PathOf("spec", "values")
		}
	}
	switch {
	case failure.Unchecked:
	case failure.Cause == helm.CauseKubeVersion && t.Kube.Origin == model.Assumed:
		failure.Unchecked, failure.Help = true, "state the cluster's version with --kube-version, or kubeVersion in .gitlint.yaml"
	case request.ValuesUnknown:
		failure.Unchecked, failure.Cause = true, "unknown values"
		failure.Message = "it does not render without the values that Git does not hold: " + failure.Message
		failure.Help = "give stand-ins under the cluster's `externals` or `variables` in .gitlint.yaml"
	case t.lacksAPI(failure, result.Unserved):
		failure.Unchecked, failure.Cause = true, "unknown APIs"
		failure.Help = "if the cluster has that CRD, list it under the cluster's `externals` in .gitlint.yaml, or pass a snapshot with --live"
	}
	if len(failure.Path) > 0 && failure.Path[0] == "valuesFiles" {
		failure.Path = t.recipe.chartSpec.Path.With(failure.Path...)
		return failure.At(t.recipe.chartSpec.Object)
	}
	if failure.File == "" && failure.Path == nil {
		return failure.At(chart.PickedAt.Object, chart.PickedAt.Path...)
	}
	return &failure
}

// lacksAPI reports whether a chart refused to render after it asked in vain for a custom API, which
// something outside Git or something unrendered may bring.
func (t *task) lacksAPI(failure manifest.Failure, unserved []string) bool {
	return failure.Cause == helm.CauseRefused && slices.ContainsFunc(unserved, func(api string) bool {
		group, _, _ := strings.Cut(api, "/")
		return strings.Contains(group, ".") && (strings.Contains(failure.Message, group) || strings.Contains(failure.Message, "CRD") || strings.Contains(failure.Message, "API"))
	})
}

func releaseObjects(owner *model.Owner, declared *helmv2.HelmRelease, result *helm.Result) []*model.Object {
	objects := make([]*model.Object, len(result.Objects))
	for i, item := range result.Objects {
		object := &model.Object{
			Ref: model.RefOf(item.Body), Manifest: item.Body, Owner: owner, StableName: item.StableName, SchemaDigest: item.SchemaDigest, Schemas: result.Schemas,
			Template: item.Template, Phase: item.Phase, FromCRDFolder: item.FromCRDFolder,
		}
		if clusterScoped, _ := kube.Scope(object.Group(), object.Kind); clusterScoped {
			object.Namespace = ""
		} else if object.Namespace == "" {
			object.Namespace = owner.Release.Namespace
			object.Manifest = model.Set(object.Manifest, model.PathOf("metadata", "namespace"), object.Namespace)
		}
		if item.Hook != nil {
			object.Hook = scheduled(*item.Hook, object, declared)
		}
		objects[i] = object
	}
	return objects
}

// scheduled works out for which of its events Flux runs a hook.
func scheduled(hook model.Hook, object *model.Object, declared *helmv2.HelmRelease) *model.Hook {
	disabled := map[string]bool{
		"install": declared.GetInstall().DisableHooks, "upgrade": declared.GetUpgrade().DisableHooks,
		"rollback": declared.GetRollback().DisableHooks, "delete": declared.GetUninstall().DisableHooks,
	}
	for _, event := range hook.Events {
		_, action, _ := strings.Cut(event, "-")
		switch {
		case action == "install" && object.Phase == model.Upgrade, action == "upgrade" && object.Phase == model.Install:
		case event == "test" && !testRuns(declared.GetTest(), object.Name):
		case disabled[action]:
			hook.Skipped = append(hook.Skipped, event)
		default:
			hook.Runs = append(hook.Runs, event)
		}
	}
	return &hook
}

func testRuns(test helmv2.Test, name string) bool {
	filters := test.GetFilters()
	has := func(exclude bool) bool { return slices.Contains(filters, helmv2.Filter{Name: name, Exclude: exclude}) }
	return test.Enable && !has(true) && (has(false) || !slices.ContainsFunc(filters, func(f helmv2.Filter) bool { return !f.Exclude }))
}

func (t *task) noteIdlePatches(patches []helm.IdlePatch) {
	for _, patch := range patches {
		idle := model.IdlePatch{At: model.Place{Object: t.object, Path: patch.Path}, Target: kustomize.DescribeTarget(patch.Target)}
		for _, object := range t.owner.Objects {
			if object.Hook != nil && object.Kind == patch.Hook.Kind && object.Name == patch.Hook.Name && idle.Hook == nil {
				idle.Hook = object
			}
		}
		t.owner.IdlePatches = append(t.owner.IdlePatches, idle)
	}
}
