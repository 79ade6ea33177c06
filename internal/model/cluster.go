package model

import (
	"slices"
)

// API groups of Flux and Flux Operator.
const (
	KustomizeGroup = "kustomize.toolkit.fluxcd.io"
	HelmGroup      = "helm.toolkit.fluxcd.io"
	SourceGroup    = "source.toolkit.fluxcd.io"
	OperatorGroup  = "fluxcd.controlplane.io"
)

// Cluster is everything that Flux would apply to one API server.
type Cluster struct {
	Name string
	// Path is the entry point's folder in the repository.
	Path string
	// Remote marks a cluster that another one reaches through spec.kubeConfig.
	Remote bool
	// Hub is the cluster that holds a remote one's Flux objects.
	Hub *Cluster
	// Fragment marks a folder that no cluster reads, rendered by itself.
	Fragment bool
	// Guessed is set on a folder that is only guessed to be a cluster. It is the text of the assumption that
	// all its findings inherit.
	Guessed string
	Kube    Version
	Flux    Flux
	// CRDCount is the largest of what the config, the snapshot and the render say.
	CRDCount int
	// Objects includes hooks, also those that never run.
	Objects []*Object
	// Externals exist outside Git. Rules read them and do not judge them.
	Externals []*Object
	// StandIns are the config's values for variables that Git does not hold.
	StandIns map[string]string
	// Bootstrapped names the releases that the repository's bootstrap installs before Flux.
	Bootstrapped []string
	// Owners are those whose objects land here. With spec.kubeConfig, an owner's own Object is
	// not among Objects.
	Owners []*Owner
	// Gaps are what could not be rendered or known.
	Gaps []Verdict
	// Tables are the config's additions to what gitlint knows of makers and references.
	Tables Tables
	// Live is nil without a snapshot.
	Live *Snapshot
	// Index is the renderer's *cluster.Index, which all later stages share. cluster.Of reads it.
	Index any `json:"-"`
}

// Complete reports whether every owner was rendered, so that a missing object is truly missing.
func (c *Cluster) Complete() bool {
	for _, owner := range c.Owners {
		if !owner.Rendered {
			return false
		}
	}
	return !c.Fragment
}

// Unrendered holds the IDs of a cluster's owners whose objects are missing.
type Unrendered map[string]bool

// Unrendered lists the owners that have a gap.
func (c *Cluster) Unrendered() Unrendered {
	failed := Unrendered{}
	for _, owner := range c.Owners {
		if !owner.Rendered {
			failed[owner.ID()] = true
		}
	}
	return failed
}

// Hides reports whether one of these owners leads to an object of another revision, which
// explains why this revision lacks the object.
func (u Unrendered) Hides(object *Object) bool {
	return slices.ContainsFunc(object.Lineage(), func(owner *Owner) bool { return u[owner.ID()] })
}

// Version is a version of Kubernetes or Flux, and how gitlint came by it.
type Version struct {
	Major, Minor, Patch int
	// Text has no leading "v".
	Text string
	// Suffix is what a distribution appends, such as "-eks-1a2b3c4" or "+k3s1".
	Suffix string
	Origin VersionOrigin
}

// VersionOrigin says where a version was read.
type VersionOrigin string

// The origins of a version. Assumed means the newest known one.
const (
	FromFlag       VersionOrigin = "flag"
	FromConfig     VersionOrigin = "config"
	FromSnapshot   VersionOrigin = "snapshot"
	FromRepository VersionOrigin = "repository"
	Assumed        VersionOrigin = "assumed"
)

// AtLeast compares with major.minor.patch.
func (v Version) AtLeast(major, minor, patch int) bool {
	if v.Major != major {
		return v.Major > major
	}
	if v.Minor != minor {
		return v.Minor > minor
	}
	return v.Patch >= patch
}

// Flux is a cluster's Flux version and the controllers' settings that change what is applied.
type Flux struct {
	Version
	StrictSubstitution bool
	// Gates holds the feature gates that the controllers' arguments set.
	Gates map[string]bool
	// OverrideManagers holds each controller's --override-manager values, by the controller's name.
	OverrideManagers map[string][]string
	// DefaultAccounts holds each controller's --default-service-account, by the controller's name.
	DefaultAccounts map[string]string
	// Groups has the Flux that each API group's controller comes from, where Git shows it and no version is stated.
	Groups map[string]Version
}

// Owner is a Kustomization, HelmRelease or ResourceSet, with what it applies.
type Owner struct {
	Ref
	// Object is never nil. For a root that Git does not hold, gitlint makes it up.
	Object    *Object
	Synthetic bool
	// Rendered is false where a gap says why the owner's objects are missing.
	Rendered  bool
	Suspended bool
	Objects   []*Object
	DependsOn []Dependency
	// Source is the GitRepository, OCIRepository, HelmRepository… that it reads, if Git holds that.
	Source *Object
	// Variables are those of a Kustomization's postBuild, by name.
	Variables map[string]Variable
	// IdlePatches are the patches whose target selects nothing.
	IdlePatches []IdlePatch
	// MatchedPatches are the targets, in kustomization files, of the patches that select something.
	MatchedPatches []Place
	// Files are the repository's files that were read to render it.
	Files []string
	// Secrets are the Secret values that flow into this owner's objects.
	Secrets []string
	// Release is set for each HelmRelease, rendered or not.
	Release *Release
}

// Dependency is one entry of spec.dependsOn.
type Dependency struct {
	Ref
	Path Path
	// Found is nil where no such owner was rendered.
	Found *Owner
}

// Variable is a postBuild variable and the field that defines it.
type Variable struct {
	Value string
	// Holder is the Kustomization, ConfigMap or Secret. It is nil for a stand-in or a placeholder.
	Holder *Object
	Path   Path
}

// IdlePatch is a patch whose target selects nothing.
type IdlePatch struct {
	// At is the patch's target: its name where it has one.
	At Place
	// Target spells the selector, such as "kind=Job name=sync".
	Target string
	// Hook is a hook that the target would select if post-renderers reached hooks.
	Hook *Object
}

// Release is what helm-controller would make of a HelmRelease.
type Release struct {
	Name, Namespace, StorageNamespace string
	Chart                             Chart
	// Values are valuesFrom and spec.values as Flux composes them, without the chart's defaults.
	Values map[string]any
	// Layers are the sources of values, lowest priority first.
	Layers []ValuesLayer
	// ValuesUnknown is true where a layer is encrypted or made outside Git.
	ValuesUnknown bool
	// PostRenderersReachHooks follows from the Flux version and postRenderStrategy.
	PostRenderersReachHooks bool
	// RecordBytes is the size of Helm's encoded release record. It is exact near 1 MiB, and errs
	// upwards elsewhere.
	RecordBytes int
	// MayPrintMapping is true where the output has PrintedMapping in the clear.
	MayPrintMapping bool
}

// Chart names the chart of a release.
type Chart struct {
	// Version is the chart's own, without what Flux appends.
	Name, Version string
	// Digest changes with the chart's content, dependencies and values files included.
	Digest string
	// Dir is the chart's folder if it is in the repository.
	Dir string
	// PickedAt is the field that picks the chart's version, or its path in Git.
	PickedAt Place
	// Wanted is the version or range asked for; Floating is true where it can move with no commit.
	Wanted   string
	Floating bool
	// Revisioned is true under reconcileStrategy Revision, which StrategyAt sets.
	Revisioned bool
	StrategyAt Place
}

// ValuesLayer is one source of a release's values. Exactly one of File and Holder is set, unless
// it is a values file outside the repository.
type ValuesLayer struct {
	// File is an entry of valuesFiles, as a path in the repository.
	File string
	// Holder and Path are the field with the values: spec.values of the HelmRelease, or a key of a
	// ConfigMap or Secret.
	Holder *Object
	Path   Path
	// TargetPath is set where the text is one value, put at this --set path.
	TargetPath string
	// Text is the layer's YAML, empty for spec.values.
	Text string
	// Values is what the layer contributes.
	Values map[string]any
}

// EntryPoint is the folder from which a cluster is rendered.
type EntryPoint struct {
	Name, Path string
	// Base is the folder at which its Flux paths start: the root, except in a repository that holds
	// a Flux repository in a subfolder.
	Base string
	// Declared is the root Kustomization or FluxInstance, if it lies outside Path.
	Declared *Object
	// RootFile is the file of that root, wherever it lies. It is empty where no root was found.
	RootFile string
	// RootName is the name of a Kustomization in Path that applies Path, where `flux bootstrap` did not write it.
	RootName string
	// Rooted is true where a root or the config shows the cluster. Guessed is true where others are shown
	// so, and nothing speaks for this one but that no cluster applies it.
	Rooted, Guessed bool
	// Fragment marks a folder that is no cluster. Only, if set, picks files in it.
	Fragment bool
	Only     []string
}
