package diff

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// GitHub refuses a comment above 65,536 characters.
	maxMarkdownBytes = 60_000
	// One large object, such as a CRD, must not crowd out the others.
	maxObjectBytes = 8_000
)

// Markdown writes the result for a pull request. What does not fit in one comment is counted.
func (r *Result) Markdown(w io.Writer) error {
	var out strings.Builder
	out.WriteString("## Rendered difference\n\n" + r.summary() + "\n")
	omitted := 0
	add := func(text string) bool {
		if out.Len()+len(text) > maxMarkdownBytes {
			omitted++
			return false
		}
		out.WriteString(text)
		return true
	}
	for _, gap := range r.NotRendered {
		add("\n- " + gap.describe(inlineCode) + "\n")
	}
	shown := shownIn{}
	for _, cluster := range r.Clusters {
		heading := "\n### " + cluster.title(inlineCode) + "\n"
		var relabelled []string
		for _, object := range cluster.Objects {
			if object.onlyRelabelled() {
				relabelled = append(relabelled, inlineCode(object.Object.String()))
				continue
			}
			body := "\n\n" + codeBlock(object.Diff)
			if earlier := shown.before(cluster, object); earlier != "" {
				body = ", as in " + inlineCode(earlier) + "\n"
			}
			if add(heading + "\n" + object.title(inlineCode) + body) {
				heading = ""
			}
		}
		if len(relabelled) > 0 {
			add(heading + "\nOnly the version labels changed on " + strings.Join(relabelled, ", ") + ".\n")
		}
	}
	if omitted > 0 {
		fmt.Fprintf(&out, "\n%d more did not fit. `gitlint diff --format text` shows everything.\n", omitted)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// onlyRelabelled is true for most objects after a chart bump, and their diffs would bury the rest.
// A label on a pod template is not meant, since it restarts the pods.
func (o Object) onlyRelabelled() bool {
	return len(o.Fields) > 0 && !slices.ContainsFunc(o.Fields, func(field string) bool {
		return !slices.Contains([]string{`metadata.labels["helm.sh/chart"]`, `metadata.labels["app.kubernetes.io/version"]`, "metadata.labels.chart"}, field)
	})
}

func inlineCode(text string) string {
	text = visible(text)
	if ticks := fence(text, 1); len(ticks) > 1 {
		return ticks + " " + text + " " + ticks
	}
	return "`" + text + "`"
}

func codeBlock(diff string) string {
	var body strings.Builder
	cut := 0
	for line := range strings.Lines(diff) {
		if cut > 0 || body.Len()+len(line) > maxObjectBytes {
			cut++
		} else {
			body.WriteString(visible(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	if cut > 0 {
		fmt.Fprintf(&body, "@@ %s left out @@\n", count(cut, "line"))
	}
	ticks := fence(body.String(), 3)
	return ticks + "diff\n" + body.String() + ticks + "\n"
}

// fence is longer than any run of backticks in text, so that the text cannot end its own span.
func fence(text string, least int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
