package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// releaseTask is the render of a HelmRelease.
type releaseTask struct {
	*task
	declared *helmv2.HelmRelease
	flux     model.Flux
	// release and request are filled in step by step.
	release *model.Release
	request helm.Request
	// chartSpec is the field with the chart's name and values files.
	chartSpec model.Place
	// layerUnknown is true where not even the keys of an entry of valuesFrom are known.
	layerUnknown bool
}

// renderRelease renders a HelmRelease, as helm-controller would install and upgrade it.
func (t *task) renderRelease(ctx context.Context) error {
	spec, err := decodeSpec[helmv2.HelmReleaseSpec](t.object)
	if err != nil {
		return err
	}
	flux := cmp.Or(t.earlier, t.now).flux
	t.assumptions = append(t.assumptions, func(final *pass) bool { return sameFlux(flux, final.flux) })
	r := &releaseTask{task: t, flux: flux, release: t.owner.Release, declared: &helmv2.HelmRelease{Spec: spec}}
	r.declared.Name, r.declared.Namespace = t.object.Name, t.object.Namespace
	r.startRequest()
	// The values come first, so that a release whose chart is not at hand is still described in full.
	valuesErr := r.composeValues(ctx)
	if err := r.pickChart(ctx); err != nil {
		r.unknowns = nil // Unknown values do not matter without a chart.
		return err
	}
	if err := cmp.Or(valuesErr, checkPostRenderers(r.object)); err != nil {
		return err
	}
	return r.run(ctx)
}

// startRequest fills in all but the chart and the values.
func (r *releaseTask) startRequest() {
	install, upgrade, flux := r.declared.GetInstall(), r.declared.GetUpgrade(), r.flux.Version
	r.request = helm.Request{
		Name: helm.ShortenName(r.declared.GetReleaseName()), Namespace: r.declared.GetReleaseNamespace(),
		Owner:       model.Ref{Namespace: r.object.Namespace, Name: r.object.Name},
		KubeVersion: r.entry.Kube.Text + r.entry.Kube.Suffix, APIs: r.servedAPIs(flux),
		HelmVersion: fluxapi.ReleaseOf(flux).Helm, NoRemoteSchemas: fluxapi.Has(flux, fluxapi.RemoteSchemasRefused),
		PostRenderers: model.List(r.object.Manifest, "spec", "postRenderers"),
		Strategy:      postRenderStrategy(r.flux, r.declared.Spec.PostRenderStrategy),
		SkipSchema:    install.DisableSchemaValidation && upgrade.DisableSchemaValidation,
		SkipCRDs:      install.CRDs == helmv2.Skip && (upgrade.CRDs == helmv2.Skip || r.entry.InstallOnly),
		InstallOnly:   r.entry.InstallOnly,
	}
	if common := r.declared.Spec.CommonMetadata; common != nil {
		r.request.Labels, r.request.Annotations = common.Labels, common.Annotations
	}
	if r.targetName() == r.entry.Name {
		for _, external := range r.entry.Externals {
			r.request.Existing = append(r.request.Existing, external.Manifest)
		}
	}
	r.release.Name, r.release.Namespace = r.request.Name, r.request.Namespace
	r.release.StorageNamespace = r.declared.GetStorageNamespace()
	r.release.PostRenderersReachHooks = r.request.Strategy != helm.NoHooks
}

// run renders the chart that has been picked, with the values that have been composed.
func (r *releaseTask) run(ctx context.Context) error {
	release := r.release
	r.request.Values, r.request.ValuesUnknown = release.Values, release.ValuesUnknown || model.IsUnknown(release.Values)
	rendered, err := r.renderWithLookups(ctx)
	if action := checkedOnlyOn(r.declared); err == nil && action != "" && rendered.SchemaFaults != nil {
		// The release may well be running, so its objects are still checked.
		if err := r.noteSchemaFaults(ctx, rendered, action); err != nil {
			return err
		}
		r.request.SkipSchema = true
		rendered, err = r.renderWithLookups(ctx)
	}
	if err == nil && rendered.Failure != nil && rendered.SchemaFaults == nil {
		rendered, err = r.reshapePlaceholders(ctx, rendered)
	}
	if err != nil {
		return err
	}
	r.recipe.release, r.recipe.declared = new(r.request), r.declared // The copy lets the task be freed.
	if rendered.ChartName != "" {
		release.Chart.Name, release.Chart.Version = rendered.ChartName, rendered.ChartVersion
	}
	if rendered.Failure != nil {
		return r.chartFailure(ctx, rendered)
	}
	for i, unknown := range rendered.Unknown {
		r.unknown(unknown.Severity, release.Chart.PickedAt, fmt.Sprint("chart ", release.Chart.Name, " ", i),
			r.object.String()+": "+unknown.Message, unknown.Help)
	}
	release.RecordBytes, release.MayPrintMapping = rendered.RecordBytes, rendered.MayPrintMapping
	r.recipe.patches = map[*model.Object][]model.Path{}
	for i, object := range releaseObjects(r.declared, rendered) {
		r.recipe.patches[r.add(object)] = rendered.Objects[i].Patches
	}
	r.noteIdlePatches(rendered.Idle)
	return nil
}

func checkPostRenderers(release *model.Object) error {
	for i, renderer := range model.List(release.Manifest, "spec", "postRenderers") {
		for _, field := range []string{"patchesStrategicMerge", "patchesJson6902"} {
			if model.Field(renderer, "kustomize", field) != nil && !strings.Contains(release.APIVersion, "beta") {
				return failAt(model.Path{"spec", "postRenderers", i, "kustomize", field},
					fmt.Sprintf("the API server refuses %s in %s", field, release.APIVersion), "move its entries to `patches`")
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

func (r *releaseTask) noteIdlePatches(patches []helm.IdlePatch) {
	for _, patch := range patches {
		idle := model.IdlePatch{At: r.field(patch.Path), Target: kustomize.DescribeTarget(patch.Target)}
		for _, object := range r.owner.Objects {
			if object.Hook != nil && object.Kind == patch.Hook.Kind && object.Name == patch.Hook.Name && idle.Hook == nil {
				idle.Hook = object
			}
		}
		r.owner.IdlePatches = append(r.owner.IdlePatches, idle)
	}
}

const standInHelp = "list a stand-in for it under the cluster's `externals` in .gitlint.yaml"

// composeValues fills in the release's values and their layers.
func (r *releaseTask) composeValues(ctx context.Context) error {
	release, stored := r.release, helm.Stored{}
	var known []helmv2.ValuesReference
	for i, reference := range r.declared.Spec.ValuesFrom {
		text, found, err := r.readValuesReference(ctx, reference, model.Path{"spec", "valuesFrom", i})
		if err != nil {
			return err
		}
		if found {
			// Each entry gets an object of its own, since a placeholder depends on the entry.
			reference.Name = fmt.Sprint(i)
			stored[reference.Kind+"/"+reference.Name] = map[string]string{reference.GetValuesKey(): text}
			known = append(known, reference)
		}
	}
	inline, at := model.Field(r.object.Manifest, "spec", "values"), model.PathOf("spec", "values")
	if model.Map(inline) != nil {
		release.Layers = append(release.Layers, model.ValuesLayer{Holder: r.object, Path: at, Values: model.Map(inline)})
	} else if inline != nil && !model.IsUnknown(inline) {
		return failAt(at, "spec.values is not a mapping", "")
	}
	if r.object.Encrypted && model.IsUnknown(inline) {
		release.ValuesUnknown = true
		r.unknown(model.Info, r.field(at), r.object.ID(),
			"some values of "+r.object.String()+" are encrypted, so placeholders stand for them",
			"list a HelmRelease of that name, with stand-ins for those values, under the cluster's `externals` in .gitlint.yaml")
	}
	var err error
	release.Values, err = helm.ComposeValues(ctx, stored, model.Map(inline), known...)
	if err != nil {
		message := "the values of valuesFrom do not fit together: " + manifest.Shorten(err.Error())
		return failAt(model.PathOf("spec", "valuesFrom"), message, "")
	}
	return nil
}

// readValuesReference gives the text of one entry of valuesFrom, and adds its layer.
func (r *releaseTask) readValuesReference(
	ctx context.Context, reference helmv2.ValuesReference, at model.Path,
) (text string, found bool, err error) {
	from, err := r.readInput(reference.Kind, reference.Name, reference.Optional, at)
	if err != nil || !from.expected {
		return "", false, err
	}
	ref, key := from.ref, reference.GetValuesKey()
	entry, found := from.data[key]
	switch {
	case from.object == nil, !found && from.partial:
		r.release.ValuesUnknown, r.layerUnknown = true, r.layerUnknown || reference.TargetPath == ""
		r.unknown(model.Warning, r.field(at.With("name")), ref.ID(),
			fmt.Sprintf("%s %s, so %s is checked without its values", ref, from.origin, r.object), standInHelp)
		return model.UnknownMarker, reference.TargetPath != "", nil
	case !found && reference.Optional:
		return "", false, nil
	case !found:
		field := "valuesKey"
		if reference.ValuesKey == "" {
			field = "name"
		}
		failure := failAt(at.With(field), fmt.Sprintf("%s has no key %s", ref, key), "")
		if len(from.data) > 0 {
			failure.Help = "set valuesKey to one of its keys: " + model.Listed(model.SortedKeys(from.data))
		}
		return "", false, failure
	case strings.Contains(entry.Text, manifest.Encrypted):
		r.release.ValuesUnknown = true
		r.unknown(model.Info, r.field(at.With("name")), ref.ID(),
			fmt.Sprintf("%s is encrypted, so %s is checked without its values", ref, r.object), standInHelp)
		if entry.Text == manifest.Encrypted && reference.TargetPath == "" {
			r.layerUnknown = true
			return "", false, nil
		}
	}
	return entry.Text, true, r.addLayer(ctx, reference, from, at)
}

func (r *releaseTask) addLayer(ctx context.Context, reference helmv2.ValuesReference, from input, at model.Path) error {
	holder, entry := from.object, from.data[reference.GetValuesKey()]
	layer := model.ValuesLayer{Holder: holder, Path: entry.Path, TargetPath: reference.TargetPath, Text: entry.Text}
	if holder.Kind == "Secret" && reference.TargetPath != "" {
		r.noteSecret(entry.Text)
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
			return manifest.FailureOf(err).At(r.object, at.With("targetPath")...)
		}
		if err != nil {
			// Flux's message quotes parts of the value.
			return failAt(at.With("targetPath"),
				fmt.Sprintf("the key %s of %s cannot be set at %s", reference.GetValuesKey(), holder, reference.TargetPath),
				"the value is read as `helm --set` reads it: escape commas, put it in quotes, or set `literal: true`")
		}
	}
	if holder.Kind == "Secret" {
		r.noteSecret(layer.Values)
	}
	r.release.Layers = append(r.release.Layers, layer)
	return nil
}

const maxLookupRounds = 8

// renderWithLookups renders a release, and again with what its templates looked up and the cluster has.
// Each round answers more, since a template stops at the first lookup that it cannot do without.
func (r *releaseTask) renderWithLookups(ctx context.Context) (*helm.Result, error) {
	rendered, err := r.helm.Render(ctx, r.request)
	if r.targetName() != r.home {
		return rendered, err
	}
	existing := existingObjects{task: r.task, asked: map[model.Ref]bool{}, given: map[cluster.ID]bool{}}
	for _, fields := range r.request.Existing {
		existing.given[cluster.IDOf(model.RefOf(fields))] = true
	}
	for round := 0; err == nil && round < maxLookupRounds; round++ {
		found := existing.answer(rendered.Missed)
		if len(found) == 0 {
			break
		}
		fuller := r.request
		fuller.Existing = slices.Concat(fuller.Existing, found)
		fuller.ValuesUnknown = fuller.ValuesUnknown || existing.hasPlaceholder
		var again *helm.Result
		again, err = r.helm.Render(ctx, fuller)
		// A list lacks what is made outside Git, so it proves no failure of a chart that renders without it.
		if err == nil && again.Failure != nil && rendered.Failure == nil {
			break
		}
		r.request, rendered = fuller, again
	}
	r.release.ValuesUnknown = r.release.ValuesUnknown || existing.hasPlaceholder
	return rendered, err
}

// existingObjects answers a release's lookups from what other owners apply or have made.
type existingObjects struct {
	*task
	asked map[model.Ref]bool
	given map[cluster.ID]bool
	// hasPlaceholder is true once an object that was asked for by name holds a placeholder.
	hasPlaceholder bool
}

// answer gives the manifests that it has not given yet. A query without a name asks for a list.
func (e *existingObjects) answer(queries []model.Ref) (manifests []map[string]any) {
	for _, query := range queries {
		if e.asked[query] {
			continue
		}
		e.asked[query] = true
		key := cluster.IDOf(query)
		found := e.assume(e.home, func(d *draft) []*model.Object { return e.candidates(d, key) })
		switch {
		case query.Name == "":
			manifests = append(manifests, e.give(found)...)
		case len(found) == 0:
		case query.Name == cluster.Any: // A stand-in, so that the render depends on no member.
			manifests = append(manifests, helm.StandIn(query))
		case cluster.IDOf(found[0].Ref) == key:
			manifests = append(manifests, e.give(found[:1])...)
			e.hasPlaceholder = e.hasPlaceholder || model.IsUnknown(found[0].Manifest)
		default:
			e.unknown(model.Warning, e.owner.Release.Chart.PickedAt, query.ID(),
				fmt.Sprintf("%s is made by %s, so %s looks up placeholders in it", query, masked(found[0]), e.object),
				standInHelp)
			manifests, e.hasPlaceholder = append(manifests, helm.WithUnknownData(query)), true
		}
	}
	return manifests
}

// candidates lists the object of a key and its makers, or the members of a list.
func (e *existingObjects) candidates(d *draft, key cluster.ID) []*model.Object {
	own := e.published
	if key.Name != "" && key.Name != cluster.Any {
		found := slices.Concat(d.find(key), d.makersOf(key))
		return slices.DeleteFunc(found, func(o *model.Object) bool { return o.Owner == own })
	}
	members := d.where(key.Group, key.Kind, func(o *model.Object) bool {
		inScope := key.Namespace == "" || o.Namespace == "" || o.Namespace == key.Namespace
		return inScope && o.Hook == nil && !slices.Contains(o.Lineage(), own)
	})
	if key.Name == cluster.Any {
		return members[:min(len(members), 1)]
	}
	return members
}

func (e *existingObjects) give(objects []*model.Object) (manifests []map[string]any) {
	for _, object := range objects {
		if e.given[cluster.IDOf(object.Ref)] {
			continue
		}
		e.given[cluster.IDOf(object.Ref)] = true
		e.inherit(object)
		if object.Is("", "Secret") {
			e.owner.Secrets = append(e.owner.Secrets, secret.Data(object.Manifest)...)
		}
		manifests = append(manifests, object.Manifest)
	}
	return manifests
}
