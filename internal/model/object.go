// Package model holds the types that the stages hand to each other.
package model

import (
	"fmt"
	"slices"
	"strings"
)

// Ref names a Kubernetes object.
type Ref struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// RefOf reads the identity of a manifest.
func RefOf(manifest map[string]any) Ref {
	return Ref{
		APIVersion: Text(manifest, "apiVersion"),
		Kind:       Text(manifest, "kind"),
		Namespace:  Text(manifest, "metadata", "namespace"),
		Name:       Text(manifest, "metadata", "name"),
	}
}

// Group is the API group, empty for the core group.
func (r Ref) Group() string {
	return r.APIVersion[:max(strings.IndexByte(r.APIVersion, '/'), 0)]
}

// Is reports whether the object has this API group and kind.
func (r Ref) Is(group, kind string) bool { return r.Kind == kind && r.Group() == group }

// NamespacedName is "namespace/name", or the name alone.
func (r Ref) NamespacedName() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// Home is the namespace that an object lies in, or that it is.
func (r Ref) Home() string {
	if r.Is("", "Namespace") {
		return r.Name
	}
	return r.Namespace
}

// HasPlaceholder reports whether a placeholder stands in the object's ID.
func (r Ref) HasPlaceholder() bool {
	var p Pending
	return p.Start(r.Name) >= 0 || p.Start(r.Namespace) >= 0 || p.Start(r.Kind) >= 0
}

// Filter narrows objects to some kinds, in any letter case, and to some namespaces. An empty list takes all.
type Filter struct{ Kinds, Namespaces []string }

// Takes reports whether an object passes.
func (f Filter) Takes(object *Object) bool {
	isKind := func(kind string) bool { return strings.EqualFold(kind, object.Kind) }
	return (len(f.Kinds) == 0 || slices.ContainsFunc(f.Kinds, isKind)) &&
		(len(f.Namespaces) == 0 || slices.Contains(f.Namespaces, object.Home()))
}

// ID is "Kind/namespace/name", as the config spells an object.
func (r Ref) ID() string { return r.Kind + "/" + r.NamespacedName() }

// String is "Kind namespace/name", as messages spell an object.
func (r Ref) String() string { return r.Kind + " " + r.NamespacedName() }

// Object is one manifest that Flux would apply.
type Object struct {
	Ref
	// Key is unique in a cluster: the ID, with "#2", "#3"… where several objects share it.
	Key string
	// StableName is Name without the parts that change with the revision, the chart's version
	// or a generator's hash.
	StableName string
	// Manifest is shared between clusters and must not be changed. Numbers are int64 or float64.
	Manifest map[string]any
	// Mutated is Manifest with what admission's mutators change in it or in its pods. It is nil where they change
	// nothing, and before admission.
	Mutated map[string]any
	// RenderDigest, if set, stands for Manifest apart from its namespace, and saves digesting it in each cluster.
	RenderDigest string
	// SchemaDigest stands for a CRD's validation schemas, which are left out of Manifest. Whole puts
	// them back, from Schemas.
	SchemaDigest string
	Schemas      SchemaLoader `json:"-"`
	// Owner is nil for an object that no Flux object applies, such as a root that Git does not hold.
	Owner *Owner
	// Hook is set on a Helm hook.
	Hook *Hook
	// Template is the chart file that made the object, from the top chart's folder.
	Template string
	// Phase is set where only an install or only an upgrade renders the object.
	Phase Phase
	// FromCRDFolder marks a CRD of a chart's crds/ folder.
	FromCRDFolder bool
	// File is the repository file that a Kustomization read the object from, or the kustomization
	// file that generated it. It is empty where that file is not in the repository.
	File string
	// Encrypted marks an object that SOPS has signed. Its encrypted values are placeholders.
	Encrypted bool
	// CipherDigest changes with an encrypted object's ciphertext.
	CipherDigest string
	// Variables lists each ${NAME} that substitution met in the object.
	Variables []VariableUse
	// LostMetadata lists the labels and annotations that are no text, for which Flux has dropped them all.
	LostMetadata []Path
	// Misread lists the values of a HelmRelease that do not reach Helm as its files write them.
	Misread []WrittenValue
}

// Stored is the manifest as the cluster would have it. Read Manifest for what Flux and Helm see, and to compare revisions.
func (o *Object) Stored() map[string]any {
	if o.Mutated != nil {
		return o.Mutated
	}
	return o.Manifest
}

// WrittenValue is a scalar below spec.values, as a file or a patch spells it.
type WrittenValue struct {
	// Key leads from spec.values.
	Key []string
	// Text is "null", or a number such as 3.20.
	Text string
}

// Phase is the Helm action that a release is rendered for.
type Phase string

// The phases of a release.
const (
	Install Phase = "install"
	Upgrade Phase = "upgrade"
)

// Hook describes a Helm hook.
type Hook struct {
	// Events are all that the annotation names, such as "pre-install" or "test".
	Events []string
	// Runs are the events for which Flux would run the hook: those that are not disabled, in a
	// phase that renders it. A test needs test.enable.
	Runs []string
	// Skipped are the events that would run but for disableHooks.
	Skipped []string
	Weight  int
	// DeletePolicies is empty where the chart gives none.
	DeletePolicies []string
	// NameVaries is true where each revision gives the hook another name.
	NameVaries bool
}

// RunsOn reports whether Flux would run the hook for any of the events.
func (h *Hook) RunsOn(events ...string) bool {
	return h != nil && slices.ContainsFunc(events, func(event string) bool { return slices.Contains(h.Runs, event) })
}

// VariableUse is one ${NAME} in a manifest.
type VariableUse struct {
	Name string
	// Path is the field that held the expression, and Raw that field's text before substitution.
	Path Path
	Raw  string
	// Undefined is true where the variable has neither a value nor a default, and no source that
	// gitlint cannot read could define it.
	Undefined bool
	// Placeholder is true where such a source could, and a placeholder took its place.
	Placeholder bool
}

// IsBelow reports whether an owner is ancestor, or is applied by it at any depth.
func (o *Owner) IsBelow(ancestor *Owner) bool {
	return o != nil && (o == ancestor || slices.Contains(o.Object.Lineage(), ancestor))
}

// Lineage lists the object's owner, that one's owner, and so on up to the root.
func (o *Object) Lineage() []*Owner {
	var owners []*Owner
	// A bootstrapped root applies itself.
	for owner := o.Owner; owner != nil && !slices.Contains(owners, owner); owner = owner.Object.Owner {
		owners = append(owners, owner)
	}
	return owners
}

// SchemaLoader returns the `schema` of each of a CRD's versions, by the digest of them all.
type SchemaLoader func(digest string) ([]any, error)

// Whole returns the manifest with a CRD's schemas, which Manifest lacks. Each call reads and decodes
// them, so a caller that needs them often keeps what it makes of them under SchemaDigest.
func (o *Object) Whole() (map[string]any, error) { return o.withSchemas(o.Manifest) }

// WholeStored is Whole for the manifest of Stored.
func (o *Object) WholeStored() (map[string]any, error) { return o.withSchemas(o.Stored()) }

func (o *Object) withSchemas(manifest map[string]any) (map[string]any, error) {
	if o.SchemaDigest == "" || o.Schemas == nil {
		return manifest, nil
	}
	schemas, err := o.Schemas(o.SchemaDigest)
	if err != nil {
		return nil, fmt.Errorf("load the schemas of %s: %w", o.Ref, err)
	}
	return WithSchemas(manifest, schemas), nil
}

// WithSchemas returns a CRD with a schema for each of its versions that has one.
func WithSchemas(crd map[string]any, schemas []any) map[string]any {
	for i := range min(len(schemas), len(List(crd, "spec", "versions"))) {
		if schemas[i] != nil {
			crd = Set(crd, Path{"spec", "versions", i, "schema"}, schemas[i])
		}
	}
	return crd
}
