package gate

import (
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// WithActions makes an error of each warning about only an install or only an upgrade, where the
// change makes Flux take that action.
func (c *Change) WithActions(verdicts []model.Verdict) ([]model.Verdict, error) {
	gaps := slices.Clone(verdicts)
	for i, gap := range gaps {
		action := model.Phase(gap.Key)
		if gap.Rule != model.RenderFailed || action != model.Install && action != model.Upgrade {
			continue
		}
		id := gap.Subject.ID()
		touched, err := c.touches(id)
		if err != nil {
			return nil, err
		}
		runs := c.Base.owner(id) != nil
		if action == model.Upgrade && runs && touched || action == model.Install && !runs && !c.Base.Cluster.Unrendered().Hides(gap.Subject) {
			gaps[i].Severity = model.Error
		}
	}
	return gaps, nil
}
