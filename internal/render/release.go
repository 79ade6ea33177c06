package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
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

const standInHelp = "list a stand-in for it under the cluster's `externals` in .gitlint.yaml"

// composeValues fills in the release's values and their layers.
func composeValues(ctx context.Context, in *lookup, out *result, references []helmv2.ValuesReference) error {
	release, stored := out.owner.Release, helm.Stored{}
	var known []helmv2.ValuesReference
	for i, reference := range references {
		at := model.Path{"spec", "valuesFrom", i}
		text, found, err := readValuesReference(ctx, in, out, reference, at)
		if err != nil {
			return err
		}
		if found {
			// Each entry gets an object of its own, since a placeholder depends on the entry.
			reference.Name = fmt.Sprint(i)
			stored[reference.Kind+"/"+reference.Name], known = map[string]string{reference.GetValuesKey(): text}, append(known, reference)
		}
	}
	inline, at := model.Field(in.object.Manifest, "spec", "values"), model.PathOf("spec", "values")
	if model.Map(inline) != nil {
		release.Layers = append(release.Layers, model.ValuesLayer{Holder: in.object, Path: at, Values: model.Map(inline)})
	} else if inline != nil && !model.IsUnknown(inline) {
		return &manifest.Failure{Path: at, Message: "spec.values is not a mapping"}
	}
	if in.object.Encrypted && model.IsUnknown(inline) {
		release.ValuesUnknown = true
		out.unknown(model.Info, out.field(at), in.object.ID(), "some values of "+in.object.String()+" are encrypted, so placeholders stand for them",
			"list a HelmRelease of that name, with stand-ins for those values, under the cluster's `externals` in .gitlint.yaml")
	}
	var err error
	release.Values, err = helm.ComposeValues(ctx, stored, model.Map(inline), known...)
	if err != nil {
		return &manifest.Failure{
			Path:    model.PathOf("spec", "valuesFrom"),
			Message: "the values of valuesFrom do not fit together: " + manifest.Shorten(err.Error()),
		}
	}
	return nil
}

// readValuesReference gives the text of one entry of valuesFrom, and adds its layer.
func readValuesReference(ctx context.Context, in *lookup, out *result, reference helmv2.ValuesReference, at model.Path) (text string, found bool, err error) {
	from, err := readInput(in, out, reference.Kind, reference.Name, reference.Optional, at)
	if err != nil || !from.expected {
		return "", false, err
	}
	ref, key := model.Ref{Kind: reference.Kind, Namespace: in.object.Namespace, Name: reference.Name}, reference.GetValuesKey()
	entry, found := from.data[key]
	switch {
	case from.object == nil, !found && from.partial:
		out.owner.Release.ValuesUnknown, out.layerUnknown = true, out.layerUnknown || reference.TargetPath == ""
		out.unknown(model.Warning, out.field(at.With("name")), ref.ID(),
			fmt.Sprintf("%s %s, so %s is checked without its values", ref, from.origin, in.object), standInHelp)
		return model.UnknownMarker, reference.TargetPath != "", nil
	case !found && reference.Optional:
		return "", false, nil
	case !found:
		field := "valuesKey"
		if reference.ValuesKey == "" {
			field = "name"
		}
		return "", false, &manifest.Failure{Path: at.With(field), Message: fmt.Sprintf("%s has no key %s", ref, key), Help: keysHelp(from)}
	case strings.Contains(entry.Text, manifest.Encrypted):
		out.owner.Release.ValuesUnknown = true
		out.unknown(model.Info, out.field(at.With("name")), ref.ID(),
			fmt.Sprintf("%s is encrypted, so %s is checked without its values", ref, in.object), standInHelp)
		if entry.Text == manifest.Encrypted && reference.TargetPath == "" {
			out.layerUnknown = true
			return "", false, nil
		}
	}
	return entry.Text, true, addLayer(ctx, out, reference, from.object, entry, at)
}

func keysHelp(from input) string {
	if len(from.data) == 0 {
		return ""
	}
	return "set valuesKey to one of its keys: " + model.Listed(slices.Collect(maps.Keys(from.data)))
}

func addLayer(ctx context.Context, out *result, reference helmv2.ValuesReference, holder *model.Object, entry cluster.Entry, at model.Path) error {
	layer := model.ValuesLayer{Holder: holder, Path: entry.Path, TargetPath: reference.TargetPath, Text: entry.Text}
	if holder.Kind == "Secret" && reference.TargetPath != "" {
		out.noteSecret(entry.Text)
	}
	if reference.TargetPath == "" {
		var failure *manifest.Failure
		layer.Values, failure = helm.ReadValues([]byte(entry.Text))
		if failure != nil {
			failure.Message = fmt.Sprintf("the values in %s are not valid: %s", holder, failure.WithLine())
			failure.Unchecked = failure.Unchecked || model.IsUnknown(entry.Text)
			return failure.At(holder, entry.Path...)
		}
	} else {
		var err error
		stored := helm.Stored{reference.Kind + "/" + reference.Name: {reference.GetValuesKey(): entry.Text}}
		layer.Values, err = helm.ComposeValues(ctx, stored, nil, reference)
		if errors.As(err, new(*model.LimitError)) {
			return manifest.FailureOf(err).At(out.owner.Object, at.With("targetPath")...)
		}
		if err != nil {
			// Flux's message quotes parts of the value.
			return &manifest.Failure{
				Path:    at.With("targetPath"),
				Message: fmt.Sprintf("the key %s of %s cannot be set at %s", reference.GetValuesKey(), holder, reference.TargetPath),
				Help:    "the value is read as `helm --set` reads it: escape commas, put it in quotes, or set `literal: true`",
			}
		}
	}
	if holder.Kind == "Secret" {
		out.noteSecret(layer.Values)
	}
	out.owner.Release.Layers = append(out.owner.Release.Layers, layer)
	return nil
}
