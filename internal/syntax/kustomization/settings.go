package kustomization

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/gitlint/gitlint/internal/model"
)

// SettingsFor lists the settings that could reach a field, of a file or of a Flux Kustomization's spec.
func SettingsFor(settings any, object *model.Object, field model.Path) []model.Path {
	if len(field) < 2 {
		return nil
	}
	key, parent, isTop := field[len(field)-1], field[len(field)-2], len(field) == 3 && field[0] == "metadata"
	var candidates []model.Path
	switch {
	case parent == "labels" || parent == "matchLabels" || parent == "selector":
		candidates = append(candidates, model.Path{"commonLabels", key})
		for i, entry := range slices.Backward(model.List(settings, "labels")) {
			if isTop || model.Field(entry, "includeSelectors") == true ||
				parent == "labels" && model.Field(entry, "includeTemplates") == true {
				candidates = append(candidates, model.Path{"labels", i, "pairs", key})
			}
		}
	case parent == "annotations":
		candidates = append(candidates, model.Path{"commonAnnotations", key})
	case key == "namespace" && parent == "metadata":
		return []model.Path{{"targetNamespace"}, {"namespace"}}
	case key == "replicas" && len(field) == 2:
		for i, entry := range slices.Backward(model.List(settings, "replicas")) {
			if strings.Contains(object.Name, model.Text(entry, "name")) {
				candidates = append(candidates, model.Path{"replicas", i, "count"})
			}
		}
	case key == "image":
		image, _ := field.Get(object.Manifest)
		return imageSettings(settings, fmt.Sprint(image))
	}
	if isTop {
		candidates = slices.Insert(candidates, 0, model.Path{"commonMetadata", parent, key})
	}
	return candidates
}

func imageSettings(settings any, image string) []model.Path {
	var candidates []model.Path
	for i, entry := range slices.Backward(model.List(settings, "images")) {
		name := cmp.Or(model.Text(entry, "newName"), model.Text(entry, "name"))
		if version, named := strings.CutPrefix(image, name); named && (version == "" || version[0] == ':' || version[0] == '@') {
			for _, key := range []string{"digest", "newTag", "newName"} {
				candidates = append(candidates, model.Path{"images", i, key})
			}
		}
	}
	return candidates
}

// ReplacedBy is the entry of fieldPaths that names a field, or nil.
func ReplacedBy(replacement any, object *model.Object, field model.Path) model.Path {
	for i, target := range model.List(replacement, "targets") {
		rejects := func(selector any) bool { return selects(selector, object) }
		if !selects(model.Field(target, "select"), object) || slices.ContainsFunc(model.List(target, "reject"), rejects) {
			continue
		}
		for k, spelt := range model.List(target, "fieldPaths") {
			if slices.ContainsFunc(fieldsAt(object.Manifest, fmt.Sprint(spelt)), field.HasPrefix) {
				return model.Path{"targets", i, "fieldPaths", k}
			}
		}
	}
	return nil
}

// selects is loose about names, to which later kustomizations may have added.
func selects(selector any, object *model.Object) bool {
	kind, name := model.Text(selector, "kind"), model.Text(selector, "name")
	return (kind == "" || kind == object.Kind) && strings.Contains(object.Name, name)
}

// CopiedFrom lists the fields of an object that a replacement's source may name.
func CopiedFrom(replacement any, object *model.Object) []model.Path {
	source := model.Map(replacement, "source")
	if source == nil || !selects(source, object) {
		return nil
	}
	return fieldsAt(object.Manifest, cmp.Or(model.Text(source, "fieldPath"), types.DefaultReplacementFieldPath))
}

// fieldsAt resolves a path as replacements spell it: a.[name=b].*.0.[c.d].
func fieldsAt(manifest any, spelt string) []model.Path {
	fields := []model.Path{nil}
	for _, step := range utils.SmarterPathSplitter(spelt, ".") {
		step = strings.Trim(step, "[]")
		var next []model.Path
		for _, field := range fields {
			value, _ := field.Get(manifest)
			if _, present := model.Map(value)[step]; present {
				next = append(next, field.With(step))
			}
			key, wanted, isMatch := strings.Cut(step, "=")
			for i, item := range model.List(value) {
				if step == "*" || step == fmt.Sprint(i) || isMatch && fmt.Sprint(model.Field(item, key)) == wanted {
					next = append(next, field.With(i))
				}
			}
		}
		fields = next
	}
	return fields
}
