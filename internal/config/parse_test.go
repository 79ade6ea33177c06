package config

import (
	"encoding/binary"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/gitlint/gitlint/internal/model"
)

func sample(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/version-1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse(FileName, []byte(text))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return c
}

func catalogue() []model.Rule {
	return []model.Rule{
		{Name: "hook-zero-backoff"},
		{Name: "hook-undersized", Options: map[string]any{"minimum": "32Mi", "images": []any{}}},
	}
}

func TestVersion1(t *testing.T) {
	want := &Config{
		File: FileName,
		Clusters: []Cluster{{
			Name: "production", Path: "clusters/prod", KubeVersion: "1.30", FluxVersion: "2.6.4", CRDs: 471,
			Variables: map[string]string{"DOMAIN": "example.test", "REPLICAS": "010"},
			Externals: []string{"ci/stand-ins.yaml"}, Live: "snapshots/prod.yaml", Line: 4,
		}, {Name: "staging", Path: "clusters/staging", Line: 12}},
		Sources: map[string]string{"GitRepository/flux-system/tenants": "../tenants"},
		Mirrors: map[string]string{"https://charts.example.test": "http://127.0.0.1:8879"},
		Rules: map[string]Rule{
			"hook-zero-backoff": {Severity: model.Off, line: 18},
			"hook-undersized": {
				Severity: model.Warning, Options: map[string]any{"minimum": "48Mi"}, line: 19, optionLines: map[string]int{"minimum": 19},
			},
		},
		Ignore: []Waiver{{
			Rule: "hook-undersized", Object: "HelmRelease/team/shop", File: "apps/**", Cluster: "prod*",
			Reason: "the café's chart 1.3 fixes the hook", Until: time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC),
			Line: 21, Column: 5, ruleLine: 21,
		}},
		Policies: []string{"policy"},
		PathLines: map[string]int{
			"clusters/prod": 5, "ci/stand-ins.yaml": 10, "snapshots/prod.yaml": 11, "clusters/staging": 12, "../tenants": 14, "policy": 27,
		},
	}
	got := mustParse(t, sample(t))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if err := got.CheckRules(catalogue()); err != nil {
		t.Error(err)
	}
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	plain := sample(t)
	crlf := strings.ReplaceAll(plain, "\n", "\r\n")
	_, belowComment, _ := strings.Cut(plain, "\n")
	for name, text := range map[string]string{
		"CRLF":             crlf,
		"byte order mark":  "\uFEFF" + plain,
		"UTF-16LE":         inUTF16(crlf, binary.LittleEndian),
		"UTF-16BE":         inUTF16(plain, binary.BigEndian),
		"no final newline": strings.TrimSpace(plain),
		"document markers": "---\n" + belowComment + "...\n",
		"empty documents":  plain + "---\n# nothing\n---\n",
		"trailing spaces":  strings.ReplaceAll(plain, "\n", "  \n"),
		"a YAML 1.1 formatter": strings.NewReplacer("2027-03-01", "2027-03-01T00:00:00Z", ": off", ": false", "version: 1", `version: "1"`).
			Replace(plain),
	} {
		if got, want := mustParse(t, text), mustParse(t, plain); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
		}
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	c := mustParse(t, `
clusters:
  - &first {path: a, kubeVersion: 1.33.1, variables: &shared {A: x}}
  - {<<: *first, path: b, variables: {<<: *shared, B: z}}
`)
	want := Cluster{Name: "b", Path: "b", KubeVersion: "1.33.1", Variables: map[string]string{"A": "x", "B": "z"}, Line: 4}
	if !reflect.DeepEqual(c.Clusters[1], want) {
		t.Errorf("got %+v", c.Clusters[1])
	}
}

var accepted = []string{
	"", "# only a comment\n", "clusters:\nsources:\nmirrors:\nrules:\nignore:\npolicies:\n",
	"clusters: [{name: all, path: .}]",
	"clusters: [{path: a, kubeVersion: v1.30.2+k3s1, variables: {EMPTY: , DEBUG: true}}]",
	"rules: {hook-undersized: {minimum: 1000000, images: [a]}}",
	"ignore: [{rule: hook-undersized, object: Namespace/team, reason: 1234}]",
	"mirrors: {'oci://ghcr.example.test/': 'oci://localhost:5000/'}",
	"policies: [../common-policies/flux]",
}

// refused has each config with the start of its error. An editor's schema cannot see those that are beyondSchema.
var refused = []struct {
	text, want   string
	beyondSchema bool
}{
	{text: "version: 1\nrulse: {}", want: `2: unknown key "rulse"; did you mean "rules"?`},
	{text: "zzzzzzzz: 1", want: `1: unknown key "zzzzzzzz"; use one of baseline, clusters, fleet, ignore,`},
	{text: "version: 2\nnewKey: 1", want: "1: version 2 needs a newer gitlint"},
	{text: "version: one", want: "1: version must be 1"},
	{text: "- a", want: "1: the config must be a mapping"},
	{text: "clusters: {path: a}", want: "1: clusters must be a list"},
	{text: "clusters:\n  - name: a", want: "2: the cluster needs a path"},
	{text: "clusters:\n  - path: a\n    kubeversion: 1.30", want: `3: unknown key "kubeversion"; did you mean "kubeVersion"?`},
	{text: "clusters: [{path: a, fluxVersion: latest}]", want: `1: fluxVersion "latest" is not a version`},
	{text: "clusters: [{path: a, crds: -1}]", want: "1: crds must be a whole number"},
	{text: "clusters: [{path: a, variables: {a-b: c}}]", want: `1: "a-b" is not a variable name`},
	{text: "clusters: [{path: a, variables: {A: [b]}}]", want: "1: a variable must be a single value"},
	{text: "clusters: [{path: ../other}]", want: "1: path: a cluster's folder"},
	{text: "policies: [/etc]", want: `1: policies: the path "/etc" must be relative`},
	{text: "policies: [~/policy]", want: `1: policies: the path "~/policy" must be relative`},
	{text: `policies: ['a\b']`, want: "1: policies: write the path"},
	{text: "policies: [..]", want: `1: policies: the path ".." leads outside`},
	{text: "policies: [../../x]", want: `1: policies: the path "../../x" leads outside`},
	{text: "policies: [../.ssh]", want: `1: policies: the path "../.ssh" leads into a hidden folder`},
	{text: "sources: {tenants: x}", want: `1: write the source "tenants" as Kind/namespace/name`},
	{text: "sources: {GitRepositry/a/b: x}", want: `1: "GitRepositry" is not a kind of Flux source; did you mean "GitRepository"?`},
	{text: "mirrors: {example.test: 'https://b'}", want: "1: a mirror's key must be the start of a URL"},
	{text: "mirrors: {'https://a': 'file:///etc'}", want: "1: a mirror must be an http://"},
	{text: "mirrors: {'https://a': 'ssh://-oOption'}", want: "1: a mirror must be an http://"},
	{text: "rules:\n  hook-undersized: warn", want: `2: unknown severity "warn"`},
	{text: "rules:\n  hook-undersized:\n    severity: eror", want: `3: unknown severity "eror"; did you mean "error"?`},
	{text: "ignore: [{rule: hook-undersized}]", want: "1: the waiver needs a reason"},
	{text: "ignore: [{rule: hook-undersized, reason: ' '}]", want: "1: the waiver needs a reason"},
	{text: "ignore: [{reason: r}]", want: "1: the waiver needs a rule"},
	{text: "ignore: [{rule: a, reason: r, object: shop}]", want: `1: write the object "shop" as Kind/namespace/name`},
	{text: "ignore: [{rule: a, reason: r, file: ''}]", want: `1: file: "" is neither a name nor a valid pattern`},
	{text: "ignore: [{rule: a, reason: r, until: 01/03/2027}]", want: `1: until: "01/03/2027" is not a date`},

	{"ignore: [{rule: a, reason: r, until: '2027-02-30'}]", `1: until: "2027-02-30" is not a date`, true},
	{"policies: [a/../../../x]", `1: policies: the path "a/../../../x" leads outside`, true},
	{"policies: ['C:/x']", `1: policies: the path "C:/x" must be relative`, true},
	{"clusters: [{path: a, live: ../token}]", `1: live: the file "../token" is outside`, true},
	{"clusters: [{path: .}]", "1: a cluster at the root needs a name", true},
	{"clusters:\n  - path: a/prod\n  - path: b/prod", `3: the cluster on line 2 is also called "prod"`, true},
	{"makers: [{source: &a '{x', kinds: [Secret], makes: [{kind: Secret, names: [*a]}]}]", `1: write the name "{x"`, true},
	{"rules: {}\n\nrules: {}", `3: key "rules" is repeated; line 1`, true},
	{"rules: {}\n---\nignore: []", "3: a second document", true},
	{"version: 1\nrules:\n\thook-undersized: off", "3: invalid YAML: a tab", true},
	{"version: 1\n<<<<<<< HEAD\nrules: {}", "2: unresolved merge conflict marker", true},
	{"rules: {a: &loop {b: *loop}}", "1: aliases or nesting go on past", true},
	{"rules:\n  hook-undersised: off", `2: unknown rule "hook-undersised"; did you mean "hook-undersized"?`, true},
	{"ignore:\n  - reason: r\n    rule: nothing", "3: unknown rule \"nothing\"; `gitlint rules` lists them", true},
	{"rules:\n  hook-undersized:\n    minimun: 1Mi", `3: hook-undersized has no option "minimun"; did you mean "minimum"?`, true},
	{"rules: {hook-undersized: {images: a}}", `1: the option "images" of hook-undersized must be a list`, true},
	{"#" + strings.Repeat(" ", maxBytes), "1: the file is above gitlint's limit", true},
}

func check(text string) error {
	c, err := Parse(FileName, []byte(text))
	if err != nil {
		return err
	}
	return c.CheckRules(catalogue())
}

func TestAccepted(t *testing.T) {
	for _, text := range accepted {
		if err := check(text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestRefusalsNameLineAndCause(t *testing.T) {
	for _, c := range refused {
		if err := check(c.text); err == nil || !strings.HasPrefix(err.Error(), FileName+":"+c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.80q:\ngot  %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	err := check("rulse: {}\npolicies: [/a]\nignroe: []")
	if lines := regexp.MustCompile(`(?m)^\.gitlint\.yaml:\d`).FindAllString(fmt.Sprint(err), -1); len(lines) != 3 {
		t.Errorf("got %v", err)
	}
}

func TestMirrorPasswordStaysOutOfErrors(t *testing.T) {
	if err := check("mirrors: {'user:hunter2@a': 'ftp://user:hunter2@b'}"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestMultiplyingAliasesAreRefused(t *testing.T) {
	text := "rules:\n  r:\n    a0: &a0 [x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("    a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	if err := check(text); err == nil || !strings.Contains(err.Error(), "past gitlint's limit") {
		t.Errorf("got %v", err)
	}
}

func TestWaiverHoldsThroughItsLastDay(t *testing.T) {
	w := Waiver{Until: time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)}
	midnight := w.Until.Add(24 * time.Hour)
	if w.Expired(midnight.Add(-time.Second)) || !w.Expired(midnight) || (Waiver{}).Expired(midnight) {
		t.Error("a waiver must end at the midnight after its day, and only if it has one")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	for _, text := range accepted {
		f.Add(text)
	}
	for _, c := range refused {
		f.Add(c.text[:min(len(c.text), 200)])
	}
	placed := regexp.MustCompile(`^\.gitlint\.yaml:[1-9]\d*: \S`)
	f.Fuzz(func(t *testing.T, text string) {
		if err := check(text); err != nil {
			if !placed.MatchString(err.Error()) {
				t.Fatalf("the error names no line: %v", err)
			}
			return
		}
		c := mustParse(t, text)
		for name := range c.PathLines {
			if inside := strings.TrimPrefix(name, "../"); name == "" || inside[0] == '/' || strings.Contains("/"+inside+"/", "/../") {
				t.Errorf("the path %q leaves the root and its siblings", name)
			}
		}
		for _, w := range c.Ignore {
			if w.Rule == "" || w.Reason == "" {
				t.Errorf("a waiver without a rule or a reason: %+v", w)
			}
		}
	})
}
