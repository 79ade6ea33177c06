package kyverno

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kyverno/kyverno/pkg/engine/variables/regex"
	"github.com/kyverno/kyverno/pkg/utils/image"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// scope is one variable of JMESPath, and through outer all that were declared before it. Each is loaded when a
// query first names it.
type scope struct {
	outer *scope
	name  string
	load  func() (any, error)
	// source is the JMESPath by which a context entry defines the variable.
	source string

	policy  *legacy
	request *engine.Request
	// element is that of the innermost loop, and depth counts the loops.
	element any
	depth   int
}

type contextEntry struct {
	Name      string
	ConfigMap *struct{ Name, Namespace string }
	Variable  *struct {
		Value, Default any
		JMESPath       string
	}
}

func (l *legacy) scopeOf(rule *rule, r *engine.Request) *scope {
	s := &scope{policy: l, request: r}
	s = s.with("request", func() (any, error) {
		fields, err := engine.Convert[map[string]any](r.Header())
		if err != nil {
			return nil, err
		}
		fields["object"], fields["oldObject"] = r.Object, r.Old
		fields["namespace"], fields["name"] = r.Scope(), r.Name
		return engine.Convert[any](fields)
	})
	s = s.with("images", func() (any, error) {
		if rule.ImageExtractors != nil {
			return nil, errUnknown
		}
		return l.images(r.Object)
	})
	// A caller that is no service account has neither.
	namespace, name, _ := serviceaccount.SplitUsername(r.Header().UserInfo.Username)
	return s.withValue("serviceAccountName", name).withValue("serviceAccountNamespace", namespace).withContext(rule.Context)
}

// images describes each container's image, by the container's list and name.
func (l *legacy) images(object map[string]any) (any, error) {
	all := map[string]any{}
	for _, at := range cluster.PodTemplatePaths(model.RefOf(object), object) {
		pod, _ := at.Get(object)
		for _, list := range []string{"initContainers", "containers", "ephemeralContainers"} {
			for _, container := range model.List(pod, "spec", list) {
				info, err := image.GetImageInfo(model.Text(container, "image"), l.config)
				if err != nil || model.IsUnknown(model.Text(container, "image")) {
					return nil, errUnknown
				}
				all = model.Set(all, model.PathOf(list, model.Text(container, "name")), info)
			}
		}
	}
	return engine.Convert[any](all)
}

func (s *scope) with(name string, load func() (any, error)) *scope {
	inner := *s
	inner.outer, inner.name, inner.load, inner.source = s, name, sync.OnceValues(load), ""
	return &inner
}

func (s *scope) withValue(name string, value any) *scope {
	return s.with(name, func() (any, error) { return value, nil })
}

func (s *scope) withContext(entries []contextEntry) *scope {
	for _, entry := range entries {
		outer := s
		if s = s.with(entry.Name, func() (any, error) { return outer.loadEntry(entry) }); entry.Variable != nil {
			s.source = fmt.Sprintln(entry.Variable.JMESPath, entry.Variable.Value)
		}
	}
	return s
}

func (s *scope) loadEntry(entry contextEntry) (any, error) {
	if ref := entry.ConfigMap; ref != nil {
		id, err := s.text(cmp.Or(ref.Namespace, s.policy.Namespace, "default") + "/" + ref.Name)
		if err != nil {
			return nil, err
		}
		namespace, name, _ := strings.Cut(id, "/")
		if object := s.request.Get(engine.Lookup{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: name}); object != nil {
			return engine.Convert[any](object)
		}
	}
	if entry.Variable == nil { // It asks the API server, a service or a registry.
		return nil, errUnknown
	}
	filled, err := s.fill([]any{entry.Variable.Value, entry.Variable.Default, entry.Variable.JMESPath})
	if err != nil {
		return nil, err
	}
	value, fallback, query := model.List(filled)[0], model.List(filled)[1], model.Text(model.List(filled)[2])
	if query != "" && value != nil {
		value, err = s.search(query, value)
	} else if query != "" {
		value, err = s.query(query)
	}
	switch {
	case err == nil && value != nil, errors.Is(err, errUnknown), fallback == nil && err != nil:
		return value, err
	case fallback == nil:
		return nil, fmt.Errorf("the variable %s is null", entry.Name)
	}
	return fallback, nil
}

// isNamed reports whether a query reads the variable, and not only a field of the same name.
func (s *scope) isNamed(query string) bool {
	root, _, _ := strings.Cut(s.name, ".")
	return engine.HasWord(strings.ReplaceAll(query, "."+root, ""), root)
}

func (s *scope) query(query string) (any, error) {
	if strings.TrimSpace(query) == "@" { // It is the field that the pattern has reached.
		return nil, errUnknown
	}
	data, seen := map[string]any{}, map[string]bool{}
	for v := s; v.outer != nil; v = v.outer {
		if seen[v.name] || !v.isNamed(query) {
			continue
		}
		value, err := v.load()
		if err != nil {
			return nil, err
		}
		data, seen[v.name] = model.Set(data, model.PathOf(strings.Split(v.name, ".")...), value), true
	}
	return s.search(query, data)
}

// spelledOut is a source followed by those of the variables that it uses.
func (s *scope) spelledOut(source string) string {
	for v := s; v.outer != nil; v = v.outer {
		if v.isNamed(source) {
			source += v.source
		}
	}
	return source
}

// impure are the functions that read the clock, chance or the network.
var impure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(time_now|time_now_utc|time_since|random|is_external_url)\s*\(`)
})

func (s *scope) search(query string, data any) (any, error) {
	compiled, err := s.policy.jmespath.Query(strings.TrimSpace(query))
	if err != nil || impure().MatchString(query) {
		return nil, errUnknown
	}
	result, err := compiled.Search(data)
	if err != nil {
		return nil, err
	}
	if _, isText := result.(string); isText || result == nil {
		return result, nil
	}
	return engine.Convert[any](result) // Some functions return Go types of their own.
}

// fill returns a copy of a value in which each {{ query }} is replaced, in keys too.
func (s *scope) fill(value any) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return s.fillText(value)
	case []any:
		filled := slices.Clone(value)
		for i := range filled {
			if filled[i], err = s.fill(filled[i]); err != nil {
				return nil, err
			}
		}
		return filled, nil
	case map[string]any:
		filled := make(map[string]any, len(value))
		for key, inner := range value {
			if key, err = s.text(key); err == nil {
				filled[key], err = s.fill(inner)
			}
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	}
	return value, nil
}

func (s *scope) text(template string) (string, error) {
	value, err := s.fillText(template)
	if err != nil {
		return "", err
	}
	return asText(value)
}

func asText(value any) (string, error) {
	if text, isText := value.(string); isText {
		return text, nil
	}
	data, err := json.Marshal(value)
	return string(data), err
}

// fillText replaces the innermost queries first. A text that is one query takes the type of its result.
func (s *scope) fillText(text string) (any, error) {
	if strings.Contains(text, "$(") && regex.RegexReferences.MatchString(text) { // It refers to another part of the pattern.
		return nil, errUnknown
	}
	for strings.Contains(text, "{{") {
		found := regex.RegexVariables.FindStringSubmatchIndex(text)
		if found == nil {
			break
		}
		start, end := found[4], found[5]
		query, isShallow := strings.CutPrefix(strings.TrimSpace(text[start+2:end-2]), "-")
		value, err := s.query(query)
		if err != nil || start == 0 && end == len(text) {
			return value, err
		}
		part, err := asText(value)
		if err != nil {
			return nil, err
		}
		if isShallow {
			part = strings.ReplaceAll(part, "{{", `\{{`)
		}
		text = text[:start] + part + text[end:]
	}
	return strings.ReplaceAll(text, `\{{`, "{{"), nil
}
