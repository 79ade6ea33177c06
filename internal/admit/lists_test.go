package admit

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/applyconfigurations"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
)

var rewrite = flag.Bool("update", false, "rewrite lists.tsv")

const listsHeader = `# The lists of Kubernetes' types whose items must differ: the field, then the keys that tell items
# apart, each with its default. Generated from the schema of client-go's applyconfigurations by
# go test ./internal/admit -run Lists -update
`

func TestListsAreThoseOfClientGo(t *testing.T) {
	typed, err := applyconfigurations.NewTypeConverter(scheme()).ObjectToTyped(&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod"}})
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, def := range typed.Schema().Types {
		if def.Map == nil || strings.HasSuffix(def.Name, "Status") {
			continue
		}
		for _, field := range def.Fields {
			if items := field.Type.Inlined.List; items != nil && items.ElementRelationship == smd.Associative {
				rows = append(rows, def.Name+"."+field.Name+keysOf(typed.Schema(), items)+"\n")
			}
		}
	}
	want := listsHeader + strings.Join(slices.Sorted(slices.Values(rows)), "")
	if *rewrite {
		if err := os.WriteFile("lists.tsv", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if want != listsText {
		t.Error("lists.tsv is out of date; run this test with -update")
	}
}

func keysOf(schema *smd.Schema, items *smd.List) (columns string) {
	item, _ := schema.Resolve(items.ElementType)
	for _, key := range items.Keys {
		columns += "\t" + key
		if field, _ := item.FindField(key); field.Default != nil {
			columns += fmt.Sprint("=", field.Default)
		}
	}
	return columns
}
