package diff

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/gitlint/gitlint/internal/report"
)

// Text writes the result for a terminal.
func (r *Result) Text(w io.Writer, color bool) error {
	var out strings.Builder
	line := func(style, text string) {
		text = report.CodeLine(text)
		if color && style != "" {
			text = "\x1b[" + style + "m" + text + "\x1b[0m"
		}
		out.WriteString(text + "\n")
	}
	styles := map[byte]string{'+': "32", '-': "31", '@': "36"}
	// shownIn has the cluster under which each difference was printed, so that it is printed once.
	shownIn := map[[2]string]string{}
	for _, cluster := range r.Clusters {
		for _, object := range cluster.Objects {
			line("1", fmt.Sprintf("%s: %s", cluster.title(plain), object.title(plain)))
			key := [2]string{object.Object.ID(), object.Diff + object.Summary}
			earlier := shownIn[key]
			shownIn[key] = cmp.Or(earlier, cluster.Name)
			switch {
			case earlier != "":
				line("", "  as in "+earlier)
			case object.Diff == "" && object.Summary != "":
				line("", "  "+object.Summary+"; --kind "+object.Object.Kind+" shows the lines")
			default:
				for text := range strings.Lines(object.Diff) {
					line(styles[text[0]], strings.TrimSuffix(text, "\n"))
				}
			}
			line("", "")
		}
	}
	for _, cluster := range r.Clusters {
		for _, chart := range cluster.Charts {
			line("", cluster.Name+": chart "+chart.describe())
		}
		for _, image := range cluster.Images {
			line("", cluster.Name+": image "+image.describe())
		}
	}
	for _, gap := range r.NotRendered {
		line("33", gap.describe(plain, r.Between != nil))
	}
	line("", r.summary(plain))
	_, err := io.WriteString(w, out.String())
	return err
}

// A quoter marks text that comes from the repository.
type quoter func(string) string

func plain(text string) string { return text }

func (c Cluster) title(quote quoter) string {
	if c.Change == Added || c.Change == Removed {
		return fmt.Sprintf("%s (cluster %s)", quote(c.Name), c.Change)
	}
	return quote(c.Name)
}

func (o Object) outcome() string {
	if o.Kept != "" {
		return "left in the cluster, since " + o.Kept
	}
	return string(o.Change)
}

func (o Object) title(quote quoter) string {
	title := quote(o.Object.String()) + " " + o.outcome()
	switch {
	case o.Owner == nil:
		return title
	case len(o.HookEvents) > 0:
		return fmt.Sprintf("%s (%s hook of %s)", title, quote(strings.Join(o.HookEvents, ", ")), quote(o.Owner.String()))
	default:
		return fmt.Sprintf("%s (%s)", title, quote(o.Owner.String()))
	}
}

func (b Bump) describe() string {
	return fmt.Sprintf("%s %s -> %s (%s)", b.Name, cmp.Or(b.Before, "none"), cmp.Or(b.After, "none"), b.Owner)
}

func (g Gap) describe(quote quoter, isBetween bool) string {
	subject := g.Location.File
	if g.Object != nil {
		subject = g.Object.String()
	}
	when := map[string]string{"base": " in the base", "head": " after the change", "both": " before or after the change"}[g.Revision]
	if isBetween {
		when = ""
	}
	return fmt.Sprintf("Not compared: %s in %s was not rendered%s: %s",
		quote(subject), quote(strings.Join(g.Clusters, ", ")), when, quote(g.Message))
}

func (r *Result) summary(quote quoter) string {
	counts, differing, kept := map[Change]int{}, 0, 0
	for _, cluster := range r.Clusters {
		differing += min(len(cluster.Objects), 1)
		for _, object := range cluster.Objects {
			counts[object.Change]++
			kept += min(len(object.Kept), 1)
		}
	}
	text := fmt.Sprintf("%d changed, %d added, %d removed, in %d of %s.",
		counts[Changed], counts[Added], counts[Removed], differing, report.Count(len(r.Clusters), "cluster"))
	if differing == 0 {
		text = fmt.Sprintf("No rendered object differs in %s.", report.Count(len(r.Clusters), "cluster"))
	}
	if r.Between != nil {
		from, to := quote(r.Between[0]), quote(r.Between[1])
		text = fmt.Sprintf("%d changed, %d only in %s (+), %d only in %s (-).", counts[Changed], counts[Added], to, counts[Removed], from)
		if differing == 0 {
			text = fmt.Sprintf("No rendered object differs between %s and %s.", from, to)
		}
	}
	if kept > 0 {
		text += fmt.Sprintf(" A running cluster keeps %d of the removed.", kept)
	}
	if len(r.NotRendered) > 0 {
		text += fmt.Sprintf(" The comparison is incomplete: %s not rendered.", report.Count(len(r.NotRendered), "part"))
	}
	return text
}
