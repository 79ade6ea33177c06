package facts

import (
	"context"
	"reflect"
)

// Sections are the facts that are not yet families. Built-in rules find their keys at the top of the input.
var Sections = []Section{
	// Admission
	section(func(_ context.Context, source *Source) (Admission, error) { return buildAdmission(source) }),
}

// Section is a struct of keys that are built together.
type Section struct {
	Type  reflect.Type
	Build func(context.Context, *Source) (any, error)
}

func section[T any](build func(context.Context, *Source) (T, error)) Section {
	return Section{reflect.TypeFor[T](), func(ctx context.Context, source *Source) (any, error) { return build(ctx, source) }}
}
