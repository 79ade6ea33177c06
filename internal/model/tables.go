package model

// Tables is what gitlint knows of other projects' kinds. The built-in tables and the config have this
// one form, of which the config takes the part that docs/references.md describes. A kind is spelt "Kind.group".
type Tables struct {
	Makers     []Maker    `yaml:"makers"`
	References []Referrer `yaml:"references"`
}

// Conditions limit a row to some objects: all of When must hold, and none of Unless.
type Conditions struct {
	When   []string `yaml:"when"`
	Unless []string `yaml:"unless"`
}

// Maker says what a controller makes from objects of some kinds.
type Maker struct {
	// Kinds may hold "*.group" for the other kinds of a group.
	Kinds []string `yaml:"kinds"`
	// Source is where the row was read.
	Source string    `yaml:"source"`
	Makes  []Product `yaml:"makes"`
}

// Product is what a maker makes. Its texts are templates such as "{spec.target.name|name}-tls".
type Product struct {
	Conditions `yaml:",inline"`
	// Each leads to the items for each of which the row is read.
	Each  string   `yaml:"each"`
	Kind  string   `yaml:"kind"`
	Names []string `yaml:"names"`
	// APIVersion gives the group where Kind is read from the maker.
	APIVersion string `yaml:"apiVersion"`
	// Namespace is the maker's own unless it is set.
	Namespace string `yaml:"namespace"`
	// Annotations leads to the annotations that the product gets, which may ask for copies of it.
	Annotations string `yaml:"annotations"`
	// Stays holds where the product outlives its maker. Without it, the product goes too.
	Stays *Conditions `yaml:"stays"`
	// OnlyFills holds where the maker writes into an object that something else must create.
	OnlyFills *Conditions `yaml:"onlyFills"`
	// Keys are tried in order. Without one that holds, the product's keys are not known.
	Keys []ProductKeys `yaml:"keys"`
}

// ProductKeys says where a maker lists all the data keys of its product.
type ProductKeys struct {
	Conditions `yaml:",inline"`
	// At leads to the keys, or to a mapping that has them.
	At string `yaml:"at"`
}

// Referrer lists the fields by which objects of some kinds name other objects.
type Referrer struct {
	Kinds  []string         `yaml:"kinds"`
	Source string           `yaml:"source"`
	Fields []ReferenceField `yaml:"fields"`
}

// ReferenceField is one field that names another object.
type ReferenceField struct {
	Conditions `yaml:",inline"`
	// At leads to a name, or to a mapping with name and perhaps kind, group, key, port and optional.
	At string `yaml:"at"`
	// To lists the kinds that it can name, the default first. "*" is any kind that the mapping gives.
	To []string `yaml:"to"`
	// Namespace is a template, for a field that can name another namespace than its object's.
	Namespace string `yaml:"namespace"`
	// Name, Key and Port are expressions, where the mapping calls these otherwise.
	Name string `yaml:"name"`
	Key  string `yaml:"key"`
	Port string `yaml:"port"`
	// Format is "namespace/name", "namespace/name:port" or "host", for a name that can hold a namespace.
	Format string `yaml:"format"`
	Need   Need   `yaml:"need"`
	// Role is one of those of package cluster, such as "backend" in a route.
	Role string `yaml:"role"`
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
