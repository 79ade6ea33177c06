package yamlpos

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
)

// author writes random YAML in random styles, through the library's own encoder.
type author struct {
	*rand.Rand
	t        *testing.T
	comments int
}

func pick[T any](a *author, from ...T) T { return from[a.IntN(len(from))] }

func (a *author) node(depth int, inFlow bool) *yaml.Node {
	if depth == 0 || a.IntN(4) == 0 {
		return a.scalar(inFlow)
	}
	return a.collection(pick(a, yaml.MappingNode, yaml.MappingNode, yaml.SequenceNode), a.IntN(4), depth, inFlow)
}

func (a *author) collection(kind yaml.Kind, size, depth int, inFlow bool) *yaml.Node {
	node := &yaml.Node{Kind: kind}
	if inFlow = inFlow || a.IntN(5) == 0; inFlow {
		node.Style = yaml.FlowStyle
	}
	for i := range size {
		if kind == yaml.MappingNode {
			node.Content = append(node.Content, stringNode(fmt.Sprint(pick(a, "key", "clé", "a.b/c", "two words"), i)))
		}
		node.Content = append(node.Content, a.node(depth-1, inFlow))
	}
	return node
}

func (a *author) scalar(inFlow bool) *yaml.Node {
	node := stringNode(pick(a, "256Mi", "it's", `say "é"`, "a: b", "one\ntwo\n", "one\n\n  two", "kept\n\n", "", "12", "[x]"))
	node.Style = pick(a, 0, 0, yaml.DoubleQuotedStyle, yaml.SingleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle)
	if a.IntN(3) == 0 {
		node = &yaml.Node{Kind: yaml.ScalarNode, Value: pick(a, "0", "true", "1.5", "null", "~")}
	}
	if !inFlow && node.Style == 0 && !strings.Contains(node.Value, "\n") && a.IntN(2) == 0 {
		a.comments++
		node.LineComment = fmt.Sprint("# note", a.comments)
	}
	return node
}

func (a *author) write(node *yaml.Node) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(pick(a, 2, 3, 4))
	if a.IntN(2) == 0 {
		encoder.CompactSeqIndent()
	}
	if err := encoder.Encode(node); err != nil {
		a.t.Fatal(err)
	}
	return text.String()
}

// target picks a field to set: one that is there, or a new one below any mapping or list.
func (a *author) target(value any) model.Path {
	switch v := value.(type) {
	case map[string]any:
		if len(v) == 0 || a.IntN(4) == 0 {
			return pick(a, model.Path{"new"}, model.Path{"new", "deep", "on"}, model.Path{"new", 0, "name"})
		}
		key := pick(a, slices.Sorted(maps.Keys(v))...)
		return model.Path{key}.With(a.target(v[key])...)
	case []any:
		index := a.IntN(len(v) + 1)
		if index == len(v) {
			return model.Path{index}
		}
		return model.Path{index}.With(a.target(v[index])...)
	}
	return nil
}

// read decodes with Kubernetes' parser, which shares no code with the one that edits use.
func read(t *testing.T, data []byte) map[string]any {
	t.Helper()
	var value map[string]any
	if err := k8syaml.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in\n%s", err, data)
	}
	return value
}

func TestAnEditChangesOnlyItsField(t *testing.T) {
	notes := regexp.MustCompile(`# note\d+`)
	for seed := range uint64(2000) {
		a := &author{Rand: rand.New(rand.NewPCG(seed, 4)), t: t}
		text := a.write(a.collection(yaml.MappingNode, 1+a.IntN(3), 4, false))
		if Check([]byte(text)) != nil { // The encoder itself misindents some text blocks in lists.
			continue
		}
		before := read(t, []byte(text))
		path := a.target(before)
		value := pick[any](a, "1Gi", "no", "a # b", "x\ny\n", 3.0, false, map[string]any{"k": []any{"v", 1.0}})
		var outer model.Path
		for range a.IntN(3) {
			host := stringNode(text)
			host.Style = pick(a, yaml.LiteralStyle, yaml.LiteralStyle, yaml.DoubleQuotedStyle, yaml.SingleQuotedStyle)
			text = a.write(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{stringNode("text"), host, stringNode("z"), stringNode("z")}})
			outer = outer.With("text", inside{})
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		saving := pick(a, "plain", "crlf", "bom", "utf-16le")
		edited, err := Apply(savings(text)[saving], []model.Edit{set(string(encoded), outer.With(path...)...)})
		if err != nil {
			t.Fatalf("seed %d: set %v in\n%s\n%v", seed, path, text, err)
		}
		editedText := decode(edited)
		if again := savings(strings.ReplaceAll(editedText, "\r\n", "\n"))[saving]; !slices.Equal(again, edited) {
			t.Fatalf("seed %d: no longer saved as %s: %q", seed, saving, edited)
		}
		after := read(t, edited)
		for range len(outer) / 2 {
			after = read(t, []byte(model.Text(after, "text")))
		}
		if want := model.Set(before, path, value); !reflect.DeepEqual(after, want) {
			t.Fatalf("seed %d: set %v to %s in\n%s\ngave\n%s", seed, path, encoded, text, editedText)
		}
		if !slices.Equal(notes.FindAllString(text, -1), notes.FindAllString(editedText, -1)) {
			t.Fatalf("seed %d: comments changed from\n%s\nto\n%s", seed, text, editedText)
		}
	}
}
