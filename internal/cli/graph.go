package cli

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/report"
)

func (s *session) graph(ctx context.Context) error {
	return s.withAsked(ctx, nil, func(asked *lint.Asked) ([]model.Ref, error) {
		graphs, err := asked.Graph()
		if err != nil {
			return nil, err
		}
		language, isDrawn := languages[s.format]
		d := drawing{language: language, out: s.stdout}
		s.stdout.printf("%s", language.start)
		_, err = printAnswers(s, asked, graphs, func(graph *query.Graph, clusters string) error {
			if isDrawn {
				d.draw(graph, clusters)
				return nil
			}
			if graph != graphs[0] {
				s.line("")
			}
			s.line("%s:", clusters)
			s.printTree(graph)
			return nil
		})
		s.stdout.printf("%s", language.end)
		return nil, err // A graph rests on all owners.
	})
}

// printTree indents each owner below its maker.
func (s *session) printTree(graph *query.Graph) {
	made, isHere := map[string][]query.Node{}, map[string]bool{}
	for _, node := range graph.Owners {
		made[node.MadeBy], isHere[node.ID] = append(made[node.MadeBy], node), true
	}
	var printNode func(node query.Node, indent string, notes ...string)
	printNode = func(node query.Node, indent string, notes ...string) {
		children := made[node.ID]
		notes = append(notes, spellWaits(node, children)...)
		s.line("%s%s%s  %s", indent, node.ID, remarkOn(node), strings.Join(notes, "; "))
		delete(made, node.ID) // Masked names may be alike.
		for _, child := range children {
			printNode(child, indent+"  ")
		}
	}
	for _, node := range graph.Owners {
		if node.MadeBy == "" {
			printNode(node, "  ")
		} else if !isHere[node.MadeBy] { // The maker is in the hub.
			printNode(node, "  ", "made by "+node.MadeBy)
		}
	}
	for _, ring := range graph.Cycles {
		s.line("  These wait for each other: %s", strings.Join(ring, ", "))
	}
}

// spellWaits leaves out the kind and the namespace of others, where they are the owner's own.
func spellWaits(node query.Node, children []query.Node) (notes []string) {
	kind, _, _ := strings.Cut(node.ID, "/")
	names, checked := map[string][]string{}, map[string]bool{}
	for _, wait := range node.WaitsFor {
		name := strings.TrimPrefix(strings.TrimPrefix(wait.ID, path.Dir(node.ID)+"/"), kind+"/")
		names[wait.Why] = append(names[wait.Why], name+remarkOnWait(wait))
		if wait.Why == cluster.ByHealth {
			checked[wait.ID] = true
		}
	}
	if needed := names[cluster.ByDependsOn]; needed != nil {
		notes = append(notes, "after "+strings.Join(needed, ", "))
	}
	switch isUnchecked := func(child query.Node) bool { return !checked[child.ID] }; {
	case len(checked) == 0:
	case len(checked) == len(children) && !slices.ContainsFunc(children, isUnchecked):
		notes = append(notes, "ready once those below are")
	default:
		notes = append(notes, "ready after "+strings.Join(names[cluster.ByHealth], ", "))
	}
	return notes
}

func remarkOn(node query.Node) string {
	switch {
	case node.Suspended:
		return " (suspended)"
	case !node.Rendered:
		return " (not rendered)"
	case node.Assumed:
		return " (not in Git)"
	}
	return ""
}

func remarkOnWait(wait query.Wait) string {
	if wait.Missing {
		return " (not found)"
	}
	return ""
}

// language is how a drawing is written. Nodes and groups are numbered, so the repository's text is only in labels.
type language struct {
	start, end, group, endGroup, node, makes, waits string
	// entity spells a character by its code. backslash is doubled for DOT, which reads one even from its code.
	entity, backslash string
}

var languages = map[string]language{
	"mermaid": {
		start: "flowchart LR\n", group: "  subgraph c%d[\"%s\"]\n", endGroup: "  end\n", node: "    n%d[\"%s\"]\n",
		makes: "    n%d --> n%d\n", waits: "    n%d -. %s .-> n%d\n", entity: "#%d;", backslash: `\`,
	},
	"dot": {
		start: "digraph {\n  rankdir=LR\n  node [shape=box]\n", end: "}\n",
		group: "  subgraph cluster%d {\n    label=\"%s\"\n", endGroup: "  }\n", node: "    n%d [label=\"%s\"]\n",
		makes: "    n%d -> n%d\n", waits: "    n%[1]d -> n%[3]d [style=dashed, label=\"%[2]s\"]\n",
		entity: "&#%d;", backslash: `\\`,
	},
}

// markup is each character that may mean something in a label.
var markup = regexp.MustCompile(`[^\pL\pN ./,()-]`)

type drawing struct {
	language
	out *stream
	// count is the last number that was given out.
	count int
}

func (d *drawing) label(text string) string {
	text = strings.ReplaceAll(report.Line(text), `\`, d.backslash)
	return markup.ReplaceAllStringFunc(text, func(char string) string { return fmt.Sprintf(d.entity, []rune(char)[0]) })
}

func (d *drawing) draw(graph *query.Graph, clusters string) {
	out, numbers := d.out, map[string]int{}
	number := func(id, remark string) int {
		if numbers[id] == 0 {
			d.count++
			numbers[id] = d.count
			out.printf(d.node, d.count, d.label(id+remark))
		}
		return numbers[id]
	}
	d.count++
	out.printf(d.group, d.count, d.label(clusters))
	for _, node := range graph.Owners {
		number(node.ID, remarkOn(node))
	}
	for _, node := range graph.Owners {
		if node.MadeBy != "" {
			out.printf(d.makes, number(node.MadeBy, ""), numbers[node.ID])
		}
		for _, wait := range node.WaitsFor {
			out.printf(d.waits, numbers[node.ID], wait.Why, number(wait.ID, remarkOnWait(wait)))
		}
	}
	out.printf("%s", d.endGroup)
}
