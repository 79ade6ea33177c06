package diff

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/report"
)

const (
	// markdownReserve is kept free for the line that says what was left out.
	markdownReserve = 250
	// One large object must not crowd out the others, nor one long list the next.
	maxObjectBytes = 8_000
	maxRows        = 60
	maxNames       = 25
	maxGaps        = 10
)

// comment is Markdown that stays within a size.
type comment struct {
	strings.Builder
	room int
	// several is true where the clusters need naming.
	several bool
}

func (c *comment) add(text string) bool {
	fits := c.Len()+len(text) <= c.room
	if fits {
		c.WriteString(text)
	}
	return fits
}

// Markdown writes the result for a pull request, in at most limit bytes: versions first, then what
// is added, deleted and restarted, then each object. What does not fit is counted.
func (r *Result) Markdown(w io.Writer, limit int) error {
	c := &comment{room: limit - markdownReserve, several: len(r.Clusters) > 1}
	c.WriteString("## Rendered difference\n\n" + r.summary(report.MarkdownCode) + "\n")
	rowsLeft := c.bumps(r.Clusters)
	objects := acrossClusters(r.Clusters, func(c Cluster) []Object { return c.Objects },
		func(o Object) [4]string { return [4]string{o.Object.ID(), o.outcome(), o.Diff, o.Summary} })
	for _, cluster := range r.Clusters {
		if cluster.Change == Added || cluster.Change == Removed {
			c.add(fmt.Sprintf("\n**Cluster %s:** %s\n", cluster.Change, report.MarkdownCode(cluster.Name)))
		}
	}
	deleted, added := "Deleted", "Added"
	if r.Between != nil {
		deleted, added = "Only in "+report.MarkdownCode(r.Between[0]), "Only in "+report.MarkdownCode(r.Between[1])
	}
	c.list(deleted, objects, func(o Object) bool { return o.Change == Removed && o.Kept == "" && len(o.HookEvents) == 0 })
	c.list("Left in the cluster", objects, func(o Object) bool { return o.Kept != "" })
	c.list("Hooks removed", objects, func(o Object) bool { return o.Change == Removed && o.Kept == "" && len(o.HookEvents) > 0 })
	c.list(added, objects, func(o Object) bool { return o.Change == Added })
	c.list("Restarted", objects, func(o Object) bool { return o.Restarts })
	c.gaps(r.NotRendered, r.Between != nil)
	objectsLeft := c.objects(objects)
	var left []string
	if rowsLeft > 0 {
		left = append(left, report.Count(rowsLeft, "more row")+" of the table")
	}
	if objectsLeft > 0 {
		left = append(left, "the difference of "+report.Count(objectsLeft, "object"))
	}
	if len(left) > 0 {
		fmt.Fprintf(&c.Builder, "\nLeft out for want of room: %s. `gitlint diff` shows the rest.\n", strings.Join(left, ", and "))
	}
	_, err := io.WriteString(w, c.String())
	return err
}

// shared is what is the same in several clusters.
type shared[T any] struct {
	item     T
	clusters []string
}

func acrossClusters[T any, K comparable](clusters []Cluster, items func(Cluster) []T, key func(T) K) []*shared[T] {
	var all []*shared[T]
	byKey := map[K]*shared[T]{}
	for _, cluster := range clusters {
		for _, item := range items(cluster) {
			s := byKey[key(item)]
			if s == nil {
				s = &shared[T]{item: item}
				byKey[key(item)], all = s, append(all, s)
			}
			s.clusters = append(s.clusters, cluster.Name)
		}
	}
	return all
}

// in is " in `prod`, `staging`".
func (c *comment) in(clusters []string, quote quoter) string {
	const most = 3
	clusters = slices.Compact(slices.Clone(clusters))
	switch {
	case !c.several:
		return ""
	case len(clusters) > most:
		return " in " + report.Count(len(clusters), "cluster")
	}
	for i, name := range clusters {
		clusters[i] = quote(name)
	}
	return " in " + strings.Join(clusters, ", ")
}

var longDigest = regexp.MustCompile(`(sha256:[0-9a-f]{12})[0-9a-f]+`)

// bumps writes the table of charts and images, and returns how many rows it left out.
func (c *comment) bumps(clusters []Cluster) int {
	cell := func(text string) string {
		if text == "" {
			return "none"
		}
		return strings.ReplaceAll(report.MarkdownCode(longDigest.ReplaceAllString(text, "$1…")), "|", `\|`)
	}
	var changed, others []string
	add := func(what string, bumps func(Cluster) []Bump) {
		users := map[Bump][]string{}
		version := func(b Bump) Bump { return Bump{Name: b.Name, Before: b.Before, After: b.After} }
		for _, s := range acrossClusters(clusters, bumps, func(b Bump) Bump { return b }) {
			users[version(s.item)] = append(users[version(s.item)], s.item.Owner.NamespacedName())
		}
		for _, s := range acrossClusters(clusters, bumps, version) {
			b, owners := s.item, users[version(s.item)]
			where := cell(owners[0])
			if len(owners) > 1 {
				where += fmt.Sprintf(" and %d more", len(owners)-1)
			}
			row := fmt.Sprintf("| %s %s | %s | %s | %s%s |\n", what, cell(b.Name), cell(b.Before), cell(b.After), where, c.in(s.clusters, cell))
			if b.Before != "" && b.After != "" {
				changed = append(changed, row)
			} else {
				others = append(others, row)
			}
		}
	}
	add("Chart", func(c Cluster) []Bump { return c.Charts })
	add("Image", func(c Cluster) []Bump { return c.Images })
	rows, header := append(changed, others...), "\n| | Before | After | Used by |\n|---|---|---|---|\n"
	for i, row := range rows {
		if i == maxRows || !c.add(header+row) {
			return len(rows) - i
		}
		header = ""
	}
	return 0
}

// list names the objects of one sort in a paragraph.
func (c *comment) list(label string, objects []*shared[Object], is func(Object) bool) {
	if names := c.names(objects, is); names != "" {
		c.add(fmt.Sprintf("\n**%s:** %s\n", label, names))
	}
}

func (c *comment) names(objects []*shared[Object], is func(Object) bool) string {
	var names []string
	for _, s := range objects {
		if is(s.item) {
			names = append(names, report.MarkdownCode(s.item.Object.String())+c.in(s.clusters, report.MarkdownCode))
		}
	}
	if len(names) > maxNames {
		names = append(names[:maxNames], fmt.Sprintf("and %d more", len(names)-maxNames))
	}
	return strings.Join(names, " · ")
}

func (c *comment) gaps(gaps []Gap, isBetween bool) {
	if len(gaps) == 0 {
		return
	}
	var body strings.Builder
	for _, gap := range gaps[:min(len(gaps), maxGaps)] {
		body.WriteString("- " + gap.describe(report.MarkdownCode, isBetween) + "\n")
	}
	if len(gaps) > maxGaps {
		fmt.Fprintf(&body, "- and %d more\n", len(gaps)-maxGaps)
	}
	c.add(folded(report.Count(len(gaps), "part")+" not compared", body.String()))
}

// objects writes each object's difference, and returns how many it left out, counted as the summary counts.
func (c *comment) objects(objects []*shared[Object]) (left int) {
	slices.SortStableFunc(objects, func(a, b *shared[Object]) int { return cmp.Compare(a.item.rank(), b.item.rank()) })
	relabelled := false
	if names := c.names(objects, Object.onlyRelabelled); names != "" {
		relabelled = c.add(folded("Objects on which only the version labels changed", names+"\n"))
	}
	gap := "\n"
	for _, s := range objects {
		var shown bool
		switch object := s.item; {
		case object.onlyRelabelled():
			shown = relabelled
		case object.Diff == "" && object.Summary != "":
			shown = c.add(fmt.Sprintf("%s- %s %s%s: %s\n", gap, report.MarkdownCode(object.Object.String()),
				object.outcome(), c.in(s.clusters, report.MarkdownCode), report.MarkdownCode(object.Summary)))
			gap = ""
		default:
			shown = c.add(folded(object.title(htmlCode)+c.in(s.clusters, htmlCode), codeBlock(object.Diff)))
			gap = "\n"
		}
		if !shown {
			left += len(s.clusters)
		}
	}
	return left
}

// rank puts first what a reviewer most wants to see, should the room run out.
func (o Object) rank() int {
	return slices.Index([]bool{o.Summary != "" && o.Object.Kind == "CustomResourceDefinition", o.Restarts, o.Summary != "", o.Change == Changed, true}, true)
}

// onlyRelabelled is true for most objects after a chart bump, and their diffs would bury the rest.
// A label on a pod template is not meant, since it restarts the pods.
func (o Object) onlyRelabelled() bool {
	return len(o.Fields) > 0 && !slices.ContainsFunc(o.Fields, func(field string) bool {
		return !slices.Contains([]string{`metadata.labels["helm.sh/chart"]`, `metadata.labels["app.kubernetes.io/version"]`, "metadata.labels.chart"}, field)
	})
}

func folded(title, body string) string {
	return "\n<details><summary>" + title + "</summary>\n\n" + body + "\n</details>\n"
}

// htmlCode is for a fold's title, where Markdown is not read.
func htmlCode(text string) string { return "<code>" + html.EscapeString(report.Line(text)) + "</code>" }

func codeBlock(diff string) string {
	var body strings.Builder
	cut := 0
	for line := range strings.Lines(diff) {
		if cut > 0 || body.Len()+len(line) > maxObjectBytes {
			cut++
		} else {
			body.WriteString(report.CodeLine(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	if cut > 0 {
		fmt.Fprintf(&body, "@@ %s left out @@\n", report.Count(cut, "line"))
	}
	ticks := report.Fence(body.String(), 3)
	return ticks + "diff\n" + body.String() + ticks + "\n"
}
