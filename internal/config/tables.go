package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
)

// The forms of a table's texts.
var (
	kindForm     = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*(\.[a-z0-9.-]+)?$`)
	fieldForm    = regexp.MustCompile(`^[^{}\s]+$`)
	templateForm = regexp.MustCompile(`^([^{}\s]|\{[^{}\s]+\})+$`)
)

// row reads a mapping, some of whose keys must be there and not be empty.
func (r *reader) row(node *yaml.Node, what string, known fields, required ...string) {
	entries := r.entries(node, what, 0)
	r.read(entries, known)
	for _, key := range required {
		if !slices.ContainsFunc(entries, func(e entry) bool {
			value := r.resolve(e.value, 0)
			return e.key == key && value != nil && (value.Value != "" || len(value.Content) > 0)
		}) {
			r.fail(node.Line, "%s needs %s", what, key)
		}
	}
}

func (r *reader) maker(node *yaml.Node) (maker model.Maker) {
	r.row(node, "a maker", fields{
		"kinds":  func(n *yaml.Node) { maker.Kinds = listOf(r, n, "kinds", r.kind) },
		"source": func(n *yaml.Node) { maker.Source = r.text(n, "source") },
		"makes":  func(n *yaml.Node) { maker.Makes = listOf(r, n, "makes", r.product) },
	}, "kinds")
	return maker
}

func (r *reader) product(node *yaml.Node) (product model.Product) {
	r.row(node, "an entry of makes", r.withConditions(&product.Conditions, fields{
		"kind":      func(n *yaml.Node) { product.Kind = r.kind(n) },
		"names":     func(n *yaml.Node) { product.Names = listOf(r, n, "names", r.template) },
		"namespace": func(n *yaml.Node) { product.Namespace = r.template(n) },
		"each":      func(n *yaml.Node) { product.Each = r.field(n) },
	}), "kind", "names")
	return product
}

func (r *reader) referrer(node *yaml.Node) (referrer model.Referrer) {
	r.row(node, "an entry of references", fields{
		"kinds":  func(n *yaml.Node) { referrer.Kinds = listOf(r, n, "kinds", r.kind) },
		"source": func(n *yaml.Node) { referrer.Source = r.text(n, "source") },
		"fields": func(n *yaml.Node) { referrer.Fields = listOf(r, n, "fields", r.referenceField) },
	}, "kinds", "fields")
	return referrer
}

func (r *reader) referenceField(node *yaml.Node) (field model.ReferenceField) {
	r.row(node, "an entry of fields", r.withConditions(&field.Conditions, fields{
		"at":        func(n *yaml.Node) { field.At = r.field(n) },
		"to":        func(n *yaml.Node) { field.To = listOf(r, n, "to", r.kind) },
		"name":      func(n *yaml.Node) { field.Name = r.field(n) },
		"key":       func(n *yaml.Node) { field.Key = r.field(n) },
		"port":      func(n *yaml.Node) { field.Port = r.field(n) },
		"namespace": func(n *yaml.Node) { field.Namespace = r.template(n) },
		"need": func(n *yaml.Node) {
			field.Need = model.Need(r.text(n, "need"))
			r.oneOf(n.Line, "need", string(field.Need),
				string(model.Wanted), string(model.Usual), string(model.Optional))
		},
	}), "at", "to")
	return field
}

func (r *reader) withConditions(conditions *model.Conditions, known fields) fields {
	known["when"] = func(n *yaml.Node) { conditions.When = listOf(r, n, "when", r.field) }
	known["unless"] = func(n *yaml.Node) { conditions.Unless = listOf(r, n, "unless", r.field) }
	return known
}

// kind refuses a kind whose group was left out, since it would match nothing.
func (r *reader) kind(node *yaml.Node) string {
	isKind := func(kind string) bool {
		_, isCore := kube.Scope("", kind)
		return kindForm.MatchString(kind) && (isCore || strings.Contains(kind, "."))
	}
	return r.valid(node, "a kind", isKind, "write the kind %q with its API group and no version, "+
		"such as Deployment.apps; only core kinds, such as Secret, have none")
}

func (r *reader) field(node *yaml.Node) string {
	return r.valid(node, "a field", fieldForm.MatchString,
		"write the field %q without braces or spaces, such as spec.users[].name")
}

// template leaves a list or a mapping to text, which has the better advice for an unquoted {field}.
func (r *reader) template(node *yaml.Node) string {
	template := r.text(node, `a name (quote one that starts with "{")`)
	if cmp.Or(node.Alias, node).Kind == yaml.ScalarNode && !templateForm.MatchString(template) {
		r.fail(node.Line, "write the name %q with each field in one pair of braces and no spaces, "+
			`such as "{spec.name}-login"`, template)
	}
	return template
}
