package yamlpos

import (
	"cmp"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
)

// File is parsed YAML: a file, or the text of a string in another File. It is safe for concurrent use.
type File struct {
	lines     lines
	yamlLines lines
	documents []*Node
	anchors   func() anchors
	// host is the string that holds this text, and hostOffsets says where each byte lies in its file.
	host        *Node
	hostOffsets []int
	// offsets has those of each long string.
	offsets once.Map[*yaml.Node, []int]
}

// Parse reads every document of a file. Its error is a *Problem.
func Parse(data []byte) (*File, error) { return parse(decode(data)) }

func parse(text string) (*File, error) {
	tops, err := parseDocuments(text)
	if err != nil {
		return nil, syntaxProblem(text)
	}
	if problem := checkLimits(text, tops); problem != nil {
		return nil, problem
	}
	index := indexLines(text)
	file := &File{lines: index, yamlLines: index}
	if len(index.tails) > 0 { // The parser's own line breaks are not ASCII.
		file.yamlLines = indexYAMLLines(text)
	}
	for i, top := range tops {
		step := model.Step{Kind: model.DocumentStep, Index: i}
		file.documents = append(file.documents, &Node{file: file, yaml: top, step: step})
	}
	file.anchors = sync.OnceValue(func() anchors { return anchors{}.add(file.documents) })
	return file, nil
}

// anchors has each node that an alias can name.
type anchors map[*yaml.Node]*Node

func (a anchors) add(nodes []*Node) anchors {
	for _, node := range nodes {
		if node.yaml.Anchor != "" {
			a[node.yaml] = node
		}
		a.add(node.written())
	}
	return a
}

// Documents returns the top of each document, empty ones included. A nil File has none.
func (f *File) Documents() []*Node {
	if f == nil {
		return nil
	}
	return f.documents
}

// Node is a value where it is written: what an alias or a merge key brings lies at its anchor.
// The methods that look something up accept a nil Node, and return nil for what is not there.
type Node struct {
	file   *File
	yaml   *yaml.Node
	parent *Node
	// key is nil unless the parent is a mapping.
	key  *yaml.Node
	step model.Step
}

// size is the number of entries or items that are written in a collection.
func (n *Node) size() int {
	if n.yaml.Kind == yaml.MappingNode {
		return len(n.yaml.Content) / 2
	}
	return len(n.yaml.Content)
}

// at returns the value of an entry, or an item, without following an alias.
func (n *Node) at(i int) *Node {
	if n.yaml.Kind == yaml.SequenceNode {
		return &Node{file: n.file, yaml: n.yaml.Content[i], parent: n, step: model.Step{Kind: model.ItemStep, Index: i}}
	}
	key := n.yaml.Content[2*i]
	return &Node{file: n.file, yaml: n.yaml.Content[2*i+1], parent: n, key: key, step: keyStep(resolve(key).Value)}
}

func keyStep(key string) model.Step { return model.Step{Kind: model.KeyStep, Key: key} }

func (n *Node) written() []*Node {
	children := make([]*Node, n.size())
	for i := range children {
		children[i] = n.at(i)
	}
	return children
}

// own returns the child that is written in n itself. Of repeated keys the last counts, as in Helm.
func (n *Node) own(step model.Step) *Node {
	switch {
	case step.Kind == model.ItemStep && n.yaml.Kind == yaml.SequenceNode && step.Index >= 0 && step.Index < n.size():
		return n.at(step.Index)
	case step.Kind == model.KeyStep && n.yaml.Kind == yaml.MappingNode:
		for i := n.size() - 1; i >= 0; i-- {
			if resolve(n.yaml.Content[2*i]).Value == step.Key {
				return n.at(i)
			}
		}
	}
	return nil
}

func (n *Node) resolved() *Node {
	if n.yaml.Kind != yaml.AliasNode {
		return n
	}
	return cmp.Or(n.file.anchors()[n.yaml.Alias], n)
}

// merged lists the mappings that a merge key brings in, strongest first.
func (n *Node) merged() []*Node {
	merge := n.own(keyStep("<<"))
	if merge == nil || merge.key.Tag != "!!merge" {
		return nil
	}
	if merge = merge.resolved(); merge.yaml.Kind == yaml.SequenceNode {
		return merge.Items()
	}
	return []*Node{merge}
}

// entry is a child where its key is written, even if its value is an alias.
func (n *Node) entry(step model.Step) *Node {
	if child := n.own(step); child != nil {
		return child
	}
	for _, source := range n.merged() {
		if child := source.entry(step); child != nil {
			return child
		}
	}
	return nil
}

func (n *Node) child(step model.Step) *Node {
	if child := n.entry(step); child != nil {
		return child.resolved()
	}
	return nil
}

// Entry is what a mapping holds under a key. Unlike Get, it stays at the key where the value is an alias.
func (n *Node) Entry(key string) *Node {
	if n == nil {
		return nil
	}
	return n.entry(keyStep(key))
}

// HasKey reports whether the node is written under this key.
func (n *Node) HasKey(key string) bool { return n != nil && n.key != nil && n.step.Key == key }

// Find follows a path as far as it leads, and returns the steps that are left.
func (n *Node) Find(path model.Path) (*Node, model.Path) {
	if n == nil {
		return nil, path
	}
	for i, step := range path.Steps() {
		child := n.child(step)
		if child == nil {
			return n, path[i:]
		}
		n = child
	}
	return n, nil
}

// Get follows keys and indexes.
func (n *Node) Get(path ...any) *Node {
	if found, rest := n.Find(path); len(rest) == 0 {
		return found
	}
	return nil
}

// Items returns the items of a list.
func (n *Node) Items() []*Node {
	if n == nil || n.yaml.Kind != yaml.SequenceNode {
		return nil
	}
	items := n.written()
	for i, item := range items {
		items[i] = item.resolved()
	}
	return items
}

// IsScalar reports whether the node is there and is neither a mapping nor a list.
func (n *Node) IsScalar() bool { return n != nil && n.yaml.Kind == yaml.ScalarNode }

// Text is a scalar's text, whatever its type, and "" for anything else.
func (n *Node) Text() string {
	if !n.IsScalar() {
		return ""
	}
	return n.yaml.Value
}

// Value decodes the node. Numbers are int64 or float64, as in a manifest.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	switch n.yaml.Kind {
	case yaml.SequenceNode:
		items := make([]any, n.size())
		for i, item := range n.Items() {
			items[i] = item.Value()
		}
		return items
	case yaml.MappingNode:
		fields := make(map[string]any, n.size())
		n.addFields(fields)
		return fields
	default:
		return scalarValue(resolve(n.yaml))
	}
}

func (n *Node) addFields(fields map[string]any) {
	for _, source := range slices.Backward(n.merged()) {
		if source.yaml.Kind == yaml.MappingNode {
			source.addFields(fields)
		}
	}
	for _, child := range n.written() {
		if child.key.Tag != "!!merge" {
			fields[child.step.Key] = child.resolved().Value()
		}
	}
}

func scalarValue(node *yaml.Node) any {
	var value any
	if tag := node.ShortTag(); tag == "!!str" || tag == "!!timestamp" || node.Decode(&value) != nil {
		return node.Value
	}
	if number, isInt := value.(int); isInt {
		return int64(number)
	}
	return value
}

// Inner parses the YAML that a string holds. Its nodes have their spans and addresses in the outermost file.
func (n *Node) Inner() (*File, error) {
	inner, err := parse(n.Text())
	if err != nil {
		return nil, err
	}
	if n.IsScalar() {
		inner.host, inner.hostOffsets = n, n.offsets()
	}
	return inner, nil
}

// Address leads from the outermost file to the node, for an edit.
func (n *Node) Address() []model.Step {
	var steps []model.Step
	for n != nil {
		steps = append(steps, n.step)
		if n.parent == nil {
			n = n.file.host
		} else {
			n = n.parent
		}
	}
	slices.Reverse(steps)
	return steps
}
