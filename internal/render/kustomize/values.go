package kustomize

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

var (
	versionKey = regexp.MustCompile(`^(tag|version)$|[a-z](Tag|Version)$`)
	// trailingZero matches a version that YAML reads as a number with fewer digits.
	trailingZero = regexp.MustCompile(`^\d+\.\d*0$`)
)

// fragileValues lists the nulls below spec.values, which a patch takes for itself, and the versions that lose a zero.
func fragileValues(document *yaml.RNode) []model.WrittenValue {
	var found []model.WrittenValue
	var visit func(node *yaml.Node, key []string)
	visit = func(node *yaml.Node, key []string) {
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			name, value := node.Content[i].Value, node.Content[i+1]
			switch {
			case value.Kind == yaml.MappingNode:
				visit(value, append(key, name))
			case value.Tag == yaml.NodeTagNull && value.Value != "":
				found = append(found, model.WrittenValue{Key: append(slices.Clone(key), name), Text: "null"})
			case value.Tag == yaml.NodeTagFloat && versionKey.MatchString(name) && trailingZero.MatchString(value.Value):
				found = append(found, model.WrittenValue{Key: append(slices.Clone(key), name), Text: value.Value})
			}
		}
	}
	if spec := document.Field("spec"); spec != nil && spec.Value.Field("values") != nil {
		visit(spec.Value.Field("values").Value.YNode(), nil)
	}
	return found
}

// misread lists the fragile values of a HelmRelease and its patches that the build's output lacks or has shortened.
func (j *job) misread(o *origin, body manifest.Body, selects func(target, stage) bool) []model.WrittenValue {
	if !model.RefOf(body).Is(model.HelmGroup, "HelmRelease") {
		return nil
	}
	written := slices.Clone(o.declared.fragile)
	for _, s := range o.stages {
		for _, t := range j.targets(s.in) {
			if t.fragile != nil && s.generator == nil && selects(t, s) {
				written = append(written, t.fragile...)
			}
		}
	}
	return slices.DeleteFunc(written, func(value model.WrittenValue) bool {
		built, found := model.PathOf(value.Key...).Get(model.Field(body["spec"], "values"))
		if value.Text == "null" {
			return found
		}
		_, isText := built.(string)
		return isText || fmt.Sprint(built) != strings.TrimSuffix(strings.TrimRight(value.Text, "0"), ".")
	})
}
