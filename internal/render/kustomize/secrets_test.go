package kustomize

import (
	"fmt"
	"slices"
	"testing"
)

func TestEachSpellingOfACopyFromASecretIsNoted(t *testing.T) {
	const targets = "targets: [{select: {name: b}, fieldPaths: [data.copy]}]"
	replacement := func(source string) string { return "replacements: [{source: {" + source + "}, " + targets + "}]" }
	plain := replacement("kind: Secret, fieldPath: stringData.a")
	plugin := "apiVersion: builtin\nkind: ReplacementTransformer\nmetadata: {name: r}\n" + plain
	for name, setting := range map[string]string{
		"plain":           plain,
		"without a kind":  replacement("name: a, fieldPath: stringData.a"),
		"a leading dot":   replacement("kind: Secret, fieldPath: .stringData.a"),
		"another case":    replacement("Kind: Secret, fieldpath: stringData.a"),
		"a plugin's file": "transformers: [plugin.yaml]",
		"inline plugin":   fmt.Sprintf("transformers: [%q]", plugin),
		"a var": "configurations: [var.yaml]\n" +
			"vars: [{name: A, objRef: {apiVersion: v1, kind: Secret, name: a}, fieldRef: {fieldPath: stringData.a}}]",
	} {
		result := attempt(t, newBuilder(), files{
			top:               "resources: [a.yaml, b.yaml]\n" + setting,
			"app/a.yaml":      "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: copied, b: kept}}",
			"app/b.yaml":      configMap("b", "data: {copy: $(A)}"),
			"app/var.yaml":    "varReference: [{kind: ConfigMap, path: data/copy}]",
			"app/plugin.yaml": plugin,
		}, "")
		wantNames(t, result, "a", "b")
		wantJSON(t, result.Objects[1].Body["data"], `{"copy":"copied"}`)
		if !slices.Equal(result.Secrets, []string{"copied"}) {
			t.Errorf("%s: the copied values are %q", name, result.Secrets)
		}
	}
}
