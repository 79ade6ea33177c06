package lsp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"golang.org/x/tools/txtar"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

const (
	release = "apps/base/release.yaml"
	web     = "apps/base/web.yaml"
	values  = "apps/base/values.yaml"
	overlay = "apps/prod/kustomization.yaml"
	apps    = "clusters/prod/apps.yaml"
	topKeys = "cache image password ports replicas settings site strategy token"
)

func chart(version, more string) map[string]string {
	return map[string]string{
		"Chart.yaml": "apiVersion: v2\nname: shop\nversion: " + version + "\n",
		"values.yaml": `# -- How many pods run.
replicas: 1
image:
  repository: shop
  tag: "1.0" # The image's tag.
  # digest: sha256:0
password: Stock-Pa55word-77
` + more,
		"values.schema.json": `{"properties": {"strategy": {"enum": ["Recreate", "on"], "description": "How pods are replaced."},
			"ports": {"additionalProperties": {"items": {"$ref": "#/$defs/port"}}}},
			"$defs": {"port": {"properties": {"number": {"type": "integer"}}}}}`,
		"templates/all.yaml": `apiVersion: v1
kind: Secret
metadata: {name: shop}
stringData: {password: {{ .Values.password }}}
---
apiVersion: v1
kind: Pod
metadata:
  name: shop
  annotations: {site: "{{ .Values.site }}", token: "{{ .Values.token }}", replicas: "{{ .Values.replicas }}"}
spec:
  containers:
    - name: shop
      image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
      envFrom: [{configMapRef: {name: "{{ .Values.settings }}"}}]
`,
		"charts/cache/Chart.yaml":  "apiVersion: v2\nname: cache\nversion: 1.0.0\n",
		"charts/cache/values.yaml": "## @param size Room for entries.\nsize: 1Gi\nshared: false\n",
	}
}

func repository(t *testing.T) (dir string, charts *sourcetest.Server) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/repository.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir, charts = t.TempDir(), sourcetest.New(t)
	charts.AddChart("shop", "1.0.0", sourcetest.Pack(t, "shop/", chart("1.0.0", "")))
	charts.AddChart("shop", "2.0.0", sourcetest.Pack(t, "shop/", chart("2.0.0", "zone: a\n")))
	files := map[string]string{}
	for _, name := range []string{"prod", "staging"} {
		fill := strings.NewReplacer("CLUSTER", name, "URL", charts.URL).Replace
		for _, file := range archive.Files {
			files[fill(file.Name)] = fill(string(file.Data))
		}
	}
	sourcetest.Commit(t, dir, files)
	return dir, charts
}

func open(t *testing.T) *editor {
	t.Helper()
	dir, _ := repository(t)
	return startEditor(t, dir)
}

func TestFindingsFollowUnsavedText(t *testing.T) {
	e := open(t)
	e.set(web, e.text(web))
	e.await(web, none)
	e.replace(web, "key: colour", "key: color")
	found := e.await(web, saying("reference-unresolved"))[0]
	text := e.text(web)
	if marked := text[offset(text, found.Range.Start):offset(text, found.Range.End)]; marked != "color" {
		t.Errorf("the finding marks %q", marked)
	}
	e.close(web)
	e.await(web, none)

	// The cause is in one file, and the finding in another that is not open.
	e.replace("apps/base/kustomization.yaml", "name: shop-values", "name: shop-value")
	e.await(release, saying("shop-values"))
	e.close("apps/base/kustomization.yaml")
	e.await(release, none)
}

func TestCodeActionsMendTheText(t *testing.T) {
	e := open(t)
	for _, ending := range []string{"\n", "\r\n"} {
		for _, slip := range [][3]string{{web, "key: colour", "key: color"}, {web, "replicas:", "Replicas:"}, {release, "site:", "sites:"}} {
			name := slip[0]
			right := strings.TrimSpace(strings.NewReplacer("\r\n", ending, "\n", ending).Replace(e.text(name)))
			e.set(name, strings.Replace(right, slip[1], slip[2], 1))
			found := e.await(name, anything)
			if len(found) == 0 {
				t.Fatalf("no finding for %s: %v", slip[2], e.files)
			}
			if e.fix(name, found[0]); e.text(name) != right {
				t.Errorf("%s becomes %q", slip[2], e.text(name))
			}
		}
	}
}

func TestCompletion(t *testing.T) {
	e := open(t)
	for _, c := range []struct{ file, old, typed, want string }{
		{release, "    replicas: 2\n", "    rep‸\n", topKeys},
		{release, "    replicas: 2\n", "    a: [1, \"\n    image:\n      t‸\n", "repository tag"},
		{release, "    replicas: 2\n", "    # é😀\r\n    image: {tag: '😀', ‸}\r\n", "repository tag"},
		{release, "    replicas: 2\n", "    cache:\n      ‸\n", "shared size"},
		{release, "    replicas: 2\n", "    cache:\n      shared: ‸\n", "true false"},
		{release, "    replicas: 2\n", "    strategy: ‸\n", "Recreate on"},
		{release, "    replicas: 2\n", "    ports:\n      any:\n      - number: 1\n      - n‸\n", "number"},
		{release, "    replicas: 2\n", "    # rep‸\n", ""},
		{release, "  valuesFrom:", "  val‸\n  valuesFrom:", ""},
		{release, "  interval: 10m\n  chart:", "  interval: [\n  chart:", ""},
		{values, "  tag:", "  r‸\n  tag:", "repository tag"},
		{values, "image:", "r‸\nimage:", topKeys},
		{overlay, "          replicas: 3\n", "          image:\n            ‸\n", "repository tag"},
		{web, "  colour", "  c‸\n  colour", ""},
	} {
		e.replace(c.file, c.old, strings.Replace(c.typed, "‸", "", 1))
		if !strings.Contains(c.typed, "‸") { // The text is broken outside the values.
			c.typed, c.want = "    ‸replicas", topKeys
		}
		if got, _ := e.complete(c.file, c.typed); got != c.want {
			t.Errorf("%q: got %q, want %q", c.typed, got, c.want)
		}
		e.close(c.file)
	}

	e.replace(release, "    replicas: 2\n", "    rep\n")
	_, items := e.complete(release, "    rep‸\n")
	if got := applied(e.text(release), items["replicas"].TextEdit); !strings.Contains(got, "values:\n    replicas: \n") {
		t.Errorf("the completed text is %s", got)
	}
	if got := items["replicas"].Documentation.Value; got != "How many pods run.\ndefault: 1\nchart: shop 1.0.0" {
		t.Errorf("the key's documentation is %q", got)
	}
	e.replace(release, "version: 1.0.0", "version: 2.0.0")
	if got, _ := e.complete(release, "    rep‸\n"); got != topKeys+" zone" {
		t.Errorf("the new version's keys are %q", got)
	}
}

func TestHover(t *testing.T) {
	e := open(t)
	replicas := `How many pods run.
default: 1
chart: shop 1.0.0

spec.values.replicas of HelmRelease shop/shop
  prod: 3, from apps/prod/kustomization.yaml:10
  staging: 2, from apps/base/release.yaml:22`
	pods := "spec.replicas of Deployment shop/web\n  prod: 5, from apps/prod/kustomization.yaml:2"
	for _, c := range [][3]string{
		{release, "repl‸icas", replicas},
		{release, "replicas: ‸2", replicas},
		{values, "t‸ag", "The image's tag.\ndefault: \"1.0\"\nchart: shop 1.0.0\n\n" +
			"spec.values.image.tag of HelmRelease shop/shop\n  prod, staging: \"2.0\", from apps/base/values.yaml:3"},
		{release, "${SI‸TE}", "${SITE}\n  prod: \"prod\", from clusters/prod/apps.yaml:14\n" +
			"  staging: \"staging\", from clusters/staging/apps.yaml:14"},
		{web, "repl‸icas", pods + "\n  staging: 1, from apps/base/web.yaml:11"},
		{overlay, "count: ‸5", pods},
		{web, "‸---", ""},
	} {
		if got := e.hover(c[0], c[1]); got != c[2] {
			t.Errorf("%s: got\n%s\nwant\n%s", c[1], got, c[2])
		}
	}
	e.replace(release, "site:", "[site:")
	if got := e.hover(release, "repl‸icas"); !strings.HasPrefix(got, "How many pods run.") {
		t.Errorf("in text that does not parse: %q", got)
	}
}

func TestNothingShowsASecret(t *testing.T) {
	e := open(t)
	e.replace(release, "    replicas: 2\n", "    password: Own-Pa55word-88\n")
	_, items := e.complete(release, "‸password")
	for _, shown := range []string{
		e.hover(release, "${TO‸KEN}"), e.hover(release, "to‸ken:"), e.hover(release, "pass‸word"), e.hover(release, "val‸ues:"),
		e.hover(apps, "TO‸KEN"), e.hover(apps, "string‸Data"), fmt.Sprint(items),
	} {
		if !strings.Contains(shown, "***") || strings.Contains(shown, "hunter2") || strings.Contains(shown, "Pa55word") {
			t.Errorf("it shows %s", shown)
		}
	}
}

func TestDecryptedBufferIsLeftOut(t *testing.T) {
	e := open(t)
	const name, head = "clusters/prod/key.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: key, namespace: flux-system}\n"
	const encrypted = head + "stringData:\n  a: ENC[AES256_GCM,data:eA==,type:str]\nsops:\n  mac: ENC[AES256_GCM,data:eA==]\n"
	const plain = head + "stringData: [plain\n"
	isRead := func(found []diagnostic) bool { return saying("YAML")(found) || saying("]")(found) }
	e.write(map[string]string{name: encrypted})
	e.set(name, plain)
	if found := e.await(name, anything); isRead(found) {
		t.Errorf("the plain text was read: %v", found)
	}

	// A plugin may also decrypt a buffer that is open already.
	e.close(name)
	e.set(name, encrypted)
	e.set(name, plain)
	if found := e.await(name, anything); isRead(found) {
		t.Errorf("the plain text was read after a change: %v", found)
	}

	// Once the file is plain on disk too, the buffer counts again.
	e.write(map[string]string{name: head})
	e.set(name, plain)
	e.await(name, isRead)
}

func TestDefinition(t *testing.T) {
	e := open(t)
	const sync = "clusters/prod/flux-system/gotk-sync.yaml"
	for _, c := range [][3]string{
		{apps, "- name: flux‸-system", sync + ":8"},
		{apps, "source‸Ref", sync + ":3"},
		{apps, "kind: Git‸Repository", sync + ":3"},
		{apps, "name: to‸kens}]", apps + ":19"},
		{apps, "./apps‸/prod", overlay + ":1"},
		{apps, "pru‸ne", ""},
		{overlay, "../ba‸se", "apps/base/kustomization.yaml:1"},
		{"apps/base/kustomization.yaml", "[val‸ues.yaml", values + ":1"},
		{release, "name: ‸charts}\n  values", release + ":7"},
		{release, "name: shop‸-values", "apps/base/kustomization.yaml:6"},
		{release, "${SI‸TE}", apps + ":14 clusters/staging/apps.yaml:14"},
		{release, "settings: sett‸ings", web + ":3"},
		{web, "name: sett‸ings, key", web + ":3"},
		{web, "key: ‸colour", web + ":5"},
	} {
		if got := e.definition(c[0], c[1]); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[1], got, c[2])
		}
	}
}

func TestChangesOnDiskAreSeenUntold(t *testing.T) {
	e := open(t)
	e.set(release, e.text(release))
	e.await(release, none)
	sourcetest.Git(t, e.dir, "switch", "-c", "other")
	sourcetest.Commit(t, e.dir, map[string]string{web: strings.Replace(e.text(web), "key: colour", "key: color", 1)})
	e.await(web, saying("reference-unresolved"))
	e.write(map[string]string{".gitlint.yaml": "rules:\n  no-such-rule: off\n"})
	if found := e.await(".gitlint.yaml", saying("no-such-rule")); found[0].Range.Start.Line != 1 {
		t.Errorf("the config's mistake is at %v", found[0].Range)
	}
	e.set(".gitlint.yaml", "rules: {}\n")
	e.await(web, saying("reference-unresolved"))
	sourcetest.Git(t, e.dir, "switch", "-")
	e.await(web, none)
}

func TestKeystrokeCancelsTheRun(t *testing.T) {
	dir, charts := repository(t)
	asked, dropped := make(chan bool, 9), make(chan bool, 9)
	charts.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, "2.0.0") {
			return false
		}
		asked <- true
		<-r.Context().Done()
		dropped <- true
		return true
	})
	e := startEditor(t, dir)
	e.replace(release, "version: 1.0.0", "version: 2.0.0")
	<-asked
	e.replace(release, "version: 2.0.0", "version: 1.0.0")
	<-dropped
	e.await(release, none)
}

func TestFailedDownloadWaitsForASave(t *testing.T) {
	dir, charts := repository(t)
	e := startEditor(t, dir)
	e.replace(release, "version: 1.0.0", "version: 3.0.0")
	e.await(release, saying("3.0.0"))
	charts.AddChart("shop", "3.0.0", sourcetest.Pack(t, "shop/", chart("3.0.0", "")))
	requests := len(charts.Requests())
	e.replace(release, "replicas: 2", "replicas: 4")
	if e.await(release, anything); len(charts.Requests()) != requests {
		t.Error("a keystroke asks the host again")
	}
	e.notify("textDocument/didSave", object{"textDocument": object{"uri": e.uri(release)}})
	e.await(release, none)
}

func TestNoBufferEndsTheServer(t *testing.T) {
	e := open(t)
	right := e.text(release)
	for _, text := range []string{
		"", "\x00\ufeff\r\r\n\u2028", right + "    a: &a [*a]\n", right + "    a: " + strings.Repeat("[{", 20000),
		right + "    " + strings.Repeat("- ", 20000), right + "\t? !!binary |\n<<<<<<< HEAD\n", right + "    a: .nan\n    1: ${",
	} {
		e.set(release, text)
		for _, method := range []string{"completion", "hover", "definition", "codeAction"} {
			for _, line := range []int{strings.Count(text, "\n"), 21, 9999} {
				e.call("textDocument/"+method, object{
					"textDocument": object{"uri": e.uri(release)}, "position": object{"line": line, "character": 99999},
				}, nil)
			}
		}
	}
	e.set(release, right)
	document := `{"textDocument": {"uri": "` + string(e.uri(web)) + `", "version": 1, "text": "a: \ud83d ` + "\xff" + `\n b: c"}}`
	e.notify("textDocument/didOpen", jsonrpc2.RawMessage(document))
	e.await(web, saying("render-failed"))
	e.close(web)
	e.notify("textDocument/didChange", object{"textDocument": 7})
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": "untitled:1", "text": "a"}})
	e.await(release, none)
}

func TestWorkspaceBehindALink(t *testing.T) {
	dir, _ := repository(t)
	link := filepath.Join(t.TempDir(), "my répo")
	if err := os.Symlink(dir, link); err != nil {
		t.Skip(err)
	}
	e := startEditor(t, link)
	e.replace("apps/base/kustomization.yaml", "name: shop-values", "name: shop-value")
	e.await(release, saying("shop-values"))
}

// TestNeovim runs the set-up of the manual.
func TestNeovim(t *testing.T) {
	if _, err := exec.LookPath("nvim"); err != nil {
		t.Skip("nvim is not installed")
	}
	dir, _ := repository(t)
	home := t.TempDir()
	manual, err := os.ReadFile("../../docs/editors.md")
	if err != nil {
		t.Fatal(err)
	}
	_, setup, _ := strings.Cut(string(manual), "```lua\n")
	setup, _, _ = strings.Cut(setup, "```")
	sourcetest.Write(t, home, map[string]string{"init.lua": setup})
	program, err := os.Executable()
	if err == nil {
		err = os.Symlink(program, filepath.Join(home, "gitlint"))
	}
	if err != nil {
		t.Fatal(err)
	}
	nvim := exec.CommandContext(t.Context(), "nvim", "--headless", "-n", "-i", "NONE", "-u", filepath.Join(home, "init.lua"),
		"-l", "testdata/neovim.lua", filepath.Join(dir, release))
	nvim.Env = []string{"BE_GITLINT=1", "HOME=" + home, "PATH=" + home + string(os.PathListSeparator) + os.Getenv("PATH")}
	var errs strings.Builder
	nvim.Stderr = &errs
	out, err := nvim.Output()
	var got struct{ Finding, Marked, Completion, Hover, Definition string }
	if err != nil || json.Unmarshal(out, &got) != nil {
		t.Fatalf("%v: %s%s", err, out, &errs)
	}
	if got.Finding != "values-key-unused" || got.Marked != "tags" || got.Completion != "repository tag" ||
		!strings.Contains(got.Hover, "How many pods run.") || !strings.HasSuffix(got.Definition, "/apps.yaml:14") {
		t.Errorf("Neovim got %+v", got)
	}
}
