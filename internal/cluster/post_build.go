package cluster

import (
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

const admissionGroup = "admissionregistration.k8s.io"

// mutatingPolicies are the kinds whose spec says how to change other objects on admission.
var mutatingPolicies = []ID{
	{Group: admissionGroup, Kind: "MutatingAdmissionPolicy"},
	{Group: "kyverno.io", Kind: "ClusterPolicy"},
	{Group: "kyverno.io", Kind: "Policy"},
	{Group: "policies.kyverno.io", Kind: "MutatingPolicy"},
	{Group: "mutations.gatekeeper.sh", Kind: "Assign"},
	{Group: "mutations.gatekeeper.sh", Kind: "ModifySet"},
}

// VariablesPending reports whether something that gitlint does not see may still replace a ${NAME}: the
// parent of a fragment, or a policy or webhook that gives Kustomizations a postBuild. The first answer
// is kept, so the index must be whole.
func (x *Index) VariablesPending() bool { return x.variablesPending() }

func (x *Index) addsPostBuild() bool {
	for _, kind := range mutatingPolicies {
		for _, policy := range x.OfKind(kind.Group, kind.Kind) {
			validatesOnly := kind.Group == "kyverno.io" && !model.Mentions(policy.Manifest["spec"], "mutate")
			if model.Mentions(policy.Manifest["spec"], "postBuild") && !validatesOnly {
				return true
			}
		}
	}
	for _, configuration := range x.OfKind(admissionGroup, "MutatingWebhookConfiguration") {
		if slices.ContainsFunc(model.List(configuration.Manifest, "webhooks"), func(webhook any) bool {
			return model.Mentions(model.List(webhook, "rules"), model.KustomizeGroup)
		}) {
			return true
		}
	}
	// Any unrendered chart could hold such a webhook. Only one whose name says so counts.
	return slices.ContainsFunc(x.Cluster.Owners, func(owner *model.Owner) bool {
		if owner.Rendered || owner.Release == nil {
			return false
		}
		name := owner.Name + " " + owner.Release.Chart.Name
		return model.Mentions(name, "mutat", "webhook") && model.Mentions(name, "kustomiz", "substitut", "postbuild")
	})
}
