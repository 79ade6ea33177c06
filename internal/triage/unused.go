package triage

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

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
	still := map[Known]bool{}
	for _, f := range in.Findings {
		known := Known{clusterOf(f), f.Fingerprint}
		if _, before := in.InBase[known]; before {
			still[known] = true
		}
	}
	return len(still) == len(in.InBase)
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
		data = decode(data)
		return bytes.Contains(data, []byte(w.Rule)) && bytes.Contains(data, []byte(w.Object)) && bytes.Contains(data, []byte(w.Reason))
	}
	return slices.ContainsFunc(scanComments(data), func(c comment) bool {
		return c.reason == w.Reason && slices.Contains(c.rules, w.Rule)
	})
}
