package diff

import (
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Options says what to compare, and how closely.
type Options struct {
	// Kinds and Namespaces narrow the objects. An empty list takes all.
	Kinds, Namespaces []string
	// InFull asks for the lines of CRDs and large ConfigMaps, which are otherwise only summed up.
	InFull bool
}

func (o Options) takes(object *model.Object) bool {
	namespace := object.Namespace
	if object.Is("", "Namespace") {
		namespace = object.Name
	}
	isKind := func(kind string) bool { return strings.EqualFold(kind, object.Kind) }
	return (len(o.Kinds) == 0 || slices.ContainsFunc(o.Kinds, isKind)) && (len(o.Namespaces) == 0 || slices.Contains(o.Namespaces, namespace))
}

func (o Options) narrow(objects []*model.Object) []*model.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object *model.Object) bool { return !o.takes(object) })
}
