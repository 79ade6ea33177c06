package facts

import (
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Input is what a user's rule sees as `input`.
type Input struct {
	Cluster ClusterInfo `json:"cluster"`
	// Objects holds every rendered object by its key, "Kind/namespace/name".
	Objects map[string]Item `json:"objects"`
	// ByKind lists the keys of the objects that reach the cluster, by kind.
	ByKind map[string][]string `json:"by_kind"`
	// Owners holds each Kustomization, HelmRelease and ResourceSet by its key.
	Owners map[string]OwnerItem `json:"owners"`
	// Pods lists the pod templates of workloads, of custom resources and of the hooks that Flux runs.
	Pods []*Pod `json:"pods"`
	// Containers lists the containers of all pods, init containers and sidecars included.
	Containers []*Container `json:"containers"`
	// Change lists the objects that the change adds, removes or alters. It is empty without --base.
	Change []ChangedObject `json:"change"`
	// Options holds each rule's options by the rule's name.
	Options map[string]map[string]any `json:"options"`
}

// ChangedObject is an object that differs from the base. What an unrendered owner may hold is not listed.
type ChangedObject struct {
	// Action is "added", "removed" or "changed".
	Action string `json:"action"`
	// Object is the key in input.objects. A removed object has its key in the base, and a finding
	// about it sets "base": true.
	Object    string `json:"object"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Before is the manifest in the base. It is absent for an added object, and lacks a CRD's schemas.
	Before map[string]any `json:"before,omitempty"`
}

// ClusterInfo describes the cluster as a whole.
type ClusterInfo struct {
	Name string `json:"name"`
	// Path is the entry point's folder in the repository.
	Path string `json:"path"`
	// Remote is true for a cluster that another one reaches through spec.kubeConfig.
	Remote bool `json:"remote"`
	// Complete is true where everything was rendered, so that an absent object is truly absent.
	Complete bool        `json:"complete"`
	Kube     VersionInfo `json:"kube"`
	Flux     VersionInfo `json:"flux"`
	// StrictSubstitution is true where Flux refuses an undefined variable.
	StrictSubstitution bool `json:"strict_substitution"`
	// FluxGates holds the feature gates that Flux's controllers are given, such as DefaultToRetryOnFailure.
	FluxGates map[string]bool `json:"flux_gates"`
	// CRDs is how many CustomResourceDefinitions the cluster has.
	CRDs int `json:"crds"`
}

// VersionInfo is a version of Kubernetes or Flux.
type VersionInfo struct {
	Major int    `json:"major"`
	Minor int    `json:"minor"`
	Patch int    `json:"patch"`
	Text  string `json:"text"`
	// Origin is "flag", "config", "snapshot", "repository" or "assumed".
	Origin string `json:"origin"`
}

// Item is one rendered object.
type Item struct {
	APIVersion string         `json:"api_version"`
	Kind       string         `json:"kind"`
	Namespace  string         `json:"namespace"`
	Name       string         `json:"name"`
	Manifest   map[string]any `json:"manifest"`
	// Owner applies the object.
	Owner *OwnerName `json:"owner"`
	// Hook is present on a Helm hook.
	Hook *HookInfo `json:"hook"`
	// Applied is false for a hook that Flux never runs.
	Applied bool `json:"applied"`
	// External is true for a stand-in for an object outside Git. Findings on it are dropped.
	External bool `json:"external"`
	// Template is the chart file that made the object.
	Template string `json:"template,omitempty"`
}

// OwnerName identifies a Kustomization, HelmRelease or ResourceSet.
type OwnerName struct {
	// Key is the owner's key in input.owners.
	Key       string `json:"key"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// HookInfo describes a Helm hook.
type HookInfo struct {
	// Events are all that the annotation names, such as "pre-install".
	Events []string `json:"events"`
	// Runs are the events for which Flux would run the hook.
	Runs []string `json:"runs"`
	// Skipped are the events that would run but for disableHooks.
	Skipped        []string `json:"skipped"`
	Weight         int      `json:"weight"`
	DeletePolicies []string `json:"delete_policies"`
	// NameVaries is true where each revision gives the hook another name.
	NameVaries bool `json:"name_varies"`
}

// OwnerItem is a Kustomization, HelmRelease or ResourceSet.
type OwnerItem struct {
	OwnerName
	Manifest map[string]any `json:"manifest"`
	// Rendered is false where the owner's objects could not be had.
	Rendered  bool `json:"rendered"`
	Suspended bool `json:"suspended"`
	// Synthetic is true for an entry point that Git does not hold.
	Synthetic bool `json:"synthetic"`
	// Objects are the keys of what it applies.
	Objects []string `json:"objects"`
	// Release is present on a HelmRelease.
	Release *ReleaseInfo `json:"release"`
}

// ReleaseInfo describes a Helm release.
type ReleaseInfo struct {
	Name             string `json:"name"`
	Namespace        string `json:"namespace"`
	StorageNamespace string `json:"storage_namespace"`
	Chart            string `json:"chart"`
	ChartVersion     string `json:"chart_version"`
	// Values are valuesFrom and spec.values together, without the chart's defaults.
	Values map[string]any `json:"values"`
	// ValuesUnknown is true where some values are encrypted or made outside Git.
	ValuesUnknown bool `json:"values_unknown"`
	// RecordBytes is the size of Helm's release record; below 85% of 1 MiB, an upper bound.
	RecordBytes int `json:"record_bytes"`
}

// Build prepares the published input.
func Build(source *Source) *Input {
	rendered, facts := source.Cluster, source.Head
	in := &Input{
		Cluster: ClusterInfo{
			Name: rendered.Name, Path: rendered.Path, Remote: rendered.Remote, Complete: rendered.Complete(),
			Kube: versionInfo(rendered.Kube), Flux: versionInfo(rendered.Flux.Version),
			StrictSubstitution: rendered.Flux.StrictSubstitution, FluxGates: rendered.Flux.Gates,
			CRDs: rendered.CRDCount,
		},
		Objects:    make(map[string]Item, len(rendered.Objects)),
		ByKind:     map[string][]string{},
		Owners:     make(map[string]OwnerItem, len(rendered.Owners)),
		Pods:       facts.Pods,
		Containers: facts.Containers,
		Options:    source.Options,
	}
	names := map[*model.Owner]*OwnerName{}
	for _, object := range slices.Concat(rendered.Objects, rendered.Externals) {
		if owner := object.Owner; owner != nil && names[owner] == nil {
			names[owner] = new(facts.NameOf(owner.Object))
		}
		key := facts.Key(object)
		in.Objects[key] = facts.item(object, names[object.Owner])
		if cluster.Applied(object) {
			in.ByKind[object.Kind] = append(in.ByKind[object.Kind], key)
		}
	}
	for _, owner := range rendered.Owners {
		in.Owners[facts.Key(owner.Object)] = facts.ownerItem(owner)
	}
	if source.Change != nil && source.Needs["change"] {
		in.Change = changedObjects(source)
	}
	return in
}

func changedObjects(source *Source) []ChangedObject {
	var changed []ChangedObject
	for _, pair := range source.Change.Pairs() {
		if pair.Hidden || pair.Unchanged() {
			continue
		}
		action, object, revision := "changed", pair.After, source.Head
		if pair.Before == nil {
			action = "added"
		} else if pair.After == nil {
			action, object, revision = "removed", pair.Before, source.Base
		}
		entry := ChangedObject{
			Action: action, Object: revision.Key(object), Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
		}
		if pair.Before != nil {
			entry.Before = pair.Before.Manifest
		}
		changed = append(changed, entry)
	}
	return changed
}

func versionInfo(v model.Version) VersionInfo {
	return VersionInfo{Major: v.Major, Minor: v.Minor, Patch: v.Patch, Text: v.Text, Origin: string(v.Origin)}
}

func (f *Revision) item(object *model.Object, owner *OwnerName) Item {
	return Item{
		APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
		Manifest: object.Stored(), Hook: (*HookInfo)(object.Hook), Applied: cluster.Applied(object),
		External: f.IsExternal(object), Template: object.Template, Owner: owner,
	}
}

func (f *Revision) ownerItem(owner *model.Owner) OwnerItem {
	item := OwnerItem{
		OwnerName: f.NameOf(owner.Object), Manifest: owner.Object.Manifest,
		Rendered: owner.Rendered, Suspended: owner.Suspended, Synthetic: owner.Synthetic,
	}
	for _, object := range owner.Objects {
		item.Objects = append(item.Objects, f.Key(object))
	}
	if release := owner.Release; release != nil {
		item.Release = &ReleaseInfo{
			Name: release.Name, Namespace: release.Namespace, StorageNamespace: release.StorageNamespace,
			Chart: release.Chart.Name, ChartVersion: release.Chart.Version,
			Values: release.Values, ValuesUnknown: release.ValuesUnknown, RecordBytes: release.RecordBytes,
		}
	}
	return item
}
