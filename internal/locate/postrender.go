package locate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// advisePostRenderer is for a field that no value reaches, in a chart from elsewhere.
func (a *advice) advisePostRenderer(reason string) {
	object, owner := a.At.Object, a.At.Object.Owner
	switch {
	case reason == "":
	case object.Hook != nil && !owner.Release.PostRenderersReachHooks:
		a.fix.Description = joined(a.Help, reason, a.whyNoPatch(owner))
	case a.Remedy == nil:
		a.fix.Description = joined(a.Help, reason, "a post-renderer patch can change it", a.onThisFlux(object))
	default:
		change := "sets " + spellFields(a.Remedy.Set, object, a.At.Path) + condition(a.Help)
		if len(a.Remedy.Set) == 0 {
			change = "passes " + a.Remedy.Flag + "=" + a.Remedy.FlagValue
		}
		a.fix.Description = joined(reason, "add a post-renderer patch that "+change,
			a.onThisFlux(object), sizesNote(a.Remedy))
		a.addPatch(wanted(a.Verdict))
	}
}

// onThisFlux says which Flux was taken where the advice depends on it.
func (t *tracer) onThisFlux(object *model.Object) string {
	if object.Hook == nil {
		return ""
	}
	return "post-renderers reach hooks on " + t.fluxName()
}

func (t *tracer) fluxName() string {
	flux := t.cluster.Flux
	if flux.Origin == model.Assumed {
		return "Flux " + flux.Text + " (assumed; see --flux-version)"
	}
	return "Flux " + flux.Text
}

func (t *tracer) whyNoPatch(owner *model.Owner) string {
	if !fluxapi.Has(t.cluster.Flux.Version, fluxapi.PostRenderStrategy) {
		return "no post-renderer can reach a hook on " + t.fluxName() + ", so move to Flux 2.9, where one can, or to a chart that has the fix"
	}
	cause := "helm-controller's UseHelm3Defaults keeps"
	if model.Text(owner.Object.Manifest, "spec", "postRenderStrategy") != "" {
		cause = "this release's postRenderStrategy keeps"
	}
	return cause + " post-renderers from hooks, so set spec.postRenderStrategy to combined and add a patch"
}

// addPatch appends to the release's last post-renderer, so that nothing undoes the patch.
func (a *advice) addPatch(settings []model.Setting) {
	helmRelease := a.At.Object.Owner.Object
	last := max(len(model.List(helmRelease.Manifest, "spec", "postRenderers"))-1, 0)
	patches := a.field(helmRelease, model.Path{"spec", "postRenderers", last, "kustomize", "patches"})
	a.appendPatch(patches, settings)
}

// patchBeside changes an object of a generated file from the kustomization file that lists it, which
// is how Flux's own components are meant to be changed.
func (a *advice) patchBeside(settings []model.Setting) {
	object := a.At.Object
	for _, base := range kustomization.Names {
		name := siblingOf(object.File, base)
		isOwnFile := func(r kustomization.Reference) bool { return r.From(name) == object.File }
		if slices.ContainsFunc(a.file(name).references(), isOwnFile) {
			a.fix.Edits = nil
			a.fix.Description = joined(a.fix.Description, object.File+" is generated, so add a patch to "+name)
			a.appendPatch(a.inside(location{file: name}, 0).below(model.PathOf("patches")), settings)
			return
		}
	}
}

func (a *advice) appendPatch(patches location, settings []model.Setting) {
	object := a.At.Object
	text, err := patchText(object, settings)
	if err != nil || len(settings) == 0 || patches.textual || a.written(patches) != "" {
		return
	}
	type target struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	}
	a.edit(patches, model.AppendItem, struct {
		Target target `json:"target"`
		Patch  string `json:"patch"`
	}{target{object.Kind, namePattern(object)}, text})
}

// namePattern matches the object's name under every revision and chart version.
func namePattern(object *model.Object) string {
	name, stable := object.Name, object.StableName
	if stable == "" || stable == name {
		return name
	}
	start, end := 0, 0
	for start < min(len(name), len(stable)) && name[start] == stable[start] {
		start++
	}
	for end < min(len(name), len(stable))-start && name[len(name)-1-end] == stable[len(stable)-1-end] {
		end++
	}
	// A wider pattern could select the chart's other objects.
	varying := nameWord.ReplaceAllStringFunc(name[start:len(name)-end], func(word string) string {
		if strings.Trim(word, "0123456789") == "" {
			return "[0-9]+"
		}
		return "[a-z0-9]+"
	})
	return name[:start] + varying + name[len(name)-end:]
}

var nameWord = regexp.MustCompile(`[a-z0-9]+`)

// patchText is a strategic merge patch where that can name each list item, since names outlast a
// chart's upgrade better than indexes do. Else it is a JSON patch.
func patchText(object *model.Object, settings []model.Setting) (string, error) {
	var patch any = jsonPatch(object, settings)
	if merge, possible := mergePatch(object, settings); possible {
		patch = merge
	}
	text, err := blockOf(patch, 0)
	return text + "\n", err
}

// blockOf spells a mapping or a list as block YAML, of which the first line is not indented.
func blockOf(value any, indent int) (string, error) {
	encoded, err := encode(value)
	if err != nil {
		return "", err
	}
	return yamlpos.Block(strings.ReplaceAll(encoded, `"`+firstName+`":`, `"name":`), indent)
}

// firstName sorts in front of every key, which puts a list item's name on its first line.
const firstName = " name"

func mergePatch(object *model.Object, settings []model.Setting) (map[string]any, bool) {
	patch := map[string]any{"apiVersion": object.APIVersion, "kind": object.Kind, "metadata": map[string]any{"name": "any"}}
	for _, setting := range settings {
		for i, step := range setting.Path {
			if !model.IsIndex(step) {
				continue
			}
			item, _ := setting.Path[:i+1].Get(object.Manifest)
			list, name := setting.Path[:i].Last(), model.Text(item, "name")
			isContainer := schemaOf(object.Ref) != nil && (list == "containers" || list == "initContainers")
			varies := name == object.Name && namePattern(object) != name
			// A merge patch moves its item to the front, and the order of containers matters.
			if !isContainer || name == "" || varies || step != 0 {
				return nil, false
			}
			patch = model.Set(patch, setting.Path[:i+1].With(firstName), name)
		}
		patch = model.Set(patch, setting.Path, setting.Value)
	}
	return patch, true
}

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func jsonPatch(object *model.Object, settings []model.Setting) []operation {
	var operations []operation
	for _, addition := range byParent(settings, object.Manifest) {
		pointer := addition.Path.Pointer()
		if !model.IsCollection(addition.Value) {
			operations = append(operations, operation{"replace", pointer, addition.Value})
		}
		for _, key := range model.SortedKeys(model.Map(addition.Value)) {
			operations = append(operations, operation{"add", addition.Path.With(key).Pointer(), model.Field(addition.Value, key)})
		}
		for _, item := range model.List(addition.Value) {
			operations = append(operations, operation{"add", pointer + "/-", item})
		}
	}
	return operations
}
