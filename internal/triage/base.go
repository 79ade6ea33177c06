package triage

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Judged is what the rules and the render say about one revision of a cluster.
type Judged struct {
	Verdicts []model.Verdict
	// Unchecked has the object of each check that could not be made.
	Unchecked []*model.Object
}

// Excuses returns the base's findings that set their like in the head aside. It also returns a verdict
// for each gap in the base that leaves a part of the change without a comparison.
func (c Change) Excuses(base []model.Verdict, head Judged) (map[Known]model.Severity, []model.Verdict, error) {
	before, after := byFingerprint(base), byFingerprint(head.Verdicts)
	mayReach := sync.OnceValue(func() bool { return c.mayReachUnrendered(head.Unchecked) })
	excuses, reported := Baseline{}, map[string]bool{}
	var uncompared []model.Verdict
	for _, old := range base {
		fingerprint := Fingerprint(old)
		same := after[fingerprint]
		excused := len(same) <= len(before[fingerprint]) &&
			!slices.ContainsFunc(same, func(now model.Verdict) bool { return c.isResumed(old, now) })
		isOwnersGap := old.Subject != nil && (old.Rule == model.NotRendered || old.Rule == model.RenderFailed)
		switch {
		case (old.Busy || old.Rule == model.NotRendered && old.Subject == nil) && mayReach():
			excused = false // Another run would check it, so the change must not pass unchecked in this one.
		case !isOwnersGap:
			excused = excused && (len(before[fingerprint]) > 1 || len(same) == 0 || !c.isWorse(old, same[0]))
		}
		if isOwnersGap {
			id := old.Subject.ID()
			touched, err := c.touches(id)
			if err != nil {
				return nil, nil, err
			}
			failsAlike := old.Rule == model.RenderFailed &&
				slices.ContainsFunc(head.Verdicts, func(now model.Verdict) bool { return sameFailure(old, now) })
			excused = excused && (!touched || failsAlike)
			if touched && !reported[id] && (failsAlike || c.onlyBaseLacks(old.Subject)) {
				reported[id] = true
				uncompared = append(uncompared, c.uncompared(old, failsAlike))
			}
		}
		if excused {
			excuses.add(Known{c.Head.Name, fingerprint}, old.Severity)
		}
	}
	return excuses, uncompared, nil
}

func byFingerprint(verdicts []model.Verdict) map[string][]model.Verdict {
	grouped := map[string][]model.Verdict{}
	for _, verdict := range verdicts {
		fingerprint := Fingerprint(verdict)
		grouped[fingerprint] = append(grouped[fingerprint], verdict)
	}
	return grouped
}

// onlyBaseLacks reports whether an owner is unrendered in the base alone. A gap in the head is reported by itself.
func (c Change) onlyBaseLacks(owner *model.Object) bool {
	before, after := c.BaseOwner(owner.ID()), c.HeadOwner(owner.ID())
	return before != nil && !before.Rendered && (after == nil || after.Rendered) && !c.HiddenInHead(owner)
}

// uncompared words a gap of the base in something that the change touches. It blocks where another run
// may get the base, since the change could delete data unseen. What is gone for good only warns, or
// nobody could move away from it.
func (c Change) uncompared(gap model.Verdict, stillFails bool) model.Verdict {
	verdict := model.Verdict{
		Rule: model.InputUnknown, Severity: model.Warning, Key: "base", Subject: gap.Subject, Help: gap.Help,
		At:      model.Place{Object: gap.Subject, Path: model.PathOf("metadata", "name"), InBase: true},
		Message: "the rules about changes have nothing to compare with, since in the base " + gap.Message,
	}
	// It may have gone together with an owner above it.
	for _, above := range gap.Subject.Lineage() {
		if c.HeadOwner(above.ID()) != nil {
			break
		}
		verdict.At.Object = above.Object
	}
	before, after := c.BaseOwner(gap.Subject.ID()), c.HeadOwner(gap.Subject.ID())
	if after != nil {
		verdict.Subject, verdict.At.Object, verdict.At.InBase = after.Object, after.Object, false
	}
	switch {
	case stillFails:
		verdict.Message = "the change is neither checked nor applied while, as in the base, " + gap.Message
		verdict.Help = "mend that failure first"
	case gap.Temporary && (after != nil || c.OwnerDeletion(before) != nil):
		verdict.Rule, verdict.Severity, verdict.Cause, verdict.Temporary = model.NotRendered, model.Error, gap.Cause, true
		if gap.Cause == "offline" {
			verdict.Help = "run `gitlint fetch --base REF` with a network and the same cache folder, or drop --offline"
		}
	}
	return verdict
}

// WithActions makes an error of each failure of only an install or only an upgrade, where the
// change makes Flux take that action.
func (c Change) WithActions(verdicts []model.Verdict) ([]model.Verdict, error) {
	verdicts = slices.Clone(verdicts)
	for i, gap := range verdicts {
		action := model.Phase(gap.Key)
		if gap.Rule != model.RenderFailed || action != model.Install && action != model.Upgrade {
			continue
		}
		touched, err := c.touches(gap.Subject.ID())
		if err != nil {
			return nil, err
		}
		runs := c.BaseOwner(gap.Subject.ID()) != nil
		if action == model.Upgrade && runs && touched || action == model.Install && !runs && !c.HiddenInBase(gap.Subject) {
			gap.Severity = model.Error
			verdicts[i] = gap.Weighed(c.Head, "")
		}
	}
	return verdicts, nil
}

// isResumed reports whether Flux has kept a fault from the cluster so far, and applies it after the change.
func (c Change) isResumed(old, now model.Verdict) bool {
	return isHeldBack(old, c.BaseOwner) && !isHeldBack(now, c.HeadOwner)
}

// isHeldBack reports whether a verdict is about a suspended owner, or about an object that Flux does not write.
func isHeldBack(verdict model.Verdict, ownerOf func(id string) *model.Owner) bool {
	isSuspended := func(owner *model.Owner) bool { return owner != nil && owner.Suspended }
	isUnwritten := func(object *model.Object) bool {
		return object != nil && object.Owner != nil &&
			(slices.ContainsFunc(object.Lineage(), isSuspended) || cluster.Writes(object) == cluster.WritesNever)
	}
	return isUnwritten(verdict.Subject) || verdict.Subject != nil && isSuspended(ownerOf(verdict.Subject.ID())) ||
		slices.ContainsFunc(verdict.Related, func(at model.Place) bool { return isUnwritten(at.Object) })
}

// isWorse reports whether the change adds to an error of the base: it makes it larger, brings a new
// object into it, or writes another wrong value into its field.
func (c Change) isWorse(old, now model.Verdict) bool {
	if now.Severity != model.Error {
		return false
	}
	if old.Extent > 0 && now.Extent > 0 {
		return now.Extent > old.Extent
	}
	isAdded := func(at model.Place) bool {
		return at.Object != nil && at.Object.Owner != nil && at.Object.Template == "" && c.Before(at.Object) == nil
	}
	if len(now.Related) > len(old.Related) && slices.ContainsFunc(now.Related, isAdded) {
		return true
	}
	was, is := valueAt(old.At, c.BaseOwner), valueAt(now.At, c.HeadOwner)
	return was != nil && is != nil && fmt.Sprint(was) != fmt.Sprint(is) &&
		chartOf(old.At.Object) == chartOf(now.At.Object) && now.Message != old.Message
}

// valueAt is the single value at a place, or nil.
func valueAt(at model.Place, ownerOf func(id string) *model.Owner) any {
	if at.Object == nil || at.File != "" || at.Text != "" {
		return nil
	}
	value, _ := at.Path.Get(at.Object.Manifest)
	if len(at.Values) > 0 {
		if owner := ownerOf(at.Object.ID()); owner != nil && owner.Release != nil {
			value, _ = at.Values.Get(owner.Release.Values)
		}
	}
	if strings.Contains(model.Text(value), "\n") || model.IsCollection(value) {
		return nil
	}
	return value
}

// chartOf identifies the chart that made an object. A value that a new chart version brings makes no fault new.
func chartOf(object *model.Object) string {
	if object.Owner == nil || object.Owner.Release == nil {
		return ""
	}
	return object.Owner.Release.Chart.Digest + object.Owner.Release.Chart.Version
}

// positions are the parts of a failure's message that any edit moves.
var positions = regexp.MustCompile(`(?i)\b(?:line|column|col|offset|document):? \d+|(\.(?:ya?ml|tpl|txt|json))(?::\d+)+`)

func sameFailure(a, b model.Verdict) bool {
	return a.Rule == b.Rule && a.At.File == b.At.File &&
		positions.ReplaceAllString(a.Message, "$1") == positions.ReplaceAllString(b.Message, "$1")
}
