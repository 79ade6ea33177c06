package lint_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
)

func (c checkout) fix(selection lint.Selection) *model.Report {
	c.Helper()
	session := c.open()
	report, err := session.Fix(c.Context(), selection)
	c.check(err)
	return report
}

func TestFixChangesOnlyTheValue(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, extend(shopFile, "    retries: 0 # for now\n"), swap(shopFile, "\n", "\r\n"), swap(shopFile, "apiVersion", "\ufeffapiVersion"))
	want := strings.Replace(c.read(shopFile), "retries: 0", "retries: 3", 1)
	for _, fixed := range []int{1, 0} {
		if report := c.fix(lint.Selection{}); len(report.Fixed) != fixed || c.read(shopFile) != want {
			t.Fatalf("fixed %d, want %d; the file is %q", len(report.Fixed), fixed, c.read(shopFile))
		}
	}
}

func TestFixChecksTheClustersThatTheRunLeavesOut(t *testing.T) {
	const quota = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute, namespace: team}\nspec:\n  hard: "
	for name, selection := range map[string]lint.Selection{"a PATH": {Paths: []string{"clusters/prod"}}, "--cluster": {Cluster: "prod"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, secondCluster("staging"), swap(listFile, "  - shop.yaml\n", ""), put("clusters/prod/quota.yaml", quota+"{limits.cpu: 8}\n"),
				put("clusters/prod/team.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: team}}\n"),
				put("clusters/staging/limits.yaml", "apiVersion: v1\nkind: LimitRange\nmetadata: {name: small, namespace: team}\nspec:\n  limits: [{type: Container, max: {cpu: 200m}}]\n"))
			before, report := c.read(webFile), c.fix(selection)
			if len(report.Findings) != 1 || !strings.Contains(report.Findings[0].Fix.Description, "limitrange-violation in staging") || c.read(webFile) != before {
				t.Errorf("got %+v, and the file is\n%s", report.Findings, c.read(webFile))
			}
			c.do(drop("clusters/staging/limits.yaml"), put("clusters/staging/quota.yaml", c.read("clusters/prod/quota.yaml")),
				put("clusters/staging/team.yaml", c.read("clusters/prod/team.yaml")))
			if len(c.fix(selection).Fixed) != 1 {
				t.Error("the edit is refused where it does no harm")
			}
		})
	}
}

func TestFixLeavesAWaivedFinding(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, extend(shopFile, "    retries: 0 # gitlint:ignore hook-zero-backoff it must run once\n"))
	before := c.read(shopFile)
	if report := c.fix(lint.Selection{}); len(report.Suppressed) != 1 || c.read(shopFile) != before {
		t.Errorf("set aside %d, and the file is\n%s", len(report.Suppressed), c.read(shopFile))
	}
}
