package gate

import (
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Excuses takes from the base's verdicts the gaps that must not excuse the work tree's, and
// warns where a gap in the base leaves a part of the change without a comparison.
func (c *Change) Excuses(old []model.Verdict) (excuses, uncompared []model.Verdict, err error) {
	hidden, warned := c.Head.Cluster.Unrendered(), map[string]bool{}
	for _, gap := range old {
		if gap.Rule != model.NotRendered && gap.Rule != model.RenderFailed || gap.Subject == nil {
			excuses = append(excuses, gap)
			continue
		}
		id := gap.Subject.ID()
		touched, err := c.touches(id)
		if err != nil {
			return nil, nil, err
		}
		failsAlike := gap.Rule == model.RenderFailed && slices.ContainsFunc(c.Head.Cluster.Gaps, func(now model.Verdict) bool { return sameFailure(gap, now) })
		if !touched || failsAlike {
			excuses = append(excuses, gap)
		}
		// Any other gap in the work tree is reported by itself.
		wasUnknown := gap.Rule == model.NotRendered && !hidden[id] && !hidden.Hides(gap.Subject)
		if touched && (failsAlike || wasUnknown) && !warned[id] {
			warned[id], uncompared = true, append(uncompared, c.uncompared(gap, failsAlike))
		}
	}
	return excuses, uncompared, nil
}

// sameFailure passes over line numbers, which any edit moves.
func sameFailure(a, b model.Verdict) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return '0' <= r && r <= '9' })
	}
	return a.Rule == b.Rule && a.At.File == b.At.File && slices.Equal(words(a.Message), words(b.Message))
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
