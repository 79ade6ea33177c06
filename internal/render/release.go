package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

const maxLookupRounds = 8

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
	rendered, err := r.helm.Render(ctx, request)
	// Each round answers more lookups, and a template stops at the first that it cannot do without.
	for round := 0; err == nil && len(rendered.Missed) > 0 && round < maxLookupRounds; round++ {
		added, lookupErr := addLookedUp(in, out, &request, rendered.Missed)
		if lookupErr != nil {
			return lookupErr
		}
		if !added {
			break
		}
		rendered, err = r.helm.Render(ctx, request)
	}
	if action := checkedOnlyOn(declared); err == nil && action != "" && rendered.Failure != nil &&
		rendered.Failure.Cause == helm.CauseSchema {
		// The release may well be running, so its objects are still checked.
		if isCertain(rendered.Failure, out) {
			failure := *rendered.Failure
			failure.Message = fmt.Sprintf("on an %s, where disableSchemaValidation is not set, %s", action, failure.Message)
			out.failures = append(out.failures, ownerFailure{err: &failure, only: action})
		}
		request.SkipSchema = true
		rendered, err = r.helm.Render(ctx, request)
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
		KubeVersion: in.entry.Kube.Text + in.entry.Kube.Suffix, HelmVersion: helmVersion(flux), APIs: in.apis(),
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

// chartFailure places a failed render. It is unchecked where an input that gitlint lacks may be the cause.
func (r *Renderer) chartFailure(ctx context.Context, in *lookup, out *result, request helm.Request, rendered *helm.Result) error {
	failure, chart := *rendered.Failure, out.owner.Release.Chart
	if failure.File != "" {
		file, err := r.helm.RepositoryFile(ctx, request.Chart, failure.File)
		if err != nil {
			return err
		}
		failure.Message = fmt.Sprintf("%s (chart %s, %s)", failure.Message,
			strings.TrimSpace(chart.Name+" "+chart.Version), fileAndLine(&failure))
		// What the chart refuses on purpose is mended in the values.
		failure.File = file
		if failure.Cause == helm.CauseRefused {
			failure.File, failure.Path = "", model.PathOf("spec", "values")
		}
	}
	switch {
	case failure.Unchecked, failure.Cause == helm.CauseSchema && isCertain(&failure, out):
	case failure.Cause == helm.CauseKubeVersion && in.entry.Kube.Origin == model.Assumed:
		failure.Unchecked, failure.Help = true, "state the cluster's version with --kube-version, or kubeVersion in .gitlint.yaml"
	case request.ValuesUnknown:
		failure.Unchecked, failure.Cause = true, "unknown values"
		failure.Message = "it does not render without the values that Git does not hold: " + failure.Message
		failure.Help = "give stand-ins under the cluster's `externals` or `variables` in .gitlint.yaml"
	case lacksAPI(failure, rendered.Unserved):
		failure.Unchecked, failure.Cause = true, "unknown APIs"
		failure.Help = "if the cluster has that CRD, list it under the cluster's `externals` in .gitlint.yaml, or pass a snapshot with --live"
	}
	if len(failure.Path) > 0 && failure.Path[0] == "valuesFiles" {
		failure.Path = out.recipe.chartSpec.Path.With(failure.Path...)
		return failure.At(out.recipe.chartSpec.Object)
	}
	if failure.File == "" && failure.Path == nil {
		return failure.At(chart.PickedAt.Object, chart.PickedAt.Path...)
	}
	return &failure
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

// isCertain reports whether a schema's complaint stands whatever the unknown values are. It is never
// about a placeholder, but an unknown layer can override all except spec.values.
func isCertain(complaint *manifest.Failure, out *result) bool {
	value, inline := complaint.Values.Get(model.Field(out.owner.Object.Manifest, "spec", "values"))
	return !out.layerUnknown || inline && value != nil && len(complaint.Values) > 0
}

// lacksAPI reports whether a chart refused to render after it asked in vain for a custom API, which
// something outside Git or something unrendered may bring.
func lacksAPI(failure manifest.Failure, unserved []string) bool {
	return failure.Cause == helm.CauseRefused && slices.ContainsFunc(unserved, func(api string) bool {
		group, _, _ := strings.Cut(api, "/")
		return strings.Contains(group, ".") &&
			(strings.Contains(failure.Message, group) || strings.Contains(failure.Message, "CRD") || strings.Contains(failure.Message, "API"))
	})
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

// addLookedUp gives a request the objects that its templates looked up in vain, and that other owners
// apply or have made. It reports whether there are any.
func addLookedUp(in *lookup, out *result, request *helm.Request, missed []model.Ref) (added bool, err error) {
	if in.target() != in.home {
		return false, nil
	}
	isOwn := func(object *model.Object) bool { return object.Owner == out.identity.owner }
	seen := map[model.Ref]bool{}
	for _, ref := range missed {
		if ref.Name == "" || seen[ref] {
			continue
		}
		seen[ref] = true
		key := cluster.IDOf(ref)
		found, err := in.ask(waitForAll, func(d *draft) []*model.Object {
			return slices.DeleteFunc(slices.Concat(d.find(key), d.makersOf(key)), isOwn)
		})
		switch {
		case err != nil:
			return false, err
		case len(found) == 0:
			continue
		case cluster.IDOf(found[0].Ref) == key:
			out.inherit(found[0])
			if ref.Is("", "Secret") {
				out.owner.Secrets = append(out.owner.Secrets, secret.Data(found[0].Manifest)...)
			}
			request.Existing = append(request.Existing, found[0].Manifest)
		default:
			out.unknown(model.Warning, out.owner.Release.Chart.PickedAt, ref.ID(),
				fmt.Sprintf("%s is made by %s, so %s looks up placeholders in it", ref, found[0], in.object), standInHelp)
			request.Existing = append(request.Existing, helm.WithUnknownData(ref))
		}
		added = true
		if model.IsUnknown(request.Existing[len(request.Existing)-1]) {
			request.ValuesUnknown, out.owner.Release.ValuesUnknown = true, true
		}
	}
	return added, nil
}
