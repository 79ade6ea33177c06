package admit

import (
	"encoding/gob"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	mergeschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/gitlint/gitlint/internal/cache"
)

var mergeTypesKey = cache.KeyOf("how the built-in kinds merge")

// loadConverter gives client-go's own TypeConverter. That parses its types from YAML, which would be a large
// part of a commit's check, so the cache keeps them.
func loadConverter(store *cache.Store) (managedfields.TypeConverter, error) {
	gob.Register(map[any]any{}) // A field's default may be one.
	var types []mergeschema.TypeDef
	if store.Load(mergeTypesKey, &types) {
		return managedfields.NewSchemeTypeConverter(scheme(), &typed.Parser{Schema: mergeschema.Schema{Types: types}}), nil
	}
	converter := applyconfigurations.NewTypeConverter(scheme())
	pod, err := converter.ObjectToTyped(&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod"}})
	if err != nil {
		return nil, err
	}
	return converter, store.Save(mergeTypesKey, pod.Schema().Types)
}
