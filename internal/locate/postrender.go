package locate

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// advisePostRenderer is for a field that no value reaches, in a chart from elsewhere.
func (t *tracer) advisePostRenderer(a *placement, v model.Verdict, reason string) {
	object, owner := v.At.Object, v.At.Object.Owner
	switch {
	case reason == "":
	case object.Hook != nil && !owner.Release.PostRenderersReachHooks:
		a.fix.Description = joined(v.Help, reason, t.whyNoPatch(owner))
	case v.Remedy == nil:
		a.fix.Description = joined(v.Help, reason, "a post-renderer patch can change it", t.onThisFlux(object))
	default:
		change := "sets " + spellFields(v.Remedy.Set, object, v.At.Path) + condition(v.Help)
		if len(v.Remedy.Set) == 0 {
			change = "passes " + v.Remedy.Flag + "=" + v.Remedy.FlagValue
		}
		a.fix.Description = joined(reason, "add a post-renderer patch that "+change, t.onThisFlux(object), sizesNote(v.Remedy))
		t.addPatch(a, object, wanted(v))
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
func (t *tracer) addPatch(a *placement, object *model.Object, settings []model.Setting) {
	helmRelease := object.Owner.Object
	last := max(len(model.List(helmRelease.Manifest, "spec", "postRenderers"))-1, 0)
	t.appendPatch(a, t.field(helmRelease, model.Path{"spec", "postRenderers", last, "kustomize", "patches"}), object, settings)
}

// patchBeside changes an object of a generated file from the kustomization file that lists it, which
// is how Flux's own components are meant to be changed.
func (t *tracer) patchBeside(a *placement, object *model.Object, settings []model.Setting) {
	for _, base := range kustomization.Names {
		name := siblingOf(object.File, base)
		if slices.ContainsFunc(kustomization.ReferencesIn(t.files.get(name).data), func(r kustomization.Reference) bool { return r.From(name) == object.File }) {
			a.fix.Edits, a.fix.Description = nil, joined(a.fix.Description, object.File+" is generated, so add a patch to "+name)
			t.appendPatch(a, t.inside(location{file: name}, 0).below(model.PathOf("patches")), object, settings)
			return
		}
	}
}

func (t *tracer) appendPatch(a *placement, patches location, object *model.Object, settings []model.Setting) {
	text, err := patchText(object, settings)
	if err != nil || len(settings) == 0 || patches.textual || t.written(patches) != "" {
		return
	}
	type target struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	}
	t.edit(a, patches, model.AppendItem, struct {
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
	encoded, err := encode(patch)
	if err != nil {
		return "", err
	}
	text, err := yamlpos.Block(strings.ReplaceAll(encoded, `"`+firstName+`":`, `"name":`), 0)
	return text + "\n", err
}

// firstName sorts in front of every key, which puts a list item's name on its first line.
const firstName = " name"

func mergePatch(object *model.Object, settings []model.Setting) (map[string]any, bool) {
	patch := map[string]any{"apiVersion": object.APIVersion, "kind": object.Kind, "metadata": map[string]any{"name": "any"}}
	for _, setting := range settings {
		field := setting.Path
		for i, step := range setting.Path {
			if _, isItem := step.(int); !isItem {
				continue
			}
			item, _ := setting.Path[:i+1].Get(object.Manifest)
			name := model.Text(item, "name")
			varies := name == object.Name && namePattern(object) != name
			if schemaOf(object.Ref) == nil || name == "" || varies || i == 0 || field[i-1] != "containers" && field[i-1] != "initContainers" {
				return nil, false
			}
			// A merge patch moves its item to the front, and the order of containers matters.
			if step != 0 {
				return nil, false
			}
			patch = model.Set(patch, field[:i+1].With(firstName), name)
		}
		patch = model.Set(patch, field, setting.Value)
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
		for _, key := range slices.Sorted(maps.Keys(model.Map(addition.Value))) {
			operations = append(operations, operation{"add", addition.Path.With(key).Pointer(), model.Field(addition.Value, key)})
		}
		for _, item := range model.List(addition.Value) {
			operations = append(operations, operation{"add", pointer + "/-", item})
		}
	}
	return operations
}
