package lsp

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

var severities = map[model.Severity]protocol.DiagnosticSeverity{
	model.Error:   protocol.DiagnosticSeverityError,
	model.Warning: protocol.DiagnosticSeverityWarning,
	model.Info:    protocol.DiagnosticSeverityInformation,
}

// publish sends the findings of each file in which they have changed, and of each buffer that has.
func (st *state) publish(checked *model.Report, err error) {
	if st.current.Err() != nil {
		return
	}
	if err != nil {
		checked = &model.Report{Findings: []model.Finding{troubleOf(err)}}
	}
	files, places := map[string]*protocol.PublishDiagnosticsParams{}, st.locations()
	file := func(name string) *protocol.PublishDiagnosticsParams {
		if files[name] == nil {
			files[name] = &protocol.PublishDiagnosticsParams{URI: st.uriOf(name), Diagnostics: []protocol.Diagnostic{}}
		}
		return files[name]
	}
	for name, b := range st.buffers {
		file(name).Version = protocol.NewOptional(b.version)
	}
	var placeless []string
	for _, finding := range report.Shown(checked) {
		if diagnostic, placed := places.diagnostic(finding); placed {
			file(finding.Location.File).Diagnostics = append(file(finding.Location.File).Diagnostics, diagnostic)
		} else {
			placeless = append(placeless, finding.Message)
		}
	}
	before := st.published
	st.published = maps.Clone(files)
	for name, old := range before {
		if files[name] == nil && len(old.Diagnostics) > 0 {
			file(name).URI = old.URI
		}
	}
	// The buffer that was typed in goes last, so that its findings tell that the others are there.
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == st.touched })
	for _, name := range append(names, st.touched) {
		if files[name] != nil && !reflect.DeepEqual(files[name], before[name]) {
			st.sent(st.client.PublishDiagnostics(st.ctx, files[name]))
		}
	}
	st.tell(placeless, checked.Notes)
}

// tell shows the findings that have no file, and logs the notes. It leaves out what the last check told.
func (w *workspace) tell(findings, notes []string) {
	all := slices.Concat(findings, notes)
	for i, text := range all {
		switch message := report.Lines("gitlint: " + text); {
		case slices.Contains(w.told, text):
		case i < len(findings):
			w.sent(w.client.ShowMessage(w.ctx, &protocol.ShowMessageParams{Type: protocol.MessageTypeWarning, Message: message}))
		default:
			w.sent(w.client.LogMessage(w.ctx, &protocol.LogMessageParams{Type: protocol.MessageTypeInfo, Message: message}))
		}
	}
	w.told = all
}

var errorPlace = regexp.MustCompile(`(?:^|\s)([^\s:]+\.\w+)(?::(\d+))?(?::\d+)?: `)

// troubleOf puts what ends a run, such as a mistake in the config or in a policy, on the line that it names.
func troubleOf(err error) model.Finding {
	finding := model.Finding{Severity: model.Error, Message: err.Error()}
	if match := errorPlace.FindStringSubmatch(finding.Message); match != nil {
		finding.Location.File = match[1]
		if line, err := strconv.Atoi(match[2]); err == nil {
			finding.Location.Line = line
		}
	}
	return finding
}

func (l *locations) diagnostic(finding model.Finding) (protocol.Diagnostic, bool) {
	at, placed := l.of(finding.Location)
	diagnostic := protocol.Diagnostic{
		Range: at.Range, Severity: severities[finding.Severity], Source: protocol.NewOptional("gitlint"),
		Message: protocol.String(report.Lines(report.Described(finding))),
	}
	if finding.Rule != "" {
		diagnostic.Code = protocol.String(finding.Rule)
	}
	for _, related := range finding.Related {
		if at, placed := l.of(related.Location); placed {
			information := protocol.DiagnosticRelatedInformation{Location: at, Message: report.Lines(related.Label)}
			diagnostic.RelatedInformation = append(diagnostic.RelatedInformation, information)
		}
	}
	return diagnostic, placed
}

// codeActions offers the edits of the findings on some lines. A guess is offered too, since a person picks it.
func (r request) codeActions(ctx context.Context) (any, error) {
	checked, err := r.report(ctx)
	if err != nil {
		return nil, err
	}
	actions, places := []*protocol.CodeAction{}, r.locations()
	for _, finding := range checked.Labelled().Findings {
		line := uint32(max(finding.Location.Line, 1) - 1)
		if finding.Fix == nil || finding.Location.File != r.name || line < r.Range.Start.Line || line > r.Range.End.Line {
			continue
		}
		edits, title := finding.Fix.Edits, finding.Fix.Description
		if finding.Fix.Suggestion != nil {
			edits = finding.Fix.Suggestion.Edits
		}
		changes, err := r.changes(edits)
		r.logError(err)
		isOffered := func(other *protocol.CodeAction) bool { return reflect.DeepEqual(other.Edit, changes) }
		if changes == nil || slices.ContainsFunc(actions, isOffered) {
			continue
		}
		diagnostic, _ := places.diagnostic(finding)
		actions = append(actions, &protocol.CodeAction{
			Title: report.Lines(strings.Join(strings.Fields(title), " ")), Kind: new(protocol.CodeActionKindQuickFix),
			Diagnostics: []protocol.Diagnostic{diagnostic}, IsPreferred: new(finding.Fix.Suggestion == nil), Edit: changes,
		})
	}
	return actions, nil
}

// changes spells a fix as edits of text. It is nil where there is nothing to change.
func (st *state) changes(edits []model.Edit) (changes *protocol.WorkspaceEdit, _ error) {
	byFile := map[string][]model.Edit{}
	for _, edit := range edits {
		byFile[edit.File] = append(byFile[edit.File], edit)
	}
	for name, edits := range byFile {
		before := st.textOf(name)
		after, err := yamlpos.Apply([]byte(before.String()), edits)
		if err != nil {
			return nil, fmt.Errorf("edit %s: %w", name, err)
		}
		if changes == nil {
			changes = &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{}}
		}
		changes.Changes[st.uriOf(name)] = before.editsTo(newText(string(after)))
	}
	return changes, nil
}
