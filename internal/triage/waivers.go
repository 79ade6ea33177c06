package triage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// waiver is one rule's waiver, from the config or from a comment.
type waiver struct {
	config.Waiver
	at      model.Position
	excerpt string
	// defect says why the waiver waives nothing.
	defect string
	used   bool
}

// ruleAt is what a waiver is for. Those of the config have only the rule.
type ruleAt struct {
	rule, file string
	line       int
}

func ruleAtOf(f model.Finding) ruleAt { return ruleAt{f.Rule, f.Location.File, f.Location.Line} }

type waiverSet struct {
	all     []*waiver
	inForce map[ruleAt][]*waiver
}

func (in Input) waivers() (*waiverSet, error) {
	set := &waiverSet{inForce: map[ruleAt][]*waiver{}}
	for _, entry := range in.Config.Ignore {
		at := model.Position{File: in.Config.File, Line: entry.Line, Column: entry.Column}
		set.add(waiver{Waiver: entry, at: at}, ruleAt{rule: entry.Rule}, in.Now)
	}
	found := map[ruleAt]bool{}
	for _, f := range in.Findings {
		found[ruleAtOf(f)] = true
	}
	for _, file := range in.commentedFiles() {
		data, err := in.Repo.Read(file)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, tree.ErrTooLarge) {
			continue // A deleted file has no comments, and a refused one is a finding already.
		} else if err != nil {
			return nil, fmt.Errorf("look for waivers: %w", err)
		}
		for _, c := range scanComments(data) {
			c.at.File = file
			set.addComment(in, c, found)
		}
	}
	return set, nil
}

// WaivedRules names the rules that have a waiver, in force or not, in the input's config or files.
func WaivedRules(in Input) (map[string]bool, error) {
	set, err := in.waivers()
	if err != nil {
		return nil, err
	}
	rules := map[string]bool{}
	for _, w := range set.all {
		rules[w.Rule] = true
	}
	return rules, nil
}

func (s *waiverSet) add(w waiver, target ruleAt, now time.Time) {
	if w.defect == "" && w.Expired(now) {
		w.defect = fmt.Sprintf("the waiver of %s expired on %s", w.Rule, w.Until.Format(time.DateOnly))
	}
	s.all = append(s.all, &w)
	if w.defect == "" {
		s.inForce[target] = append(s.inForce[target], &w)
	}
}

func (s *waiverSet) addComment(in Input, c comment, found map[ruleAt]bool) {
	for _, rule := range c.rules {
		w := c.waiver
		w.Rule = rule
		if _, known := in.rule(rule); !known && rule != "" {
			w.defect = "the waiver names an " + config.UnknownRule(rule, in.Rules)
		}
		// A comment that is meant for its own line must not hide the next line's finding too.
		target := ruleAt{rule, c.at.File, c.at.Line}
		if !found[target] {
			target.line = c.next
		}
		s.add(w, target, in.Now)
	}
}

// commentedFiles leaves out prose, where a waiver is only ever quoted.
func (in Input) commentedFiles() []string {
	if in.Repo == nil {
		return nil
	}
	files := slices.Clone(in.Files)
	for _, f := range in.Findings {
		if kind, err := tree.Stat(in.Repo, f.Location.File); err == nil && kind == tree.File {
			files = append(files, f.Location.File)
		}
	}
	return slices.DeleteFunc(model.Sorted(files), func(file string) bool {
		return strings.EqualFold(path.Ext(file), ".md") || file == in.Config.File
	})
}

// waive marks every waiver that matches as used, and returns the first one's reason.
func (s *waiverSet) waive(f model.Finding, labels model.Labels) (reason string) {
	for _, w := range slices.Concat(s.inForce[ruleAtOf(f)], s.inForce[ruleAt{rule: f.Rule}]) {
		if w.covers(f, labels) {
			w.used, reason = true, cmp.Or(reason, w.Reason)
		}
	}
	return reason
}

func (w *waiver) covers(f model.Finding, labels model.Labels) bool {
	return namesObject(w.Object, id(f.Object), f) && matches(w.File, f.Location.File) &&
		(matches(w.Cluster, clusterOf(f)) || w.Cluster == labels.Of(clusterOf(f)))
}

// namesObject reports whether a pattern matches a finding's own name or its owner, masked or not.
func namesObject(pattern, own string, f model.Finding) bool {
	names := append([]string{own, id(f.Owner)}, f.MaskedIDs...)
	return slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) })
}

func matches(pattern, name string) bool {
	return pattern == "" || pattern == name || doublestar.MatchUnvalidated(pattern, name)
}

func (in Input) rule(name string) (model.Rule, bool) {
	at := slices.IndexFunc(in.Rules, func(rule model.Rule) bool { return rule.Name == name })
	if at < 0 {
		return model.Rule{}, false
	}
	return in.Rules[at], true
}

// unused reports the waivers that waive nothing.
func (in Input) unused(waivers *waiverSet) []model.Finding {
	severity := cmp.Or(in.Config.Rules[model.IgnoreUnused].Severity, model.Warning)
	if severity == model.Off {
		return nil
	}
	complete := !in.Partial && !slices.ContainsFunc(in.Findings, func(f model.Finding) bool {
		return f.Rule == model.NotRendered || f.Rule == model.RenderFailed
	})
	nothingCured := in.nothingCured()
	var findings []model.Finding
	for _, w := range waivers.all {
		if w.defect == "" && (w.used || !complete || !in.ran(w.Rule)) {
			continue
		}
		f := w.finding(severity)
		if f.Reason = in.reason(f, waivers); f.Reason == "" && nothingCured && in.baseHad(w) {
			f.Reason = ReasonBase
		}
		findings = append(findings, f)
	}
	return findings
}

func (w *waiver) finding(severity model.Severity) model.Finding {
	message, help := w.defect, "correct the waiver or remove it"
	if message == "" {
		message = fmt.Sprintf("the waiver of %s matches no finding", w.Rule)
		help = "remove the waiver, or make it name the finding that it is for"
	}
	return model.Finding{
		Rule:        model.IgnoreUnused,
		Severity:    severity,
		Message:     message,
		Location:    w.at,
		Excerpt:     w.excerpt,
		Fix:         &model.Fix{Description: help},
		Fingerprint: digest(model.IgnoreUnused, w.at.File, w.Rule, w.Object, w.File, w.Cluster, w.Reason),
	}
}

// ran reports whether the rule had the chance to fire.
func (in Input) ran(name string) bool {
	rule, _ := in.rule(name)
	given := in.given()
	given.Network = given.Network && !given.Base // With a base, only new images are asked for.
	return name != model.IgnoreUnused && in.isOn(rule) && given.Lacks(rule) == ""
}

func (in Input) isOn(rule model.Rule) bool {
	return cmp.Or(in.Config.Rules[rule.Name].Severity, rule.Severity) != model.Off
}

func (in Input) given() model.Given {
	return model.Given{Base: in.InBase != nil, Live: in.Live, Network: in.Network}
}

// Skipped lists the rules that are on, and whose needs the run did not meet.
func (in Input) Skipped() []model.SkippedRule {
	var skipped []model.SkippedRule
	for _, rule := range in.Rules {
		if need := in.given().Lacks(rule); need != "" && in.isOn(rule) {
			skipped = append(skipped, model.SkippedRule{Rule: rule.Name, Needs: need})
		}
	}
	return skipped
}

// nothingCured is true where every finding of the base is still there, so that the change cannot
// be what left a waiver idle.
func (in Input) nothingCured() bool {
	cured := maps.Clone(in.InBase)
	for _, f := range in.Findings {
		delete(cured, knownOf(f))
	}
	return len(cured) == 0
}

// baseHad is false for a file that cannot be read, so that the finding is shown.
func (in Input) baseHad(w *waiver) bool {
	if in.BaseRepo == nil {
		return false
	}
	data, err := in.BaseRepo.Read(w.at.File)
	if err != nil {
		return false
	}
	if w.at.File == in.Config.File {
		text := string(yamlpos.UTF8(data))
		return strings.Contains(text, w.Rule) && strings.Contains(text, w.Object) && strings.Contains(text, w.Reason)
	}
	return slices.ContainsFunc(scanComments(data), func(c comment) bool {
		return c.Reason == w.Reason && slices.Contains(c.rules, w.Rule)
	})
}
