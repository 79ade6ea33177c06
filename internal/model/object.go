// Package model holds the types that the stages hand to each other.
package model

import (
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
	group, _, found := strings.Cut(r.APIVersion, "/")
	if !found {
		return ""
	}
	return group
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

// UnknownMarker is part of each placeholder for a value that Git does not hold.
const UnknownMarker = "gitlint-unknown"

// IsUnknown reports whether a value is, or holds, a placeholder.
func IsUnknown(value any) bool {
	switch v := value.(type) {
	case string:
		return strings.Contains(v, UnknownMarker)
	case []any:
		return slices.ContainsFunc(v, IsUnknown)
	case map[string]any:
		for _, item := range v {
			if IsUnknown(item) {
				return true
			}
		}
	}
	return false
}
