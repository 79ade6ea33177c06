package model

import "slices"

// Fix says what to change.
type Fix struct {
	Description string `json:"description"`
	ValuesKey   string `json:"valuesKey,omitempty"`
	// Preview shows what --fix would write.
	Preview []Hunk `json:"-"`
	// Edits is empty where the change is not mechanical.
	Edits []Edit `json:"-"`
	// Effects are all that the change is meant to do to the rendered objects.
	Effects []Effect `json:"-"`
}

// Effect is a field that a fix is meant to change: the finding's own, or one that carries the value
// there, such as a key of a HelmRelease's values.
type Effect struct {
	// Object has its StableName.
	Object Ref
	// Field is spelt as by Path.String.
	Field string
	// Flag narrows Field, a container, to one more of its arguments.
	Flag string
	// Below marks a setting of a Kustomization or HelmRelease, which may change all that it applies.
	Below bool
}

// Hunk is a run of changed lines.
type Hunk struct {
	File string
	// Line is the first removed line, or the line that the added ones go in front of.
	Line           int
	Removed, Added []string
}

// Edit is a structural change to a file, so that several can follow each other.
type Edit struct {
	File   string
	Action Action
	// At starts with a document. Missing parents are made.
	At []Step
	// Value is JSON, except for ReplaceText.
	Value string
	// Line, Column and Old are for ReplaceText.
	Line, Column int
	Old          string
}

// Action is what an edit does.
type Action string

// The actions. Doing one twice changes no more than doing it once, except for RenameKey and ReplaceText.
const (
	SetField Action = "set"
	// EnsureField sets a field only if it is missing.
	EnsureField Action = "ensure"
	// AppendItem adds to a list, unless the list already holds an equal item.
	AppendItem Action = "append"
	// RenameKey gives the last key of At the name in Value.
	RenameKey Action = "rename"
	// ReplaceText is for files that are not YAML, such as templates.
	ReplaceText Action = "replace"
)

// Step is one move towards a field of a file.
type Step struct {
	Kind  StepKind
	Key   string
	Index int
}

// StepKind says what a step picks.
type StepKind string

// The kinds of step. After a string, DocumentStep leads into the YAML that the string holds.
const (
	DocumentStep StepKind = "document"
	KeyStep      StepKind = "key"
	ItemStep     StepKind = "item"
)

// Steps spells a path as the steps of an edit.
func (p Path) Steps() []Step {
	steps := make([]Step, len(p))
	for i, step := range p {
		if index, isIndex := step.(int); isIndex {
			steps[i] = Step{Kind: ItemStep, Index: index}
		} else if key, isKey := step.(string); isKey {
			steps[i] = Step{Kind: KeyStep, Key: key}
		}
	}
	return steps
}

// Equal reports whether two edits make the same change.
func (e Edit) Equal(other Edit) bool {
	return e.File == other.File && e.Action == other.Action && e.Value == other.Value &&
		e.Line == other.Line && e.Column == other.Column && e.Old == other.Old && slices.Equal(e.At, other.At)
}
