package chartvalues

import (
	"context"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// QuotedFalse lists the values that are the text "false" and that the chart takes for true: the
// output is that of "true", and not that of false. A chart that prints or compares the text fails
// the first test, and one that ignores the key fails the second.
func (in *Inspector) QuotedFalse(ctx context.Context) ([]model.Path, error) {
	texts := model.Texts(in.supplied, func(text string) bool { return strings.EqualFold(text, "false") })
	if len(texts) == 0 {
		return nil, nil
	}
	switches, err := study(ctx, in, "switches", func() map[string]bool {
		switches := map[string]bool{}
		for _, text := range texts {
			switches[text.Path.String()] = in.maybeSwitch(text.Path)
		}
		return switches
	})
	if err != nil {
		return nil, err
	}
	candidates := slices.DeleteFunc(texts, func(text model.Found) bool {
		// An item of a values file's list cannot be overridden by itself.
		_, inRelease := text.Path.Get(in.owner.Release.Values)
		return !switches[text.Path.String()] || !inRelease && slices.ContainsFunc(text.Path, model.IsIndex)
	})

	var switchedOn []model.Path
	for _, text := range candidates[:min(len(candidates), maxProbes/2)] {
		likeTrue, err := in.unchangedBy(ctx, model.Set(in.owner.Release.Values, text.Path, "true"))
		likeFalse := false
		if likeTrue {
			likeFalse, err = in.unchangedBy(ctx, model.Set(in.owner.Release.Values, text.Path, false))
		}
		if err != nil {
			return nil, err
		}
		if likeTrue && !likeFalse {
			switchedOn = append(switchedOn, text.Path)
		}
	}
	return switchedOn, nil
}

// IgnoredProbes lists the handlers of enabled probes that the chart reads only beside `custom: true`.
func (in *Inspector) IgnoredProbes(ctx context.Context) ([]model.Path, error) {
	var ignored []model.Path
	probes := maxProbes / 2
	for path, probe := range cluster.Select(in.owner.Release.Values, "**.probes.*") {
		handlers := []string{"httpGet", "exec", "grpc"}
		at := slices.IndexFunc(handlers, func(name string) bool { return model.Map(probe, "spec", name) != nil })
		if at < 0 || model.Field(probe, "enabled") != true || model.Field(probe, "custom") == true || probes == 0 {
			continue
		}
		probes--
		handler := path.With("spec", handlers[at])
		idle, err := in.unchangedBy(ctx, model.Set(in.owner.Release.Values, handler, nil))
		if idle {
			idle, err = in.WouldDiffer(ctx, path.With("custom"), true)
		}
		if err != nil {
			return nil, err
		}
		if idle {
			ignored = append(ignored, handler)
		}
	}
	return ignored, nil
}

// maybeSwitch leaves out labels, annotations and environment variables, where text is right.
func (in *Inspector) maybeSwitch(path model.Path) bool {
	standard, _ := path.Get(in.declared())
	if _, isBool := standard.(bool); isBool {
		return true
	}
	usage := in.usage()
	read, handedOn := usage.At(path)
	name := model.Text(path.Last())
	return read != nil && read.Tested || (handedOn || usage.Root.HandedOn) && name != "value" && usage.TestedNames[name]
}

// RepeatedKey is a key that one mapping has twice. Helm keeps the later one.
type RepeatedKey struct {
	Path model.Path
	// Line and Column are those of the later one in the text, and FirstLine that of the earlier.
	Line, Column, FirstLine int
}

// Repeated lists the repeated keys of a values text, each once. Text that does not parse has none:
// the release then fails to render, which is reported as that.
func Repeated(text string) []RepeatedKey {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return nil
	}
	return repeatedIn(document.Content[0], nil)
}

// RepeatedDefaults lists the repeated keys of the chart's own values.yaml, unless valuesFiles replace it.
func (in *Inspector) RepeatedDefaults(ctx context.Context) ([]RepeatedKey, error) {
	text, err := study(ctx, in, "repeated defaults", func() string {
		if text := string(in.chart.Parts[0].ValuesText); in.chart.Shipped == nil && len(Repeated(text)) > 0 {
			return text
		}
		return ""
	})
	if text == "" {
		return nil, err
	}
	return Repeated(text), err
}

func repeatedIn(node *yaml.Node, path model.Path) []RepeatedKey {
	var repeated []RepeatedKey
	if node.Kind == yaml.SequenceNode {
		for i, item := range node.Content {
			repeated = append(repeated, repeatedIn(item, path.With(i))...)
		}
		return repeated
	}
	first, last := map[string]int{}, map[string]int{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		name := node.Content[i].Value
		if _, seen := first[name]; !seen {
			first[name] = i
		}
		last[name] = i
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind != yaml.ScalarNode || key.Tag == "!!merge" || last[key.Value] != i {
			continue
		}
		if earlier := first[key.Value]; earlier != i {
			repeated = append(repeated, RepeatedKey{path.With(key.Value), key.Line, key.Column, node.Content[earlier].Line})
		}
		repeated = append(repeated, repeatedIn(node.Content[i+1], path.With(key.Value))...)
	}
	return repeated
}
