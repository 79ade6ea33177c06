package admit

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/render/manifest"
)

// randomSchema has few forms, so that many repeat. Some are valid only with certain properties.
func randomSchema(random *rand.Rand, depth int) string {
	oneOf := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	if depth == 0 {
		return oneOf("{type: string}", "{type: string}", "{type: string, description: Some text.}", "{type: string, default: a}", "{type: integer}")
	}
	var properties []string
	for _, name := range []string{"a", oneOf("b", "b", "b", "metadata")} {
		properties = append(properties, name+": "+randomSchema(random, random.IntN(depth)))
	}
	object := "{type: object, required: [a], properties: {" + strings.Join(properties, ", ") + "}"
	if random.IntN(3) > 0 {
		return object + "}"
	}
	return oneOf(
		object+", default: {a: text}}", object+", additionalProperties: {type: string}}", object+", x-kubernetes-embedded-resource: true}",
		object+", x-kubernetes-validations: [{rule: self.a == 1}]}", object+", oneOf: [{properties: {b: {minLength: 1}}}]}",
		"{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], items: "+object+"}}", "{type: text}",
	)
}

func TestACondensedCRDIsTakenAsTheWholeOneIs(t *testing.T) {
	k, err := newBuiltIn(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"})
	if err != nil {
		t.Fatal(err)
	}
	takes := func(crd map[string]any) bool {
		object, err := k.decode(crd)
		if err != nil {
			t.Fatal(err)
		}
		errs, err := k.store(t.Context(), object)
		return err == nil && len(errs) == 0
	}
	random, taken, smaller := rand.New(rand.NewPCG(1, 2)), 0, 0
	const tries = 400
	for range tries {
		text := `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.test}, spec: {
			group: example.test, scope: Namespaced, names: {kind: Thing, plural: things},
			versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: ` + randomSchema(random, 4) + `}}]}}`
		crd, err := manifest.ParseLoosely([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		whole := takes(crd)
		if takes(condensed(crd)) != whole {
			t.Errorf("whole, it is taken: %v; condensed, the opposite: %s", whole, text)
		}
		if whole {
			taken++
		}
		if strings.Count(fmt.Sprint(condensed(crd)), "type") < strings.Count(text, "type") {
			smaller++
		}
	}
	if min(taken, tries-taken, smaller) < tries/5 {
		t.Errorf("of %d, %d are taken and %d get smaller", tries, taken, smaller)
	}
}
