// Package facts prepares the published facts that the rules decide on. Its keys are frozen; new
// facts go into a package below eval/facts.
//
// A field reaches Rego under its json tag. A nil list or map is an empty one; a nil pointer, and a
// zero field tagged omitempty or omitzero, is absent. Doc comments become the schema's descriptions.
package facts

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
)

// Input is what a rule sees as `input`. The sections' keys share one level.
type Input struct {
	Core
	Admission
	Hooks
	Ports
	Wiring
	Changes
	Live
}

// Source is what the sections are built from.
type Source struct {
	Cluster    *model.Cluster
	Rerenderer model.Rerenderer
	Head       *Revision
	// Base and BaseRerenderer are nil without a base revision.
	BaseRerenderer model.Rerenderer
	Base           *Revision
	// History is nil where the lines of the change are not known.
	History model.History
	// Options holds each rule's options by the rule's name: the config's over the defaults.
	Options map[string]map[string]any
	// Settings holds the options that shape facts, by the type that their rule's METADATA gives them.
	Settings map[OptionType]any
	// Needs holds the keys of the input and the families of facts that a rule will read.
	Needs map[string]bool
	// Server may be nil. Answers asks it.
	Server Server
	// Registry is nil unless the user lets gitlint ask about images.
	Registry Registry

	asked, sifted sync.Once
	answers       *model.Answers
	serverErr     error
}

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

// Build prepares Core, and each other section of which a key is needed.
func Build(ctx context.Context, source *Source) (*Input, error) {
	in := &Input{Core: buildCore(source)}
	var err error
	if needed[Admission](source) {
		if in.Admission, err = buildAdmission(source); err != nil {
			return nil, fmt.Errorf("check admission: %w", err)
		}
	}
	if needed[Hooks](source) {
		if in.Hooks, err = buildHooks(ctx, source); err != nil {
			return nil, fmt.Errorf("read hooks: %w", err)
		}
	}
	if needed[Ports](source) {
		if in.Ports, err = buildPorts(ctx, source); err != nil {
			return nil, fmt.Errorf("read ports: %w", err)
		}
	}
	if needed[Wiring](source) {
		if in.Wiring, err = buildWiring(ctx, source); err != nil {
			return nil, fmt.Errorf("read Flux objects: %w", err)
		}
	}
	if needed[Changes](source) {
		if in.Changes, err = buildChanges(ctx, source); err != nil {
			return nil, fmt.Errorf("compare with the base: %w", err)
		}
	}
	if needed[Live](source) {
		if in.Live, err = buildLive(ctx, source); err != nil {
			return nil, fmt.Errorf("compare with the snapshot: %w", err)
		}
	}
	return in, nil
}

func needed[Section any](source *Source) bool {
	for field := range reflect.TypeFor[Section]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); source.Needs[key] {
			return true
		}
	}
	return false
}
