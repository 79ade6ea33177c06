package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/resourceset"
)

var errUnsettled = &manifest.Failure{
	Unchecked: true, Cause: "unsettled", Path: model.PathOf("metadata", "name"),
	Message: "what it reads keeps changing with what is rendered, so gitlint found no final state",
	Help:    "look for values, variables or CRDs that depend on its own output; a stand-in under the cluster's `externals` in .gitlint.yaml shortens a long chain",
}

// gapsOf says what went wrong with an owner, which can depend on the whole cluster.
func (p *pass) gapsOf(done finished) []model.Verdict {
	subject := done.owner.Object.String()
	if entry := p.walk.entry; entry.Fragment && done.owner == p.walk.root.owner {
		subject = "the build of " + entry.Name
	} else if entry.Guessed != "" && done.owner.Synthetic {
		subject = "the build of " + entry.Path
	}
	gaps := slices.Clone(done.result.unknowns)
	for _, failed := range done.result.failures {
		err := failed.err
		if missing, is := errors.AsType[*missingSource](err); is {
			err = p.explain(missing, p.now.named(done.home))
		}
		failure := manifest.FailureOf(err)
		gap := gapOf(done.owner, subject, failure)
		gap.Key, gap.Assumes = failed.key, append(gap.Assumes, failed.assumes...)
		if cause := p.liveInputsOf(done.owner); cause != "" && failure.Unchecked && slices.Contains(placeholderCauses, failure.Cause) {
			gap.Rule, gap.Severity, gap.Cause, gap.Help = model.InputUnknown, model.Warning, cause, sampleHelp
			gap.Message += "; placeholders stand for a ResourceSet's live inputs"
		}
		if failed.only != "" {
			gap.Severity, gap.Key = model.Warning, string(failed.only)+failed.key
		}
		if name := variableLeft.FindStringSubmatch(gap.Message); name != nil && keepsVariable(done.owner, name[0]) {
			gap.Help = "no postBuild replaces " + name[0] + ": add one to the Kustomization that applies it; if a webhook adds it, give " + name[1] + " under the cluster's `variables` in .gitlint.yaml"
		}
		gaps = append(gaps, gap)
	}
	for i, gap := range gaps {
		// A made-up root has no text of its own.
		if at := gap.At.Object; done.owner.Synthetic && at != nil && at.Owner == nil && at.Template == "" && at.File != "" {
			gaps[i].At = model.Place{File: at.File, Line: 1, Column: 1}
		}
	}
	return gaps
}

// The causes of failures that a placeholder brings about.
const causeVariables, causeValues = "variables", "unknown values"

var placeholderCauses = []string{causeVariables, causeValues, resourceset.CauseInputs}

// liveInputsOf gives the cause of the placeholders in the ResourceSet that an owner is, or that makes it
// or its source. No commit can hold such inputs, so what needs them does not block.
func (p *pass) liveInputsOf(owner *model.Owner) string {
	owners := append(owner.Object.Lineage(), owner)
	if owner.Source != nil {
		owners = append(owners, owner.Source.Owner)
	}
	for _, above := range owners {
		if cause := p.liveInputs[above]; cause != "" {
			return cause
		}
	}
	return ""
}

var variableLeft = regexp.MustCompile(`\$\{(\w+)\}`)

// keepsVariable reports whether an expression occurs in the owner or its source, and nothing substitutes there.
func keepsVariable(owner *model.Owner, expression string) bool {
	return slices.ContainsFunc([]*model.Object{owner.Object, owner.Source}, func(object *model.Object) bool {
		return object != nil && object.Owner != nil && isKustomization(object.Owner.Ref) &&
			model.Field(object.Owner.Object.Manifest, "spec", "postBuild") == nil &&
			model.Mentions(object.Manifest, expression)
	})
}

// gapOf says why an owner, or a part of it, was not rendered. The failure's File is a repository path.
func gapOf(owner *model.Owner, subject string, failure *manifest.Failure) model.Verdict {
	gap := model.Verdict{
		Rule: model.RenderFailed, Severity: model.Error, Subject: owner.Object, Help: failure.Help, Cause: failure.Cause,
		At:        model.Place{Object: owner.Object, Path: failure.Path, Text: failure.Text, Values: failure.Values},
		Temporary: failure.Temporary, Busy: failure.Busy,
	}
	if holder := failure.Holder(); holder != nil {
		gap.At.Object, gap.At.Line = holder, failure.Line
	}
	if failure.File != "" {
		gap.At = model.Place{File: failure.File, Line: failure.Line, Column: failure.Column, Path: failure.Path}
	}
	switch {
	case failure.Unchecked:
		gap.Rule, gap.Message = model.NotRendered, fmt.Sprintf("%s was not checked: %s", subject, failure.Message)
	case isSuspended(owner):
		gap.Rule, gap.Severity, gap.Cause = model.NotRendered, model.Warning, ""
		gap.Message = fmt.Sprintf("%s is suspended, and will fail when it is resumed: %s", subject, failure.Message)
	default:
		gap.Cause, gap.Message = "", fmt.Sprintf("%s fails: %s", subject, failure.Message)
	}
	return gap
}

// isSuspended is true also below a suspended Kustomization, whose objects Flux does not update.
func isSuspended(owner *model.Owner) bool {
	return owner.Suspended || slices.ContainsFunc(owner.Object.Lineage(), func(above *model.Owner) bool { return above.Suspended })
}

// needKnown refuses to go on where a field that picks the content holds a placeholder.
func needKnown(object *model.Object, paths ...model.Path) error {
	for _, path := range paths {
		if value, _ := path.Get(object.Manifest); model.IsUnknown(value) {
			failure := &manifest.Failure{
				Unchecked: true, Cause: causeVariables, Message: path.String() + " depends on a value that Git does not hold",
				Help: "give the variable a stand-in under the cluster's `variables` in .gitlint.yaml",
			}
			return failure.At(object, path...)
		}
	}
	return nil
}
