package triage

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// finding is an error about Job team/sync of HelmRelease team/shop, in app.yaml.
func finding(rule, cluster string, line int) model.Finding {
	return model.Finding{
		Rule: rule, Severity: model.Error, Message: "it fails", Clusters: []string{cluster},
		Object:      &model.Ref{Kind: "Job", Namespace: "team", Name: "sync"},
		Owner:       &model.Ref{Kind: "HelmRelease", Namespace: "team", Name: "shop"},
		Location:    model.Position{File: "app.yaml", Line: line, Column: 1},
		Fingerprint: digest(rule),
	}
}

func input(t *testing.T, configText, app string, findings ...model.Finding) Input {
	t.Helper()
	parsed, err := config.Parse(config.FileName, []byte(configText))
	if err != nil {
		t.Fatal(err)
	}
	return Input{
		Findings: findings, Config: parsed, Files: []string{"app.yaml", "deleted.yaml"},
		Repo: tree.Memory(map[string][]byte{"app.yaml": []byte(app), config.FileName: []byte(configText)}),
		Now:  time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC),
		Rules: []model.Rule{
			{Name: "small"}, {Name: "fragile"}, {Name: model.NotRendered}, {Name: model.IgnoreUnused},
			{Name: "lowered", Needs: []string{model.NeedsBase}}, {Name: "reverted", Needs: []string{model.NeedsLive}},
		},
	}
}

// outcome is "rule:line clusters (reason)" for each finding, those kept first.
func outcome(t *testing.T, in Input) string {
	t.Helper()
	kept, suppressed, err := Apply(in)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range slices.Concat(kept, suppressed) {
		line := strings.TrimSpace(fmt.Sprintf("%s:%d %s", f.Rule, f.Location.Line, strings.Join(f.Clusters, ",")))
		if f.Rule == model.IgnoreUnused {
			line += " " + f.Message
		}
		if f.Reason != "" {
			line += " (" + f.Reason + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func expect(t *testing.T, in Input, want string) {
	t.Helper()
	if got := outcome(t, in); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestClustersShareAFinding(t *testing.T) {
	milder := finding("small", "dev", 2)
	milder.Severity = model.Warning
	in := input(t, "", "", milder, finding("small", "staging", 2), finding("small", "prod", 2), finding("small", "prod", 2), finding("fragile", "prod", 1))
	expect(t, in, "fragile:1 prod; small:2 prod,staging; small:2 dev")
}

func TestResultDoesNotDependOnOrder(t *testing.T) {
	var findings []model.Finding
	for i := range 24 {
		findings = append(findings, finding([]string{"small", "fragile"}[i%2], []string{"a", "b", "c"}[i%3], 1+i%4))
	}
	want, _, err := Apply(input(t, "", "", findings...))
	if err != nil {
		t.Fatal(err)
	}
	seen := map[Known]bool{}
	for _, f := range want {
		for _, cluster := range f.Clusters {
			if seen[Known{cluster, f.Fingerprint}] {
				t.Errorf("%s is not unique in %s", f.Fingerprint, cluster)
			}
			seen[Known{cluster, f.Fingerprint}] = true
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		random.Shuffle(len(findings), func(i, j int) { findings[i], findings[j] = findings[j], findings[i] })
		if got, _, err := Apply(input(t, "", "", findings...)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v\nwant %v", got, err, want)
		}
	}
}

func TestBase(t *testing.T) {
	for name, c := range map[string]struct {
		cluster     string
		before, now model.Severity
		want        string
	}{
		"the same":        {"prod", model.Error, model.Error, "small:1 prod (" + ReasonBase + ")"},
		"milder":          {"prod", model.Error, model.Warning, "small:1 prod (" + ReasonBase + ")"},
		"worse":           {"prod", model.Warning, model.Error, "small:1 prod"},
		"another cluster": {"staging", model.Error, model.Error, "small:1 prod"},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(t, "", "", finding("small", "prod", 1))
			in.Findings[0].Severity = c.now
			in.InBase = map[Known]model.Severity{{c.cluster, digest("small")}: c.before}
			expect(t, in, c.want)
		})
	}
}

func TestWaiversInTheConfig(t *testing.T) {
	const (
		waived = "small:1 prod (waived: why)"
		idle   = "ignore-unused:1 the waiver of small matches no finding; small:1 prod"
	)
	for keys, want := range map[string]string{
		"":                               waived,
		"object: Job/team/sync":          waived,
		"object: HelmRelease/team/shop":  waived,
		"object: 'Job/*/sy*'":            waived,
		"file: '**/*.yaml', cluster: p*": waived,
		"file: ./app.yaml":               waived,
		"until: 2027-01-15":              waived,
		"object: Job/team/syn":           idle,
		"object: Job/sync":               idle,
		"object: Job/other/sync":         idle,
		"file: other.yaml":               idle,
		"cluster: staging":               idle,
		"until: 2027-01-14":              "ignore-unused:1 the waiver of small expired on 2027-01-14; small:1 prod",
	} {
		t.Run(keys, func(t *testing.T) {
			expect(t, input(t, "ignore: [{rule: small, reason: why, "+keys+"}]", "", finding("small", "prod", 1)), want)
		})
	}
}

func TestWaiverForOneCluster(t *testing.T) {
	in := input(t, "ignore: [{rule: small, reason: why, cluster: dev}]", "", finding("small", "prod", 1), finding("small", "dev", 1))
	expect(t, in, "small:1 prod; small:1 dev (waived: why)")
}

func TestIdleWaiverIsReportedOnlyWhereItsRuleHadItsChance(t *testing.T) {
	for name, c := range map[string]struct {
		rule, more string
		adjust     func(*Input)
		reported   bool
	}{
		"a whole run":      {rule: "small", reported: true},
		"a partial run":    {rule: "small", adjust: func(in *Input) { in.Partial = true }},
		"a gap":            {rule: "small", adjust: func(in *Input) { in.Findings = []model.Finding{finding(model.NotRendered, "prod", 1)} }},
		"the rule is off":  {rule: "small", more: "rules: {small: off}"},
		"the check is off": {rule: "small", more: "rules: {ignore-unused: off}"},
		"no base":          {rule: "lowered"},
		"a base":           {rule: "lowered", adjust: func(in *Input) { in.InBase = map[Known]model.Severity{} }, reported: true},
		"no snapshot":      {rule: "reverted"},
		"a snapshot":       {rule: "reverted", adjust: func(in *Input) { in.Live = true }, reported: true},
	} {
		in := input(t, "ignore: [{rule: "+c.rule+", reason: why}]\n"+c.more, "")
		if c.adjust != nil {
			c.adjust(&in)
		}
		if got := outcome(t, in); strings.Contains(got, model.IgnoreUnused) != c.reported {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestIdleWaiverOfTheBase(t *testing.T) {
	const idle = "ignore-unused:1 the waiver of small matches no finding"
	in := input(t, "", "a: 1 # gitlint:ignore small why")
	in.InBase, in.BaseRepo = map[Known]model.Severity{}, in.Repo
	expect(t, in, idle+" ("+ReasonBase+")")

	in.InBase = map[Known]model.Severity{{"prod", digest("small")}: model.Error} // The change cured it.
	expect(t, in, idle)

	in.InBase, in.BaseRepo = map[Known]model.Severity{}, tree.Memory(map[string][]byte{"app.yaml": []byte("a: 1")})
	expect(t, in, idle)
}

func TestFingerprint(t *testing.T) {
	verdict := func(name string, containers ...string) model.Verdict {
		var list []any
		for _, container := range containers {
			list = append(list, map[string]any{"name": container})
		}
		object := &model.Object{
			Ref:        model.Ref{APIVersion: "batch/v1", Kind: "Job", Namespace: "team", Name: name},
			StableName: "sync", Manifest: map[string]any{"containers": list},
		}
		return model.Verdict{Rule: "small", At: model.Place{Object: object, Path: model.Path{"containers", slices.Index(containers, name)}}}
	}
	// Baselines hold this value, so it may change only with their version.
	const want = "3947805ac3debe58f97f38c7d45bfbf4"
	moved := verdict("sync-2", "sidecar", "sync-2")
	moved.Message, moved.Severity, moved.At.Object.File, moved.At.Object.APIVersion = "other", model.Info, "moved.yaml", "batch/v2"
	for _, v := range []model.Verdict{verdict("sync-1", "sync-1"), moved} {
		if got := Fingerprint(v); got != want {
			t.Errorf("got %s for %+v", got, v)
		}
	}
	for name, change := range map[string]func(*model.Verdict){
		"rule":      func(v *model.Verdict) { v.Rule = "fragile" },
		"namespace": func(v *model.Verdict) { v.At.Object.Namespace = "other" },
		"group":     func(v *model.Verdict) { v.At.Object.APIVersion = "example.test/v1" },
		"field":     func(v *model.Verdict) { v.At.Path = v.At.Path.With("image") },
		"values":    func(v *model.Verdict) { v.At.Values = model.PathOf("image") },
		"key":       func(v *model.Verdict) { v.Key = "metrics" },
		"subject":   func(v *model.Verdict) { v.Subject = &model.Object{Ref: model.Ref{Kind: "Pod", Name: "p"}} },
	} {
		v := verdict("sync-1", "sync-1")
		if change(&v); Fingerprint(v) == want {
			t.Errorf("the fingerprint ignores the %s", name)
		}
	}
}
