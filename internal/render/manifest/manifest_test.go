package manifest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source"
)

func parsed(t *testing.T, text string) map[string]any {
	t.Helper()
	fields, err := ParseLoosely([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

func wantJSON(t *testing.T, got any, want string) {
	t.Helper()
	if data, err := json.Marshal(got); err != nil || string(data) != want {
		t.Errorf("got  %s (%v)\nwant %s", data, err, want)
	}
}

func TestParseEqualsKustomizes(t *testing.T) {
	for _, value := range []string{
		"text", "''", "", "~", "null", "Null", "true", "True", "yes", "off", "'1'", "1", "-0", "+1", "0644", "0o17", "0x1F", "0b11", "08", "1_000", "1:30",
		"1.0", "1.50", "1e3", "1e30", "-0.0", ".inf", ".nan", "9223372036854775808", "9007199254740993", "2024-01-02", "2024-01-02 03:04:05",
		"!!str 1", "!!float 1", "!!binary aGk=", "!own x", "[]", "{}", "[~]", "{a: }", "{a}", "{1: a}", "{a: 1, a: 1}", "[&a {b: 1}, {<<: *a, c: 2}]", "|+\n  a\n\n",
		">-\n  a\n  b\n\n  c\n", ">\n  a\n", ">+\n  a\n\n", ">-\n  a\n    b\n  c\n", "|\n  a\n    b \n",
	} {
		document := "kind: A\nx: " + value
		var want map[string]any
		nodes, wantErr := kio.FromBytes([]byte(document))
		if wantErr == nil {
			var data []byte
			if data, wantErr = nodes[0].MarshalJSON(); wantErr == nil {
				want, wantErr = FromJSON(data)
			}
		}
		if got, err := Parse(document); (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v; want %#v, %v", value, got["x"], err, want["x"], wantErr)
		}
	}
}

func TestParseStream(t *testing.T) {
	objects, err := ParseStream([]byte("---\n# none\n--- # comment\na: |\n  ---\n---b: yes\n---\n{kind: List, items: [{kind: AList, items: [{c: 1}]}]}\n---\nkind: AllowList\n"))
	if err != nil {
		t.Fatal(err)
	}
	wantJSON(t, objects, `[{"a":"---\n"},{"b":true},{"c":1},{"kind":"AllowList"}]`)
}

func TestBodySurvivesItsEncoding(t *testing.T) {
	body := Body(parsed(t, "{a: [null, true, false, -1, 9223372036854775807, 0.5, '', ü, [], {}], '': {b: c}}"))
	data, err := body.GobEncode()
	var decoded Body
	if err = errors.Join(err, decoded.GobDecode(data)); err != nil || !reflect.DeepEqual(decoded, body) {
		t.Errorf("got %v, %v", decoded, err)
	}
	for length := range len(data) {
		if decoded.GobDecode(data[:length]) == nil {
			t.Errorf("the first %d bytes decode", length)
		}
	}
}

func TestDigestTellsValuesApart(t *testing.T) {
	values := append(model.List(parsed(t, "x: [1, '1', 1.5, null, '', false, [], {}, [[]], [a, b], [ab], {a: b}, {ab: ''}]"), "x"), 1.0)
	seen := map[string]bool{}
	for _, value := range values {
		if seen[cache.Digest(value)] {
			t.Errorf("%#v repeats a digest", value)
		}
		seen[cache.Digest(value)] = true
	}
}

func TestCRDs(t *testing.T) {
	const text = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		spec: {group: a.test, names: {kind: A}, versions: [{name: v1, served: true, schema: one}, {name: v0, served: false}]}}`
	crd := parsed(t, text)
	wantJSON(t, ServedAPIs(crd), `["a.test/v1","a.test/v1/A"]`)
	trimmed, digest, _ := WithoutSchemas(crd)
	wantJSON(t, model.List(trimmed, "spec", "versions"), `[{"name":"v1","served":true},{"name":"v0","served":false}]`)
	if _, other, _ := WithoutSchemas(parsed(t, strings.Replace(text, "one", "two", 1))); other == digest || !reflect.DeepEqual(crd, parsed(t, text)) {
		t.Error("the digest misses a change, or the input was changed")
	}
}

func TestWithMetadataLeavesItsInputAlone(t *testing.T) {
	fields := parsed(t, "metadata: {labels: {a: old, b: kept}}")
	wantJSON(t, WithMetadata(fields, map[string]string{"a": "new"}, map[string]string{"c": "d"}), `{"metadata":{"annotations":{"c":"d"},"labels":{"a":"new","b":"kept"}}}`)
	wantJSON(t, fields, `{"metadata":{"labels":{"a":"old","b":"kept"}}}`)
}

func TestDecrypt(t *testing.T) {
	const cipher = `"ENC[AES256_GCM,data:abc,type:str]"`
	signed := "\nsops: {mac: " + cipher + "}"
	plain, encrypted := Decrypt(parsed(t, "spec: {a: ["+cipher+", "+cipher+"], b: clear}"+signed))
	wantJSON(t, []any{plain, encrypted}, `[{"spec":{"a":["gitlint-unknown-encrypted-1","gitlint-unknown-encrypted-2"],"b":"clear"}},true]`)
	for content, want := range map[string]string{
		"clear": "clear", cipher: Encrypted, "data: " + cipher + signed: Encrypted, "password: " + cipher + signed: `{"password":"` + Encrypted + `"}`,
	} {
		plain, encrypted := Decrypt(parsed(t, "{kind: Secret, data: {key: "+base64.StdEncoding.EncodeToString([]byte(content))+"}}"))
		if got := cluster.Data(plain)["key"].Text; got != want || encrypted == (content == "clear") {
			t.Errorf("%s: got %q, %t", content, got, encrypted)
		}
	}
}

func TestCipherDigestFollowsOnlyWhatIsEncrypted(t *testing.T) {
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for name, layout := range map[string]func(cipher, plain string) string{
		"signed": func(cipher, plain string) string {
			return fmt.Sprintf("{spec: {a: '%s', b: %s}, sops: {mac: x}}", cipher, plain)
		},
		"one key": func(cipher, plain string) string {
			return fmt.Sprintf("{kind: Secret, data: {a: %s, b: %s}}", encoded(cipher), encoded(plain))
		},
	} {
		digest := func(data, plain string) string {
			return CipherDigest(parsed(t, layout("ENC[AES256_GCM,data:"+data+"]", plain)))
		}
		if first := digest("abc", "one"); first != digest("abc", "two") || first == digest("xyz", "one") {
			t.Error(name)
		}
	}
}

func TestOnlyWhatFailsInFluxBlamesTheRepository(t *testing.T) {
	for err, unchecked := range map[error]bool{
		Failuref("bad"): false, fs.ErrNotExist: false, errors.New("unknown"): true, &source.Error{Missing: true}: false,
		&source.Error{Cause: "offline"}: true, &model.LimitError{}: true, fs.ErrPermission: true,
	} {
		if FailureOf(fmt.Errorf("wrapped: %w", err)).Unchecked != unchecked {
			t.Errorf("%#v: want Unchecked to be %t", err, unchecked)
		}
	}
}

func TestShortenCutsBetweenWords(t *testing.T) {
	words := strings.Fields(Shorten(strings.Repeat("secret1 ", maxMessage)))
	if !slices.Equal(slices.Compact(slices.Clone(words)), []string{"secret1", "…"}) || len(words) > maxMessage/8+1 {
		t.Errorf("got %q", words)
	}
}

func TestPanicInKustomizeIsAnError(t *testing.T) {
	if err := InKustomize(func() error { panic("lost") }); err == nil || !strings.Contains(err.Error(), "lost") || !FailureOf(err).Unchecked {
		t.Errorf("got %v", err)
	}
}
