// Package facts prepares the published input, and what all families of facts share. Each family is a
// package below it, which only built-in rules read.
//
// A field reaches Rego under its json tag. A nil list or map is an empty one; a nil pointer, and a
// zero field tagged omitempty or omitzero, is absent. Doc comments become the schema's descriptions.
package facts

import (
	"context"
	"iter"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// History relates rendered quantities to the lines of a change. Its places have a file and a line.
type History interface {
	// Survivor finds the line that gave a quantity of the base its value, if the work tree still has it.
	Survivor(ctx context.Context, inBase model.Place, quantity string) (*model.Place, error)
	// Wrote finds the line that gives a quantity its value, if the change wrote that line.
	Wrote(ctx context.Context, at model.Place, quantity string) (*model.Place, error)
}

// Siblings renders other clusters of the repository, one by one. That costs much, so ask only about what a
// change brings, and stop at the first answer.
type Siblings func(ctx context.Context) iter.Seq2[*model.Cluster, error]

// Source is what the facts are built from.
type Source struct {
	Cluster    *model.Cluster
	Rerenderer model.Rerenderer
	Head       *Revision
	// Base and BaseRerenderer are nil without a base revision.
	BaseRerenderer model.Rerenderer
	Base           *Revision
	// Change relates Base to Head. It is nil without a base revision.
	Change *cluster.Change
	// TouchedGaps has the unrendered Kustomizations and ResourceSets whose files or inputs the change alters.
	TouchedGaps map[*model.Object]bool
	// Root and BaseRoot are nil for a remote cluster.
	Root, BaseRoot *cluster.Root
	// HasBranch reports whether the clone knows a branch. It is set with BaseRoot.
	HasBranch func(ctx context.Context, branch string) (bool, error)
	// Siblings is never nil.
	Siblings Siblings
	// History is nil where the lines of the change are not known.
	History History
	// Options holds each rule's options by the rule's name: the config's over the defaults.
	Options map[string]map[string]any
	// Settings holds the options that shape facts, by the type that their rule's METADATA gives them.
	Settings map[OptionType]any
	// Needs holds the keys of the input and the families of facts that a rule will read.
	Needs map[string]bool
	// Answers is what the API server says to Head's objects. It is empty unless the family's row in eval's table
	// has readingAnswers.
	Answers model.Answers
	// Registry is nil unless the user lets gitlint ask about images.
	Registry Registry
}

// OptionType is what a rule's METADATA calls an option that shapes facts, under `types`. Go reads
// the option by its type, and so need not know the rule.
type OptionType string

// Place names a field. A rule can use it as a finding's `at`.
type Place struct {
	// Object is a key of input.objects or input.owners.
	Object string     `json:"object,omitempty"`
	Path   model.Path `json:"path,omitempty"`
	// Values names a key of a HelmRelease's values.
	Values model.Path `json:"values,omitempty"`
	// File is a path in the repository, from whose top Path then leads.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Text narrows the place to its first occurrence in the field.
	Text string `json:"text,omitempty"`
	// Base marks an object of the base revision.
	Base bool `json:"base,omitempty"`
	// Label says what a related place is.
	Label string `json:"label,omitempty"`
}

// Place converts a place for Rego.
func (s *Source) Place(at model.Place) Place {
	facts := s.Head
	if at.InBase {
		facts = s.Base
	}
	return Place{
		Object: facts.Key(at.Object), Path: at.Path, Values: at.Values, File: at.File,
		Line: at.Line, Column: at.Column, Text: at.Text, Base: at.InBase, Label: at.Label,
	}
}

// NewSource indexes a cluster and its base, which may be nil.
func NewSource(head, base *model.Cluster) *Source {
	source := &Source{
		Cluster: head, Head: RevisionOf(head), Base: RevisionOf(base),
		Options: map[string]map[string]any{}, Settings: map[OptionType]any{}, Needs: map[string]bool{},
		Siblings: func(context.Context) iter.Seq2[*model.Cluster, error] {
			return func(func(*model.Cluster, error) bool) {}
		},
	}
	if base != nil {
		source.Change = cluster.NewChange(base, head)
	}
	return source
}
