package expressions_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func alert(query, summary string) string {
	return `{apiVersion: monitoring.coreos.com/v1, kind: PrometheusRule, metadata: {name: a, namespace: ns}, spec: {groups: [
		{name: a, rules: [{alert: A, expr: ` + strconv.Quote(query) + `, annotations: {summary: ` + strconv.Quote(summary) + `}}]}]}}`
}

func TestAlerts(t *testing.T) {
	const at = "error a spec.groups[0].rules[0]."
	query := func(text string, others ...string) func(*ruletest.Cluster) {
		return ruletest.Kustomized("", append(others, alert(text, ""))...)
	}
	const vmalert = `{apiVersion: operator.victoriametrics.com/v1beta1, kind: VMAlert, metadata: {name: a, namespace: ns}}`
	const prometheus = `{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: a, namespace: ns}}`
	ruletest.Run(t, "expression-invalid", map[string]ruletest.Case{
		"a sound query":       {query(`sum by (job) (rate(a{b=~"c|d"}[5m])) > 0`), ""},
		"an open bracket":     {query("sum(rate(a[5m])"), at + "expr"},
		"no range":            {query("rate(a) > 0"), at + "expr"},
		"a bad pattern":       {query(`a{b=~"("}`), at + "expr"},
		"C's or":              {query(`a{b="c"} || d`), at + "expr"},
		"a variable as text":  {query("a > ${LIMIT}"), at + "expr"},
		"a placeholder":       {query("a[" + model.UnknownMarker + "]"), ""},
		"an unknown function": {query("holt_winters(a[5m], 0.5, 0.5)"), ""},
		"an experiment":       {query("limitk(2, a)"), ""},
		"Loki's filter":       {query(`count_over_time({a="b"} |= "c" [5m]) > 0`), ""},
		"Loki's negation":     {query(`count_over_time({a="b"} != "c" [5m]) > 0`), ""},
		"VictoriaMetrics":     {query("rate(a)", vmalert), ""},
		"it and Prometheus":   {query("rate(a)", vmalert, prometheus), at + "expr"},
		"too long to judge":   {query(strings.Repeat("(", 200_000)), ""},
		"a sound summary":     {ruletest.Kustomized("", alert("a", "{{ $labels.job }} {{ $value | humanize }}")), ""},
		"a misspelt variable": {ruletest.Kustomized("", alert("a", "{{ $label.job }}")), at + "annotations.summary"},
	})
}

func TestSecretTemplates(t *testing.T) {
	template := func(text string, others ...string) func(*ruletest.Cluster) {
		return ruletest.Kustomized("", append(others, `{apiVersion: external-secrets.io/v1, kind: ExternalSecret,
			metadata: {name: a, namespace: ns}, spec: {target: {template: {data: {url: `+strconv.Quote(text)+`}}}}}`)...)
	}
	const found = "error a spec.target.template.data.url"
	operator := ruletest.Workload("Deployment", "eso", "containers: [{name: a, args: ['--template-left-delimiter=[[']}]")
	ruletest.Run(t, "expression-invalid", map[string]ruletest.Case{
		"any function":     {template(`{{ index . "a-b" | pkcs12key }}`), ""},
		"a dash":           {template("{{ .a-b }}"), found},
		"an open action":   {template("{{ .a }"), found},
		"no end":           {template("{{ if .a }}b"), found},
		"other delimiters": {template("{{ .a }", operator), ""},
	})
}

func TestReasonQuotesNoPartOfASecret(t *testing.T) {
	c := ruletest.New(t)
	c.Root.Secrets = []string{"correct horse"}
	c.Apply(c.Root, alert("correct horse", ""))
	verdicts := ruletest.Verdicts(t, "expression-invalid", eval.Request{Cluster: c.Cluster})
	if len(verdicts) != 1 || strings.Contains(verdicts[0].Message, "horse") {
		t.Errorf("got %+v", verdicts)
	}
}
