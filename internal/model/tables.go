package model

// Tables is what gitlint knows of other projects' kinds. The built-in tables and the config have this
// one form, which docs/references.md describes. A kind is spelt "Kind.group".
type Tables struct {
	Makers     []Maker    `json:"makers" yaml:"makers"`
	References []Referrer `json:"references" yaml:"references"`
}

// Conditions limit a row to some objects: all of When must hold, and none of Unless.
type Conditions struct {
	When   []string `json:"when" yaml:"when"`
	Unless []string `json:"unless" yaml:"unless"`
}

// Maker says what a controller makes from objects of some kinds.
type Maker struct {
	// Kinds may hold "*.group" for the other kinds of a group.
	Kinds []string `json:"kinds" yaml:"kinds"`
	// Source is where the row was read.
	Source string    `json:"source" yaml:"source"`
	Makes  []Product `json:"makes" yaml:"makes"`
}

// Product is what a maker makes. Its texts are templates such as "{spec.target.name|name}-tls".
type Product struct {
	Conditions `yaml:",inline"`
	// Each leads to the items for each of which the row is read.
	Each  string   `json:"each" yaml:"each"`
	Kind  string   `json:"kind" yaml:"kind"`
	Names []string `json:"names" yaml:"names"`
	// APIVersion gives the group where Kind is read from the maker.
	APIVersion string `json:"apiVersion" yaml:"apiVersion"`
	// Namespace is the maker's own unless it is set.
	Namespace string `json:"namespace" yaml:"namespace"`
	// Annotations leads to the annotations that the product gets, which may ask for copies of it.
	Annotations string `json:"annotations" yaml:"annotations"`
	// Keys are tried in order. Without one that holds, the product's keys are not known.
	Keys []ProductKeys `json:"keys" yaml:"keys"`
}

// ProductKeys says where a maker lists all the data keys of its product.
type ProductKeys struct {
	Conditions `yaml:",inline"`
	// At leads to the keys, or to a mapping that has them.
	At string `json:"at" yaml:"at"`
}

// Referrer lists the fields by which objects of some kinds name other objects.
type Referrer struct {
	Kinds  []string         `json:"kinds" yaml:"kinds"`
	Source string           `json:"source" yaml:"source"`
	Fields []ReferenceField `json:"fields" yaml:"fields"`
}

// ReferenceField is one field that names another object.
type ReferenceField struct {
	Conditions `yaml:",inline"`
	// At leads to a name, or to a mapping with name and perhaps kind, group, key, port and optional.
	At string `json:"at" yaml:"at"`
	// To lists the kinds that it can name, the default first. "*" is any kind that the mapping gives.
	To []string `json:"to" yaml:"to"`
	// Namespace is a template, for a field that can name another namespace than its object's.
	Namespace string `json:"namespace" yaml:"namespace"`
	// Name, Key and Port are expressions, where the mapping calls these otherwise.
	Name string `json:"name" yaml:"name"`
	Key  string `json:"key" yaml:"key"`
	Port string `json:"port" yaml:"port"`
	// Format is "namespace/name" or "host", for a name that can hold a namespace.
	Format string `json:"format" yaml:"format"`
	Need   Need   `json:"need" yaml:"need"`
	// Role is "backend" or "parent" in a route, "health" in a health check and "dependency" in dependsOn.
	Role string `json:"role" yaml:"role"`
}

// Need says how much an object depends on one that it names.
type Need string

// The needs. The zero value means that the object does not work without its target.
const (
	// Wanted is a target without which the object works less well.
	Wanted Need = "wanted"
	// Usual is a target that is so often made outside Git that only a sign of a mistake counts.
	Usual Need = "usual"
	// Optional is a target that may be missing.
	Optional Need = "optional"
)
