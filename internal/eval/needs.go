package eval

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/gitlint/gitlint/internal/eval/facts"
)

// document is a part of the input. A plain map[string]any would be converted as a manifest is.
type document map[string]any

func (d document) addFields(from any) {
	value := reflect.Indirect(reflect.ValueOf(from))
	for _, field := range fieldsOf(value.Type()) {
		if held := value.FieldByIndex(field.index); !field.absent(held) {
			d[field.name] = held.Interface()
		}
	}
}

// gather builds what the built-in rules see: the published input, and under `internal` each family that
// one of them needs. All that renders or downloads happens here, so the rules are a pure function of it.
func gather(ctx context.Context, source *facts.Source, published *facts.Input) (document, error) {
	internal := document{}
	in := document{"internal": internal}
	in.addFields(published)
	for _, name := range slices.Sorted(maps.Keys(families)) {
		if !source.Needs[name] {
			continue
		}
		built, err := families[name].Build(ctx, source)
		if err != nil {
			return nil, fmt.Errorf("gather %s: %w", name, err)
		}
		internal[name] = built
	}
	return in, nil
}
