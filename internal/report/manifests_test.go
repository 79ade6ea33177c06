package report

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
)

func printed(t *testing.T, format string, manifest map[string]any) string {
	t.Helper()
	var out strings.Builder
	clusters := []*model.Cluster{{Name: "prod", Objects: []*model.Object{{Ref: model.RefOf(manifest), Manifest: manifest}}}}
	if err := Manifests(&out, format, clusters); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Kubernetes reads YAML 1.1, in which more words are not strings.
func TestManifestsReadBackTheSame(t *testing.T) {
	texts := append([]string{"yes", "on", "N", "0777", "1e3", "1:30", "null", "~", "<<", "", "2027-03-01", "\n lead", "\ttab\nb", "a \nb\n\n"}, hostileTexts...)
	for _, text := range texts {
		if !utf8.ValidString(text) {
			continue
		}
		manifest := map[string]any{"kind": "ConfigMap", "data": map[string]any{text: []any{text}}}
		out := printed(t, "yaml", manifest)
		var got map[string]any
		if err := yaml.Unmarshal([]byte(out), &got); err != nil || !reflect.DeepEqual(got, manifest) {
			t.Errorf("%q reads back as %q (%v) from:\n%s", text, got, err, out)
		}
		if regexp.MustCompile(`(?m)^\s*::|##\[|\x1b`).MatchString(out) {
			t.Errorf("not safe in a log: %q", out)
		}
		if list := decoded[manifestList](t, printed(t, "json", manifest)); !reflect.DeepEqual(list.Items[0], manifest) {
			t.Errorf("%q reads back as %q", text, list.Items[0])
		}
	}
}
