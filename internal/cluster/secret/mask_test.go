package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestHide(t *testing.T) {
	for _, c := range []struct{ value, text, want string }{
		{"tulip-4711", "db://u:tulip-4711@db", "db://u:***@db"},
		{"app", "app, apps and a-app", "***, apps and a-***"},
		{"app", `"x\napp"`, `"x\n***"`},
		{"ab", "ab", "ab"},
		{"true", "true", "true"},
		{"1.2.3", "123 and 1.23", "123 and 1.23"},
		{"nearly", `C:\nearly`, `C:\***`},
		{"one line\nand another\n", "key: |\n    one line\n    and another\nnext: 1", "key: |\n    ***\nnext: 1"},
		{"one line\nand another\n", "# and another", "# ***"},
		{"it's", "'it''s'", "'***'"},
		{"tulip-4711", "TULIP-4711", "***"},
		{"Tul1p", "TUL1P, tul1p and TUL1PS", "***, *** and TUL1PS"},
		{"admin", "ADMIN_USER=ADMIN, db_admin", "ADMIN_USER=***, db_***"},
		{"tulip-4711", "Basic " + encoded("user:tulip-4711"), "Basic ***"},
		{"abc", encoded("abc") + " " + encoded("abd"), "*** " + encoded("abd")},
		{"postgres://shop:violet@shop-postgresql.team/db", "violet at shop-postgresql", "*** at shop-postgresql"},
		{"[db]\nhost = shop-postgresql-0\npassword = forget-me-not", "forget-me-not at shop-postgresql-0", "*** at shop-postgresql-0"},
		{"correct horse battery", "is correct horse ba", "is ***"},
		{"tulip-4711", "cannot read `tulip-4...` or tulip- …", "cannot read `***...` or *** …"},
		{"k3Jq9Zx81LmnB7tu55Wa", "k3Jq9Zx81LmnB-x", "***-x"},
	} {
		if got := secret.New(c.value).Hide(c.text); got != c.want {
			t.Errorf("%q in %q: got %q, want %q", c.value, c.text, got, c.want)
		}
	}
}

func TestNoRespellingShowsAValue(t *testing.T) {
	marshalled := func(marshal func(any) ([]byte, error)) func(string) string {
		return func(text string) string {
			data, err := marshal(map[string]string{"field": text})
			if err != nil {
				t.Fatal(err)
			}
			return string(data)
		}
	}
	quotings := []func(string) string{
		strconv.Quote, strconv.QuoteToASCII, marshalled(json.Marshal), marshalled(yaml.Marshal),
		func(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n    ") },
		func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	}
	random, signs := rand.New(rand.NewPCG(15, 5)), []string{"\n", " ", `"`, "'", `\`, "<", "&", "é", "%", "+", "/", ": ", "\t", "="}
	for range 2000 {
		value := "ZZ"
		for range 1 + random.IntN(30) {
			value += signs[random.IntN(len(signs))] + "ZZ"
		}
		text := "before " + value + " after"
		if last := random.IntN(4); last < 2 {
			text = []func(string) string{url.QueryEscape, html.EscapeString}[last](text)
		} else {
			for range 1 + random.IntN(3) {
				text = quotings[random.IntN(len(quotings))](text)
			}
		}
		if got := secret.New(value).Hide(text); strings.Contains(got, "Z") || !strings.Contains(got, "before") || !strings.Contains(got, "after") {
			t.Fatalf("%q in %q gives %q", value, text, got)
		}
	}
}

func object(t *testing.T, owner *model.Owner, text string) *model.Object {
	t.Helper()
	o := &model.Object{Owner: owner}
	if err := yaml.Unmarshal([]byte(text), &o.Manifest); err != nil {
		t.Fatal(err)
	}
	o.Ref = model.RefOf(o.Manifest)
	return o
}

func TestSecretsInsideOtherObjects(t *testing.T) {
	patch := func(kind, text string) string {
		return fmt.Sprintf("{patches: [{target: {kind: %q}, patch: %q}]}", kind, text)
	}
	operation := "[{op: add, path: /data/a, value: " + encoded("violet") + "}]"
	for spec, hidden := range map[string]bool{
		`{patches: [{patch: "{kind: Secret, stringData: {a: violet}}"}]}`:     true,
		`{resources: [{kind: Secret, data: {a: ` + encoded("violet") + `}}]}`: true,
		patch("Secret", operation):           true,
		patch("(Secret|Service)", operation): true,
		patch("", operation):                 true,
		patch("Secret", "[{op: replace, path: /stringData, value: {a: violet}}]"): true,
		patch("Secret", "{kind: any, data: {a: "+encoded("violet")+"}}"):          true,
		patch("Kustomization", "spec: "+patch("Secret", operation)):               true,
		patch("ConfigMap", "[{op: add, path: /data/a, value: violet}]"):           false,
		patch("Secret", "[{op: add, path: /metadata/labels/a, value: violet}]"):   false,
		`{values: {envFrom: {kind: Secret, name: violet}}}`:                       false,
	} {
		mask := secret.Of().In(object(t, nil, "spec: "+spec))
		if got := mask.Hide("violet") == secret.Masked; got != hidden {
			t.Errorf("%s: hidden is %v", spec, got)
		}
	}
	template := "kind: Secret\nmetadata:\n{{ include \"names\" . }}\ndata:\n  a: dmlvbGV0\n"
	if got := secret.Of().In(object(t, nil, "spec: "+strconv.Quote(template))).Hide(template); strings.Contains(got, "dmlvbGV0") {
		t.Errorf("a template gives %q", got)
	}
}

func TestOrdinaryValuesAreMaskedOnlyWhereTheyFlowed(t *testing.T) {
	release := object(t, nil, "{kind: HelmRelease, metadata: {name: shop}}")
	owner := &model.Owner{Ref: release.Ref, Object: release, Secrets: []string{"violet", "shop"}}
	login := object(t, nil, "{apiVersion: v1, kind: Secret, stringData: {host: db.team.svc, password: tulip-4711, admin-password: postgres}}")
	own, other := object(t, owner, "kind: ConfigMap"), object(t, nil, "kind: ConfigMap")
	masks := secret.Of(&model.Cluster{Owners: []*model.Owner{owner}, Objects: []*model.Object{login, own, other}})
	for want, mask := range map[string]secret.Mask{
		"shop violet db.team.svc *** postgres": masks.In(other, release, login),
		"shop *** db.team.svc *** postgres":    masks.In(own),
		"shop *** *** *** ***":                 masks.About(release, login),
		"shop violet *** *** ***":              masks.All(false),
	} {
		if got := mask.Hide("shop violet db.team.svc tulip-4711 postgres"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASecretIsMaskedWhateverItsLayout(t *testing.T) {
	const head = "apiVersion: v1, metadata: {name: shown}, "
	for manifest, hidden := range map[string]bool{
		head + "kind: Secret, stringData: {shown: violet}":                             true,
		head + "kind: Secret, stringData: violet":                                      true,
		head + "kind: Secret, stringdata: {shown: violet}":                             true,
		head + "kind: Secret, shown: violet":                                           true,
		head + "kind: Secret, type: {shown: violet}":                                   true,
		head + "kind: secret, data: {shown: violet}":                                   true,
		head + "kind: Secrte, data: {shown: violet}":                                   true,
		head + "Kind: Secret, data: {shown: violet}":                                   true,
		head + "kind: Login, type: Opaque, data: {shown: violet}":                      true,
		head + "kind: Secret, data: {violet+a/b: '', 'a:violet': null}":                true,
		head + "kind: Secret, data: {violet: PQ==}":                                    true,
		head + `kind: Secret, stringData: {shown: '"first', violet: ''}`:               true,
		head + "kind: List, items: [{kind: Secret, data: {shown: violet}}]":            true,
		"apiVersion: v1, kind: Secret, metadata: {name: shown, data: {shown: violet}}": true,
		"apiVersion: a.test/v1, kind: Sealed, spec: {stringData: {shown: violet}}":     true,

		head + "kind: Secret, data: {violet: '', shown: a}":                                false,
		head + "kind: Service, spec: {from: {kind: Secret, name: violet}}":                 false,
		"apiVersion: a.test/v1, kind: Secret, metadata: {name: a}, spec: {region: violet}": false,
		"kind: CustomResourceDefinition, spec: {properties: {stringData: {type: violet}}}": false,
	} {
		o := object(t, nil, "{"+manifest+"}")
		got := fmt.Sprint(secret.Of().In(o).Manifest(o.Manifest, nil, ""))
		if strings.Contains(got, "violet") == hidden || strings.Count(got, "shown") != strings.Count(manifest, "shown") {
			t.Errorf("%s gives %s", manifest, got)
		}
		if !strings.Contains(fmt.Sprint(o.Manifest), "violet") {
			t.Errorf("%s was changed in place", manifest)
		}
	}
}

func TestGitlintsOwnWordsStayWhole(t *testing.T) {
	for _, c := range []struct{ value, rule, message, want string }{
		{"PLACEHOLDER", "input-unknown", "so placeholders stand for it", "so placeholders stand for it"},
		{"memory", "any", "it has no resources.limits.memory, so its memory grows", "it has no resources.limits.memory, so its memory grows"},
		{"does not exist", "any", "Secret team/a does not exist", "Secret team/a does not exist"},
		{"memory", "any", `"a memory b" is invalid in team/memory`, `"a *** b" is invalid in team/***`},
		{"violet", "any", "the key violet is missing", "the key *** is missing"},
		{"server", "any", "container server has no limit", "container *** has no limit"},
		{"memory", model.RenderFailed, "its memory fails: bad memory", "its memory fails: bad ***"},
		{"512mb", "any", `"512mb" is no amount; did you mean 512Mi?`, `"***" is no amount`},
	} {
		owner := &model.Owner{Object: &model.Object{}, Secrets: []string{c.value}}
		pod := object(t, owner, "{kind: Pod, size: 512mb, containers: [{name: server}]}")
		verdict := model.Verdict{Subject: pod, At: model.Place{Object: pod, Path: model.PathOf("size")}}
		masks := secret.Of(&model.Cluster{Owners: []*model.Owner{owner}})
		if got := masks.Finding(model.Finding{Rule: c.rule, Message: c.message}, verdict).Message; got != c.want {
			t.Errorf("%q: got %q, want %q", c.value, got, c.want)
		}
	}
}

func TestAMessageIsShortenedOnlyOnceItIsMasked(t *testing.T) {
	const value = "ZZa ZZb ZZc ZZd ZZe"
	owner := &model.Owner{Object: &model.Object{}, Secrets: []string{value}}
	masks := secret.Of(&model.Cluster{Owners: []*model.Owner{owner}})
	for words := range 400 {
		message := "it fails: " + strings.Repeat("a ", words) + value + strings.Repeat(" b", 400-words) + ", so it ends"
		got := masks.Finding(model.Finding{Rule: model.RenderFailed, Message: message}, model.Verdict{Subject: owner.Object}).Message
		if strings.Contains(got, "Z") || !strings.Contains(got, " … ") || !strings.HasSuffix(got, "so it ends") {
			t.Fatalf("got %q", got)
		}
	}
}

// BenchmarkManySecrets masks a text for each of many values that begin alike. The time for a value should not grow.
func BenchmarkManySecrets(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				owner := &model.Owner{}
				for i := range n {
					owner.Secrets = append(owner.Secrets, fmt.Sprintf("password-of-Tenant-%d", i))
				}
				for _, value := range owner.Secrets {
					secret.Flowed(owner).Hide("the value " + value + " is wrong")
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/value")
		})
	}
}
