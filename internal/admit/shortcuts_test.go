package admit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	yamlv3 "go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/randfill"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

func TestCachedMergeTypesAreThoseOfClientGo(t *testing.T) {
	store := cache.Open(t.TempDir())
	load := func() *smd.Schema {
		converter, err := loadConverter(store)
		if err != nil {
			t.Fatal(err)
		}
		typed, err := converter.ObjectToTyped(&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod"}})
		if err != nil {
			t.Fatal(err)
		}
		return typed.Schema()
	}
	own := load()
	for range 2 {
		cached := load()
		// The schema's own Equals compares pointers.
		got, gotErr := yamlv3.Marshal(cached.Types)
		want, wantErr := yamlv3.Marshal(own.Types)
		if cached == own || !bytes.Equal(got, want) || gotErr != nil || wantErr != nil {
			t.Errorf("the cache gave other types, or none: %v, %v", gotErr, wantErr)
		}
	}
}

const ruledSchema = `
type: object
x-kubernetes-validations: [{rule: "self.metadata.name != 'root'"}]
properties:
  spec:
    type: object
    x-kubernetes-validations: [{rule: "!has(self.size) || self.size < 9"}]
    properties:
      size: {type: integer, x-kubernetes-validations: [{rule: self > 0}, {rule: self >= oldSelf}]}
      loose: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string, x-kubernetes-validations: [{rule: "false"}]}}}
      byName:
        type: object
        additionalProperties: {type: string, x-kubernetes-validations: [{rule: "self != 'bad'"}]}
      inner:
        type: object
        x-kubernetes-embedded-resource: true
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations: [{rule: "self.kind == 'Pod'"}]
      ports:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        items:
          type: object
          properties:
            name: {type: string}
            tls-mode: {type: string, x-kubernetes-validations: [{rule: "self != 'off'"}, {rule: self == oldSelf}]}
`

func TestRulesCompiledOnDemandEqualAllAtOnce(t *testing.T) {
	parse := func(text string) map[string]any {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("kind: Thing\n"+text), object); err != nil {
			t.Fatal(err)
		}
		return object.Object
	}
	objects := []map[string]any{
		parse("metadata: {name: root}"),
		parse("metadata: {name: a}\nspec: {size: 0, loose: {a: b}, byName: {a: good, b: bad}, inner: {apiVersion: v1, kind: Job}}"),
		parse("metadata: {name: a}\nspec: {size: 9, ports: [{name: a}, {name: b, tls-mode: 'off'}]}"),
		parse("metadata: {name: a}\nspec: {size: 3, ports: [{name: b, tls-mode: strict}], inner: {apiVersion: v1, kind: Pod}}"),
	}
	const inAllOf = "allOf: [{properties: {spec: {x-kubernetes-validations: [{rule: 'has(self.ports)'}]}}}]"
	refusals := map[string]bool{}
	for _, text := range []string{ruledSchema, ruledSchema + inAllOf} {
		k, err := newCustom(schema.GroupVersionKind{Kind: "Thing"}, versionWith(model.Without(parse(text), "kind")))
		if err != nil {
			t.Fatal(err)
		}
		whole := cel.NewValidator(k.structural, true, celconfig.PerCallLimit)
		for _, object := range objects {
			for _, old := range append([]map[string]any{nil}, objects...) {
				judge := func(validator *cel.Validator) (texts []string) {
					errs, _ := validator.Validate(t.Context(), nil, k.structural, object, old, celconfig.RuntimeCELCostBudget)
					for _, err := range errs {
						texts, refusals[err.Detail] = append(texts, fmt.Sprint(err)), true
					}
					return slices.Sorted(slices.Values(texts))
				}
				if got, want := judge(k.cel.validatorFor(object)), judge(whole); !reflect.DeepEqual(got, want) {
					t.Errorf("%v after %v: got %q, want %q", object, old, got, want)
				}
			}
		}
	}
	if len(refusals) < 8 {
		t.Errorf("only these rules failed: %v", refusals)
	}
}

func TestFillDecodesEveryKindAsItsJSONDoes(t *testing.T) {
	random := randfill.NewWithSeed(1).NilChance(0.3).NumElements(0, 2).MaxDepth(14).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(9000), resource.DecimalSI)
		},
		func(v *intstr.IntOrString, c randfill.Continue) { *v = intstr.Parse([]string{"80", "http"}[c.Intn(2)]) },
		func(v *apiextensionsv1.JSON, c randfill.Continue) {
			v.Raw = []byte([]string{`{"a":1.5}`, "null"}[c.Intn(2)])
		},
		func(v *runtime.RawExtension, _ randfill.Continue) { v.Raw = []byte(`{"a":1}`) },
		func(*metav1.FieldsV1, randfill.Continue) {},
		func(*[]byte, randfill.Continue) {},
	)
	plain := 0
	for _, s := range []*runtime.Scheme{scheme(), extensions()} {
		for _, gvk := range slices.SortedFunc(maps.Keys(s.AllKnownTypes()), func(a, b schema.GroupVersionKind) int {
			return cmp.Compare(a.String(), b.String())
		}) {
			if gvk.Version == runtime.APIVersionInternal || strategies()[gvk.Group+"/"+gvk.Kind] == nil {
				continue
			}
			fresh := func() any { return reflect.New(s.AllKnownTypes()[gvk]).Interface() }
			for range 10 {
				object, got, want, fields := fresh(), fresh(), fresh(), map[string]any{}
				random.Fill(object)
				if err := errors.Join(throughJSON(object, &fields), throughJSON(fields, want), fill(got, fields)); err != nil {
					t.Fatalf("%s: %v", gvk, err)
				}
				if !reflect.DeepEqual(got, want) {
					t.Fatalf("%s: got %+v, want %+v", gvk, got, want)
				}
				if len(decode.Into(fields, fresh())) == 0 {
					plain++
				}
			}
		}
	}
	if plain < 400 {
		t.Errorf("only %d objects were decoded without JSON", plain)
	}
}

func TestFillRefusesTheQuantitiesThatTheServerDoes(t *testing.T) {
	for written, fits := range map[any]bool{"1Gi": true, " 1Gi ": true, 0.5: true, "1Gi\n": false, "\t1Gi": false, "1GB": false} {
		err := fill(&corev1.ResourceRequirements{}, map[string]any{"limits": map[string]any{"memory": written}})
		if fits != (err == nil) {
			t.Errorf("%q: got %v", written, err)
		}
	}
}
