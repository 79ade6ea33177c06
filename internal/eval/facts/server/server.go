// Package server presents what the cluster's API server says to the objects that it is sent.
package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.server.
type Facts struct {
	// Faults lists the fields that the server refuses or drops. Immutable ones are in input.immutable_changes.
	Faults []Fault `json:"faults"`
	// Denials lists the objects that a ValidatingAdmissionPolicy denies, or may deny.
	Denials []Denial `json:"denials"`
	// UnknownAPIs lists the objects of a kind or version that their group never had.
	UnknownAPIs []UnknownAPI `json:"unknown_apis"`
}

// Fault is a model.Fault.
type Fault struct {
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	// Field is the end of Path, as a message spells it.
	Field string `json:"field"`
	// Text is a finding's `text`, set where the key is at fault and its value is a placeholder.
	Text           string            `json:"text"`
	Kind           model.ProblemKind `json:"kind"`
	Detail         string            `json:"detail"`
	Rule           string            `json:"rule"`
	Dropped        bool              `json:"dropped"`
	ServerSideOnly bool              `json:"server_side_only"`
	OnUpdate       bool              `json:"on_update"`
	Method         model.ApplyMethod `json:"method"`
	Doubt          string            `json:"doubt,omitempty"`
	Widespread     bool              `json:"widespread"`
	Meant          string            `json:"meant,omitempty"`
	// Belongs spells the mapping in which a misplaced field would be known.
	Belongs string `json:"belongs,omitempty"`
	// Written is true for an unknown field that the repository wrote, and not a chart or base of others.
	Written bool `json:"written"`
}

// Denial is a model.Denial.
type Denial struct {
	Object     string     `json:"object"`
	Path       model.Path `json:"path"`
	Policy     string     `json:"policy"`
	Binding    string     `json:"binding"`
	Expression string     `json:"expression"`
	// Message is absent where the answer rests on something that Git does not hold.
	Message string `json:"message,omitempty"`
	OfPods  bool   `json:"of_pods"`
	Denies  bool   `json:"denies"`
	Doubt   string `json:"doubt,omitempty"`
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	answers := source.Answers
	out, key := Facts{UnknownAPIs: unknownAPIs(source.Head, answers.Unvalidated)}, source.Head.Key
	for _, fault := range answers.Faults {
		// Under force, Flux answers any refused update by making the object anew.
		if forcer, _ := cluster.Force(fault.Object); fault.Kind != model.Immutable && (!fault.OnUpdate || forcer == nil) {
			out.Faults = append(out.Faults, faultOf(key(fault.Object), fault))
		}
	}
	for _, d := range answers.Denials {
		out.Denials = append(out.Denials, Denial{
			Object: key(d.Object), Path: d.Path, Policy: key(d.Policy), Binding: key(d.Binding), Expression: d.Expression,
			Message: d.Message, OfPods: d.OfPods, Denies: d.Denies, Doubt: d.Doubt,
		})
	}
	return out, nil
}

func faultOf(key string, f model.Fault) Fault {
	manifest := f.Object.Manifest
	fault := Fault{
		Object: key, Path: f.Path, Field: fieldName(manifest, f.Path), Kind: f.Kind, Detail: f.Detail, Rule: f.Rule, Dropped: f.Dropped,
		ServerSideOnly: f.ServerSideOnly, OnUpdate: f.OnUpdate, Method: f.Method, Doubt: f.Doubt, Widespread: f.Widespread, Meant: f.Meant,
	}
	if f.Kind != model.UnknownField {
		return fault
	}
	name, _ := f.Path[len(f.Path)-1].(string)
	value, _ := f.Path.Get(manifest)
	fault.Written = isWritten(f.Object, name, value)
	if text, _ := value.(string); model.IsUnknown(text) {
		fault.Text = name
	}
	if f.Belongs != nil {
		fault.Belongs = fieldName(manifest, f.Belongs[:len(f.Belongs)-1])
	}
	return fault
}

// fieldName spells no more of a path than tells the field from its neighbours.
func fieldName(manifest map[string]any, path model.Path) string {
	if len(path) == 0 {
		return "the object's top level"
	}
	const steps = 3
	start := max(len(path)-steps, 0)
	if _, isIndex := path[start].(int); isIndex {
		start--
	}
	holder, _ := path[:start].Get(manifest)
	return path[start:].In(holder)
}

// isWritten looks for a field in the repository's own files, values and patches.
func isWritten(object *model.Object, name string, value any) bool {
	owner := object.Owner
	if object.File != "" || owner == nil {
		return true
	}
	if owner.Release != nil && (owner.Release.Chart.Dir != "" && !strings.HasPrefix(object.Template, "charts/") || holds(owner.Release.Values, name, value)) {
		return true
	}
	return owner.Object.File != "" && slices.ContainsFunc([]string{"patches", "postRenderers", "resources", "resourcesTemplate"}, func(key string) bool {
		written := fmt.Sprint(model.Field(owner.Object.Manifest, "spec", key))
		return strings.Contains(written, name+":") || strings.Contains(written, "/"+name)
	})
}

// holds reports whether values have this key with this value, at any depth.
func holds(values any, name string, value any) bool {
	for key, inner := range model.Map(values) {
		if key == name && fmt.Sprint(inner) == fmt.Sprint(value) || holds(inner, name, value) {
			return true
		}
	}
	return slices.ContainsFunc(model.List(values), func(item any) bool { return holds(item, name, value) })
}
