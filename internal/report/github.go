package report

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// GitHub's limits: annotations of one level in a step, and characters in one.
const (
	maxAnnotations     = 10
	maxAnnotationRunes = 4096
)

func writeGitHub(out *bytes.Buffer, r *model.Report) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	levels := map[model.Severity]string{model.Error: "error", model.Warning: "warning", model.Info: "notice"}
	for _, f := range worstFirst(r.Findings) {
		fmt.Fprintf(out, "::%s %stitle=%s::%s\n", levels[f.Severity], annotationPlace(f.Location, property),
			property.Replace(inline(f.Rule)), data.Replace(annotationText(f)))
	}
	for _, n := range tally(r.Findings) {
		if n > maxAnnotations {
			fmt.Fprintf(out, "GitHub annotates only the first %d findings of each severity; this log has them all.\n", maxAnnotations)
			break
		}
	}
	for _, line := range unchecked(r) {
		fmt.Fprintln(out, Line(line))
	}
	fmt.Fprintf(out, "%s. %s\n", totals(r), checked(r))
}

func annotationPlace(at model.Position, property *strings.Replacer) string {
	if at.File == "" {
		return ""
	}
	text := "file=" + property.Replace(inline(at.File)) + ","
	if at.Line <= 0 {
		return text
	}
	text += fmt.Sprintf("line=%d,", at.Line)
	if at.Column > 0 {
		text += fmt.Sprintf("col=%d,", at.Column)
	}
	if at.Column > 0 && at.EndColumn > at.Column {
		text += fmt.Sprintf("endColumn=%d,", at.EndColumn)
	}
	return text
}

// annotationText repeats the place and the rule, since the log shows the message alone.
func annotationText(f model.Finding) string {
	lines := split(clip(f.Message, maxAnnotationRunes/2))
	for _, detail := range details(f) {
		lines = append(lines, split(detail)...)
	}
	lines = append(lines, inline(fmt.Sprintf("at %s [%s]", place(f.Location), f.Rule)))
	return clip(strings.Join(lines, "\n"), maxAnnotationRunes)
}
