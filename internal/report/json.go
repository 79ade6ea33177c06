package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/gitlint/gitlint/internal/model"
)

const jsonVersion = 1

type jsonReport struct {
	Version    int                 `json:"version"`
	Findings   []model.Finding     `json:"findings"`
	Suppressed []model.Finding     `json:"suppressed"`
	Fixed      []model.Finding     `json:"fixed,omitempty"`
	Coverage   model.Coverage      `json:"coverage"`
	Skipped    []model.SkippedRule `json:"skipped,omitempty"`
}

// jsonReportOf leaves out the notes, which depend on the machine and not on the repository.
func jsonReportOf(r *model.Report) jsonReport {
	return jsonReport{jsonVersion, withoutNulls(r.Findings), withoutNulls(r.Suppressed), withoutNulls(r.Fixed), r.Coverage, r.Skipped}
}

func withoutNulls(findings []model.Finding) []model.Finding {
	list := append([]model.Finding{}, findings...)
	for i := range list {
		if list[i].Clusters == nil {
			list[i].Clusters = []string{}
		}
	}
	return list
}

// JSON writes a value as indented JSON that is also safe on a terminal and in a CI log. Only the
// spelling of strings differs from encoding/json's; a reader gets the same values.
func JSON(w io.Writer, value any) error {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("encode JSON: %w", err)
	}
	safe := make([]byte, 0, plain.Len())
	for _, r := range strings.ReplaceAll(plain.String(), runnerCommand, `##\u005b`) {
		if r > '~' && unsafe(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	_, err := w.Write(safe)
	return err
}
