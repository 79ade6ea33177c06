package diff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
)

const (
	// Above largeDiffBytes, a ConfigMap's difference is a dashboard or the like, which nobody reads.
	largeDiffBytes = 4_000
	namesInSummary = 4
)

// clauses has "2 fields added (a, b)" for each kind of change that has names.
func clauses(noun string, byChange map[Change][]string) (all []string) {
	for _, change := range []Change{Removed, Added, Changed} {
		names := model.Sorted(byChange[change])
		count := report.Count(len(names), noun)
		if len(names) > namesInSummary {
			names = append(names[:namesInSummary], "…")
		}
		if len(names) > 0 {
			all = append(all, fmt.Sprintf("%s %s (%s)", count, change, strings.Join(names, ", ")))
		}
	}
	return all
}

// crdSummary names the versions and the fields that a CRD gains and loses.
func crdSummary(before, after any) string {
	old, now := servedSchemas(before), servedSchemas(after)
	versions, fields := map[Change][]string{}, map[Change][]string{}
	for _, version := range model.KeysOfBoth(old, now) {
		from, had := old[version]
		to, has := now[version]
		if change := changeOf(had, has); change != Changed {
			versions[change] = append(versions[change], version)
			continue
		}
		fields[Added] = extraFields(fields[Added], to, from, "")
		fields[Removed] = extraFields(fields[Removed], from, to, "")
	}
	summary := append(clauses("version", versions), clauses("field", fields)...)
	return cmp.Or(strings.Join(summary, "; "), "the same versions and fields")
}

func servedSchemas(crd any) map[string]any {
	schemas := map[string]any{}
	for _, version := range model.List(crd, "spec", "versions") {
		if model.Field(version, "served") == true {
			schemas[model.Text(version, "name")] = model.Field(version, "schema", "openAPIV3Schema")
		}
	}
	return schemas
}

// extraFields appends the topmost fields of a schema that the other lacks.
func extraFields(found []string, schema, other any, parent string) []string {
	for name, property := range model.Map(schema, "properties") {
		field := strings.TrimPrefix(parent+"."+name, ".")
		if counterpart := model.Field(other, "properties", name); counterpart == nil {
			found = append(found, field)
		} else {
			found = extraFields(found, property, counterpart, field)
		}
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if inner := model.Map(schema, key); inner != nil {
			found = extraFields(found, inner, model.Field(other, key), parent)
		}
	}
	return found
}

// configMapSummary names the keys that differ, and counts the lines of the difference.
func configMapSummary(before, after any, diff string) string {
	entries := func(manifest any) map[string]any {
		all := map[string]any{}
		maps.Copy(all, model.Map(manifest, "data"))
		maps.Copy(all, model.Map(manifest, "binaryData"))
		return all
	}
	old, now := entries(before), entries(after)
	keys := map[Change][]string{}
	for _, key := range model.KeysOfBoth(old, now) {
		if !reflect.DeepEqual(old[key], now[key]) {
			change := changeOf(old[key] != nil, now[key] != nil)
			keys[change] = append(keys[change], key)
		}
	}
	lines := fmt.Sprintf("+%d -%d lines", strings.Count(diff, "\n+"), strings.Count(diff, "\n-"))
	return strings.Join(append(clauses("key", keys), lines), "; ")
}

// restarts reports whether a change makes a workload's controller replace its pods.
func restarts(old, now *model.Object) bool {
	rolls := now.Group() == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, now.Kind) &&
		model.Text(now.Manifest, "spec", "updateStrategy", "type") != "OnDelete" && model.Field(now.Manifest, "spec", "paused") != true
	return rolls && !reflect.DeepEqual(model.Field(old.Manifest, "spec", "template"), model.Field(now.Manifest, "spec", "template"))
}
