package yamlpos

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/model"
)

// The reasons why an edit is refused.
const (
	errNoPlace  = editError("the place to edit is not there")
	errTaken    = editError("the mapping already has a key of that name")
	errUnproved = editError("the field cannot be changed without changing something else")
)

type editError string

func (e editError) Error() string { return string(e) }

// change is an edit in terms of one file: at target, either put a value or add to what is there.
type change struct {
	target *Node
	value  *yaml.Node
	adds   bool
}

// edit returns the file after an edit, and the splice that made it. Nothing to do gives f itself.
func (f *File) edit(steps []model.Step, action model.Action, value *yaml.Node) (*File, splice, error) {
	if len(steps) == 0 || steps[0].Kind != model.DocumentStep || steps[0].Index < 0 || steps[0].Index >= len(f.documents) {
		return nil, splice{}, errNoPlace
	}
	node, rest := f.documents[steps[0].Index], steps[1:]
	style := layoutOf(node.yaml)
	for len(rest) > 0 {
		if action == model.RenameKey && len(rest) == 1 {
			return f.rename(node, rest[0], value, style)
		}
		child := node.child(rest[0])
		if child == nil {
			break
		}
		node, rest = child, rest[1:]
	}
	if len(rest) > 0 && rest[0].Kind == model.DocumentStep {
		return f.editInside(node, rest, action, value, style)
	}
	if action == model.RenameKey {
		return nil, splice{}, errNoPlace
	}
	planned, needed, err := plan(node, rest, action, value)
	if err != nil || !needed {
		return f, splice{}, err
	}
	if planned.adds {
		return f.firstProved(planned, node.insertions(planned.value, style))
	}
	return f.firstProved(planned, node.replacements(planned.value, style))
}

// rename changes a key, and leaves its value and comments alone.
func (f *File) rename(parent *Node, key model.Step, name *yaml.Node, style layout) (*File, splice, error) {
	entry := parent.entry(key)
	if entry == nil || entry.key == nil {
		return nil, splice{}, errNoPlace
	}
	if parent.child(model.Step{Kind: model.KeyStep, Key: name.Value}) != nil {
		return nil, splice{}, errTaken
	}
	old := entry.keyNode()
	return f.firstProved(change{target: old, value: name}, []splice{{old.start(), old.end(), old.spellLikeBefore(name.Value, style.flow(name))}})
}

func (f *File) editInside(host *Node, steps []model.Step, action model.Action, value *yaml.Node, style layout) (*File, splice, error) {
	inner, err := parse(host.Text())
	if err != nil {
		return nil, splice{}, err
	}
	edited, made, err := inner.edit(steps, action, value)
	if err != nil || edited == inner {
		return f, splice{}, err
	}
	text := stringNode(edited.lines.text)
	return f.firstProved(change{target: host, value: text}, host.rewrites(made, text, style))
}

// plan turns an edit of the field that lies rest below node into a change at node.
func plan(node *Node, rest []model.Step, action model.Action, value *yaml.Node) (planned change, needed bool, err error) {
	holdsValue := func(n *Node) bool { return sameNode(n.yaml, value, change{}) }
	switch {
	case len(rest) == 0 && action == model.EnsureField,
		len(rest) == 0 && action == model.SetField && holdsValue(node),
		len(rest) == 0 && action == model.AppendItem && slices.ContainsFunc(node.Items(), holdsValue):
		return change{}, false, nil
	case len(rest) == 0 && action == model.SetField:
		return change{target: node, value: value}, true, nil
	case action == model.AppendItem:
		value = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{value}}
	}
	for i, step := range slices.Backward(rest) {
		switch {
		case step.Kind == model.KeyStep:
			value = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{stringNode(step.Key), value}}
		case step.Kind == model.ItemStep && (i == 0 && step.Index == node.size() || i > 0 && step.Index == 0):
			value = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{value}}
		default:
			return change{}, false, errNoPlace
		}
	}
	if node.yaml.Kind != value.Kind && node.yaml.ShortTag() != "!!null" {
		return change{}, false, errNoPlace
	}
	return change{target: node, value: value, adds: node.size() > 0}, true, nil
}

// firstProved takes the first splice after which the file reads as before but for the change.
func (f *File) firstProved(planned change, ways []splice) (*File, splice, error) {
	for _, way := range ways {
		edited, err := parse(way.apply(f.lines.text))
		if err == nil && slices.EqualFunc(f.documents, edited.documents, func(before, after *Node) bool {
			return sameNode(before.yaml, after.yaml, planned)
		}) {
			return edited, way, nil
		}
	}
	return nil, splice{}, errUnproved
}

// sameNode reports whether after is before with the change made.
func sameNode(before, after *yaml.Node, planned change) bool {
	if before.Anchor != after.Anchor {
		return false
	}
	if planned.target != nil && before == planned.target.yaml {
		return planned.madeIn(after)
	}
	switch {
	case before.Kind != after.Kind:
		return false
	case before.Kind == yaml.ScalarNode:
		return before.Value == after.Value && before.ShortTag() == after.ShortTag()
	case before.Kind == yaml.AliasNode:
		return before.Value == after.Value
	}
	return slices.EqualFunc(before.Content, after.Content, func(a, b *yaml.Node) bool { return sameNode(a, b, planned) })
}

func (c change) madeIn(after *yaml.Node) bool {
	wanted := *c.value
	wanted.Anchor = after.Anchor
	if !c.adds {
		return sameNode(&wanted, after, change{})
	}
	old := c.target.yaml.Content
	wanted.Content = slices.Concat(old, c.value.Content)
	if matches := sameNode(&wanted, after, change{}); matches || wanted.Kind != yaml.MappingNode {
		return matches
	}
	wanted.Content = slices.Concat(old[:len(old)-2], c.value.Content, old[len(old)-2:])
	return sameNode(&wanted, after, change{})
}

func stringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func parseValue(json string) (*yaml.Node, error) {
	values, err := parseDocuments(json)
	if err != nil {
		return nil, fmt.Errorf("read the new value: %w", err)
	}
	if len(values) != 1 {
		return nil, errors.New("an edit needs one new value")
	}
	return values[0], nil
}
