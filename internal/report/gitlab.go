package report

import "github.com/gitlint/gitlint/internal/model"

// gitLabIssue is an item of a GitLab Code Quality report.
type gitLabIssue struct {
	Description string         `json:"description"`
	CheckName   string         `json:"check_name"`
	Fingerprint string         `json:"fingerprint"`
	Severity    string         `json:"severity"`
	Location    gitLabLocation `json:"location"`
}

type gitLabLocation struct {
	Path  string `json:"path"`
	Lines struct {
		Begin int `json:"begin"`
	} `json:"lines"`
}

func gitLabIssues(r *model.Report) []gitLabIssue {
	severities := map[model.Severity]string{model.Error: "critical", model.Warning: "minor", model.Info: "info"}
	ids := identities(r.Findings)
	issues := make([]gitLabIssue, len(r.Findings))
	for i, f := range r.Findings {
		issues[i] = gitLabIssue{Description: f.Message, CheckName: f.Rule, Fingerprint: ids[i], Severity: severities[f.Severity]}
		for _, more := range withoutEmpty([]string{subject(f), advice(f)}) {
			issues[i].Description += "; " + more
		}
		issues[i].Location.Path = fileOf(f.Location)
		issues[i].Location.Lines.Begin = max(f.Location.Line, 1)
	}
	return issues
}
