package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// release renders a HelmRelease, as helm-controller would install and upgrade it.
func (r *Renderer) release(ctx context.Context, in *lookup, out *result) error {
	spec, err := decodeSpec[helmv2.HelmReleaseSpec](in.object)
	if err != nil {
		return err
	}
	declared := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: in.object.Name, Namespace: in.object.Namespace}, Spec: spec}
	flux := in.flux()
	request, release := helmRequest(in, declared, flux), out.owner.Release
	release.Name, release.Namespace, release.StorageNamespace = request.Name, request.Namespace, declared.GetStorageNamespace()
	release.PostRenderersReachHooks = request.Strategy != helm.NoHooks
	// The values come first, so that a release whose chart is not at hand is still described in full.
	valuesErr := composeValues(ctx, in, out, spec.ValuesFrom)
	picker := chartPicker{in: in, out: out, sources: sourceReader{r.sources, in, out}, flux: flux, request: &request}
	if err := picker.pick(ctx, spec); err != nil {
		out.unknowns = nil // Unknown values do not matter without a chart.
		return err
	}
	if valuesErr != nil {
		return valuesErr
	}
	if err := checkPostRenderers(in.object); err != nil {
		return err
	}
	request.Values, request.ValuesUnknown = release.Values, release.ValuesUnknown || model.IsUnknown(release.Values)
	rendered, err := r.renderWithLookups(ctx, in, out, &request)
	if action := checkedOnlyOn(declared); err == nil && action != "" && rendered.SchemaFaults != nil {
		// The release may well be running, so its objects are still checked.
		if err := r.noteSchemaFaults(ctx, out, request, rendered, action); err != nil {
			return err
		}
		request.SkipSchema = true
		rendered, err = r.renderWithLookups(ctx, in, out, &request)
	}
	if err == nil && rendered.Failure != nil && rendered.SchemaFaults == nil {
		rendered, err = r.reshapePlaceholders(ctx, &request, rendered)
	}
	if err != nil {
		return err
	}
	out.recipe.release, out.recipe.declared = &request, declared
	if rendered.ChartName != "" {
		release.Chart.Name, release.Chart.Version = rendered.ChartName, rendered.ChartVersion
	}
	if rendered.Failure != nil {
		return r.chartFailure(ctx, in, out, request, rendered)
	}
	for i, unknown := range rendered.Unknown {
		out.unknown(unknown.Severity, release.Chart.PickedAt, fmt.Sprint("chart ", release.Chart.Name, " ", i),
			in.object.String()+": "+unknown.Message, unknown.Help)
	}
	release.RecordBytes, release.MayPrintMapping = rendered.RecordBytes, rendered.MayPrintMapping
	out.recipe.patches = map[*model.Object][]model.Path{}
	for i, object := range releaseObjects(declared, rendered) {
		out.recipe.patches[out.add(object)] = rendered.Objects[i].Patches
	}
	noteIdlePatches(out, rendered.Idle)
	return nil
}

func helmRequest(in *lookup, declared *helmv2.HelmRelease, flux model.Flux) helm.Request {
	install, upgrade := declared.GetInstall(), declared.GetUpgrade()
	request := helm.Request{
		Name: helm.ShortenName(declared.GetReleaseName()), Namespace: declared.GetReleaseNamespace(),
		Owner:       model.Ref{Namespace: in.object.Namespace, Name: in.object.Name},
		KubeVersion: in.entry.Kube.Text + in.entry.Kube.Suffix, APIs: in.apis(flux),
		HelmVersion: fluxapi.ReleaseOf(flux.Version).Helm, NoRemoteSchemas: fluxapi.Has(flux.Version, fluxapi.RemoteSchemasRefused),
		PostRenderers: model.List(in.object.Manifest, "spec", "postRenderers"),
		Strategy:      postRenderStrategy(flux, declared.Spec.PostRenderStrategy),
		SkipSchema:    install.DisableSchemaValidation && upgrade.DisableSchemaValidation,
		SkipCRDs:      install.CRDs == helmv2.Skip && (upgrade.CRDs == helmv2.Skip || in.entry.InstallOnly), InstallOnly: in.entry.InstallOnly,
	}
	if common := declared.Spec.CommonMetadata; common != nil {
		request.Labels, request.Annotations = common.Labels, common.Annotations
	}
	if in.target() == in.entry.Name {
		for _, external := range in.entry.Externals {
			request.Existing = append(request.Existing, external.Manifest)
		}
	}
	return request
}

func checkPostRenderers(release *model.Object) error {
	for i, renderer := range model.List(release.Manifest, "spec", "postRenderers") {
		for _, field := range []string{"patchesStrategicMerge", "patchesJson6902"} {
			if model.Field(renderer, "kustomize", field) != nil && !strings.Contains(release.APIVersion, "beta") {
				return &manifest.Failure{
					Path: model.Path{"spec", "postRenderers", i, "kustomize", field}, Help: "move its entries to `patches`",
					Message: fmt.Sprintf("the API server refuses %s in %s", field, release.APIVersion),
				}
			}
		}
	}
	return nil
}

// checkedOnlyOn names the action that checks the values schema, where the other one does not.
func checkedOnlyOn(declared *helmv2.HelmRelease) model.Phase {
	switch offForInstall := declared.GetInstall().DisableSchemaValidation; {
	case offForInstall == declared.GetUpgrade().DisableSchemaValidation:
		return ""
	case offForInstall:
		return model.Upgrade
	default:
		return model.Install
	}
}

func releaseObjects(declared *helmv2.HelmRelease, rendered *helm.Result) []*model.Object {
	objects := make([]*model.Object, len(rendered.Objects))
	for i, item := range rendered.Objects {
		object := &model.Object{
			Ref: model.RefOf(item.Body), Manifest: item.Body, StableName: item.StableName,
			SchemaDigest: item.SchemaDigest, Schemas: rendered.Schemas,
			RenderDigest: item.Digest, Template: item.Template, Phase: item.Phase, FromCRDFolder: item.FromCRDFolder,
		}
		if clusterScoped, _ := kube.Scope(object.Group(), object.Kind); clusterScoped {
			object.Namespace = ""
		} else if object.Namespace == "" {
			object.Namespace = declared.GetReleaseNamespace()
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

func noteIdlePatches(out *result, patches []helm.IdlePatch) {
	for _, patch := range patches {
		idle := model.IdlePatch{At: out.field(patch.Path), Target: kustomize.DescribeTarget(patch.Target)}
		for _, object := range out.owner.Objects {
			if object.Hook != nil && object.Kind == patch.Hook.Kind && object.Name == patch.Hook.Name && idle.Hook == nil {
				idle.Hook = object
			}
		}
		out.owner.IdlePatches = append(out.owner.IdlePatches, idle)
	}
}
