package report

import (
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Shown has a report's findings as every format lists them.
func Shown(r *model.Report) []model.Finding { return folded(r.Labelled().Findings) }

// Described is a finding's message and its details, without the related places, which an editor shows itself.
func Described(f model.Finding) string {
	f.Related = nil
	return strings.Join(append([]string{f.Message}, details(f)...), "\n")
}
