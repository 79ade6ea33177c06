package source

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const smallIndex = `apiVersion: v1
entries:
  empty: []
  shop:
  - name: shop
    version: 2.0.0
    type: neither
    urls: [invalid.tgz]
  - annotations:
      changes: |
        - name: shop
        version: 9.9.9
    created: "2026-01-01T00:00:00Z"
    dependencies:
    - name: db
      version: 8.8.8
    description: a text that goes
      on
    name: shop
    urls:
    - older.tgz
    version: 1.0.0+b
  # A comment.
  - version: "1.0.0+a"
    created: "2026-02-01T00:00:00Z"
    name: shop
    urls: [newer.tgz, second.tgz]
generated: "2026-02-01T00:00:00Z"
`

func TestIndexInAnyLayout(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(smallIndex))
	check(t, err)
	head, entries, _ := strings.Cut(smallIndex, "  shop:\n")
	for name, text := range map[string]string{
		"as Helm writes it": smallIndex,
		"JSON":              string(asJSON),
		"CRLF and a mark":   "\ufeff---\r\n" + strings.ReplaceAll(smallIndex, "\n", "\r\n"),
		"indented lists":    head + "  shop:" + strings.ReplaceAll("\n"+entries, "\n  ", "\n    "),
		"quoted name":       strings.Replace(smallIndex, "  shop:", `  "shop":`, 1),
		"trailing comment":  strings.Replace(smallIndex, "version: 1.0.0+b", "version: 1.0.0+b # old", 1),
		"anchors":           strings.NewReplacer("- name: shop\n    version", "- name: &n shop\n    version", "\n    name: shop", "\n    name: *n").Replace(smallIndex),
	} {
		t.Run(name, func(t *testing.T) {
			charts, err := parseIndex([]byte(text))
			check(t, err)
			for constraint, want := range map[string]string{"*": "newer.tgz", "1.0.0": "newer.tgz", "1.0.0+b": "older.tgz"} {
				if entry, err := charts.pick("shop", constraint); err != nil || entry.link != want {
					t.Errorf("%s: got %+v, %v; want %s", constraint, entry, err, want)
				}
			}
			for _, absent := range [][2]string{{"shop", "2.0.0"}, {"shop", "9.9.9"}, {"shop", "8.8.8"}, {"db", "*"}, {"empty", "*"}} {
				_, err := charts.pick(absent[0], absent[1])
				wantError(t, err, Error{Missing: true})
			}
		})
	}
}

func TestIndexThatIsCutShortIsNoCrash(t *testing.T) {
	t.Parallel()
	for length := range len(smallIndex) {
		if charts, err := parseIndex([]byte(smallIndex[:length])); err == nil {
			_, _ = charts.pick("shop", "*")
			_ = charts.unknownField()
		}
	}
}

// Wherever the general parser finds a chart, cutting by indentation must find the same.
func FuzzIndex(f *testing.F) {
	f.Add(smallIndex, "*")
	f.Add(string(largeIndex(2, 3)), "1.0.1")
	f.Fuzz(func(t *testing.T, text, constraint string) {
		quick, err := parseIndex([]byte(text))
		if err != nil || quick.blocks == nil || constraint == "" {
			return
		}
		got, gotErr := quick.pick("shop", constraint)
		var strict any
		if yaml.UnmarshalStrict([]byte(text), &strict) != nil {
			return
		}
		if want, err := (&index{whole: quick.whole}).pick("shop", constraint); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, gotErr, want)
		}
	})
}

func largeIndex(charts, versions int) []byte {
	var text bytes.Buffer
	text.WriteString("apiVersion: v1\nentries:\n")
	for chart := range charts {
		name := strings.TrimSuffix(fmt.Sprint("shop-", chart), "-0")
		fmt.Fprintf(&text, "  %s:\n", name)
		for version := range versions {
			text.WriteString("  - annotations:\n      images: |\n" + strings.Repeat("        - image: registry.example.test/team/application:1.2.3\n", 12))
			fmt.Fprintf(&text, "    apiVersion: v2\n    created: \"2026-01-01T00:00:00Z\"\n    description: One of many charts\n    digest: %064x\n", version)
			fmt.Fprintf(&text, "    name: %s\n    urls:\n    - %[1]s-1.0.%d.tgz\n    version: 1.0.%[2]d\n", name, version)
		}
	}
	return text.Bytes()
}

func TestIrregularIndexIsBounded(t *testing.T) {
	_, err := parseIndex(append([]byte("? odd\n"), make([]byte, maxIrregularIndexBytes)...))
	wantLimit(t, err, "neither JSON nor YAML as Helm writes it")
}

// BenchmarkIndex resolves a range in an index of over 30 MB.
func BenchmarkIndex(b *testing.B) {
	asYAML := largeIndex(150, 250)
	asJSON, err := yaml.YAMLToJSON(asYAML)
	check(b, err)
	for name, data := range map[string][]byte{"yaml": asYAML, "json": asJSON} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				charts, err := parseIndex(data)
				check(b, err)
				check(b, charts.unknownField())
				if entry, err := charts.pick("shop-75", "1.x"); err != nil || entry.version != "1.0.249" {
					b.Fatal(entry, err)
				}
			}
		})
	}
}

func TestUnknownFieldFailsAYAMLIndex(t *testing.T) {
	refusal := func(text []byte) error {
		charts, err := parseIndex(text)
		check(t, err)
		return charts.unknownField()
	}
	for old, replacement := range map[string]string{
		"generated:":           "odd: 1\ngenerated:",
		"    type: neither":    "    odd: 1",
		"  - annotations:":     "  - odd:",
		"      version: 8.8.8": "      odd: 1",
		"    description: a":   "    maintainers: [{odd: 1}]\n    description: a",
		"  empty: []":          "  other: [{name: other, odd: 1}]",
	} {
		text := []byte(strings.Replace(smallIndex, old, replacement, 1))
		err := refusal(text)
		wantError(t, err, Error{Missing: true, Message: `unknown field "odd"`})
		asJSON, err := yaml.YAMLToJSON(text)
		check(t, err)
		check(t, refusal(asJSON))
	}
	for _, known := range []string{"Home: x", "appVersion: 1.0", "engine: gotpl", "dependencies:\n    - import-values:\n      - child: a", "annotations: {odd: x}"} {
		check(t, refusal([]byte(strings.Replace(smallIndex, "type: neither", known, 1))))
	}
}
