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

// PostBuildMutators lists the policies and webhooks that may give a Kustomization variables which
// Git does not show.
func (x *Index) PostBuildMutators() []*model.Object {
	var found []*model.Object
	for _, kind := range mutatingPolicies {
		for _, policy := range x.OfKind(kind.Group, kind.Kind) {
			validatesOnly := kind.Group == "kyverno.io" && !model.Mentions(policy.Manifest["spec"], "mutate")
			if model.Mentions(policy.Manifest["spec"], "postBuild") && !validatesOnly {
				found = append(found, policy)
			}
		}
	}
	for _, configuration := range x.OfKind(admissionGroup, "MutatingWebhookConfiguration") {
		if slices.ContainsFunc(model.List(configuration.Manifest, "webhooks"), func(webhook any) bool {
			return model.Mentions(model.List(webhook, "rules"), model.KustomizeGroup)
		}) {
			found = append(found, configuration)
		}
	}
	return found
}
