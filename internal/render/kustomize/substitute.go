package kustomize

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

const substituteMarker = model.KustomizeGroup + "/substitute"

// Variables is what postBuild can see.
type Variables struct {
	Values map[string]string
	// Open is true where a source that gitlint cannot read may define more.
	Open bool
}

// Placeholder stands for a variable whose value Git does not hold. It is a valid name and label.
func Placeholder(variable string) string {
	return model.UnknownMarker + "-" + strings.Trim(strings.ToLower(strings.ReplaceAll(variable, "_", "-")), "-")
}

// Substitute replaces the variables of one object as kustomize-controller does: as text, in the
// object's YAML. An undefined variable becomes empty and is marked, whether or not Flux is strict.
// Flux's own wrapper cannot say which variables it met. A failure's Path is a field of the object.
func Substitute(fields map[string]any, variables Variables) (map[string]any, []model.VariableUse, *manifest.Failure) {
	if !model.Mentions(fields, "${", "$$") || model.Text(fields, "metadata", "labels", substituteMarker) == "disabled" ||
		model.Text(fields, "metadata", "annotations", substituteMarker) == "disabled" {
		return fields, nil, nil
	}
	scan := scanner{Variables: variables, placeholders: map[string]bool{}}
	scan.value(fields, nil)
	text, err := yaml.Marshal(fields)
	if err != nil {
		return nil, nil, manifest.FailureOf(err)
	}
	replaced, err := envsubst.Eval(string(text), scan.lookUp)
	if scan.added > maxSubstituted {
		return nil, nil, manifest.FailureOf(&model.LimitError{What: "the text that variables add to an object", Limit: "32 MiB"})
	}
	if err != nil {
		return nil, nil, &manifest.Failure{
			Path: scan.unparsable.Path, Text: scan.unparsable.Text, Message: "Flux cannot read a ${…} expression here: " + err.Error(),
			Help: "write $${ to keep it as it is, or annotate the object with " + substituteMarker + ": disabled",
		}
	}
	result, err := manifest.ParseLoosely([]byte(replaced))
	if err != nil {
		failure := &manifest.Failure{Message: "the object is not valid YAML once its variables are replaced", Help: "a value with YAML's own characters needs quotes inside the value"}
		// The uses of one field stand together.
		perField := slices.CompactFunc(scan.uses, func(a, b model.VariableUse) bool { return slices.Equal(a.Path, b.Path) && a.Raw == b.Raw })
		if len(perField) > 0 {
			failure.Path = perField[max(slices.IndexFunc(perField, scan.breaksYAML), 0)].Path
		}
		return nil, nil, failure
	}
	return result, scan.uses, nil
}

// maxSubstituted bounds the text that variables add to one object, since each use repeats its value.
const maxSubstituted = 32 << 20

type scanner struct {
	Variables
	uses         []model.VariableUse
	placeholders map[string]bool
	unparsable   model.Place
	// added is the size of all values that were looked up.
	added int
}

func (s *scanner) lookUp(name string) (string, bool) {
	if s.placeholders[name] {
		return Placeholder(name), true
	}
	if s.added += len(s.Values[name]); s.added > maxSubstituted {
		return "", true
	}
	return s.Values[name], true
}

// breaksYAML tries one field by itself.
func (s *scanner) breaksYAML(use model.VariableUse) bool {
	s.added = 0
	text, err := yaml.Marshal(map[string]string{"field": use.Raw})
	replaced, evalErr := envsubst.Eval(string(text), s.lookUp)
	_, parseErr := manifest.ParseLoosely([]byte(replaced))
	return cmp.Or(err, evalErr, parseErr) != nil
}

func (s *scanner) value(value any, path model.Path) {
	switch v := value.(type) {
	case string:
		if !strings.Contains(v, "${") {
			return
		}
		if parsed, err := parse.Parse(v); err == nil {
			s.node(parsed.Root, model.VariableUse{Path: path, Raw: v}, map[string]bool{})
		} else if s.unparsable.Path == nil {
			s.unparsable = model.Place{Path: path, Text: firstUnparsable(v)}
		}
	case []any:
		for i, item := range v {
			s.value(item, path.With(i))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			s.value(key, path.With(key))
			s.value(v[key], path.With(key))
		}
	}
}

var expression = regexp.MustCompile(`\$+\{(?:[^{}\n]|\{[^{}\n]*\})*\}?`)

func firstUnparsable(text string) string {
	for _, one := range expression.FindAllString(text, -1) {
		if _, err := parse.Parse(one); err != nil {
			return one
		}
	}
	return ""
}

func (s *scanner) node(node parse.Node, use model.VariableUse, seen map[string]bool) {
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			s.node(child, use, seen)
		}
	case *parse.FuncNode:
		_, defined := s.Values[n.Param]
		hasDefault := slices.Contains([]string{"-", "+", "=", "?"}, strings.TrimPrefix(n.Name, ":"))
		lacking := !defined && !hasDefault
		if lacking && s.Open {
			s.placeholders[n.Param] = true
		}
		if key := fmt.Sprint(n.Param, lacking); !seen[key] {
			seen[key] = true
			use.Name, use.Undefined, use.Placeholder = n.Param, lacking && !s.Open, lacking && s.Open
			s.uses = append(s.uses, use)
		}
		for _, argument := range n.Args {
			s.node(argument, use, seen)
		}
	}
}

// SubstituteSchemas replaces the variables in the schemas of a CRD that was built as item, as Flux
// does. They are read now only if they hold an expression; a mere "$$" can wait until they are loaded.
func SubstituteSchemas(crd *model.Object, item Object, variables Variables) (*manifest.Failure, error) {
	if !item.SchemasHaveDollar {
		return nil, nil
	}
	load, fields := crd.Schemas, map[string]any(item.Body)
	if !item.SchemasHaveExpression {
		crd.SchemaDigest += "$"
		crd.Schemas = func(string) ([]any, error) {
			schemas, err := load(item.SchemaDigest)
			if err != nil {
				return nil, err
			}
			whole, _, failure := Substitute(model.WithSchemas(fields, schemas), variables)
			if failure != nil {
				return nil, failure
			}
			_, schemas = manifest.SplitSchemas(whole)
			return schemas, nil
		}
		return nil, nil
	}
	schemas, err := load(item.SchemaDigest)
	if err != nil {
		return nil, err
	}
	whole, uses, failure := Substitute(model.WithSchemas(fields, schemas), variables)
	if failure != nil {
		return failure, nil
	}
	// A description that explains ${var} loses nothing that a cluster needs.
	crd.Variables = slices.DeleteFunc(uses, func(use model.VariableUse) bool {
		return slices.Contains(use.Path, "schema") && use.Path[len(use.Path)-1] == "description"
	})
	_, schemas = manifest.SplitSchemas(whole)
	crd.SchemaDigest, crd.Schemas = cache.Digest(schemas), func(string) ([]any, error) { return schemas, nil }
	return nil, nil
}

// setSchemasAside moves a CRD's schemas into the result's parts.
func (r *Result) setSchemasAside(object *Object) {
	fields := map[string]any(object.Body)
	trimmed, digest, parts := manifest.WithoutSchemas(fields)
	if digest == "" {
		return
	}
	if r.Parts == nil {
		r.Parts = parts
	}
	maps.Copy(r.Parts, parts)
	versions := model.List(fields, "spec", "versions")
	object.Body, object.SchemaDigest = trimmed, digest
	object.SchemasHaveDollar, object.SchemasHaveExpression = model.Mentions(versions, "${", "$$"), model.Mentions(versions, "${")
}
