package model

// Severity is "error", "warning", "info" or "off".
type Severity string

// The severities. Off is for the config only.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
	Off     Severity = "off"
)

// Rank orders severities; an error ranks highest.
func (s Severity) Rank() int {
	switch s {
	case Error:
		return 3
	case Warning:
		return 2
	case Info:
		return 1
	default:
		return 0
	}
}

// Rules that Go reports, because they are about the run and not about the cluster.
const (
	RenderFailed   = "render-failed"
	NotRendered    = "not-rendered"
	InputUnknown   = "input-unknown"
	IgnoreUnused   = "ignore-unused"
	Conftest       = "conftest"
	FileNotApplied = "file-not-applied"
)

// Rule is an entry of the catalogue.
type Rule struct {
	Name        string   `json:"name"`
	Category    string   `json:"category"`
	Severity    Severity `json:"severity"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	// Options holds each option's default.
	Options map[string]any `json:"options,omitempty"`
	Fixable bool           `json:"fixable"`
	// Needs are the facts that the rule reads, and what of Given it cannot run without.
	Needs []string `json:"-"`
	// Page is the Markdown that `gitlint explain` prints.
	Page string `json:"-"`
}

// Place names a field, never a line; the locate stage finds the line.
type Place struct {
	Object *Object
	// Path may name a field that the object lacks.
	Path Path
	// Values, on a HelmRelease, names a key of its values in whichever layer sets it.
	Values Path
	// File is used instead of Object's own files: Path then leads from that file's top, unless
	// Line is already known. Without File, Line counts in the text that the field holds.
	File         string
	Line, Column int
	// Text narrows the place to its first occurrence inside the field.
	Text string
	// Label says what a related place is.
	Label string
	// InBase marks an Object of the base revision.
	InBase bool
}

// Verdict is a finding before it has a line.
type Verdict struct {
	Rule     string
	Severity Severity
	Message  string
	// Help says what to change.
	Help string
	// Subject is the object that the finding is about; At is what to change.
	Subject *Object
	At      Place
	Related []Place
	// Key tells apart one rule's findings on one field. It is part of the fingerprint.
	Key string
	// Assumes is what the verdict rests on. Severity is that of the harm, until Weighed has lowered it.
	Assumes []Assumption
	// Cause is shared by the verdicts of one rule that one step would clear. Reports show them as one finding.
	Cause string
	// Temporary marks a gap that another run may not have, because a host was busy, out of reach or
	// wanted a login, or the run is offline. A version that is gone for good does not set it.
	Temporary bool
	// Busy marks a temporary gap for which a host answered 429 or 5xx, so that the next run will likely close it.
	Busy   bool
	Remedy *Remedy
	// Extent, if above 0, measures the fault. One that a change enlarges is new.
	Extent float64
}

// Position is a place in a repository file. Lines and columns count from 1, columns in code points.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// EndColumn is one past the end, on the same line.
	EndColumn int `json:"endColumn,omitempty"`
}

// Finding is what a report shows.
type Finding struct {
	Rule        string       `json:"rule"`
	Severity    Severity     `json:"severity"`
	Message     string       `json:"message"`
	Clusters    []string     `json:"clusters"`
	Object      *Ref         `json:"object,omitempty"`
	Owner       *Ref         `json:"owner,omitempty"`
	Field       string       `json:"field,omitempty"`
	Location    Position     `json:"location"`
	Related     []Related    `json:"related,omitempty"`
	Elsewhere   []Elsewhere  `json:"elsewhere,omitempty"`
	Template    *Template    `json:"template,omitempty"`
	Fix         *Fix         `json:"fix,omitempty"`
	Assumes     []Assumption `json:"assumes,omitempty"`
	Cause       string       `json:"cause,omitempty"`
	Fingerprint string       `json:"fingerprint"`
	// Accept is the commit trailer that accepts a finding of a rule about changes, and AcceptAdvice says how to add it.
	Accept       string `json:"accept,omitempty"`
	AcceptAdvice string `json:"-"`
	// Reason is set on a suppressed finding.
	Reason string `json:"reason,omitempty"`
	// HookEvents are those of the object, if it is a hook.
	HookEvents []string `json:"hookEvents,omitempty"`
	// Excerpt is the source line, empty where it may hold a Secret's value.
	Excerpt string `json:"-"`
	// MaskedIDs are the IDs of Object and Owner, for waivers, where these hide a Secret's value or are left out.
	MaskedIDs []string `json:"-"`
}

// Related is another place that takes part in a finding.
type Related struct {
	Label    string   `json:"label"`
	Location Position `json:"location"`
}

// Template is the chart file that made an object.
type Template struct {
	Chart   string `json:"chart"`
	Version string `json:"version"`
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
}

// Report is the result of a run.
type Report struct {
	Findings   []Finding
	Suppressed []Finding
	Coverage   Coverage
	// UnvalidatedKinds are those of the objects that Coverage counts as unvalidated.
	UnvalidatedKinds []string
	// UnjudgedPolicies are the admission policies among the checks that Coverage counts as unjudged.
	UnjudgedPolicies []string
	// Fixed lists the findings that --fix removed.
	Fixed []Finding
	// Skipped lists the rules that did not run for want of something.
	Skipped []SkippedRule
	Labels  Labels
	// Notes are about the run, such as a cache that could not be written.
	Notes []string
	// Printed has the lines that the user's policies gave to print. No report shows them.
	Printed []string
}

// Coverage says how much was checked.
type Coverage struct {
	// Clusters are those that `list clusters` shows. RemoteClusters are reached from them through
	// spec.kubeConfig, and Folders were rendered by themselves.
	Clusters       int   `json:"clusters"`
	RemoteClusters int   `json:"remoteClusters,omitempty"`
	Folders        int   `json:"folders,omitempty"`
	Kustomizations Tally `json:"kustomizations"`
	HelmReleases   Tally `json:"helmReleases"`
	ResourceSets   Tally `json:"resourceSets,omitzero"`
	Objects        int   `json:"objects"`
	Hooks          int   `json:"hooks"`
	// Unjudged counts the checks that could not be made, because their answer is not in what was rendered.
	Unjudged int `json:"unjudged"`
	// Unvalidated counts the objects for whose kind there is no schema.
	Unvalidated int `json:"unvalidated"`
}

// Tally counts the owners of one kind.
type Tally struct {
	Rendered int `json:"rendered"`
	Total    int `json:"total"`
}
