package admit

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gitlint/gitlint/internal/model"
)

// problemsOf places the server's errors in the manifest, and words them.
func (s sent) problemsOf(errs field.ErrorList) []model.Problem {
	var problems []model.Problem
	placer, seen := newPlacer(s), map[[4]any]bool{}
	for _, err := range errs {
		key := [4]any{err.Field, err.Type, err.Detail, scalar(err.BadValue)}
		// The server fills storedVersions in from the versions, which it refuses too.
		if seen[key] || s.builtIn && err.Field == "status.storedVersions" {
			continue
		}
		seen[key] = true
		if found, isResources := s.resourceProblems(err); isResources {
			problems = append(problems, found...)
			continue
		}
		for _, path := range placer.pathsOf(err) {
			problem := s.problemAt(path, err)
			if strings.HasSuffix(err.Field, "labels") && path.LastKey() == "name" && len(path) == 2 && len(model.Text(s.Manifest, "metadata", "name")) > content.LabelValueMaxLength {
				problem.Class, problem.Reason = model.OfLabel, "job-name"
			}
			problems = append(problems, problem)
		}
	}
	return problems
}

// placer finds the fields of a manifest that the server's errors are about.
type placer struct {
	sent
	// entries has the keys or indexes of each mapping or list by its path, and then by their text or value.
	entries map[string]map[any][]any
}

func newPlacer(s sent) placer { return placer{s, map[string]map[any][]any{}} }

// entriesWith lists the keys of a mapping that are or hold a value, or the items of a list that are it.
func (s placer) entriesWith(path model.Path, value any) []model.Path {
	index := s.entries[path.String()]
	if index == nil {
		index = map[any][]any{}
		holder, _ := path.Get(s.Manifest)
		for key, inner := range model.Map(holder) {
			index[key] = append(index[key], key)
			if written, isText := inner.(string); isText && written != key {
				index[written] = append(index[written], key)
			}
		}
		for i, item := range slices.Backward(model.List(holder)) {
			index[scalar(item)] = []any{i}
		}
		s.entries[path.String()] = index
	}
	var paths []model.Path
	for _, step := range index[value] {
		paths = append(paths, path.With(step))
	}
	return paths
}

// internalNames maps the server's names for fields to those that manifests use.
var internalNames = strings.NewReplacer(
	"template.labels", "template.metadata.labels", "template.annotations", "template.metadata.annotations",
	"spec.persistentvolumesource", "spec", "resources[storage]", "resources.requests[storage]",
	"securityContext.hostNetwork", "hostNetwork", "spec.validation.", "spec.versions[0].schema.",
	"spec.subresources", "spec.versions[0].subresources", "spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns",
	"spec.selectableFields", "spec.versions[0].selectableFields", "status.storedVersions[0]", "spec.versions",
)

// pathsOf finds the fields that an error is about. For a bad key or value of a mapping, the server
// often names only the mapping.
func (s placer) pathsOf(err *field.Error) []model.Path {
	name := strings.TrimPrefix(err.Field, "<nil>")
	if quoted := patterns().quotedField.FindStringSubmatch(err.Detail); name == "" && quoted != nil {
		name = quoted[1]
	}
	path := resolve(s.Manifest, name)
	if _, written := path.Get(s.Manifest); !written && s.builtIn {
		path = resolve(s.Manifest, internalNames.Replace(name))
		if _, written := path.Get(s.Manifest); !written && name == "spec.clusterIPs[0]" {
			path = model.PathOf("spec", "clusterIP")
		}
	}
	if s.isSecretData(path) && len(path) == 2 && model.Field(s.Manifest, "stringData", path.LastKey()) != nil {
		path[0] = "stringData"
	}
	var narrowed []model.Path
	holder, _ := path.Get(s.Manifest)
	bad := scalar(err.BadValue)
	inMapping := model.Map(holder) != nil && (err.Type == field.ErrorTypeInvalid && s.builtIn || slices.Contains(path, "metadata"))
	if bad != nil && (inMapping && bad != "" || model.List(holder) != nil && err.Type == field.ErrorTypeNotSupported) {
		narrowed = s.entriesWith(path, bad)
	}
	if narrowed == nil && s.builtIn && slices.Contains(path, "labels") && scalar(err.BadValue) == model.Text(s.Manifest, "metadata", "name") {
		return []model.Path{model.PathOf("metadata", "name")} // A Job's name becomes a label of its pods.
	}
	if narrowed == nil {
		return []model.Path{path}
	}
	return narrowed
}

// resolve reads a path such as a.b[0][c/d]. Keys may hold dots, so it prefers those that are there.
func resolve(value any, name string) model.Path {
	var path model.Path
	for name = strings.TrimPrefix(name, "."); name != ""; name = strings.TrimPrefix(name, ".") {
		var step any
		if inside, rest, closed := strings.Cut(name[1:], "]"); name[0] == '[' && closed {
			step, name = inside, rest
			if index, err := strconv.Atoi(inside); err == nil && model.Map(value) == nil {
				step = index
			}
		} else {
			key := firstKey(model.Map(value), name)
			step, name = key, name[len(key):]
		}
		path = append(path, step)
		value, _ = model.Path{step}.Get(value)
	}
	return path
}

func firstKey(fields map[string]any, name string) string {
	shortest := name
	for end := len(name); end > 0; end-- {
		if end == len(name) || name[end] == '.' || name[end] == '[' {
			shortest = name[:end]
			if _, found := fields[shortest]; found {
				break
			}
		}
	}
	return shortest
}

// scalar unwraps the named types and pointers in which the server reports a value.
func scalar(value any) any {
	switch v := reflect.Indirect(reflect.ValueOf(value)); {
	case v.Kind() == reflect.String:
		return v.String()
	case v.CanInt():
		return v.Int()
	}
	return nil
}

var patterns = sync.OnceValue(func() (p struct{ quotedField, inBody, example, quoted *regexp.Regexp }) {
	p.quotedField = regexp.MustCompile(`^"([^" ]+)" must `)
	p.inBody = regexp.MustCompile(`^(\S* in body |"[^" ]*" )`)
	p.example = regexp.MustCompile(` ?\((e\.g\. |regex used ).*'\)`)
	p.quoted = regexp.MustCompile(`"([^"]*)"`)
	return p
})

func (s sent) problemAt(path model.Path, err *field.Error) model.Problem {
	value, written := path.Get(s.Manifest)
	shown, reason := s.shown(path, value), plainReason(err.Detail)
	if bad := scalar(err.BadValue); bad == path.LastKey() && bad != value {
		shown = "the key"
	} else if !written && bad != "" {
		shown = s.shown(path, bad)
	}
	if s.isSecretData(path) && shown == "" && err.Type == field.ErrorTypeInvalid {
		reason = "it is not what the Secret's type calls for" // A parser's message quotes a part of its input.
	}
	problem, subject := model.Problem{Path: path, Kind: model.Invalid}, cmp.Or(shown, "it")
	switch err.Type {
	case field.ErrorTypeRequired:
		problem.Kind, problem.Detail = model.Missing, joined("it is required", reason)
	case field.ErrorTypeNotFound:
		problem.Kind, problem.Detail = model.NotFound, joined(subject+" names nothing that the object defines", reason)
	case field.ErrorTypeDuplicate:
		problem.Kind, problem.Detail = model.Duplicate, joined(subject+" is in the list twice", reason)
	case field.ErrorTypeForbidden:
		problem.Kind, problem.Detail = model.Forbidden, cmp.Or(reason, "it is not allowed here")
		if err.Origin == pluginOrigin {
			problem.Reason = pluginOrigin
		}
	case field.ErrorTypeNotSupported:
		var supported []string
		for _, match := range patterns().quoted.FindAllStringSubmatch(err.Detail, -1) {
			supported = append(supported, match[1])
		}
		problem.Kind, problem.Detail = model.Unsupported, subject+" is not supported"
		if len(supported) > 0 {
			problem.Detail = subject + " is none of " + model.Listed(supported)
		}
		if word, _ := value.(string); word != "" && shown != "" {
			problem.Meant = model.Nearest(word, supported)
		}
	default:
		if problem.Detail = cmp.Or(reason, "it is invalid"); shown != "" {
			problem.Detail = joined(shown+" is invalid", reason)
		}
		if value == nil && written && err.Type == field.ErrorTypeTypeInvalid {
			problem.Kind, problem.Detail = model.WrongType, "it cannot be null"
		} else if err.Origin == nodePortOrigin {
			problem.Kind = model.OutOfRange
		}
	}
	return problem
}

func joined(head, reason string) string {
	if reason == "" {
		return head
	}
	return head + ": " + reason
}

// plainReason is the server's reason without examples and regular expressions, and without the diff of
// whole structs that may follow its first line.
func plainReason(reason string) string {
	reason, _, _ = strings.Cut(reason, "\n")
	reason = patterns().example.ReplaceAllString(patterns().inBody.ReplaceAllString(reason, "it "), "")
	return strings.TrimRight(reason, ". ")
}

// shown spells a scalar for a message, whole and unescaped so that redaction finds it, or gives "".
func (s sent) shown(path model.Path, value any) string {
	const longest = 70
	written, isText := value.(string)
	switch given := formOf(value); {
	case given == anyForm || given == list || given == mapping || s.isSecretData(path):
		return ""
	case !isText:
		return fmt.Sprint(value)
	case len(written) > longest || strings.ContainsFunc(written, unicode.IsControl):
		return ""
	}
	return `"` + written + `"`
}

// distinct sorts problems, and keeps one for each field. A mapping can break several checks.
func distinct(problems []model.Problem, manifest map[string]any) []model.Problem {
	slices.SortStableFunc(problems, func(a, b model.Problem) int {
		return cmp.Or(
			cmp.Compare(a.Path.String(), b.Path.String()), cmp.Compare(weight(b), weight(a)),
			cmp.Compare(reasonRank(a.Reason), reasonRank(b.Reason)), cmp.Compare(a.Detail, b.Detail),
		)
	})
	return slices.CompactFunc(problems, func(a, b model.Problem) bool {
		value, _ := a.Path.Get(manifest)
		return slices.Equal(a.Path, b.Path) && (a.Detail == b.Detail || a.Kind != b.Kind || model.Map(value) == nil && a.Kind != model.BrokenRule)
	})
}

// weight ranks the problems of one field: one that every method meets says most.
func weight(problem model.Problem) int {
	switch {
	case problem.Dropped:
		return 0
	case problem.ServerSideOnly:
		return 1
	case problem.Class != "":
		return 5
	case problem.Kind == model.Missing:
		return 4
	case problem.Kind == model.WrongType || problem.Kind == model.Unsupported:
		return 3
	}
	return 2
}
