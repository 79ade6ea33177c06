package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Remedy is how the rendered object should look for the finding to go.
type Remedy struct {
	Kind RemedyKind
	// Set lists fields of At.Object, or values keys where At.Values is used.
	Set []Setting
	// Flag is an argument that the container at At.Path lacks, such as "--port". FlagValue is used
	// where no value has been chosen yet.
	Flag, FlagValue string
	// Rename is the name that the last key of At.Path, or of At.Values, should have.
	Rename string
	// StartingPoints marks sizes that the rule had to choose.
	StartingPoints bool
}

// RemedyKind is what a rule says of the values in Remedy.Set.
type RemedyKind int

const (
	// PlainValues are numbers, switches, amounts and keywords. Any other text among them counts as a near miss.
	PlainValues RemedyKind = iota
	// LiteralText is right as the rule states it, and was not picked for its likeness to what is written.
	LiteralText
	// NearMissValues are what the author may have meant.
	NearMissValues
)

// Setting is a value for a field.
type Setting struct {
	Path  Path `json:"path"`
	Value any  `json:"value"`
}

// Guesses reports whether the verdict's remedy may be a guess at a name, which --fix never writes.
func (v Verdict) Guesses() bool {
	remedy := v.Remedy
	switch {
	case remedy == nil:
		return false
	case remedy.Rename != "":
		written := slices.Concat(v.At.Path, v.At.Values)
		return !strings.EqualFold(Text(written.Last()), remedy.Rename)
	case remedy.Kind == PlainValues:
		return slices.ContainsFunc(remedy.Set, Setting.mayName)
	}
	return remedy.Kind != LiteralText
}

var (
	// amountOrKeyword matches text such as 512Mi, 1h30m, 25% and IfNotPresent.
	amountOrKeyword = regexp.MustCompile(`^(([0-9.]+([numskhMGTPE%]|ms|[KMGTPE]i|[eE]-?[0-9]+)?)+|([A-Z][a-z]+)+)$`)
	namingField     = regexp.MustCompile(`(?i)(name|namespace|kind|key|path|port)s?$`)
	labelsField     = regexp.MustCompile(`(?i)(labels|selector)$`)
)

// mayName reports whether a setting holds text that could be the name of something.
func (s Setting) mayName() bool {
	found := false
	WalkLeaves(s.Value, func(below Path, leaf any) {
		text, isText := leaf.(string)
		keys := slices.DeleteFunc(s.Path.With(below...), func(step any) bool { return Text(step) == "" })
		inLabels := slices.ContainsFunc(keys, func(key any) bool { return labelsField.MatchString(Text(key)) })
		inName := namingField.MatchString(keys.LastKey())
		found = found || isText && (inLabels || inName || !amountOrKeyword.MatchString(text))
	})
	return found
}

// Fix says what to change.
type Fix struct {
	Description string `json:"description"`
	ValuesKey   string `json:"valuesKey,omitempty"`
	// Preview shows the edits, or those of the suggestion.
	Preview []Hunk `json:"-"`
	// Edits are what --fix tries. They are empty where the change is not mechanical, or is a guess.
	Edits []Edit `json:"-"`
	// Effects are all that Edits are meant to do to the rendered objects.
	Effects []Effect `json:"-"`
	// Suggestion is set in place of Edits where the remedy is a guess.
	Suggestion *Suggestion `json:"-"`
}

// Suggestion writes what the author may have meant. Only a person can accept it.
type Suggestion struct{ Edits []Edit }

// Effect is a field that a fix is meant to change: the finding's own, or one that carries the value
// there, such as a key of a HelmRelease's values.
type Effect struct {
	// Object has its StableName, and no API version.
	Object Ref
	// Field is spelt as by Path.String.
	Field string
	// Flag narrows Field, a container, to one more of its arguments.
	Flag string
	// Below marks a field that the rule itself asks for. On a Kustomization or HelmRelease, it may
	// change all that the object applies.
	Below bool
}

// EffectOn is the effect on one field.
func EffectOn(object *Object, field Path) Effect {
	ref := object.Ref
	ref.APIVersion, ref.Name = "", cmp.Or(object.StableName, ref.Name)
	return Effect{Object: ref, Field: field.String()}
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
