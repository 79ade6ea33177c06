package eval

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/worker"
)

type policyFiles map[string]string

func (files policyFiles) policies() []Policy {
	var all []Policy
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all = append(all, Policy{Name: "policy/" + name, Dir: "policy", Data: []byte(files[name])})
	}
	return all
}

const policyObjects = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: team}, spec: {replicas: 2}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: team}, data: {password: aHVudGVyMi1odW50ZXIy}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: sync, namespace: team, annotations: {helm.sh/hook: pre-install}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: unused, namespace: team, annotations: {helm.sh/hook: test}}}
`

// judge returns the verdicts of the policies as "severity rule name: message".
func judge(t *testing.T, files policyFiles, rules map[string]config.Rule, bounds worker.Limits) ([]string, error) {
	t.Helper()
	engine, err := New(files.policies(), nil)
	if err != nil {
		return nil, err
	}
	engine.limits = bounds
	engine.shipped = slices.DeleteFunc(engine.shipped, func(r rule) bool { return r.findings != nil })
	result, err := engine.Judge(t.Context(), Request{Cluster: evaltest.Cluster(t, policyObjects), Rules: rules})
	var lines []string
	for _, v := range result.Verdicts {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", v.Severity, v.Rule, v.Subject.Name, v.Message))
	}
	return lines, err
}

func ownRuleFile(body string) policyFiles {
	return policyFiles{"own.rego": "package gitlint.rules.mine\n" + body}
}

func conftestFile(body string) policyFiles { return policyFiles{"main.rego": "package main\n" + body} }

func TestPoliciesGiveVerdicts(t *testing.T) {
	const replicas = `# METADATA
# custom: {severity: warning, options: {minimum: 3}}
package gitlint.rules.availability["few-replicas"]
import data.gitlint.lib
findings contains {"object": id, "path": ["spec", "replicas"], "message": lib.named(item)} if {
	some id, item in input.objects
	item.manifest.spec.replicas < input.options["few-replicas"].minimum
}`
	for name, c := range map[string]struct {
		files policyFiles
		rules map[string]config.Rule
		want  []string
	}{
		"an own rule":  {files: policyFiles{"a.rego": replicas}, want: []string{"warning few-replicas web: Deployment team/web"}},
		"its option":   {files: policyFiles{"a.rego": replicas}, rules: map[string]config.Rule{"few-replicas": {Options: map[string]any{"minimum": 2}}}},
		"switched off": {files: policyFiles{"a.rego": replicas}, rules: map[string]config.Rule{"few-replicas": {Severity: model.Off}}},
		"saved on Windows, and made an error": {
			files: policyFiles{"a.rego": "\ufeff" + strings.ReplaceAll(replicas, "\n", "\r\n")},
			rules: map[string]config.Rule{"few-replicas": {Severity: model.Error}},
			want:  []string{"error few-replicas web: Deployment team/web"},
		},
		"Rego v0, on the hooks that run": {
			files: conftestFile(`deny[msg] { input.kind == "Job"; msg := "old" }`), want: []string{"error conftest sync: old"},
		},
		"names and shapes of results": {
			files: conftestFile(`warn_a contains {"msg": "a", "more": 1} if input.spec.replicas
				violation contains "b" if input.spec.replicas
				denylist contains "c"`),
			want: []string{"error conftest web: b", "warning conftest web: a"},
		},
		"an exception": {
			files: conftestFile(`deny_all contains "no"
				exception contains ["all"] if input.kind != "Deployment"`),
			want: []string{"error conftest web: no"},
		},
		"data files": {
			files: policyFiles{
				"main.rego":  "package main\ndeny contains data.texts.no if input.kind in data.kinds",
				"kinds.yaml": "kinds: [Deployment]", "texts/a.json": `{"no": "refused"}`,
			},
			want: []string{"error conftest web: refused"},
		},
		"another namespace": {
			files: policyFiles{"a.rego": "package other\ndeny contains \"no\" if input.spec.replicas"},
			rules: map[string]config.Rule{"conftest": {Options: map[string]any{"namespaces": []any{"*"}}}},
			want:  []string{"error conftest web: no"},
		},
		"errors of built-ins, when told to ignore them": {
			files: conftestFile(`deny contains "no" if to_number(input.kind)`),
			rules: map[string]config.Rule{"conftest": {Options: map[string]any{"ignore_builtin_errors": true}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := judge(t, c.files, c.rules, defaultLimits); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestABrokenPolicyIsNeverAPass(t *testing.T) {
	const web = `"object": "Deployment/team/web"`
	for want, files := range map[string]policyFiles{
		"main.rego:3: unexpected":                  conftestFile("deny contains 1 if {\n\t]\n}"),
		"main.rego:2: var msg is unsafe":           conftestFile(`deny contains msg if input.kind`),
		"main.rego:2: undefined function nothing":  conftestFile(`deny contains "no" if nothing(1)`),
		"main.rego:2: to_number":                   conftestFile(`deny contains "no" if to_number(input.kind)`),
		"produced conflicting values":              conftestFile("x := v if some v in input.metadata\ndeny contains x"),
		"which never fails":                        conftestFile(`deny[msg] if msg := "no"`),
		`without a string "msg"`:                   conftestFile(`deny contains {"message": "no"}`),
		"is written for conftest's --combine":      conftestFile(`deny contains "no" if input[_].contents.kind`),
		"main.rego:2: this policy is written for":  conftestFile("deny contains 1 if {\nsome file in input\nfile.contents.kind\n}"),
		"define no rule":                           conftestFile(`allow := true`),
		`list the package "other"`:                 {"a.rego": "package other\ndeny contains \"no\""},
		"policy/kinds.yaml:":                       {"a.rego": "package main\ndeny contains data.kind", "kinds.yaml": "kind: [a"},
		`did you mean "containers"`:                ownRuleFile(`findings contains c if some c in input.contaners`),
		`did you mean "manifest"`:                  ownRuleFile("findings contains 1 if {\nsome item in input.objects\nitem.manfest.kind\n}"),
		"defines no `findings`":                    ownRuleFile(`finding contains 1`),
		"findings is not a set":                    ownRuleFile(`findings := true`),
		`needs an "object" and a "message"`:        ownRuleFile(`findings contains {` + web + `}`),
		`unknown field "mesage"`:                   ownRuleFile(`findings contains {` + web + `, "mesage": "no"}`),
		"is not error, warning or info":            ownRuleFile(`findings contains {` + web + `, "message": "no", "severity": "fatal"}`),
		`"web", which is no key of input.objects`:  ownRuleFile(`findings contains {"object": "web", "message": "no"}`),
		"own.rego:2: div: divide by zero":          ownRuleFile(`findings contains 1 / input.cluster.crds`),
		"taken by a built-in rule":                 {"a.rego": "package gitlint.rules[\"label-invalid\"]\nfindings := set()"},
		"http.send is not available":               conftestFile(`deny contains "no" if http.send({})`),
		"net.lookup_ip_addr is not available":      conftestFile(`deny contains "no" if net.lookup_ip_addr("")`),
		"opa.runtime is not available":             ownRuleFile(`findings contains opa.runtime().env`),
		"json.match_schema is not available":       conftestFile(`deny contains "no" if json.match_schema(input, {})`),
		"is no YAML or JSON file of a policy fold": conftestFile(`deny contains "no" if parse_config_file("../go.mod")`),
	} {
		t.Run(want, func(t *testing.T) {
			if got, err := judge(t, files, nil, defaultLimits); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestWithCannotBringBackAWithheldFunction(t *testing.T) {
	files := conftestFile("f() := {}\ndeny contains \"leak\" if f().env with f as opa.runtime")
	if got, _ := judge(t, files, nil, defaultLimits); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestPoliciesAreBounded(t *testing.T) {
	for what, c := range map[string]struct {
		body   string
		bounds worker.Limits
	}{
		"time limit of 2s":       {"n := numbers.range(1, 1000)\ndeny contains 1 if n[_] + n[_] + n[_] + n[_] < 0", worker.Limits{Time: 2 * time.Second}},
		"memory limit of 32 MiB": {"deny contains 1 if count(numbers.range(1, 1000000000))", worker.Limits{Memory: 32 << 20}},
	} {
		t.Run(what, func(t *testing.T) {
			_, err := judge(t, conftestFile(c.body), nil, c.bounds)
			if err == nil || !strings.HasPrefix(err.Error(), "policy/main.rego:") || !strings.Contains(err.Error(), what) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestPoliciesDoNotShowSecrets(t *testing.T) {
	for _, body := range []string{
		`deny contains input.data.password`, `deny contains base64.decode(input.data.password)`,
		`deny contains "no" if to_number(base64.decode(input.data.password))`,
	} {
		got, err := judge(t, conftestFile(body), nil, defaultLimits)
		if shown := fmt.Sprint(got, err); len(got) == 0 && err == nil || strings.Contains(shown, "hunter2") || strings.Contains(shown, "aHVudGVy") {
			t.Errorf("%s gives %s", body, shown)
		}
	}
}

func TestUsersTests(t *testing.T) {
	for want, tests := range map[string]string{
		"true 1 passed, 0 failed, 1 skipped":          "test_a if count(deny) == 1 with input as parse_config_file(\"pod.yaml\")\ntodo_test_b if false",
		"false policy/main_test.rego:2: test_a fails": `test_a if count(deny) == 2 with input as parse_config("yaml", "kind: Pod")`,
		"divide by zero":      `test_a if 1 / count(deny)`,
		"false found no test": ``,
		"false policy/main_test.rego:2: opa.runtime is": `test_a if opa.runtime()`,
	} {
		files := policyFiles{
			"main.rego": "package main\ndeny contains \"no\" if input.kind == \"Pod\"", "pod.yaml": "kind: Pod", "main_test.rego": "package main\n" + tests,
		}
		var out strings.Builder
		passed, err := Test(t.Context(), files.policies(), &out)
		if got := fmt.Sprint(passed, " ", out.String(), err); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRemovedKeysAreRefused(t *testing.T) {
	const findings = `findings contains {"object": "Deployment/team/web", "message": "m"} if `
	for name, files := range map[string]policyFiles{
		"by name":       ownRuleFile(findings + "count(input.bad_labels) > 0"),
		"by an import":  ownRuleFile("import input.quotas\n" + findings + "count(quotas) > 0"),
		"by object.get": ownRuleFile(findings + `count(object.get(input, ["quotas", 0], [])) > 0`),
		"as a test":     ownRuleFile(findings + `object.get(input, "quotas", false)`),
		"by an alias":   ownRuleFile(findings + "{\nall := input\ncount(all.hook_jobs) > 0\n}"),
		"in a helper": {
			"own.rego":  "package gitlint.rules.mine\n" + findings + "data.team.crowded",
			"team.rego": "package team\ncrowded if count(input.quotas) > 0",
		},
	} {
		_, err := judge(t, files, nil, defaultLimits)
		if err == nil || !regexp.MustCompile(`^policy/\w+\.rego:\d+: input\.\w+ has left .*CHANGELOG\.md`).MatchString(err.Error()) {
			t.Errorf("%s: got %v, want a pointer to the changelog", name, err)
		}
	}
	if _, err := judge(t, conftestFile(`deny contains "m" if input.quotas`), nil, defaultLimits); err != nil {
		t.Errorf("a conftest policy reads an object, and got %v", err)
	}
}

func TestTheChangelogNamesEachRemovedKey(t *testing.T) {
	text, err := os.ReadFile("../../CHANGELOG.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range removedKeys {
		if !strings.Contains(string(text), "`"+key+"`") {
			t.Errorf("CHANGELOG.md lacks %s", key)
		}
	}
}

func TestPrint(t *testing.T) {
	const prints = "findings contains {} if {\nprint(%s)\nfalse\n}"
	for name, test := range map[string]struct {
		files policyFiles
		want  string
	}{
		"an own rule": {ownRuleFile(fmt.Sprintf(prints, "input.cluster.name, 1")), "policy/own.rego:3: prod 1"},
		"a Secret": {
			ownRuleFile(fmt.Sprintf(prints, `input.objects["Secret/team/login"].manifest.data`)),
			`policy/own.rego:3: {"password": "` + secret.Masked + `"}`,
		},
		"a denial, once": {
			conftestFile("deny contains `m` if {\ninput.kind == `Deployment`\nprint(input.metadata.name)\n}"),
			"policy/main.rego:4: web",
		},
		"too much": {
			ownRuleFile(fmt.Sprintf(prints, "numbers.range(1, 200000)")),
			"policy/own.rego:3: print stops at 1 MiB for a cluster; `gitlint render --format input` shows the whole input",
		},
	} {
		engine, err := New(test.files.policies(), nil)
		if err != nil {
			t.Fatal(err)
		}
		result, err := engine.Judge(t.Context(), Request{Cluster: evaltest.Cluster(t, policyObjects)})
		if got := strings.Join(result.Printed, "\n"); err != nil || got != test.want {
			t.Errorf("%s: printed %q (error: %v), want %q", name, got, err, test.want)
		}
	}
}

func TestAFailingPolicyShowsWhatItPrinted(t *testing.T) {
	_, err := judge(t, ownRuleFile("findings contains {} if {\nprint(`before`)\n1 / 0\n}"), nil, defaultLimits)
	if err == nil || !strings.HasSuffix(err.Error(), "\npolicy/own.rego:3: before") {
		t.Errorf("got %v", err)
	}
}
