package render

import (
	"fmt"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// fail notes why the owner, or a part of it, was not rendered. A failure's File is a repository path.
func (t *task) fail(err error) {
	failure := manifest.FailureOf(err)
	gap := model.Verdict{
		Rule: model.RenderFailed, Severity: model.Error, Subject: t.object, Help: failure.Help, Cause: failure.Cause,
		At: model.Place{Object: t.object, Path: failure.Path, Values: failure.Values},
	}
	if holder := failure.Holder(); holder != nil {
		gap.At.Object, gap.At.Line = holder, failure.Line
	}
	if failure.File != "" {
		gap.At = model.Place{File: failure.File, Line: failure.Line, Column: failure.Column, Path: failure.Path}
	}
	switch subject := t.describe(); {
	case failure.Unchecked:
		gap.Rule, gap.Message = model.NotRendered, fmt.Sprintf("%s was not checked: %s", subject, failure.Message)
	case t.suspended():
		gap.Rule, gap.Severity, gap.Cause = model.NotRendered, model.Warning, ""
		gap.Message = fmt.Sprintf("%s is suspended, and will fail when it is resumed: %s", subject, failure.Message)
	default:
		gap.Cause, gap.Message = "", fmt.Sprintf("%s fails: %s", subject, failure.Message)
	}
	t.addGap(gap)
}

func (t *task) describe() string {
	if t.Fragment && t.depth == 0 {
		return "the build of " + t.Name
	}
	return t.object.String()
}

// suspended is true also below a suspended Kustomization, whose objects Flux does not update.
func (t *task) suspended() bool {
	for owner := t.owner; owner != nil; owner = parentOf(owner) {
		if owner.Suspended {
			return true
		}
	}
	return false
}

func parentOf(owner *model.Owner) *model.Owner {
	if owner.Object.Owner == owner {
		return nil
	}
	return owner.Object.Owner
}

func (t *task) addGap(gap model.Verdict) {
	if gap.At.Object != nil && gap.At.Object.Owner == nil && gap.At.Object.Template == "" && gap.At.Object.File != "" && t.owner.Synthetic {
		gap.At = model.Place{File: gap.At.Object.File, Line: 1, Column: 1}
	}
	t.gaps = append(t.gaps, gap)
}

// unknown notes an input that the render goes without.
func (t *task) unknown(severity model.Severity, at model.Path, key, message, help string) {
	t.addGap(model.Verdict{
		Rule: model.InputUnknown, Severity: severity, Subject: t.object, At: model.Place{Object: t.object, Path: at},
		Key: key, Cause: "input " + key, Message: message, Help: help,
	})
}

// needKnown refuses to go on where a field that picks the content holds a placeholder.
func needKnown(object *model.Object, paths ...model.Path) error {
	for _, path := range paths {
		if value, _ := path.Get(object.Manifest); model.IsUnknown(value) {
			failure := &manifest.Failure{
				Unchecked: true, Cause: "variables", Message: path.String() + " depends on a value that Git does not hold",
				Help: "give the variable a stand-in under the cluster's `variables` in .gitlint.yaml",
			}
			return failure.At(object, path...)
		}
	}
	return nil
}
