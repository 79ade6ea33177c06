package locate_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func TestRename(t *testing.T) {
	misspelt := strings.Replace(sized("1Gi"), "limits", "limts", 1)
	copying := strings.Replace(sized("1Gi"), "resources:", "resources: {{ toJson .Values.sizes }}\n          other:", 1)
	aliased := strings.Replace(sized("1Gi"), "resources:", "env: &e [{name: A}]\n          resources: {limts: *e}\n          other:", 1)
	for name, c := range map[string]struct {
		files files
		file  string
	}{
		"a manifest": {files{"apps/web.yaml": misspelt}, "apps/web.yaml"},
		"an alias":   {files{"apps/web.yaml": aliased}, "apps/web.yaml"},
		"a patch's text": {
			files{"apps/web.yaml": strings.Replace(sized("1Gi"), "limits", "requests", 1), "prod/apps.yaml": apps + indented(patches(merging(strings.Replace(raise, "limits", "limts", 1))))},
			"prod/apps.yaml",
		},
		"a mapping among the values": {vendored(copying, "values: {sizes: {limts: {memory: 1Gi}}}"), "apps/release.yaml"},
		"a single value":             {vendored(copying, "values: {sizes: {limts: small}}"), "apps/release.yaml"},
		"a switch":                   {vendored(copying, "values: {sizes: {limts: true}}"), "apps/release.yaml"},
		"a list":                     {vendored(copying, "values: {sizes: {limts: [{key: a}]}}"), "apps/release.yaml"},
		"a template":                 {own(vendored(misspelt, "")), "chart/templates/web.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			s := stage(t, c.files, "")
			old, right := container.With("resources", "limts"), container.With("resources", "limits")
			finding := s.locate(model.Verdict{Help: "help", At: model.Place{Object: s.object("Deployment"), Path: old}, Remedy: &model.Remedy{Rename: "limits"}})
			if got := s.marked(finding.Location); got != c.file+": limts" {
				t.Fatalf("points at %q", got)
			}
			if len(finding.Fix.Edits) > 0 || len(finding.Fix.Preview) == 0 {
				t.Errorf("a near miss needs a preview and no edit for --fix: %+v", finding.Fix)
			}
			after := s.fixed(finding).object("Deployment").Manifest
			want, _ := old.Get(s.object("Deployment").Manifest)
			_, stays := old.Get(after)
			if got, _ := right.Get(after); stays || !reflect.DeepEqual(got, want) {
				t.Errorf("after %+v, the field is %v", finding.Fix.Preview, got)
			}
		})
	}
}
