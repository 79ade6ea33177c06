package diff

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
)

func release(secrets ...string) *model.Owner {
	return &model.Owner{Ref: model.Ref{Kind: "HelmRelease", Namespace: "team", Name: "shop"}, Object: &model.Object{}, Rendered: true, Secrets: secrets}
}

func rendered(t *testing.T, name string, owner *model.Owner, manifests ...string) *model.Cluster {
	t.Helper()
	c := &model.Cluster{Name: name, Owners: []*model.Owner{owner}}
	for _, text := range manifests {
		object := &model.Object{Owner: owner}
		if err := yaml.Unmarshal([]byte(text), &object.Manifest); err != nil {
			t.Fatal(err)
		}
		object.Ref = model.RefOf(object.Manifest)
		c.Objects = append(c.Objects, object)
	}
	return c
}

func side(clusters ...*model.Cluster) (s Side) {
	for _, c := range clusters {
		s.Clusters = append(s.Clusters, secret.Seal(c))
	}
	return s
}

type outputs struct{ text, markdown, json string }

func write(t *testing.T, base, head Side) outputs {
	t.Helper()
	return writeWith(t, base, head, Options{})
}

func writeWith(t *testing.T, base, head Side, options Options) outputs {
	t.Helper()
	result, err := Compare(base, head, options)
	if err != nil {
		t.Fatal(err)
	}
	var text, markdown, json strings.Builder
	if err := errors.Join(result.Text(&text, false), result.Markdown(&markdown, 60_000), report.JSON(&json, result)); err != nil {
		t.Fatal(err)
	}
	return outputs{text.String(), markdown.String(), json.String()}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %q}, data: %s}", name, data)
}

func TestByClusterAndObject(t *testing.T) {
	withHook := func(name, revision, memory, other string) *model.Cluster {
		c := rendered(t, name, release(), `{apiVersion: batch/v1, kind: Job, metadata: {name: sync-`+revision+`, namespace: team},
			spec: {containers: [{name: sync, args: [a, b, c, d], image: kubectl, resources: {limits: {memory: `+memory+`}}}]}}`, configMap(other, "{}"))
		c.Objects[0].Hook, c.Objects[0].StableName = &model.Hook{Events: []string{"pre-upgrade"}}, "sync"
		return c
	}
	got := write(t,
		side(withHook("prod", "1", "1Gi", "old"), withHook("staging", "1", "1Gi", "same")),
		side(withHook("prod", "2", "128Mi", "new"), withHook("staging", "2", "128Mi", "same")))
	contains(t, got.text,
		"prod: ConfigMap new added (HelmRelease team/shop)\n@@ -0,0 +1,5 @@\n+apiVersion: v1\n",
		"prod: ConfigMap old removed (HelmRelease team/shop)\n@@ -1,5 +0,0 @@\n-apiVersion: v1\n",
		"prod: Job team/sync-2 changed (pre-upgrade hook of HelmRelease team/shop)\n",
		"@@ -14,4 +14,4 @@ spec.containers\n       name: sync\n       resources:\n         limits:\n-          memory: 1Gi\n+          memory: 128Mi\n",
		"staging: Job team/sync-2 changed (pre-upgrade hook of HelmRelease team/shop)\n  as in prod\n",
		"\n2 changed, 1 added, 1 removed, in 2 of 2 clusters.\n")
	contains(t, got.markdown, "**Deleted:** `ConfigMap old` in `prod`\n", "**Added:** `ConfigMap new` in `prod`\n",
		"<code>HelmRelease team/shop</code>) in <code>prod</code>, <code>staging</code></summary>\n\n```diff\n@@")
	contains(t, got.json, `"spec.containers[name=sync].resources.limits.memory"`, `"notRendered": []`)
}

func TestClustersComeAndGo(t *testing.T) {
	got := write(t, side(rendered(t, "old", release(), configMap("a", "{}"))), side(rendered(t, "new", release(), configMap("a", "{}"))))
	contains(t, got.text, "new (cluster added): ConfigMap a added", "old (cluster removed): ConfigMap a left in")
}

func TestSecretsAreMaskedButShownAsChanged(t *testing.T) {
	revision := func(password string) Side {
		encoded := base64.StdEncoding.EncodeToString([]byte(password))
		return side(rendered(t, "prod", release(password, "4711", "hunter\nlines"),
			`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {kept: hunter-kept, password: inline-`+password+`}}`,
			configMap("app", `{url: "db://u:`+password+`@db", encoded: `+encoded+`, pin: 4711, text: "hunter\nlines"}`),
			configMap(password, "{}")))
	}
	got := write(t, revision("hunter-one"), revision("hunter-two"))
	contains(t, got.text, "   kept: '***'\n-  password: '*** (before)'\n+  password: '*** (after)'\n", "+  url: db://u:***@db (after)\n")
	for _, value := range []string{"hunter", "aHVudGVy", "4711", "inline"} {
		if all := got.text + got.markdown + got.json; strings.Contains(all, value) {
			t.Errorf("%q is in:\n%s", value, all)
		}
	}
}

func TestWhatWasNotRenderedIsSaid(t *testing.T) {
	failed := release()
	failed.Rendered = false
	whole := side(rendered(t, "prod", release(), configMap("a", "{}")))
	partial := side(rendered(t, "prod", failed))
	partial.Gaps = []model.Finding{{Rule: model.NotRendered, Object: &failed.Ref, Clusters: []string{"prod"}, Message: "offline"}}
	for when, got := range map[string]outputs{
		"after the change": write(t, whole, partial), "in the base": write(t, partial, whole), "before or after the change": write(t, partial, partial),
	} {
		want := "Not compared: HelmRelease team/shop in prod was not rendered " + when + ": offline\n" +
			"No rendered object differs in 1 cluster. The comparison is incomplete: 1 part not rendered.\n"
		if got.text != want {
			t.Errorf("got %q, want %q", got.text, want)
		}
		contains(t, got.markdown, "Not compared: `HelmRelease team/shop`")
	}
}

func TestRepositoryTextStaysText(t *testing.T) {
	got := write(t, side(), side(rendered(t, "prod", release(), configMap("a`\n# b\x1b[2J", `{page: "x\n`+"````"+`\n<img>\u202e\n"}`))))
	if strings.ContainsAny(got.text+got.markdown, "\x1b\u202e") {
		t.Errorf("a control character is in %q", got.text)
	}
	contains(t, got.markdown, "`` ConfigMap a`\\n# b\\x1b[2J ``", "<code>ConfigMap a`\\n# b\\x1b[2J</code>", "\n`````diff\n", "\n`````\n")
}

func TestMarkdownFitsInAComment(t *testing.T) {
	var manifests []string
	for i := range 20 {
		manifests = append(manifests, configMap(fmt.Sprint(i), `{text: "`+strings.Repeat(`a line of text\n`, 1000)+`"}`))
	}
	head := side(rendered(t, "prod", release(), manifests...), rendered(t, "staging", release(), manifests...))
	got := writeWith(t, side(), head, Options{InFull: true}).markdown
	if len(got) > 65_536 || strings.Count(got, "```")%2 != 0 {
		t.Errorf("%d bytes, %d fences", len(got), strings.Count(got, "```"))
	}
	contains(t, got, "lines left out @@", "the difference of 26 objects.")
}

func TestWhatStaysIsNotCalledDeleted(t *testing.T) {
	const kept = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, annotations: {helm.sh/resource-policy: keep}}}"
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.test}}"
	base := rendered(t, "prod", release(), configMap("old", "{}"), kept, crd)
	base.Objects[2].FromCRDFolder, base.Owners[0].Release = true, &model.Release{}
	got := write(t, side(base), side(rendered(t, "prod", release())))
	contains(t, got.markdown, "**Deleted:** `ConfigMap old`\n",
		"**Left in the cluster:** `CustomResourceDefinition queues.example.test` · `PersistentVolumeClaim data`\n")
	contains(t, got.text, "data left in the cluster, since it has helm.sh/resource-policy: keep", "keeps 2 of the removed")
	contains(t, got.json, `"kept": "Helm never deletes a CRD from a chart's crds folder"`)
}
