package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/resourceset"
)

var errUnsettled = &manifest.Failure{
	Unchecked: true, Cause: "unsettled", Path: model.PathOf("metadata", "name"),
	Message: "what it reads keeps changing with what is rendered, so gitlint found no final state",
	Help: "look for values, variables or CRDs that depend on its own output; " +
		"a stand-in under the cluster's `externals` in .gitlint.yaml shortens a long chain",
}

// failAt describes a field for which Flux fails. It is one of the owner's, unless At names another object.
func failAt(field model.Path, message, help string) *manifest.Failure {
	return &manifest.Failure{Path: field, Message: message, Help: help}
}

// gapsOf says what went wrong with an owner, which can depend on the whole cluster.
func (p *pass) gapsOf(r *result) []model.Verdict {
	owner, subject := r.published, r.object.String()
	if p.entry.Fragment && r.depth == 0 {
		subject = "the build of " + p.entry.Name
	} else if p.entry.Guessed != "" && owner.Synthetic {
		subject = "the build of " + p.entry.Path
	}
	gaps := slices.Clone(r.unknowns)
	for _, failed := range r.failures {
		err := failed.err
		if missing, is := errors.AsType[*missingSource](err); is {
			err = p.explain(missing, p.named(r.home))
		}
		failure := manifest.FailureOf(err)
		gap := gapOf(owner, subject, failure)
		gap.Key, gap.Assumes = failed.key, append(gap.Assumes, failed.assumes...)
		cause := p.liveInputsOf(owner)
		if cause != "" && failure.Unchecked && slices.Contains(placeholderCauses, failure.Cause) {
			gap.Rule, gap.Severity, gap.Cause, gap.Help = model.InputUnknown, model.Warning, cause, sampleHelp
			gap.Message += "; placeholders stand for a ResourceSet's live inputs"
		}
		if failed.only != "" {
			gap.Severity, gap.Key = model.Warning, string(failed.only)+failed.key
		}
		if name := variableLeft.FindStringSubmatch(gap.Message); name != nil && keepsVariable(owner, name[0]) {
			gap.Help = "no postBuild replaces " + name[0] + ": add one to the Kustomization that applies it; " +
				"if a webhook adds it, give " + name[1] + " under the cluster's `variables` in .gitlint.yaml"
		}
		gaps = append(gaps, gap)
	}
	for i, gap := range gaps {
		// A made-up root has no text of its own.
		if at := gap.At.Object; owner.Synthetic && at != nil && at.Owner == nil && at.Template == "" && at.File != "" {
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

// masked names another owner's object in a message. A finding is masked only for its own objects, and a Secret's
// value may be part of this one's name.
func masked(object *model.Object) model.Ref { return secret.Flowed(object.Owner).Ref(object.Ref) }

// missingSource is a reference to a source that Git does not hold. Whether Flux fails too depends
// on the whole cluster.
type missingSource struct{ reference }

func (m *missingSource) Error() string { return m.key.Ref().String() + " does not exist" }

func (p *pass) explain(missing *missingSource, home *draft) error {
	failure := failAt(nil, "its source "+missing.Error(), "declare the source, or correct the reference")
	var namespaces []string
	neighbours := map[string]*model.Object{}
	for _, other := range home.OfKind(missing.key.Group, missing.key.Kind) {
		if other.Name == missing.key.Name {
			namespaces = append(namespaces, masked(other).Namespace)
		} else if other.Namespace == missing.key.Namespace {
			neighbours[other.Name] = other
		}
	}
	nearest := model.Nearest(missing.key.Name, model.SortedKeys(neighbours))
	if namespaces != nil {
		failure.Message += "; there is one of that name in " + model.Listed(namespaces)
		failure.Help = "set the reference's namespace to " + namespaces[0]
	} else if nearest != "" {
		failure.Help = "did you mean " + masked(neighbours[nearest]).Name + "?"
	}
	// Whatever made a root that Git does not hold may have made sources too.
	madeOutside := home.Cluster.Fragment || home.Cluster.Remote ||
		p.root.synthetic && namespaces == nil && nearest == ""
	if madeOutside || p.mayHideSource(home, missing.key) {
		failure.Unchecked, failure.Cause = true, "source "+missing.key.Ref().ID()
		failure.Message = "its source " + missing.key.Ref().String() + " is not among the rendered objects"
		failure.Help = "list a copy of the source under the cluster's `externals` in .gitlint.yaml, " +
			"or map it to a folder under `sources`"
	}
	return missing.blame(failure)
}

// mayHideSource reports whether something that was not rendered could declare a source. An owner that
// lacks its own source applies nothing.
func (p *pass) mayHideSource(home *draft, source cluster.ID) bool {
	anywhere := cluster.ID{Group: source.Group, Kind: source.Kind, Namespace: cluster.Any}
	lacksSource := func(f ownerFailure) bool { return errors.As(f.err, new(*missingSource)) }
	return slices.ContainsFunc(p.done, func(other *result) bool {
		return other.target == home && cluster.MayHide(other.published, anywhere) &&
			!cluster.SeldomMakes(other.published, anywhere) && !slices.ContainsFunc(other.failures, lacksSource)
	})
}

// nearMiss explains a missing ConfigMap or Secret that Git holds under almost that identity.
func (d *draft) nearMiss(key cluster.ID) *manifest.Failure {
	if made := d.Provided(key); len(made.Providers)+len(made.Possible) > 0 {
		return nil
	}
	var namespaces []string
	for _, other := range d.OfKind(key.Group, key.Kind) {
		switch {
		case other.Owner == nil:
		case other.Namespace == key.Namespace && cluster.WithoutHash(other.Name) == key.Name:
			return &manifest.Failure{
				Message: fmt.Sprintf("%s does not exist, because its generator names it %s", key.Ref(), other.Name),
				Help:    "set disableNameSuffixHash on the generator, or add a nameReference for this field under `configurations`",
			}
		case other.Name == key.Name:
			namespaces = append(namespaces, masked(other).Namespace)
		}
	}
	// A name that several namespaces have is a convention, and a further one may be made elsewhere.
	hiders := d.Hiders(cluster.ID{Kind: key.Kind, Namespace: cluster.Any})
	hidden := slices.ContainsFunc(hiders, func(hider *model.Owner) bool { return hider.Release == nil })
	if len(namespaces) != 1 || d.Cluster.Fragment || hidden {
		return nil
	}
	return &manifest.Failure{
		Message: fmt.Sprintf("%s does not exist; there is one of that name in %s, which Flux does not read",
			key.Ref(), namespaces[0]),
		Help: "put it in " + key.Namespace + "; if it is made outside Git, " +
			"list a stand-in under the cluster's `externals` in .gitlint.yaml",
	}
}
