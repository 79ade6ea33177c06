package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
)

func newAskWorkspace(t *testing.T) *workspace {
	t.Helper()
	w := newWorkspace(t, "clean")
	w.git("rm", "-r", "--quiet", ".")
	text := (&workspace{t: t, dir: "testdata"}).read("ask.txtar")
	marker := regexp.MustCompile(`(?m)^-- (.*) --\n`)
	contents := marker.Split(text, -1)[1:]
	for i, name := range marker.FindAllStringSubmatch(text, -1) {
		w.write(name[1], contents[i])
	}
	w.git("add", "--all")
	w.git("commit", "--message", "three clusters")
	return w
}

func TestValues(t *testing.T) {
	t.Parallel()
	w := newAskWorkspace(t)
	w.run("values shop").exits(ExitClean, "in dev, prod, chart shop 1.0.0\n", "replicas: 4", "in staging,", "replicas: 1",
		"tag: targeted", "dropped: null", "token: '***'", "deadline: '***'", "pin: '***'").lacks("512Mi")
	// Helm drops a null, and hands globals down.
	w.run("values team/shop --all").exits(ExitClean, "memory: 512Mi", "cache:\n  global:\n    region: north").lacks("dropped")
	var answers []query.Values
	w.run("values shop -f json --cluster staging").exits(ExitClean).decode(&answers)
	if len(answers) != 1 || answers[0].Values["replicas"] != 1.0 || !slices.Equal(answers[0].Clusters, []string{"staging"}) {
		t.Errorf("got %+v", answers)
	}

	w.edit("apps/shop.yaml", "chart: ./chart", "chart: ./gone")
	w.run("values shop").exits(ExitClean, "replicas: 4").lacks("render-failed")
	w.run("values shop --all").exits(ExitBlocked, "replicas: 4", "without the chart's defaults", "render-failed")
	w.run("why Deployment/shop").exits(ExitTrouble, "may lie in 3 owners that could not be rendered")
}

func TestShortSecretValuesStayMaskedInASubchartsGlobals(t *testing.T) {
	t.Parallel()
	w := newAskWorkspace(t)
	w.edit("apps/shop.yaml", "deadline: 88", "deadline: 88\n    global: {code: 73}")
	w.edit("apps/shop.yaml", "{region: north}", "\n      region: north\n      pin: ${PIN}")
	w.write("chart/charts/cache/templates/cache.yaml", `apiVersion: apps/v1
kind: Deployment
metadata: {name: cache}
spec:
  minReadySeconds: {{ .Values.global.code }}
`)
	w.run("values shop --all").exits(ExitClean, "cache:\n  global:\n    code: '***'\n    pin: '***'\n    region: north")
	w.run("why HelmRelease/shop spec.values.cache.global.code").exits(ExitClean, "code: '***'").lacks("73")
	w.run("why Deployment/cache spec.minReadySeconds").exits(ExitClean, "Seconds: '***'").lacks("73")
}

// The two clusters give the same answer, but another Kustomization applies the release in each.
func TestAJointAnswerRestsOnTheOwnersOfEachCluster(t *testing.T) {
	t.Parallel()
	w := newAskWorkspace(t)
	w.edit("apps/web.yaml", "web.${DOMAIN}", "web.${FAR}")
	w.write("clusters/prod/kustomization.yaml", `resources: [../../shared]
patches:
  - target: {kind: Kustomization, name: apps}
    patch: |
      - {op: replace, path: /metadata/name, value: other}
      - {op: add, path: /spec/postBuild/substituteFrom/0, value: {kind: ConfigMap, name: outside}}
`)
	w.run("values shop --cluster prod --fail-on info").exits(ExitBlocked, "flux-system/outside")
	w.run("values shop --fail-on info").exits(ExitBlocked, "in dev, prod,", "flux-system/outside")
}

func TestWhy(t *testing.T) {
	t.Parallel()
	w := newAskWorkspace(t)
	const server = "spec.template.spec.containers[name=server]."
	for question, want := range map[string][]string{
		"Deployment/web":                       {"written at  apps/web.yaml:1", "Kustomization flux-system/apps  shared/owners.yaml:1"},
		"deployment/web spec.minReadySeconds":  {"dev, prod, staging\n", "set at      apps/kustomization.yaml:9", "overrides   apps/web.yaml:10"},
		"Deployment/team/web spec.replicas":    {"set at      shared/owners.yaml:13", "used at     apps/web.yaml:9", "staging/kustomization.yaml:6"},
		"Deployment/web spec.paused":           {"spec.paused is not set", "nearest     apps/web.yaml:8"},
		"Deployment/web " + server + "args[0]": {"--host=web.***", "web.${DOMAIN}", `DOMAIN is "***"  shared/owners.yaml:24`},
		"Deployment/shop spec.replicas":        {"overrides   apps/shop.yaml:25", "overrides   chart/values.yaml:1", "values key  replicas"},
		"Deployment/shop spec.minReadySeconds": {"chart/templates/shop.yaml:7"},
		"Deployment/shop " + server + "image":  {"set at      apps/shop.yaml:23", "overrides   apps/shop.yaml:17"},
		"HelmRelease/shop spec.values.memory":  {"memory: 512Mi", "set at      chart/values.yaml:2", "the chart's default"},
		"HelmRelease/shop spec.values.token":   {"token: '***'", "set at      apps/shop.yaml:32\n"},
		"ConfigMap/settings data.mode":         {"data.mode: quiet", "apps/kustomization.yaml:2"},

		"Deployment/web metadata.labels.app.kubernetes.io/name":    {`labels["app.kubernetes.io/name"]: web`},
		`Deployment/web metadata.labels["app.kubernetes.io/name"]`: {"apps/web.yaml:7"},
		"Deployment/web spec.revisionHistoryLimit":                 {"Limit: '***'", "set at      shared/owners.yaml:24\n"},
		"Deployment/shop spec.progressDeadlineSeconds":             {"Seconds: '***'", "values key  deadline"},
	} {
		w.run("why "+question).exits(ExitClean, want...)
	}

	w.write("apps/web.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: web, namespace: team}, stringData: {a: '${WORD}'}}")
	w.write("apps/kustomization.yaml", "resources: [web.yaml]")
	w.edit("shared/owners.yaml", `SIZE: "4"`, "SIZE: \"4\"\n      WORD: sesame")
	w.run("why Secret/web stringData.a -f json").exits(ExitClean, `"WORD"`).lacks("sesame")
}

func TestQuestionsNameWhatWasMeant(t *testing.T) {
	t.Parallel()
	w := newAskWorkspace(t)
	for line, want := range map[string]string{
		"values":                          "values needs [NAMESPACE/]RELEASE",
		"values shpo":                     "did you mean team/shop?",
		"values other/shop":               "did you mean team/shop?",
		"why Deploy/web":                  "did you mean Deployment/team/web?",
		"why ConfigMap/twin":              "ConfigMap/default/twin\n  ConfigMap/team/twin",
		"why Deployment/web spec.replica": "did you mean spec.replicas?",
		"why Deployment/web spec.a[":      "cannot read the field",
		"render --owner shpo":             "did you mean HelmRelease/team/shop?",
		"render --kind Deploymnt":         "did you mean Deployment?",
		"render -n taem":                  "did you mean team?",
		"render -f input --kind Job":      "a rule sees a whole cluster",
		"list releases --base HEAD":       "--base is for list images",
		"diff --between prod,stagin":      "did you mean staging?",
		"diff --between prod":             "takes two clusters",
		"diff --between a,b --base HEAD":  "takes no --base",

		"why Deployment/web spec.template.spec.containers[name=main].image": "containers[name=server].image?",
	} {
		w.run(line).exits(ExitTrouble, want)
	}
}

func TestGraph(t *testing.T) {
	t.Parallel()
	w := newAskWorkspace(t)
	w.run("graph").exits(ExitClean, `dev, prod, staging:
  Kustomization/flux-system/flux-system (not in Git)
    Kustomization/flux-system/base
    Kustomization/flux-system/apps  after base; ready once those below are
      HelmRelease/team/shop
`)
	var graphs []query.Graph
	w.run("graph -f json").decode(&graphs)
	for i, node := range graphs[0].Owners {
		if node.Step != i+1 {
			t.Errorf("%s has step %d", node.ID, node.Step)
		}
	}

	w.edit("shared/owners.yaml", "spec: {path: ./base,", `spec: {dependsOn: [{name: apps}, {name: "a\"]\\<b>\n"}], path: ./base,`)
	w.run("graph --fail-on never").exits(ExitClean, "These wait for each other: ", `a"]\<b>\n (not found)`)
	w.run("graph --fail-on never -f mermaid").exits(ExitClean, "flowchart LR\n", `/a#34;#93;#92;#60;b#62;#92;n (not found)"]`)
	w.run("graph --fail-on never -f dot").exits(ExitClean, "digraph {\n", `/a&#34;&#93;&#92;&#92;&#60;b&#62;&#92;&#92;n (not found)"]`)
}

func TestPartsAndComparisons(t *testing.T) {
	t.Parallel()
	w := newAskWorkspace(t)
	w.run("render --owner HelmRelease/team/shop").exits(ExitClean, "name: shop").lacks("name: web")
	w.run("render --kind configmap -n default").exits(ExitClean, "name: twin").lacks("namespace: team")
	w.run("GITLINT_FLUX_BASE=HEAD diff --between prod,staging").exits(ExitClean,
		"-          image: example.test/web:1.4.0", "+          image: example.test/web:1.5.0", "0 only in staging")
	w.run("diff --between prod,staging -f markdown").exits(ExitClean, "1.5.0").lacks("Restarted")
	w.run("diff --between dev,prod").exits(ExitClean, "No rendered object differs between dev and prod.")

	// Staging runs this image already, and the others gain it.
	w.edit("apps/web.yaml", "web:1.4.0", "web:1.5.0")
	var images []query.Image
	w.run("list images --base HEAD -f json").exits(ExitClean).decode(&images)
	if len(images) != 1 || images[0].Image != "example.test/web:1.5.0" || !slices.Equal(images[0].Clusters, []string{"dev", "prod"}) {
		t.Errorf("got %+v", images)
	}
	w.run("GITLINT_FLUX_BASE=HEAD list images").exits(ExitClean, "shop:targeted")
}

func TestCompletionOfTheRepositorysNames(t *testing.T) {
	t.Parallel()
	w := newAskWorkspace(t)
	for words, want := range map[string]string{
		"values": "team/shop\n", "why": "Deployment/team/web\n", "render --owner =": "HelmRelease/team/shop\n",
		"render --kind": "ConfigMap\nDeployment\n", "diff -n": "default\nflux-system\nteam\n", "diff --between": "dev\nprod\nstaging\n",
	} {
		w.run(namesCommand+" "+words).exits(ExitClean, want)
	}
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	// The script passes on the words before the cursor.
	bin := &workspace{t: t, dir: t.TempDir()}
	bin.write("gitlint", "#!/bin/sh\necho \"$1\" \"$3\" staging")
	if err := os.Chmod(filepath.Join(bin.dir, "gitlint"), 0o500); err != nil { //nolint:gosec // It is run.
		t.Fatal(err)
	}
	script := w.run("completion bash").stdout + `PATH=$0; COMP_WORDS=(gitlint "$@"); COMP_CWORD=$#; _gitlint; echo "${COMPREPLY[*]}"`
	for line, want := range map[string]string{"values _": namesCommand, "why --offline s": "staging", "diff --between prod,s": "prod,staging"} {
		out, err := exec.CommandContext(t.Context(), "bash", append([]string{"-c", script, bin.dir}, strings.Fields(line)...)...).CombinedOutput()
		if got := strings.TrimSpace(string(out)); err != nil || got != want {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
}

// Offline, a chart that was needed leaves a gap, and one that was left out does not.
func TestAQuestionRendersAllChartsOnlyWhereTheyMayMatter(t *testing.T) {
	t.Parallel()
	w := newAskWorkspace(t)
	w.write("base/far.yaml", `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: far, namespace: team}
spec: {interval: 1h, url: "https://charts.example.test"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: far, namespace: team}
spec:
  interval: 1h
  chart: {spec: {chart: far, version: 1.0.0, sourceRef: {kind: HelmRepository, name: far}}}
  values: {password: Xk3-f9Qz-77ab, topologyKey: kubernetes.io/hostname}
`)
	needsAll := func(among query.Among, name string) (all bool) {
		s := newSession(w.env, new(strings.Builder), new(strings.Builder))
		s.options.Dir, s.options.Offline, s.selection.Cluster, s.failOn = w.dir, true, "prod", model.Off
		err := s.withAsked(t.Context(), &query.Subject{Among: among, Name: name}, func(asked *lint.Asked) ([]model.Ref, error) {
			gaps, err := asked.Gaps(t.Context())
			all = err == nil && len(gaps.Findings) > 0
			return nil, err
		})
		if err != nil {
			t.Fatal(err)
		}
		return all
	}
	w.edit("apps/shop.yaml", "dropped: null", "topologyKey: kubernetes.io/hostname")
	if needsAll(query.Releases, "shop") || needsAll(query.Objects, "Deployment/web") {
		t.Error("what Git spells needs no other chart")
	}
	if !needsAll(query.Releases, "unknown") || !needsAll(query.Objects, "Deployment/shop") {
		t.Error("a chart may make any object, and define an API that another chart asks for")
	}
	shop := w.read("apps/shop.yaml")
	for why, edit := range map[string][2]string{
		"a chart may make an optional input":       {"  valuesFrom:\n", "  valuesFrom:\n    - {kind: ConfigMap, name: made, optional: true}\n"},
		"a chart may put a credential in a Secret": {"region: north", "url: 'db://me:Xk3-f9Qz-77ab@db'"},
	} {
		w.write("apps/shop.yaml", strings.Replace(shop, edit[0], edit[1], 1))
		if !needsAll(query.Releases, "shop") {
			t.Error(why)
		}
	}
}
