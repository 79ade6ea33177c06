package model

import "k8s.io/apimachinery/pkg/api/resource"

// Answers is what a cluster's API server would say to the objects that Flux and Helm send it.
type Answers struct {
	Forbidden    []ForbiddenRequest
	Faults       []Fault
	Denials      []Denial
	InsecurePods []InsecurePod
	// Charges are those of the namespaces that have a quota.
	Charges []Charge
	// Mutated has the manifest of each object that a mutator changes, or whose pods it changes.
	Mutated map[*Object]map[string]any
	// Unvalidated are the objects for which there is no schema. Their metadata is still checked.
	Unvalidated []*Object
	// Gaps are the objects that could not be checked for a passing reason.
	Gaps []Verdict
	// Notes say what kept an object from being validated.
	Notes []string
}

// ForbiddenRequest is something that Flux must do, and that the account which it acts as may not.
type ForbiddenRequest struct {
	// Object is what Flux applies, or Owner's own object where no single object is at fault.
	Object *Object
	Path   Path
	Owner  *Owner
	// Account is "namespace/name". Meant is an account of a very like name, if Git lacks this one.
	Account, Meant string
	// Reason is "unbound", "storage", "apply" or "grant". Action completes "the account may not".
	Reason, Action string
	// Unknown is true where something that was not rendered may give the right.
	Unknown bool
	Assumes []Assumption
}

// Fault is a problem of one object in one cluster.
type Fault struct {
	Object *Object
	Problem
	Method ApplyMethod
	// Assumes is what the fault rests on, and Git does not show.
	Assumes []Assumption
	// Definition is the CRD that does not serve the object's version.
	Definition *Object
}

// Problem is a field that the API server refuses or drops. It follows from an object's content alone.
type Problem struct {
	// Path may name a field that the manifest lacks.
	Path Path
	Kind ProblemKind
	// Class picks the rule that reports the problem. It is empty for most. Reason tells apart those of a class.
	Class  FaultClass
	Reason string
	// Detail is one short sentence, which never holds a Secret's value.
	Detail string
	// Rule is the CEL rule that fails.
	Rule string
	// Dropped is true where the object is applied without the field.
	Dropped bool
	// ServerSideOnly is true where Helm's client-side apply does not run into the problem. It then
	// drops an unknown field.
	ServerSideOnly bool
	// Meant is the nearest right name of an unknown field, the nearest supported value, or an apiVersion that is served.
	Meant string
	// Belongs is the right place for an unknown field that lies one level off.
	Belongs Path
	// Changes are the differences from the base for which an immutable field is refused.
	Changes []Path
	// OnUpdate is true where a fresh cluster would take the object.
	OnUpdate bool
}

// FaultClass is a subject that has a rule of its own.
type FaultClass string

// The classes.
const (
	// OfAPI is an apiVersion or kind that the cluster does not serve.
	OfAPI   FaultClass = "api"
	OfLabel FaultClass = "label"
	// OfQuantity is an amount of a resource that does not parse, or a size in thousandths of a byte.
	OfQuantity FaultClass = "quantity"
	// OfResources is a request or a limit that parses and is refused.
	OfResources FaultClass = "resources"
)

// ProblemKind says what is wrong with a field.
type ProblemKind string

// The kinds of problem.
const (
	UnknownField ProblemKind = "unknown-field"
	// GatedField needs a feature gate that is off by default.
	GatedField  ProblemKind = "gated-field"
	WrongType   ProblemKind = "wrong-type"
	Missing     ProblemKind = "missing"
	NotFound    ProblemKind = "not-found"
	Duplicate   ProblemKind = "duplicate"
	Unsupported ProblemKind = "unsupported"
	Forbidden   ProblemKind = "forbidden"
	Invalid     ProblemKind = "invalid"
	BrokenRule  ProblemKind = "broken-rule"
	Immutable   ProblemKind = "immutable"
	// OutOfRange is a node port outside the server's default range.
	OutOfRange ProblemKind = "out-of-range"
	// LostMetadata is a label or annotation that is no text, for which Flux drops them all.
	LostMetadata ProblemKind = "lost-metadata"
)

// ApplyMethod is how an object reaches the API server.
type ApplyMethod string

// The methods.
const (
	// ByFlux is a server-side apply of a normalised object.
	ByFlux         ApplyMethod = "flux"
	HelmServerSide ApplyMethod = "server-side"
	HelmClientSide ApplyMethod = "client-side"
	// HelmEither is for a release that may be older than Flux's use of server-side apply.
	HelmEither ApplyMethod = "either"
)

// Denial is the answer of a policy or a webhook to an object, or to the pods that it makes.
type Denial struct {
	// Binding is nil for a policy that needs none.
	Object, Policy, Binding *Object
	// Path is the field that the failing expression reads, as far as the manifest has it.
	Path Path
	// Message is empty where the answer is not known.
	Message string
	// Expression is the one that fails.
	Expression string
	OfPods     bool
	// Denies is false where the binding only warns.
	Denies bool
	// Audits is true where the policy only records the violation.
	Audits bool
	// Assumes names what may change the object before the policy sees it.
	Assumes []Assumption
}

// InsecurePod is a pod that breaks the Pod Security level that its namespace enforces.
type InsecurePod struct {
	Object, Namespace *Object
	// Path leads to the first field at fault, or else to where a setting is missing.
	Path Path
	// Level is "baseline" or "restricted".
	Level, RuntimeClass string
	// Violations are in Kubernetes' own words.
	Violations []string
	// Assumes names what may add the missing settings.
	Assumes []Assumption
}

// Charge is what one object, or one pod or claim that is made from it, takes of a quota.
type Charge struct {
	Object *Object
	// Path leads to the template, and is empty for the object itself.
	Path Path
	// Resource is what is counted, such as "pods" or "deployments.apps".
	Resource string
	// Usage has the amounts by a quota's keys. A pod whose resources are not known only counts as one.
	Usage map[string]resource.Quantity
	// Quotas are those whose scopes surely select it.
	Quotas []*Object
	// Assumes names what may give a pod resources before the quota sees it.
	Assumes []Assumption
}
