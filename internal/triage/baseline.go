package triage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const baselineVersion = 1

// Baseline is a set of findings that a team has accepted for now.
type Baseline map[Known]model.Severity

type baselineFile struct {
	Version  int             `json:"version"`
	Findings []baselineEntry `json:"findings"`
}

// baselineEntry has Rule and Object for the reviewer only. It has no line or message, so that the
// file changes only when the findings do.
type baselineEntry struct {
	Rule        string         `json:"rule"`
	Object      string         `json:"object,omitempty"`
	Severity    model.Severity `json:"severity"`
	Clusters    []string       `json:"clusters"`
	Fingerprint string         `json:"fingerprint"`
}

// has is false for a finding that got worse, and true for one that got milder.
func (b Baseline) has(f model.Finding) bool {
	accepted, found := b[knownOf(f)]
	return found && accepted.Rank() >= f.Severity.Rank()
}

// add keeps the higher of two severities.
func (b Baseline) add(known Known, severity model.Severity) {
	if severity.Rank() > b[known].Rank() {
		b[known] = severity
	}
}

// FormatBaseline writes the baseline that accepts the findings.
func FormatBaseline(findings []model.Finding) ([]byte, error) {
	entries := []baselineEntry{}
	index := map[[2]string]int{}
	for _, f := range findings {
		key := [2]string{unnumbered(f.Fingerprint), string(f.Severity)}
		if _, found := index[key]; !found {
			index[key] = len(entries)
			entries = append(entries, baselineEntry{f.Rule, id(f.Object), f.Severity, []string{}, key[0]})
		}
		e := &entries[index[key]]
		e.Clusters = append(e.Clusters, f.Clusters...)
		slices.Sort(e.Clusters)
		e.Clusters = slices.Compact(e.Clusters)
	}
	slices.SortFunc(entries, func(a, b baselineEntry) int {
		return cmp.Or(strings.Compare(a.Rule, b.Rule), strings.Compare(a.Object, b.Object),
			strings.Compare(a.Fingerprint, b.Fingerprint), cmp.Compare(a.Severity, b.Severity))
	})
	data, err := json.MarshalIndent(baselineFile{baselineVersion, entries}, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("write the baseline: %w", err)
	}
	return append(data, '\n'), nil
}

// ParseBaseline reads what FormatBaseline wrote. Its errors are "name:line: cause".
func ParseBaseline(name string, data []byte) (*Baseline, error) {
	data = yamlpos.UTF8(data)
	fail := func(offset int, format string, args ...any) (*Baseline, error) {
		line := 1 + bytes.Count(data[:min(max(offset, 0), len(data))], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: %s", name, line, fmt.Sprintf(format, args...))
	}
	var file struct {
		baselineFile
		Coverage json.RawMessage `json:"coverage"`
	}
	err := json.Unmarshal(data, &file)
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return fail(int(syntax.Offset)-1, "the baseline is not valid JSON: %v", syntax)
	}
	mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case file.Version > baselineVersion:
		return fail(bytes.Index(data, []byte(`"version"`)), "version %d needs a newer gitlint; this one reads version %d", file.Version, baselineVersion)
	case mismatched:
		return fail(int(mismatch.Offset), "a JSON %s does not belong here in a baseline", mismatch.Value)
	case err != nil || file.Version != baselineVersion || file.Findings == nil || file.Coverage != nil:
		return fail(0, "this is not a baseline; write one with --write-baseline")
	}
	b := Baseline{}
	for _, e := range file.Findings {
		if e.Fingerprint == "" || e.Severity.Rank() == 0 {
			return fail(bytes.Index(data, []byte(`"`+cmp.Or(e.Fingerprint, e.Rule)+`"`)),
				"an entry needs a fingerprint and a severity of error, warning or info")
		}
		if len(e.Clusters) == 0 {
			e.Clusters = []string{""}
		}
		for _, cluster := range e.Clusters {
			b.add(Known{cluster, e.Fingerprint}, e.Severity)
		}
	}
	return &b, nil
}
