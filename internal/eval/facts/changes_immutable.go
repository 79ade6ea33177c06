package facts

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// ImmutableChange is a change to a field of an object that stays in the cluster.
type ImmutableChange struct {
	Object string `json:"object"`
	// Field is the immutable field, such as "spec.selector"; Path is the first difference in it.
	Field string     `json:"field"`
	Path  model.Path `json:"path"`
	// Shrinks is true for a claim's size, which may grow.
	Shrinks bool `json:"shrinks"`
	// Doubt says in which state of the cluster the change is accepted, where there is one.
	Doubt string `json:"doubt,omitempty"`
	// Forced is true where Flux deletes the object and creates it again.
	Forced bool `json:"forced"`
	// Stateful is true for a claim, and for a StatefulSet with claim templates.
	Stateful bool `json:"stateful"`
}

func (c *comparison) immutableChanges(context.Context) ([]ImmutableChange, error) {
	var changes []ImmutableChange
	for _, fault := range c.Answers.Faults {
		after := fault.Object
		// A chart's Secret may hold random values, which the cluster keeps through lookup.
		if fault.Kind != model.Immutable || after.Is("", "Secret") && after.Template != "" && slices.Contains(fault.Path, "data") {
			continue
		}
		before, field := c.Base.Find(after.Group(), after.Kind, after.Namespace, after.Name), fault.Path.String()
		changes = append(changes, ImmutableChange{
			Object: c.Head.Key(after), Field: field, Path: fault.Changes[0], Doubt: doubtAbout(fault.Path, before, after),
			Shrinks:  field == "spec.resources.requests.storage",
			Forced:   Forced(after) || before.Owner.Release == nil && cluster.HasMarker(before, model.KustomizeGroup+"/force", "enabled"),
			Stateful: after.Kind == "PersistentVolumeClaim" || hasClaimTemplates(before),
		})
	}
	return changes, nil
}

// Forced reports whether Flux makes an object anew when the server refuses its update.
func Forced(object *model.Object) bool {
	owner := object.Owner
	return owner.Release == nil && (model.Field(owner.Object.Manifest, "spec", "force") == true || cluster.HasMarker(object, owner.Group()+"/force", "enabled"))
}

func doubtAbout(field model.Path, before, after *model.Object) string {
	old, _ := field.Get(before.Manifest)
	switch name, unset := field.String(), old == nil || old == ""; {
	case name == "spec.storageClassName" && unset:
		return "the claim was given this class by default"
	case name == "spec.clusterIP" && unset && model.Text(after.Manifest, "spec", "clusterIP") != "None":
		return "the Service was given this address"
	case name == "spec.healthCheckNodePort" && unset:
		return "the Service was given this port"
	case before.Kind == "Job" && model.Field(before.Manifest, "spec", "ttlSecondsAfterFinished") != nil:
		return "the old Job has finished and expired"
	case before.Kind == "Job" && model.Field(before.Manifest, "spec", "suspend") == true:
		return "the suspended Job has never started"
	}
	return ""
}
