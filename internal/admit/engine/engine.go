// Package engine has what the policy engines have in common: the requests and answers that pass between them and
// the admission chain, and Kubernetes' own policies in CEL. What passes is plain data, because policies run in workers.
package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/model"
)

// Policy is a policy that is in force in a cluster.
type Policy struct {
	Object *model.Object
	// Program is all that the engine's Compile needs: the policy, and what configures it.
	Program map[string]any
	// Webhook has the selectors by which the installed engine exempts objects.
	Webhook *registrationv1.MatchResources
	// Criteria select the objects. A policy without them has lists called kinds in Kinds, and matches by itself.
	Criteria *registrationv1.MatchResources
	Kinds    any
	// Audits is true for a policy that neither denies nor warns.
	Audits bool
}

// Reviewer is a compiled policy.
type Reviewer interface {
	Review(ctx context.Context, r *Request) (Answer, error)
}

// Account is the service account that makes a request. It has no name where Git does not show it.
type Account struct{ Namespace, Name string }

// Known reports whether Git shows the account.
func (a Account) Known() bool { return a.Name != "" }

func (a Account) String() string { return a.Namespace + "/" + a.Name }

// Info is the account as the API server knows it.
func (a Account) Info() user.Info {
	return &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(a.Namespace, a.Name),
		Groups: append(serviceaccount.MakeGroupNames(a.Namespace), user.AllAuthenticated),
	}
}

// Target is what admission knows of a request before it reads the object.
type Target struct {
	GVK             schema.GroupVersionKind
	Resource        schema.GroupVersionResource
	Namespace, Name string
	Operation       admission.Operation
	User            Account
}

// Attributes is the request as the API server's plugins see it.
func (t Target) Attributes(object, old runtime.Object) admission.Attributes {
	return admission.NewAttributesRecord(
		object, old, t.GVK, t.Namespace, t.Name, t.Resource, "", t.Operation, nil, false, t.User.Info())
}

// Header is the request as a webhook sees it, without its objects. It has no user where that is not known.
func (t Target) Header() *admissionv1.AdmissionRequest {
	kind, resource := metav1.GroupVersionKind(t.GVK), metav1.GroupVersionResource(t.Resource)
	h := &admissionv1.AdmissionRequest{
		Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
		Namespace: t.Namespace, Name: t.Name, Operation: admissionv1.Operation(t.Operation),
	}
	if caller := t.User.Info(); t.User.Known() {
		h.UserInfo.Username, h.UserInfo.Groups = caller.GetName(), caller.GetGroups()
	}
	return h
}

// Scope is the object's namespace, or the name of a Namespace.
func (t Target) Scope() string {
	if t.GVK.Kind == "Namespace" {
		return t.Name
	}
	return t.Namespace
}

// Request is what the API server would show a policy.
type Request struct {
	Target
	// Object and Old are as the server would store them. Old is nil on creation.
	Object, Old map[string]any
	// NamespaceObject is nil for an object that has no namespace. Unless NamespaceKnown, it has only its name.
	NamespaceObject map[string]any
	NamespaceKnown  bool
	// Made is true for a pod that a controller makes, whose name is known only up to generateName.
	Made bool
	// Unknown has, for each value that Git does not hold, the names on the way to it.
	Unknown [][]string
	// Found answers the Wants of an earlier Answer. An object that Git does not hold is nil.
	Found map[string]any

	wants []Lookup
}

// Lookup names another object that a policy reads, by its Kind or by its Resource.
type Lookup struct{ APIVersion, Kind, Resource, Namespace, Name string }

func (l Lookup) String() string {
	return strings.Join([]string{l.APIVersion, l.Kind, l.Resource, l.Namespace, l.Name}, " ")
}

// Get returns another object, or nil. The first time, that is always nil, and Wants then has the question.
func (r *Request) Get(l Lookup) map[string]any {
	object, asked := r.Found[l.String()]
	if !asked && !slices.Contains(r.wants, l) {
		r.wants = append(r.wants, l)
	}
	return model.Map(object)
}

// Wants lists the objects with which the request has to be made again.
func (r *Request) Wants() []Lookup { return r.wants }

// Unseen lists the values that Git does not hold and that a policy's source may read, each by its last name.
// The source may read one if it has all the names on the way.
func (r *Request) Unseen(source string) (names []string) {
	for _, way := range r.Unknown {
		if !slices.ContainsFunc(way, func(name string) bool { return !HasWord(source, name) }) {
			names = append(names, way[len(way)-1])
		}
	}
	return names
}

// HasWord reports whether a text has a name that is not a part of a longer one.
func HasWord(text, name string) bool {
	isPart := func(at int) bool {
		return at >= 0 && at < len(text) && (unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
	}
	for from := 0; name != ""; from++ {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		if from += at; !isPart(from-1) && !isPart(from+len(name)) {
			return true
		}
	}
	return false
}

// Answer is what a policy says to a request.
type Answer struct {
	Failures  []Failure
	Generated []Generated
	Wants     []Lookup
	// Mutates is true where a mutating policy surely applies. Where it may, there is a failure.
	Mutates bool
	// Mutated is the object as JSON, where a patch changes it.
	Mutated []byte
}

// Unjudged is the answer where it rests on something that Git does not hold.
func Unjudged(action Action) Answer { return Answer{Failures: []Failure{{Action: action}}} }

// Action is what follows from a failure.
type Action int

// The actions.
const (
	Deny Action = iota
	Warn
	Audit
	// Admit is for a violation that the object had before its update, where the policy allows that.
	Admit
)

// Failure is a rule that an object does not pass, or may not pass.
type Failure struct {
	// Rule tells a policy's failures apart. It is the same for a pod and for its controller.
	Rule string
	// Message is empty where the answer rests on something that Git does not hold.
	Message string
	Action  Action
	// Path is the field at fault, which the object may lack.
	Path model.Path
	// Source is the code that fails. It is empty where Path says all that was read.
	Source string
	// RestsOnAbsence is true where another object, made outside Git, could satisfy the rule.
	RestsOnAbsence bool
}

// Generated is an object that a policy makes.
type Generated struct {
	// JSON is its manifest. That of a clone has no content.
	JSON    []byte
	CloneOf *Lookup
}

// Convert passes a value through JSON, as it would reach an engine. Untyped numbers become float64.
func Convert[T any](value any) (converted T, err error) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &converted)
	}
	return converted, err
}

// Truth has three values. The least of several is their "and", the greatest their "or", and the negative is "not".
type Truth int

// Maybe is for an answer that rests on something that Git does not hold.
const (
	No Truth = iota - 1
	Maybe
	Yes
)

// Selects says whether a selector takes the labels. It counts one that is not given as absent only if they are whole.
func Selects(selector *metav1.LabelSelector, given map[string]any, whole bool) Truth {
	if selector == nil {
		return Yes
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return Maybe
	}
	requirements, _ := parsed.Requirements()
	result := Yes
	for _, requirement := range requirements {
		set := labels.Set{}
		value, has := given[requirement.Key()]
		if has {
			set[requirement.Key()] = fmt.Sprint(cmp.Or[any](value, ""))
		}
		if !has && !whole || model.IsUnknown(value) || model.IsUnknown(requirement.String()) {
			result = Maybe
		} else if !requirement.Matches(set) {
			return No
		}
	}
	return result
}

// CriteriaOf reads what a webhook matches. One without rules matches nothing.
func CriteriaOf(webhook any) (criteria registrationv1.MatchResources, isReadable bool) {
	fields := map[string]any{"resourceRules": model.Field(webhook, "rules")}
	maps.Copy(fields, model.Map(webhook))
	criteria, unreadable := decode.As[registrationv1.MatchResources](fields)
	return criteria, len(unreadable) == 0 && len(criteria.ResourceRules) > 0
}
