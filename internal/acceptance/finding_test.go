package acceptance

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// report is spelled out here, not taken from the model, so that a renamed JSON key fails the cases.
type report struct {
	Findings []finding      `json:"findings"`
	Coverage map[string]any `json:"coverage"`
}

type finding struct {
	Rule, Severity, Message, Field, Fingerprint string

	Clusters      []string
	Object, Owner struct{ Kind, Namespace, Name string }
	Location      struct {
		File         string
		Line, Column int
	}
	Template struct{ File string }
	Fix      struct{ Description, ValuesKey string }
}

func (f finding) object() string { return path.Join(f.Object.Kind, f.Object.Namespace, f.Object.Name) }

func (f finding) String() string {
	return fmt.Sprintf("\n\t%s %s %s %s:%d key=%q clusters=%v: %s",
		f.Rule, f.object(), f.Severity, f.Location.File, f.Location.Line, f.Fix.ValuesKey, f.Clusters, f.Message)
}

// isAbout compares the rule and the object of an expectation, and returns its options.
func (f finding) isAbout(expectation string) (options []string, holds bool) {
	all := words(expectation)
	holds, options = all[0] == "*" || all[0] == f.Rule, all[1:]
	if len(options) > 0 && strings.Contains(options[0], "/") {
		return options[1:], holds && options[0] == f.object()
	}
	return options, holds
}

func (tr *trial) mentions(directive string, f finding) bool {
	return slices.ContainsFunc(tr.directives[directive], func(expectation string) bool {
		_, holds := f.isAbout(expectation)
		return holds
	})
}

func (tr *trial) meets(f finding, expectation string) bool {
	options, holds := f.isAbout(expectation)
	for ; holds && len(options) > 0; options = options[2:] {
		switch value := options[1]; options[0] {
		case "at":
			holds = f.Location.File == value && strings.Contains(tr.line(value, f.Location.Line), options[2])
			options = options[1:]
		case "in":
			holds = f.Location.File == value
		case "severity":
			holds = f.Severity == value
		case "key":
			holds = f.Fix.ValuesKey == value
		case "template":
			holds = strings.HasSuffix(f.Template.File, value)
		case "says":
			holds = strings.Contains(f.Message, value)
		case "clusters":
			holds = strings.Join(slices.Sorted(slices.Values(f.Clusters)), ",") == value
		default:
			tr.Fatalf("unknown option %q in: %s", options[0], expectation)
		}
	}
	return holds
}

func (tr *trial) line(file string, number int) string {
	lines := strings.Split(readFile(tr.T, filepath.Join(tr.repo, file)), "\n")
	if number < 1 || number > len(lines) {
		return ""
	}
	return lines[number-1]
}

var pathStep = regexp.MustCompile(`\["([^"]+)"\]|\[(\d+)\]|([^.\[]+)`)

// dig follows a.b[0].c; a key with dots in it is written ["like.this"].
func dig(value any, at string) (found any, exists bool) {
	for _, step := range pathStep.FindAllStringSubmatch(at, -1) {
		if index, err := strconv.Atoi(step[2]); err == nil {
			list, _ := value.([]any)
			if index >= len(list) {
				return nil, false
			}
			value = list[index]
			continue
		}
		fields, _ := value.(map[string]any)
		if value, exists = fields[step[1]+step[3]]; !exists {
			return nil, false
		}
	}
	return value, true
}
