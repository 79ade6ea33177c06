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

// tally collects the clauses of a one-line summary.
type tally []string

// add writes "2 fields added (a, b)".
func (t *tally) add(noun, what string, names []string) {
	if len(names) == 0 {
		return
	}
	names = model.Sorted(names)
	shown := strings.Join(names[:min(len(names), namesInSummary)], ", ")
	if len(names) > namesInSummary {
		shown += ", …"
	}
	*t = append(*t, fmt.Sprintf("%s %s (%s)", report.Count(len(names), noun), what, shown))
}

// crdSummary names the versions and the fields that a CRD gains and loses.
func crdSummary(before, after any) string {
	old, now := servedSchemas(before), servedSchemas(after)
	var newVersions, lostVersions, newFields, lostFields []string
	for _, version := range model.KeysOfBoth(old, now) {
		from, had := old[version]
		to, has := now[version]
		switch {
		case !had:
			newVersions = append(newVersions, version)
		case !has:
			lostVersions = append(lostVersions, version)
		default:
			newFields, lostFields = extraFields(newFields, to, from, ""), extraFields(lostFields, from, to, "")
		}
	}
	var t tally
	t.add("version", "removed", lostVersions)
	t.add("version", "added", newVersions)
	t.add("field", "removed", lostFields)
	t.add("field", "added", newFields)
	return cmp.Or(strings.Join(t, "; "), "the same versions and fields")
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
	var t tally
	for _, change := range []Change{Removed, Added, Changed} {
		t.add("key", string(change), keys[change])
	}
	return strings.Join(append(t, fmt.Sprintf("+%d -%d lines", strings.Count(diff, "\n+"), strings.Count(diff, "\n-"))), "; ")
}

// restarts reports whether a change makes a workload's controller replace its pods.
func restarts(old, now *model.Object) bool {
	rolls := now.Group() == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, now.Kind) &&
		model.Text(now.Manifest, "spec", "updateStrategy", "type") != "OnDelete" && model.Field(now.Manifest, "spec", "paused") != true
	return rolls && !reflect.DeepEqual(model.Field(old.Manifest, "spec", "template"), model.Field(now.Manifest, "spec", "template"))
}
