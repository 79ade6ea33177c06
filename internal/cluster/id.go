// Package cluster is the one index of a rendered cluster. It knows what an object is called, what
// controllers make of it, what it refers to, and whether another object exists.
package cluster

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/model"
)

// ID is an object's identity in one cluster, whatever its API version.
type ID struct{ Group, Kind, Namespace, Name string }

// IDOf is the identity of a reference.
func IDOf(ref model.Ref) ID { return ID{ref.Group(), ref.Kind, ref.Namespace, ref.Name} }

// GroupKind is the identity's API group and kind.
func (id ID) GroupKind() schema.GroupKind { return schema.GroupKind{Group: id.Group, Kind: id.Kind} }

// Ref drops the group, which messages and the config do not spell.
func (id ID) Ref() model.Ref { return model.Ref{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name} }

// String is "Kind namespace/name".
func (id ID) String() string { return id.Ref().String() }

func idIn(kind schema.GroupKind, namespace, name string) ID {
	return ID{kind.Group, kind.Kind, namespace, name}
}

// IsFluxGroup covers the APIs of Flux and Flux Operator.
func IsFluxGroup(group string) bool {
	return strings.HasSuffix(group, ".fluxcd.io") || group == model.OperatorGroup
}

// Any stands for any run of characters in a name, or for every namespace.
const Any = "*"

// pattern puts Any in place of the part of a name that Git does not settle: a placeholder, a shell
// variable or a controller's template. Where such a part ends is not known.
func pattern(name string) string {
	if at := (model.Pending{Templates: true, Names: true}).Start(name); at >= 0 {
		return name[:at] + Any
	}
	return name
}

// Settled reports whether Git gives the whole of a name.
func Settled(name string) bool {
	// Most names are too short for a placeholder, and have none of these.
	isPlain := len(name) < len(model.UnknownMarker) && !strings.ContainsAny(name, "*${%")
	return isPlain || !strings.Contains(pattern(name), Any)
}

// matches reports whether text fits a pattern in which Any may stand.
func matches(pattern, text string) bool {
	head, tail, open := strings.Cut(pattern, Any)
	if !open {
		return pattern == text
	}
	rest, found := strings.CutPrefix(text, head)
	for found {
		head, tail, open = strings.Cut(tail, Any)
		if !open {
			return strings.HasSuffix(rest, head)
		}
		_, rest, found = strings.Cut(rest, head)
	}
	return false
}

var generatorHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// WithoutHash drops the suffix that a kustomize generator adds to a name.
func WithoutHash(name string) string { return generatorHash.ReplaceAllString(name, "") }
