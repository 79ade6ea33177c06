package acceptance

import (
	"encoding/base64"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var secretTrials = flag.Int("secret-trials", 8, "how many cases to lay the marked Secret values over")

const leafSecret = "clusters/prod/marked-leaf.yaml"

var (
	// marked finds the mark that each word of a value carries, also in base64 at any offset.
	marked      = regexp.MustCompile(`\S*((?i:zqmark)|enFtYXJr|pxbWFy|6cW1hc)\S*`)
	valueHolder = regexp.MustCompile(`@(NAME|TOKEN|TEXT|BASE64|PADDING)@`)
	plainLeaf   = regexp.MustCompile(`(?m)^( +(?:- )?\w+: )[\w./:-]+$`)
)

// A marked Secret value, brought in by every route, reaches no output of any command. The base has other values.
func TestNoOutputShowsASecret(t *testing.T) {
	names, err := filepath.Glob(filepath.Join("testdata", "*", "*.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	_, routes := readArchive(t, filepath.Join("testdata", "secret-routes.txtar"))
	started := 0
	for seed, at := range rand.New(rand.NewPCG(22, 2)).Perm(len(names)) {
		if started == *secretTrials {
			break
		}
		c := loadCase(t, names[at])
		if isSlow := strings.Contains(names[at], "input"); isSlow || !takesRoutes(c) {
			continue
		}
		// All routes take a second or two, so most cases get only the Secret that sets their own fields.
		laid := routes
		if started%8 > 0 {
			laid = map[string]string{leafSecret: routes[leafSecret]}
		}
		started++
		t.Run(filepath.Base(names[at]), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(22, uint64(seed)))
			tr := newTrial(t, testCase{files: withMarkedValues(c.files, laid, random)}, t.TempDir())
			tr.write(withMarkedValues(c.files, laid, random))
			tr.checkNothingMarked(len(laid) == len(routes))
		})
	}
	if started == 0 {
		t.Fatal("no case takes the routes")
	}
}

// takesRoutes picks the cases with the usual cluster, whose config and exit code the routes cannot spoil.
func takesRoutes(c testCase) bool {
	apps := c.files["clusters/prod/apps.yaml"]
	return strings.Contains(apps, "\n  prune: true\n") && !strings.Contains(apps, "postBuild") && c.one("exit", "0") != "2" &&
		c.files[".gitlint.yaml"] == "" && c.files["clusters/prod/kustomization.yaml"] == "" && c.one("bootstrap", "") == ""
}

// withMarkedValues adds the routes to a repository, and lets a Secret's variable set some of its own fields.
func withMarkedValues(repository, routes map[string]string, random *rand.Rand) map[string]string {
	files := maps.Clone(repository)
	files["clusters/prod/apps.yaml"] = strings.Replace(files["clusters/prod/apps.yaml"], "\n  prune: true\n",
		"\n  prune: true\n  postBuild: {substituteFrom: [{kind: Secret, name: leaf}]}\n", 1)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(name, "apps/") && !strings.HasSuffix(name, "kustomization.yaml") {
			files[name] = plainLeaf.ReplaceAllStringFunc(files[name], func(line string) string {
				if random.IntN(6) > 0 {
					return line
				}
				return plainLeaf.FindStringSubmatch(line)[1] + "${LEAF}"
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(routes)) {
		files[name] = valueHolder.ReplaceAllStringFunc(routes[name], func(holder string) string { return valueFor(holder, random) })
	}
	return files
}

func valueFor(holder string, random *rand.Rand) string {
	word := func() string {
		return fmt.Sprintf("zqmark%c%c%c", 'a'+random.IntN(26), 'a'+random.IntN(26), 'a'+random.IntN(26))
	}
	text := word()
	separator := []string{" ", " ", `&"`, " <é> ", "\\", "/+"}[random.IntN(6)]
	for range random.IntN(8) {
		text += separator + word()
	}
	switch holder {
	case "@NAME@":
		return word() + "-" + word()
	case "@TOKEN@":
		return fmt.Sprintf("%s%dXy%s", word(), random.IntN(100), word())
	case "@BASE64@":
		return base64.StdEncoding.EncodeToString([]byte(text))
	case "@PADDING@": // It moves a value to where a message is cut.
		return strings.Repeat("word ", 20+random.IntN(100))
	}
	return strconv.Quote(text)
}

func (tr *trial) checkNothingMarked(allRoutes bool) {
	check := func(what, output string) {
		if shown := marked.FindAllString(output, 5); shown != nil {
			at := strings.Index(output, shown[0])
			tr.Errorf("%.40s shows %q, first in: %s", what, shown, output[max(at-300, 0):min(at+200, len(output))])
		}
	}
	run := func(line string, want ...string) {
		done := tr.run(strings.Fields(line))
		check(line, done.stdout+done.stderr)
		lacks := func(text string) bool { return !strings.Contains(done.stdout, text) }
		if done.exit == 2 || allRoutes && slices.ContainsFunc(want, lacks) {
			tr.Errorf("%s: exit %d, want %q in: %s%s", line, done.exit, want, done.stdout, done.stderr)
		}
	}
	if allRoutes {
		if done := tr.run([]string{"render", "clusters", "--show-secrets"}); len(marked.FindAllString(done.stdout, -1)) < 60 {
			tr.Fatalf("the routes are not rendered: %s", done.stderr)
		}
		run("diff marked/objects.yaml --base HEAD", "*** (after)")
		tr.askOfMarked(run)
	}

	written, outputs := tr.TempDir(), ""
	for _, format := range []string{"json", "github", "sarif", "gitlab", "junit", "markdown"} {
		outputs += fmt.Sprintf(" -o %s=%s", format, filepath.Join(written, format))
	}
	run("clusters --write-baseline "+filepath.Join(written, "baseline")+outputs, "[admission-denied]", "[conftest]", "[render-failed]")
	entries, err := os.ReadDir(written)
	if err != nil {
		tr.Fatal(err)
	}
	for _, entry := range entries {
		check(entry.Name(), readFile(tr.T, filepath.Join(written, entry.Name())))
	}
	run("clusters --base HEAD --format json")
	for _, format := range []string{"text", "markdown", "json"} {
		run("diff clusters --base HEAD --format "+format, "*** (after)")
	}
	run("render clusters", "shown-in-a-patch", "shown-user", "shown-in-the-chart", "name: listed", "name: templated")
	run("render clusters --format json")
	run("render clusters --format input")
	run("list clusters")
	run("list releases clusters", "***")
	run("list images clusters --format json", "***/web:1.0.0", "example.test/hook:***")
	run("list images clusters --base HEAD --format json")
	for _, format := range []string{"text", "mermaid", "dot", "json"} {
		run("graph clusters --format "+format, "marked/far")
	}
	run("fetch clusters --base HEAD")
	run("clusters --fix")
}

// askOfMarked puts the questions to the objects that the routes reach.
func (tr *trial) askOfMarked(run func(line string, want ...string)) {
	run("render --owner HelmRelease/marked/marked --kind Secret,ConfigMap -n marked", "shown-in-the-chart")
	run("values marked/marked", "inline: '***'")
	run("values marked/marked --all --format json", `"one": "***"`)
	run("values refused --all")
	run("values marked/***")
	for _, question := range []string{
		"Secret/marked/login stringData.given", "Secret/marked/login stringData.merged", "Secret/marked/chart data.a",
		"Secret/marked/lines data", "ConfigMap/marked/web data", "ConfigMap/marked/web data.start",
		"ConfigMap/marked/web data.part", "ConfigMap/marked/chart data.url", "Job/marked/web-***",
		"Job/marked/web-*** spec.template.spec.containers[0].image", "Job/marked/web-*** spec.template.spec.containers[0].args[1]",
		"HelmRelease/marked/marked spec.values.inline", "HelmRelease/marked/marked spec.values.tag",
		"HelmRelease/marked/marked spec.values.one", "HelmRelease/marked/marked spec.postRenderers[0].kustomize.patches[0].patch",
		"Kustomization/flux-system/marked spec.postBuild.substitute.INLINE", "Kustomization/flux-system/marked spec.patches",
	} {
		run("why "+question+" --format json", `"location"`)
	}
	remote := strings.Fields(tr.run([]string{"render", "--kind", "Pod", "--owner", "marked/remote"}).stdout)[3]
	run("diff --between prod,"+strings.TrimSuffix(remote, ","), "only in")
	for _, line := range []string{"why Job/web-", "why Job/web-*** spec.template.spec.containers[name=a]", "__names why", "render --kind a"} {
		if done := tr.run(strings.Fields(line)); marked.MatchString(done.stdout + done.stderr) {
			tr.Errorf("%s shows a value: %s%s", line, done.stdout, done.stderr)
		}
	}
}

func TestWhyKeepsAPasswordsExpression(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, loadCase(t, "testdata/safety/password-holds-an-expression.txtar"), t.TempDir())
	got := tr.run([]string{"why", "Secret/team/db", "stringData.password"})
	if !strings.Contains(got.stdout, "is not defined") || strings.Contains(got.stdout+got.stderr, "Zk81marker") {
		t.Errorf("got %+v", got)
	}
}
