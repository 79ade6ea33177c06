package cli

import (
	"maps"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
)

const vendorRelease = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: vendor, namespace: shop}
spec: {interval: 1h, url: "https://charts.example.test"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cache, namespace: shop}
spec:
  interval: 10m
  chart: {spec: {chart: redis, version: 3.x, sourceRef: {kind: HelmRepository, name: vendor}}}
`

func TestRender(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	w.write("apps/secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\nstringData: {password: hunter2}\n")
	w.run("render").exits(ExitClean, "# cluster prod, HelmRelease shop/shop, templates/migrate-hook.yaml", "kind: Secret").lacks("hunter2")
	w.run("render --show-secrets --phase install").exits(ExitClean, "hunter2")

	w.write("apps/vendor.yaml", vendorRelease)
	var list struct {
		Kind  string
		Items []map[string]any
	}
	w.run("render -f json").exits(ExitBlocked, "[not-rendered]", `"shop-migrate"`).decode(&list)
	if list.Kind != "List" || len(list.Items) == 0 {
		t.Errorf("got %+v", list)
	}
	w.run("render --fail-on never").exits(ExitClean, "[not-rendered]")
}

func TestMutationsShowWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	w.write("apps/mutated.yaml", `apiVersion: v1
kind: Secret
metadata: {name: owners, namespace: flux-system}
stringData: {OWNER: violet}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: policy, namespace: flux-system}
spec:
  interval: 1h
  path: ./mutators
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: Secret, name: owners}]}
---
apiVersion: v1
kind: Service
metadata: {name: labelled, namespace: shop, labels: {app: shop}}
spec: {ports: [{port: 80}]}
`)
	w.write("mutators/owner.yaml", `apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: owner}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: '[JSONPatch{op: "add", path: "/metadata/labels/runby", value: "${OWNER}"}]'
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: owner}
spec: {policyName: owner}
`)
	w.run("render --format input --show-secrets").exits(ExitClean, `"runby": "violet"`)
	w.run("render --format input").exits(ExitClean, `"runby": "***"`).lacks("violet")
	w.write("policy/own.rego", `package gitlint.rules.own
findings contains {"object": key, "message": sprintf("run by %q", [runby])} if {
	runby := input.objects[key].manifest.metadata.labels.runby
}`)
	w.run("--policy policy").exits(ExitBlocked, `run by "***"`).lacks("violet")
}

func TestRenderInput(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	w.write("apps/secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\nstringData: {password: hunter2}\n")
	var input map[string]any
	shown := w.run("render --format input").exits(ExitClean, `"Secret/shop/db"`, `"hook-undersized"`)
	shown.lacks("hunter2")
	shown.decode(&input)
	if got := strings.Join(slices.Sorted(maps.Keys(input)), " "); got != "by_kind change cluster containers objects options owners pods" {
		t.Errorf("the keys are %s", got)
	}
	w.run("render --format input --show-secrets").exits(ExitClean, "hunter2")
	w.run("render --format input --phase install").exits(ExitTrouble, "takes no --phase")
}

func TestPoliciesPrintAlsoFromTheCache(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	w.write("apps/secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\nstringData: {password: hunter2}\n")
	w.write("policy/own.rego", "package gitlint.rules.own\nfindings contains {} if {\n"+
		"print(input.objects[`Secret/shop/db`].manifest.stringData)\nfalse\n}\n")
	for range 2 {
		got := w.run("--policy policy --format markdown").exits(ExitClean)
		got.lacks("hunter2")
		if !strings.HasPrefix(got.stderr, `prod: policy/own.rego:3: {"password": `) || strings.Contains(got.stdout, "own.rego") {
			t.Errorf("standard error has %q, and standard output %q", got.stderr, got.stdout)
		}
	}
	w.write("policy/own.rego", "package gitlint.rules.own\nfindings contains {} if input.bad_labels\n")
	w.run("--policy policy").exits(ExitTrouble, "policy/own.rego:2: input.bad_labels", "CHANGELOG.md")
}

func TestList(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	w.run("list clusters").exits(ExitClean, "NAME  PATH\nprod  clusters/prod\n")
	var images []query.Image
	w.run("list images -f json").exits(ExitClean).decode(&images)
	if len(images) == 0 || !strings.HasPrefix(images[0].Image, "registry.example.com/") || !reflect.DeepEqual(images[0].Clusters, []string{"prod"}) {
		t.Errorf("got %+v", images)
	}

	w.write("apps/vendor.yaml", vendorRelease)
	var releases []releaseRow
	w.run("list releases -f json").exits(ExitBlocked, "[not-rendered]").decode(&releases)
	if len(releases) != 2 || releases[0] != (releaseRow{"prod", "shop", "cache", "redis", "3.x", false}) || !releases[1].Rendered {
		t.Errorf("got %+v", releases)
	}
	w.run("list releases apps/shop.yaml").exits(ExitClean, "shop").lacks("redis")
}

func TestFetch(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.run("GITLINT_FLUX_OFFLINE=false fetch --base HEAD").exits(ExitClean, "1 of 1 HelmRelease")
}

const teamRule = `# METADATA
# title: Workloads name their team
# custom: {severity: error}
package gitlint.rules["team-label"]

findings contains {"object": id, "path": ["metadata"], "message": "no team label"} if {
	some id, item in input.objects
	item.manifest.kind == "Deployment"
	not item.manifest.metadata.labels.team
}
`

func TestRulesAndExplain(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	w.write("policy/team.rego", teamRule)
	var rules []model.Rule
	w.run("rules -f json --policy policy").exits(ExitClean, "team-label", "hook-undersized", "not-rendered").decode(&rules)
	for _, rule := range rules {
		w.run("explain --policy policy "+rule.Name).exits(ExitClean, "# "+rule.Name+"\n", "Default severity: "+string(rule.Severity))
	}
	w.dir = t.TempDir() // Neither needs a repository.
	w.run("rules").exits(ExitClean, "RULE", "hook-undersized")
	w.run("explain hook-undersized").exits(ExitClean, "## Fix", "minimum")
}

func TestPolicyTests(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	w.write("policy/team.rego", teamRule)
	w.write("policy/team_test.rego", `package team_test

test_unlabelled if count(data.gitlint.rules["team-label"].findings) == 1 with input.objects as {"a": {"manifest": {"kind": "Deployment"}}}
`)
	w.run("test policy").exits(ExitClean)
	w.run("--policy policy").exits(ExitBlocked, "no team label [team-label]")
	w.write(".gitlint.yaml", "policies: [policy]")
	w.edit("policy/team_test.rego", "== 1", "== 2")
	w.run("test").exits(ExitBlocked, "test_unlabelled")
	w.write("policy/team.rego", "package")
	w.run("test").exits(ExitTrouble, "team.rego")
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	completion, _ := commandNamed("completion")
	for _, shell := range completion.words {
		w.run("completion "+shell).exits(ExitClean, "--write-baseline", "hook-undersized")
	}
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	script := w.run("completion bash").stdout + `COMP_WORDS=(gitlint "$@"); COMP_CWORD=$#; _gitlint; echo "${COMPREPLY[*]}"`
	for line, want := range map[string]string{
		"re":                   "render",
		"--off":                "--offline",
		"--format s":           "sarif",
		"--format = s":         "sarif", // As bash splits --format=s.
		"render -f y":          "yaml",
		"--cluster test ren":   "render",
		"list rel":             "releases",
		"list releases rel":    "",
		"explain hook-undersi": "hook-undersized",
		"render --write":       "",
	} {
		out, err := exec.CommandContext(t.Context(), "bash", append([]string{"-c", script, "bash"}, strings.Fields(line)...)...).CombinedOutput()
		if got := strings.TrimSpace(string(out)); err != nil || got != want {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
}
