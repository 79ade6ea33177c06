// Package expressions parses the queries and templates that operators read from their custom resources.
package expressions

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template/parse"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.expressions.
type Facts struct {
	Invalid []Invalid `json:"invalid"`
}

// Invalid is a field that does not parse.
type Invalid struct {
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	// Language is "PromQL" or "template".
	Language string `json:"language"`
	// Name is the alert, the recorded series or the key.
	Name string `json:"name"`
	// Reason is the parser's. It is empty where it could quote a part of a Secret's value.
	Reason string `json:"reason"`
}

// maxBytes bounds the parsers' recursion. Longer texts are not judged.
const maxBytes = 128 << 10

// alertVariables are what Prometheus declares before each label and annotation of an alert.
const alertVariables = "{{$labels := 0}}{{$externalLabels := 0}}{{$externalURL := 0}}{{$value := 0}}"

// secretTemplates has the place of the template in each kind of the External Secrets operator.
var secretTemplates = [][2]string{
	{"ExternalSecret", "spec.target.template"},
	{"ClusterExternalSecret", "spec.externalSecretSpec.target.template"},
	{"PushSecret", "spec.template"},
}

type reader struct {
	*facts.Revision
	Facts
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	r := &reader{Revision: source.Head}
	if rules := r.OfKind("monitoring.coreos.com", "PrometheusRule"); len(rules) > 0 && !r.runsVictoriaMetrics() {
		for _, object := range rules {
			r.readRules(object)
		}
	}
	ownDelimiters := sync.OnceValue(r.setsDelimiters)
	parseTemplate := func(text string) error {
		if err := templateError(text); err != nil && !ownDelimiters() {
			return err
		}
		return nil
	}
	for _, kind := range secretTemplates {
		for _, object := range r.OfKind("external-secrets.io", kind[0]) {
			for _, field := range []string{".data.*", ".metadata.*.*", ".templateFrom[].literal"} {
				for path, value := range cluster.Select(object.Stored(), kind[1]+field) {
					r.check(object, Invalid{Path: path, Language: "template", Name: model.Text(path[len(path)-1])}, value, parseTemplate)
				}
			}
		}
	}
	return r.Facts, nil
}

func (r *reader) readRules(object *model.Object) {
	parseAlertText := func(text string) error { return templateError(alertVariables + text) }
	for path, rule := range cluster.Select(object.Stored(), "spec.groups[].rules[]") {
		alert := model.Text(rule, "alert")
		query := Invalid{Path: path.With("expr"), Language: "PromQL", Name: alert + model.Text(rule, "record")}
		r.check(object, query, model.Field(rule, "expr"), queryError)
		if alert == "" {
			continue
		}
		for _, field := range []string{"labels.*", "annotations.*"} {
			for below, value := range cluster.Select(rule, field) {
				r.check(object, Invalid{Path: path.With(below...), Language: "template", Name: alert}, value, parseAlertText)
			}
		}
	}
}

func (r *reader) check(object *model.Object, field Invalid, value any, parses func(string) error) {
	text, isText := value.(string)
	if !isText || len(text) > maxBytes || r.IsRepeat(object) || !r.IsFinal(object, field.Path, text) {
		return
	}
	err := parses(text)
	if err == nil {
		return
	}
	if !facts.HoldsSecret(object, text) {
		field.Reason = err.Error()
	}
	field.Object = r.Key(object)
	r.Invalid = append(r.Invalid, field)
}

// logQuery matches a line filter or a pipeline after a selector, as in Loki's LogQL, and the filters of LogsQL.
var logQuery = regexp.MustCompile(`\}\s*(\|[^|]|![=~]\s*["` + "`" + `])|\|\s*stats\b`)

// queryError is nil for a query of another dialect, or with a function that another Prometheus may have.
func queryError(text string) error {
	_, err := parser.NewParser(parser.Options{
		EnableExperimentalFunctions: true, ExperimentalDurationExpr: true,
		EnableExtendedRangeSelectors: true, EnableBinopFillModifiers: true,
	}).ParseExpr(text)
	all, _ := errors.AsType[parser.ParseErrors](err)
	isUnknownFunction := func(e parser.ParseErr) bool { return strings.Contains(e.Err.Error(), "unknown function") }
	if len(all) == 0 || logQuery.MatchString(text) || slices.ContainsFunc(all, isUnknownFunction) {
		return nil
	}
	return all[0].Err
}

// templatePosition is how the errors of a template with the name "t" begin.
var templatePosition = regexp.MustCompile(`^template: t:\d+: | started at t:\d+`)

func templateError(text string) error {
	tree := parse.New("t")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", map[string]*parse.Tree{}); err != nil {
		return errors.New(templatePosition.ReplaceAllString(err.Error(), ""))
	}
	return nil
}

// runsVictoriaMetrics reports whether rules may go to VictoriaMetrics alone, whose operator converts them
// and whose language is wider.
func (r *reader) runsVictoriaMetrics() bool {
	if len(r.OfKind("monitoring.coreos.com", "Prometheus")) > 0 {
		return false
	}
	return len(r.OfKind("operator.victoriametrics.com", "VMAlert")) > 0 ||
		slices.ContainsFunc(r.Cluster.Owners, func(owner *model.Owner) bool {
			return owner.Release != nil && model.Mentions([]any{owner.Name, owner.Release.Chart.Name,
				model.Field(owner.Object.Manifest, "spec", "chart")}, "victoria-metrics", "victoriametrics")
		})
}

// setsDelimiters reports whether the operator's flags replace the braces, rendered or in a release's values.
func (r *reader) setsDelimiters() bool {
	const flag = "template-left-delimiter"
	return slices.ContainsFunc(r.Containers, func(c *facts.Container) bool { return model.Mentions(c.Raw["args"], flag) }) ||
		slices.ContainsFunc(r.Cluster.Owners, func(owner *model.Owner) bool {
			return model.Field(owner.Object.Manifest, "spec", "values", "extraArgs", flag) != nil
		})
}
