package helm

import (
	"context"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// RunTemplates runs work within the limits that hold for a chart. work is given a function that runs a
// template with the delimiters, where a missing key is an error.
func (r *Renderer) RunTemplates(ctx context.Context, left, right string, work func(run func(text string, funcs map[string]any) (string, error)) error) error {
	if err := r.Slots.Take(ctx); err != nil {
		return err
	}
	defer r.Slots.Free()
	result := r.bounded(ctx, func(g *guard) *Result {
		budget := maxOutputBytes
		err := work(func(text string, funcs map[string]any) (string, error) {
			parsed, err := template.New("template").Delims(left, right).Option("missingkey=error").Funcs(funcs).Funcs(boundedFuncs()).Parse(text)
			if err != nil {
				return "", err
			}
			for _, defined := range parsed.Templates() {
				addWrites(defined.Root)
			}
			out := &guardedWriter{guard: g, budget: &budget}
			err = parsed.Execute(out, nil)
			return out.text.String(), err
		})
		if err != nil {
			return &Result{Failure: manifest.FailureOf(err)}
		}
		return &Result{}
	})
	if result.Failure != nil {
		return result.Failure
	}
	return ctx.Err()
}

// addWrites starts each block with an empty text, so that even a silent loop meets the writer.
func addWrites(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		var branch *parse.BranchNode
		switch n := node.(type) {
		case *parse.IfNode:
			branch = &n.BranchNode
		case *parse.RangeNode:
			branch = &n.BranchNode
		case *parse.WithNode:
			branch = &n.BranchNode
		default:
			continue
		}
		addWrites(branch.List)
		addWrites(branch.ElseList)
	}
	list.Nodes = append([]parse.Node{&parse.TextNode{NodeType: parse.NodeText}}, list.Nodes...)
}

type guardedWriter struct {
	guard  *guard
	budget *int
	text   strings.Builder
}

func (w *guardedWriter) Write(data []byte) (int, error) {
	if *w.budget -= len(data); *w.budget < 0 {
		return 0, &model.LimitError{What: "the templates' output", Limit: "64 MiB"}
	}
	w.guard.step()
	return w.text.Write(data)
}
