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
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

const substituteMarker = model.KustomizeGroup + "/substitute"

// Variables is what postBuild can see.
type Variables struct {
	Values map[string]string
	// Open is true where a source that gitlint cannot read may define more.
	Open bool
	// recorder, if set, notes which variables a result depends on.
	recorder *memo.Recorder
}

func (v Variables) get(name string) (value string, defined bool) {
	if v.recorder != nil {
		v.recorder.Ask(name)
	}
	value, defined = v.Values[name]
	return value, defined
}

// answer spells a variable as memo compares it.
func (v Variables) answer(name string) string {
	if value, defined := v.Values[name]; defined {
		return "=" + value
	}
	return ""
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
	replaced, err := scan.replace(string(text))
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
	value, _ := s.get(name)
	if s.added += len(value); s.added > maxSubstituted {
		return "", true
	}
	return value, true
}

func (s *scanner) replace(text string) (string, error) {
	replaced, err := inPieces(text, func(piece string) (string, error) { return envsubst.Eval(piece, s.lookUp) })
	return strings.Join(replaced, ""), err
}

// inPieces hands a long text to Flux's parser bit by bit, since that copies all it has for each "$$". A cut lies
// before a run of dollars. One that falls inside an expression leaves it unclosed, and the rest is then read whole.
func inPieces[T any](text string, read func(string) (T, error)) (results []T, _ error) {
	const pieceBytes = 2 << 10
	for len(text) > pieceBytes {
		end := len(text) - len(strings.TrimLeft(text[pieceBytes:], "$"))
		next := strings.IndexByte(text[end:], '$')
		if next < 0 {
			break
		}
		result, err := read(text[:end+next])
		if err != nil {
			break
		}
		results, text = append(results, result), text[end+next:]
	}
	result, err := read(text)
	return append(results, result), err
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
		if pieces, err := inPieces(v, parse.Parse); err == nil {
			seen := map[string]bool{}
			for _, piece := range pieces {
				s.node(piece.Root, model.VariableUse{Path: path, Raw: v}, seen)
			}
		} else if s.unparsable.Path == nil {
			s.unparsable = model.Place{Path: path, Text: firstUnparsable(v)}
		}
	case []any:
		for i, item := range v {
			s.value(item, path.With(i))
		}
	case map[string]any:
		for _, key := range model.SortedKeys(v) {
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
		_, defined := s.get(n.Param)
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

// Substituted is what postBuild makes of a built object. A failure leaves what it could not substitute as it was.
type Substituted struct {
	Body                 manifest.Body
	Digest, SchemaDigest string
	Uses                 []model.VariableUse
	Failure              *manifest.Failure
	// Parts are a CRD's schemas until they are stored. Schemas loads them.
	Parts   memo.Parts
	Schemas model.SchemaLoader
}

// TakeParts implements memo.Divisible.
func (s *Substituted) TakeParts() (parts memo.Parts) {
	parts, s.Parts = s.Parts, nil
	return parts
}

// Unsubstituted is the object as it was built, with the loader of its build's schemas.
func (o Object) Unsubstituted(schemas model.SchemaLoader) Substituted {
	return Substituted{Body: o.Body, Digest: o.Digest, SchemaDigest: o.SchemaDigest, Schemas: schemas}
}

// Substitute replaces the variables of a built object, and remembers the result under those that it uses. A CRD's
// schemas are read now only if they hold an expression; a mere "$$" can wait until they are loaded.
func (b *Builder) Substitute(
	item Object, schemas model.SchemaLoader, variables Variables,
) (result Substituted, _ error) {
	result = item.Unsubstituted(schemas)
	if item.HasDollar || item.SchemasHaveExpression {
		work := memo.Computation[Substituted]{Answer: variables.answer}
		work.Compute = func(recorder *memo.Recorder) (*Substituted, error) {
			return item.substitute(schemas, Variables{variables.Values, variables.Open, recorder})
		}
		key := cache.KeyOf("substitute", item.Digest, item.SchemaDigest,
			fmt.Sprint(item.SchemasHaveExpression, variables.Open))
		shared, err := memo.Do(b.Memo, key, work.Answer, work.Compute)
		if err != nil {
			return result, err
		}
		result = *shared
		if result.SchemaDigest == item.SchemaDigest {
			result.Schemas = schemas
		} else {
			result.Schemas = manifest.SchemasOf(b.Memo, work)
		}
	}
	if item.SchemasHaveDollar && !item.SchemasHaveExpression && result.Failure == nil {
		result.SchemaDigest += "$"
		result.Schemas = func(string) ([]any, error) {
			written, err := schemas(item.SchemaDigest)
			if err != nil {
				return nil, err
			}
			whole, _, failure := Substitute(model.WithSchemas(item.Body, written), variables)
			if failure != nil {
				return nil, failure
			}
			_, replaced := manifest.SplitSchemas(whole)
			return replaced, nil
		}
	}
	return result, nil
}

func (o Object) substitute(schemas model.SchemaLoader, variables Variables) (*Substituted, error) {
	result := new(o.Unsubstituted(nil))
	fields, uses, failure := Substitute(o.Body, variables)
	if failure != nil {
		result.Failure = failure
		return result, nil
	}
	result.Body, result.Digest, result.Uses = fields, cache.Digest(fields), uses
	if !o.SchemasHaveExpression {
		return result, nil
	}
	written, err := schemas(o.SchemaDigest)
	if err != nil {
		return nil, err
	}
	if fields, uses, result.Failure = Substitute(model.WithSchemas(o.Body, written), variables); result.Failure != nil {
		return result, nil
	}
	// A description that explains ${var} loses nothing that a cluster needs. A value that does land in one
	// may be a Secret's, so that use is kept.
	result.Uses = slices.DeleteFunc(uses, func(use model.VariableUse) bool {
		_, defined := variables.get(use.Name)
		return !defined && slices.Contains(use.Path, "schema") && use.Path.Last() == "description"
	})
	_, result.SchemaDigest, result.Parts = manifest.WithoutSchemas(fields)
	return result, nil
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
	object.SchemasHaveDollar = model.Mentions(versions, "${", "$$")
	object.SchemasHaveExpression = model.Mentions(versions, "${")
}
