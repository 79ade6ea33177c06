// Package admission presents what the cluster's API server says to the objects that it is sent.
package admission

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.admission.
type Facts struct {
	// Forbidden lists what the accounts that Flux acts as may not do.
	Forbidden []Forbidden `json:"forbidden"`
	// Faults lists the fields that the server refuses or drops. Immutable ones are in the family changes.
	Faults []Fault `json:"faults"`
	// Denials lists the objects that a policy or a webhook denies, or may deny.
	Denials []Denial `json:"denials"`
	// InsecurePods lists the pods that Pod Security admission refuses.
	InsecurePods []InsecurePod `json:"insecure_pods"`
}

// Forbidden is a model.ForbiddenRequest.
type Forbidden struct {
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	// Owner is the key of the Kustomization, HelmRelease or ResourceSet that acts as the account.
	Owner   string             `json:"owner"`
	Account string             `json:"account"`
	Meant   string             `json:"meant,omitempty"`
	Reason  string             `json:"reason"`
	Action  string             `json:"action"`
	Unknown bool               `json:"unknown"`
	Assumes []model.Assumption `json:"assumes"`
}

// Fault is a model.Fault.
type Fault struct {
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	// Field is the end of Path, as a message spells it.
	Field string `json:"field"`
	// Text is a finding's `text`, set where the key is at fault and its value is a placeholder.
	Text     string             `json:"text"`
	Kind     model.ProblemKind  `json:"kind"`
	Class    model.FaultClass   `json:"class"`
	Reason   string             `json:"reason"`
	Detail   string             `json:"detail"`
	Rule     string             `json:"rule"`
	Dropped  bool               `json:"dropped"`
	OnUpdate bool               `json:"on_update"`
	Assumes  []model.Assumption `json:"assumes"`
	Meant    string             `json:"meant,omitempty"`
	// Belongs spells the mapping in which a misplaced field would be known.
	Belongs string `json:"belongs,omitempty"`
	// Written is true for an unknown field that the repository wrote, and not a chart or base of others.
	Written bool `json:"written"`
	// Value is that of a field whose fault has a class.
	Value any `json:"value"`
	// Definition is the key of the CRD that does not serve the object's version.
	Definition string `json:"definition,omitempty"`
}

// Denial is a model.Denial.
type Denial struct {
	Object     string     `json:"object"`
	Path       model.Path `json:"path"`
	Policy     string     `json:"policy"`
	Binding    string     `json:"binding"`
	Expression string     `json:"expression"`
	// Message is absent where the answer rests on something that Git does not hold.
	Message string             `json:"message,omitempty"`
	OfPods  bool               `json:"of_pods"`
	Denies  bool               `json:"denies"`
	Audits  bool               `json:"audits"`
	Assumes []model.Assumption `json:"assumes"`
}

// InsecurePod is a model.InsecurePod.
type InsecurePod struct {
	Object       string     `json:"object"`
	Path         model.Path `json:"path"`
	Namespace    string     `json:"namespace"`
	RuntimeClass string     `json:"runtime_class"`
	Level        string     `json:"level"`
	// LevelAt is the namespace's label.
	LevelAt    facts.Place        `json:"level_at"`
	Violations []string           `json:"violations"`
	Assumes    []model.Assumption `json:"assumes"`
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	answers := source.Answers
	out, key, written := Facts{}, source.Head.Key, writtenFields{}
	for _, fault := range answers.Faults {
		// Under force, Flux answers any refused update by making the object anew.
		if forcer, _ := cluster.Force(fault.Object); fault.Kind != model.Immutable && (!fault.OnUpdate || forcer == nil) {
			out.Faults = append(out.Faults, faultOf(key, fault, written))
		}
	}
	for _, f := range answers.Forbidden {
		out.Forbidden = append(out.Forbidden, Forbidden{
			Object: key(f.Object), Path: f.Path, Owner: key(f.Owner.Object), Account: f.Account, Meant: f.Meant,
			Reason: f.Reason, Action: f.Action, Unknown: f.Unknown, Assumes: f.Assumes,
		})
	}
	for _, d := range answers.Denials {
		out.Denials = append(out.Denials, Denial{
			Object: key(d.Object), Path: d.Path, Policy: key(d.Policy), Binding: key(d.Binding), Expression: d.Expression,
			Message: d.Message, OfPods: d.OfPods, Denies: d.Denies, Audits: d.Audits, Assumes: d.Assumes,
		})
	}
	level := model.PathOf("metadata", "labels", "pod-security.kubernetes.io/enforce")
	for _, pod := range answers.InsecurePods {
		out.InsecurePods = append(out.InsecurePods, InsecurePod{
			Object: key(pod.Object), Path: pod.Path, Namespace: pod.Namespace.Name, RuntimeClass: pod.RuntimeClass,
			Level: pod.Level, LevelAt: facts.Place{Object: key(pod.Namespace), Path: level, Label: "the level"},
			Violations: pod.Violations, Assumes: pod.Assumes,
		})
	}
	return out, nil
}

func faultOf(key func(*model.Object) string, f model.Fault, written writtenFields) Fault {
	manifest := f.Object.Manifest
	fault := Fault{
		Object: key(f.Object), Path: f.Path, Field: fieldName(manifest, f.Path), Definition: key(f.Definition),
		Class: f.Class, Reason: f.Reason, Kind: f.Kind, Detail: f.Detail, Rule: f.Rule, Dropped: f.Dropped,
		OnUpdate: f.OnUpdate, Assumes: f.Assumes, Meant: f.Meant,
	}
	value, _ := f.Path.Get(manifest)
	if f.Class != "" {
		fault.Value = value
	}
	if f.Kind != model.UnknownField {
		return fault
	}
	name := model.Text(f.Path.Last())
	fault.Written = written.has(f.Object, name, value)
	if model.IsUnknown(model.Text(value)) {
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
	if model.IsIndex(path[start]) {
		start--
	}
	holder, _ := path[:start].Get(manifest)
	return path[start:].In(holder)
}

// writtenFields has what each owner's values and patches hold: each "key" of a patch, and each "key=value" of the values.
type writtenFields map[*model.Owner]map[string]bool

// has looks for a field in the repository's own files, values and patches.
func (w writtenFields) has(object *model.Object, name string, value any) bool {
	owner := object.Owner
	if object.File != "" || owner == nil {
		return true
	}
	if owner.Release != nil && owner.Release.Chart.Dir != "" && !strings.HasPrefix(object.Template, "charts/") {
		return true
	}
	if w[owner] == nil {
		w[owner] = fieldsOf(owner)
	}
	return w[owner][name] || w[owner][fmt.Sprint(name, "=", value)]
}

// patchKey matches a key in YAML, or a step of a JSON pointer.
var patchKey = regexp.MustCompile(`([\w.-]+)"?:|/([\w.-]+)`)

func fieldsOf(owner *model.Owner) map[string]bool {
	fields := map[string]bool{}
	if owner.Release != nil {
		addValues(fields, owner.Release.Values)
	}
	if owner.Object.File == "" {
		return fields
	}
	for _, key := range []string{"patches", "postRenderers", "resources", "resourcesTemplate"} {
		for _, match := range patchKey.FindAllStringSubmatch(fmt.Sprint(model.Field(owner.Object.Manifest, "spec", key)), -1) {
			fields[match[1]+match[2]] = true
		}
	}
	return fields
}

func addValues(fields map[string]bool, values any) {
	for key, inner := range model.Map(values) {
		fields[fmt.Sprint(key, "=", inner)] = true
		addValues(fields, inner)
	}
	for _, item := range model.List(values) {
		addValues(fields, item)
	}
}
