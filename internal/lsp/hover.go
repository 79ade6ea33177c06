package lsp

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// hover explains a variable, a values key or a field.
func (r request) hover(ctx context.Context) (any, error) {
	asked, err := r.asked(ctx)
	if err != nil {
		return nil, err
	}
	paragraphs, err := r.aboutVariable(ctx, asked)
	if len(paragraphs) == 0 && err == nil {
		paragraphs, err = r.aboutValuesKey(ctx, asked)
	}
	if len(paragraphs) == 0 && err == nil {
		var traces []*query.Trace
		traces, err = asked.TraceAt(ctx, r.text.position(r.name, r.Position))
		paragraphs = aboutTraces(traces, asked.Labels)
	}
	if len(paragraphs) == 0 {
		return nil, err
	}
	return &protocol.Hover{Contents: plain(strings.Join(paragraphs, "\n\n"))}, err
}

var variableUse = regexp.MustCompile(`\$+\{([_a-zA-Z]\w*)[^{}$]*\}?`)

// variable looks up the ${VARIABLE} under the cursor, if there is one.
func (r request) variable(ctx context.Context, asked *lint.Asked) ([]*query.Definition, error) {
	before, after := r.text.cut(r.Position)
	line := before + after
	for _, at := range variableUse.FindAllStringSubmatchIndex(line, -1) {
		if at[0] <= len(before) && len(before) < at[1] {
			return asked.VariableIn(ctx, r.name, line[at[2]:at[3]])
		}
	}
	return nil, nil
}

func (r request) aboutVariable(ctx context.Context, asked *lint.Asked) ([]string, error) {
	definitions, err := r.variable(ctx, asked)
	if len(definitions) == 0 {
		return nil, err
	}
	lines := []string{"${" + definitions[0].Name + "}"}
	for _, d := range definitions {
		lines = append(lines, valueLine(d.Where(asked.Labels), d.Set, d.Value)+from(d.Line))
	}
	return []string{strings.Join(lines, "\n")}, err
}

// aboutValuesKey has what each chart says about a key, and then its value in each cluster.
func (r request) aboutValuesKey(ctx context.Context, asked *lint.Asked) ([]string, error) {
	before, after := r.text.cut(r.Position)
	o := r.text.outlineTo(r.Position)
	if end := strings.IndexAny(after, ":,}]#"); !o.AfterKey && end >= 0 && after[end] == ':' {
		o = r.text.outlineTo(positionAfter(int(r.Position.Line), before+after[:end+1]))
	}
	if !o.AfterKey || yamlpos.IsBlank(before+after) || strings.Contains(" "+o.Rest, " #") {
		return nil, nil
	}
	keys, err := r.keysAt(ctx, o)
	if err != nil || !r.mayBeValues(o) {
		return nil, err
	}
	var paragraphs []string
	for _, key := range keys {
		if manual := key.Manual(); manual.Known && !slices.Contains(paragraphs, describe(manual, key.Chart)) {
			paragraphs = append(paragraphs, describe(manual, key.Chart))
		}
	}
	blocks, err := asked.Blocks(ctx, r.name)
	if err != nil {
		return nil, err
	}
	var key model.Path
	blocks = slices.DeleteFunc(blocks, func(b query.Block) bool {
		below, _ := r.text.blockOf(b).keyAt(o)
		if len(below) > 0 {
			key = below
		}
		return len(below) == 0
	})
	traces, err := asked.TraceKey(ctx, blocks, key)
	return append(paragraphs, aboutTraces(traces, asked.Labels)...), err
}

// aboutTraces has a paragraph for each field, with a line for each of its values.
func aboutTraces(traces []*query.Trace, labels model.Labels) []string {
	var titles, paragraphs []string
	for _, trace := range traces {
		title := trace.Field + " of " + trace.Object.String()
		if !slices.Contains(titles, title) {
			titles, paragraphs = append(titles, title), append(paragraphs, title)
		}
		line := valueLine(trace.Where(labels), trace.Set, trace.Value)
		if trace.Default {
			line += ", the chart's default"
		} else if trace.Set {
			line += from(trace.Line)
		}
		paragraphs[slices.Index(titles, title)] += "\n" + line
	}
	return paragraphs
}

func valueLine(clusters string, isSet bool, value any) string {
	shown := "not set"
	if model.IsUnknown(model.Text(value)) {
		shown = "not known from Git"
	} else if isSet {
		shown = spell(value)
	}
	return "  " + clusters + ": " + shown
}

func from(line query.Line) string {
	if line.Location.Line == 0 || line.Indirect {
		return ""
	}
	return fmt.Sprintf(", from %s:%d", line.Location.File, line.Location.Line)
}

// definition goes to what a variable, a reference or a path names, in each cluster.
func (r request) definition(ctx context.Context) (any, error) {
	targets, err := r.targets(ctx)
	found, places := []protocol.Location{}, r.locations()
	for _, target := range targets {
		if location, placed := places.of(target); placed && !slices.Contains(found, location) {
			found = append(found, location)
		}
	}
	return found, err
}

func (r request) targets(ctx context.Context) ([]model.Position, error) {
	at := r.text.position(r.name, r.Position)
	if files := r.kustomizationEntry(at); files != nil {
		return files, nil
	}
	asked, err := r.asked(ctx)
	if err != nil {
		return nil, err
	}
	definitions, err := r.variable(ctx, asked)
	if len(definitions) == 0 && err == nil {
		return asked.Targets(ctx, at)
	}
	var targets []model.Position
	for _, definition := range definitions {
		targets = append(targets, definition.Location)
	}
	return targets, err
}

// kustomizationEntry lists the files that an entry of a kustomization file could name. It needs no render, and so
// also works in a folder that no cluster reads.
func (r request) kustomizationEntry(at model.Position) (files []model.Position) {
	if !kustomization.IsFile(r.name) {
		return nil
	}
	data := []byte(r.text.String())
	file, err := yamlpos.Parse(data)
	if err != nil || len(file.Documents()) == 0 {
		return nil
	}
	for _, reference := range kustomization.ReferencesIn(data) {
		node, name := file.Documents()[0].Get(reference.Field...), reference.From(r.name)
		if node == nil || !node.Span().Covers(at) || !filepath.IsLocal(name) {
			continue
		}
		for _, base := range append([]string{""}, kustomization.Names...) {
			files = append(files, model.Position{File: path.Join(name, base), Line: 1, Column: 1, EndColumn: 1})
		}
	}
	return files
}
