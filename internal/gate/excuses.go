package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Excuses picks the base's verdicts that excuse their like in now. It also warns where a gap in the
// base leaves a part of the change without a comparison.
func (c *Change) Excuses(old, now []model.Verdict, fingerprint func(model.Verdict) string) (excuses, uncompared []model.Verdict, err error) {
	before, after := map[string][]model.Verdict{}, map[string][]model.Verdict{}
	for _, verdict := range old {
		before[fingerprint(verdict)] = append(before[fingerprint(verdict)], verdict)
	}
	for _, verdict := range now {
		after[fingerprint(verdict)] = append(after[fingerprint(verdict)], verdict)
	}
	hidden, warned := c.Head.Cluster.Unrendered(), map[string]bool{}
	for _, verdict := range old {
		key := fingerprint(verdict)
		isNew := len(after[key]) > len(before[key]) || slices.ContainsFunc(after[key], func(today model.Verdict) bool { return c.isResumed(verdict, today) })
		if verdict.Rule != model.NotRendered && verdict.Rule != model.RenderFailed || verdict.Subject == nil {
			if !isNew && (len(before[key]) > 1 || len(after[key]) == 0 || !c.isWorse(verdict, after[key][0])) {
				excuses = append(excuses, verdict)
			}
			continue
		}
		id := verdict.Subject.ID()
		touched, err := c.touches(id)
		if err != nil {
			return nil, nil, err
		}
		failsAlike := verdict.Rule == model.RenderFailed && slices.ContainsFunc(c.Head.Cluster.Gaps, func(gap model.Verdict) bool { return sameFailure(verdict, gap) })
		if !isNew && (!touched || failsAlike) {
			excuses = append(excuses, verdict)
		}
		// Any other gap in the work tree is reported by itself.
		owner := c.Base.owner(id)
		wasUnknown := owner != nil && !owner.Rendered && !hidden[id] && !hidden.Hides(verdict.Subject)
		if touched && (failsAlike || wasUnknown) && !warned[id] {
			warned[id], uncompared = true, append(uncompared, c.uncompared(verdict, failsAlike))
		}
	}
	return excuses, uncompared, nil
}

// isResumed reports whether Flux has kept a fault from the cluster so far, and now applies it.
func (c *Change) isResumed(old, now model.Verdict) bool {
	holdsBack := func(verdict model.Verdict) bool {
		return isHeldBack(verdict.Subject) || slices.ContainsFunc(verdict.Related, func(at model.Place) bool { return isHeldBack(at.Object) })
	}
	isSuspended := func(r Revision, object *model.Object) bool {
		return object != nil && r.owner(object.ID()) != nil && r.owner(object.ID()).Suspended
	}
	return (holdsBack(old) || isSuspended(c.Base, old.Subject)) && !holdsBack(now) && !isSuspended(c.Head, now.Subject)
}

func isHeldBack(object *model.Object) bool {
	return object != nil && object.Owner != nil && (slices.ContainsFunc(object.Lineage(), func(owner *model.Owner) bool { return owner.Suspended }) ||
		cluster.Writes(object) == cluster.WritesNever)
}

// isWorse reports whether the change adds to an error of the base: it makes it larger, brings a new
// object into it, or writes another wrong value into its field.
func (c *Change) isWorse(old, now model.Verdict) bool {
	if now.Severity != model.Error {
		return false
	}
	if old.Extent > 0 && now.Extent > 0 {
		return now.Extent > old.Extent
	}
	if slices.ContainsFunc(now.Related, func(at model.Place) bool {
		return at.Object != nil && at.Object.Owner != nil && at.Object.Template == "" && c.Base.Counterpart(at.Object) == nil
	}) && len(now.Related) > len(old.Related) {
		return true
	}
	was, is := c.Base.written(old.At), c.Head.written(now.At)
	return was != nil && is != nil && fmt.Sprint(was) != fmt.Sprint(is) && chartOf(old.At.Object) == chartOf(now.At.Object) && now.Message != old.Message
}

// written is the single value at a place, or nil.
func (r Revision) written(at model.Place) any {
	if at.Object == nil || at.File != "" || at.Text != "" {
		return nil
	}
	value, _ := at.Path.Get(at.Object.Manifest)
	if len(at.Values) > 0 {
		if owner := r.owner(at.Object.ID()); owner != nil && owner.Release != nil {
			value, _ = at.Values.Get(owner.Release.Values)
		}
	}
	if text, isText := value.(string); isText && strings.Contains(text, "\n") || model.Map(value) != nil || model.List(value) != nil {
		return nil
	}
	return value
}

// chartOf tells the charts apart, whose new version alone makes no fault new.
func chartOf(object *model.Object) string {
	if object.Owner == nil || object.Owner.Release == nil {
		return ""
	}
	return object.Owner.Release.Chart.Digest + object.Owner.Release.Chart.Version
}

// positions are the parts of a failure's message that any edit moves.
var positions = regexp.MustCompile(`(?i)\b(?:line|column|col|offset|document):? \d+|(\.(?:ya?ml|tpl|txt|json))(?::\d+)+`)

func sameFailure(a, b model.Verdict) bool {
	return a.Rule == b.Rule && a.At.File == b.At.File && positions.ReplaceAllString(a.Message, "$1") == positions.ReplaceAllString(b.Message, "$1")
}

func (c *Change) uncompared(gap model.Verdict, stillFails bool) model.Verdict {
	warning := model.Verdict{
		Rule: model.InputUnknown, Severity: model.Warning, Key: "base", Subject: gap.Subject,
		At:      model.Place{Object: gap.Subject, Path: model.PathOf("metadata", "name"), InBase: true},
		Message: "the rules about changes have nothing to compare with, since in the base " + gap.Message, Help: gap.Help,
	}
	// It may have gone together with an owner above it.
	for _, above := range gap.Subject.Lineage() {
		if c.Head.owner(above.ID()) != nil {
			break
		}
		warning.At.Object = above.Object
	}
	if owner := c.Head.owner(gap.Subject.ID()); owner != nil {
		warning.Subject, warning.At.Object, warning.At.InBase = owner.Object, owner.Object, false
	}
	if stillFails {
		warning.Message, warning.Help = "the change is neither checked nor applied while, as in the base, "+gap.Message, "mend that failure first"
	}
	return warning
}
