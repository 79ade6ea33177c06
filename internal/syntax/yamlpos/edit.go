package yamlpos

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/model"
)

// The reasons why an edit is refused.
var (
	errNoPlace  = errors.New("the place to edit is not there")
	errTaken    = errors.New("the mapping already has a key of that name")
	errUnproved = errors.New("the field cannot be changed without changing something else")
)

// change is an edit in terms of one file: at target, either put a value or add to what is there.
// It has no target where there is nothing to do.
type change struct {
	target *Node
	value  *yaml.Node
	adds   bool
	// ways are the splices that may make the change, best first.
	ways []splice
}

// changeFor works out an edit of a document. The steps lead on from its top.
func (n *Node) changeFor(steps []model.Step, action model.Action, value *yaml.Node, style layout) (change, error) {
	node, rest := n, steps
	for len(rest) > 0 {
		if action == model.RenameKey && len(rest) == 1 {
			return node.renaming(rest[0], value, style)
		}
		child := node.child(rest[0])
		if child == nil {
			break
		}
		node, rest = child, rest[1:]
	}
	if len(rest) > 0 && rest[0].Kind == model.DocumentStep {
		return node.changeInside(rest, action, value, style)
	}
	if action == model.RenameKey {
		return change{}, errNoPlace
	}
	planned, err := plan(node, rest, action, value)
	if planned.adds {
		planned.ways = node.insertions(planned.value, style)
	} else if planned.target != nil {
		planned.ways = node.replacements(planned.value, style)
	}
	return planned, err
}

// renaming changes a key of a mapping, and leaves its value and comments alone.
func (n *Node) renaming(key model.Step, name *yaml.Node, style layout) (change, error) {
	entry := n.entry(key)
	if entry == nil || entry.key == nil {
		return change{}, errNoPlace
	}
	if n.child(keyStep(name.Value)) != nil {
		return change{}, errTaken
	}
	old := entry.keyNode()
	way := splice{old.start(), old.end(), old.spellLikeBefore(name.Value, style.flow(name))}
	return change{target: old, value: name, ways: []splice{way}}, nil
}

// changeInside edits the YAML that a string holds.
func (n *Node) changeInside(steps []model.Step, action model.Action, value *yaml.Node, style layout) (change, error) {
	inner, err := parse(n.Text())
	if err != nil {
		return change{}, err
	}
	if steps[0].Index < 0 || steps[0].Index >= len(inner.documents) {
		return change{}, errNoPlace
	}
	top := inner.documents[steps[0].Index]
	planned, err := top.changeFor(steps[1:], action, value, layoutOf(top.yaml))
	if err != nil || planned.target == nil {
		return change{}, err
	}
	edited, made, err := inner.firstProved(planned)
	if err != nil {
		return change{}, err
	}
	text := stringNode(edited.lines.text)
	return change{target: n, value: text, ways: n.rewrites(made, text, style)}, nil
}

// plan turns an edit of the field that lies rest below node into a change at node.
func plan(node *Node, rest []model.Step, action model.Action, value *yaml.Node) (change, error) {
	holdsValue := func(n *Node) bool { return sameNode(n.yaml, value, nil) }
	switch {
	case len(rest) == 0 && action == model.EnsureField,
		len(rest) == 0 && action == model.SetField && holdsValue(node),
		len(rest) == 0 && action == model.AppendItem && slices.ContainsFunc(node.Items(), holdsValue):
		return change{}, nil
	case len(rest) == 0 && action == model.SetField:
		return change{target: node, value: value}, nil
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
			return change{}, errNoPlace
		}
	}
	if node.yaml.Kind != value.Kind && node.yaml.ShortTag() != "!!null" {
		return change{}, errNoPlace
	}
	return change{target: node, value: value, adds: node.size() > 0}, nil
}

// firstProved makes a change in the first way that is proved.
func (f *File) firstProved(planned change) (*File, splice, error) {
	for _, way := range planned.ways {
		if edited := f.proved(changes{planned.target.yaml: planned}, way); edited != nil {
			return edited, way, nil
		}
	}
	return nil, splice{}, errUnproved
}

// changes has each change under its target.
type changes map[*yaml.Node]change

// proved returns the file after splices if it then reads as before but for the changes, and else nil.
func (f *File) proved(planned changes, splices ...splice) *File {
	text, apart := spliced(f.lines.text, splices)
	edited, err := parse(text)
	same := func(before, after *Node) bool { return sameNode(before.yaml, after.yaml, planned) }
	if !apart || err != nil || !slices.EqualFunc(f.documents, edited.documents, same) {
		return nil
	}
	return edited
}

// sameNode reports whether after is before with the changes made.
func sameNode(before, after *yaml.Node, planned changes) bool {
	if before.Anchor != after.Anchor {
		return false
	}
	if change, isTarget := planned[before]; isTarget {
		return change.madeIn(after)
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
		return sameNode(&wanted, after, nil)
	}
	old := c.target.yaml.Content
	wanted.Content = slices.Concat(old, c.value.Content)
	if matches := sameNode(&wanted, after, nil); matches || wanted.Kind != yaml.MappingNode {
		return matches
	}
	wanted.Content = slices.Concat(old[:len(old)-2], c.value.Content, old[len(old)-2:])
	return sameNode(&wanted, after, nil)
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
