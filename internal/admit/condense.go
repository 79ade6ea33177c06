package admit

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

// condensed is a CRD that the server takes only if it takes the given one, and checks many times
// faster. It lacks the text of descriptions, and each property whose schema another one has too.
func condensed(crd map[string]any) map[string]any {
	c := condenser{seed: maphash.MakeSeed(), seen: map[uint64]bool{}}
	for i, version := range model.List(crd, "spec", "versions") {
		if root := model.Map(version, "schema", "openAPIV3Schema"); root != nil && model.Field(version, "selectableFields") == nil {
			schema, _, _ := c.condense(root, keepOwn)
			crd = model.Set(crd, model.Path{"spec", "versions", i, "schema", "openAPIV3Schema"}, schema)
		}
	}
	return crd
}

type condenser struct {
	seed maphash.Seed
	seen map[uint64]bool
}

// keeping says which properties a check of the schemas above may look at.
type keeping int

const (
	keepNone keeping = iota
	keepOwn
	keepAll
)

// readsBelow are the keywords whose checks depend on the properties below them.
var readsBelow = []string{"x-kubernetes-validations", "x-kubernetes-embedded-resource", "default", "enum", "allOf", "anyOf", "oneOf", "not"}

// condense also gives the schema's hash, and whether it has CEL rules, whose cost depends on their place.
func (c condenser) condense(schema map[string]any, keep keeping) (out map[string]any, hash uint64, hasRules bool) {
	if slices.ContainsFunc(readsBelow, func(keyword string) bool { return schema[keyword] != nil }) {
		keep = keepAll
	} else if schema["additionalProperties"] != nil {
		keep = max(keep, keepOwn)
	}
	below := keepNone
	if keep == keepAll {
		below = keepAll
	}
	out, hasRules = maps.Clone(schema), schema["x-kubernetes-validations"] != nil
	for keyword, value := range schema {
		var part uint64
		var rules bool
		switch text, isText := value.(string); {
		case isText && keyword == "description" && text != "":
			out[keyword] = "-"
		case isText:
			part = maphash.String(c.seed, text)
		case keyword == "properties" && model.Map(value) != nil:
			out[keyword], part, rules = c.properties(model.Map(value), keep, below)
		case (keyword == "items" || keyword == "additionalProperties") && model.Map(value) != nil:
			inner := below
			if schema["x-kubernetes-list-map-keys"] != nil {
				inner = max(inner, keepOwn)
			}
			out[keyword], part, rules = c.condense(model.Map(value), inner)
		default:
			part = maphash.Bytes(c.seed, cache.Encode(value))
		}
		hash, hasRules = hash+c.named(keyword, part), hasRules || rules
	}
	return out, hash, hasRules
}

func (c condenser) properties(all map[string]any, keep, below keeping) (kept map[string]any, hash uint64, hasRules bool) {
	kept = map[string]any{}
	for name, value := range all {
		if model.Map(value) == nil || name == "metadata" && keep != keepNone { // The server has rules of its own for an object's metadata.
			kept[name], hash = value, hash+c.named(name, maphash.Bytes(c.seed, cache.Encode(value)))
			hasRules = hasRules || model.Mentions(value, "x-kubernetes-validations")
			continue
		}
		schema, part, rules := c.condense(model.Map(value), below)
		if keep != keepNone || rules || !c.seen[part] {
			kept[name] = schema
		}
		c.seen[part], hash, hasRules = true, hash+c.named(name, part), hasRules || rules
	}
	return kept, hash, hasRules
}

func (c condenser) named(name string, hash uint64) uint64 {
	return maphash.Comparable(c.seed, struct {
		name string
		hash uint64
	}{name, hash})
}
