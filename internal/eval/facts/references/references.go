// Package references follows every reference of a cluster, and lists those that do not hold with the
// evidence for each.
package references

import (
	"context"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is `input.internal.references`.
type Facts struct {
	Broken    []Broken       `json:"broken"`
	Selectors []IdleSelector `json:"selectors"`
}

// What a reference can lack, besides the parts of package cluster.
const (
	lacksObject = "object"
	// lacksPhase is an object that exists, but not at each moment at which it is needed.
	lacksPhase = "phase"
	// lacksLater is an object that Helm creates only after the pod that needs it has run or is ready.
	lacksLater     = "later"
	lacksListener  = "listener"
	lacksAdmission = "admission"
	lacksHostname  = "hostname"
	lacksGrant     = "grant"
	// lacksController is a custom resource's operator, and lacksAutomation what would read an ImagePolicy.
	lacksController = "controller"
	lacksAutomation = "automation"
)

// The roles that no table gives.
const (
	roleNamespace  = "namespace"
	roleAddress    = "address"
	roleDefinition = "definition"
	roleSubject    = "subject"
	roleMarker     = "marker"
)

// Broken is a reference that does not hold, or of which that cannot be told.
type Broken struct {
	// Object is the key of what has the reference. Path leads to the name, key or port, and Text narrows it.
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	Text   string     `json:"text"`
	// At is set where the reference is no field of Object.
	At *facts.Place `json:"at"`
	// Role is one of those above or of package cluster, or "".
	Role string `json:"role"`
	// Need is "", "wanted" or "usual", as in the tables.
	Need   string `json:"need"`
	Target Named  `json:"target"`
	// Lacks is one of the constants above, or a sort of cluster.Part.
	Lacks string `json:"lacks"`
	// Part is the key, port, listener or moment that is lacking, and Has lists those that there are.
	Part string   `json:"part"`
	Has  []string `json:"has"`
	// Unknown is true where something that gitlint cannot see into could make it hold.
	Unknown bool `json:"unknown"`
	// Assumes is what must be so for the reference to fail.
	Assumes []model.Assumption `json:"assumes"`
	// Supplied is true for a kind that is often made outside Git.
	Supplied bool `json:"supplied"`
	// Added is true where the base did not ask for the target, and Removed where the base had it.
	Added   bool `json:"added"`
	Removed bool `json:"removed"`
	// Sign is any other reason to think of a mistake, as a clause for the message.
	Sign string `json:"sign"`
	// Near is what the reference most likely means.
	Near *NearMiss `json:"near"`
	// Similar is only a hint, for a dependency without a near miss.
	Similar *Named        `json:"similar"`
	Related []facts.Place `json:"related"`
}

// Named is an object as messages name it. The namespace is empty where it has none, or may be any.
type Named struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func named(id cluster.ID) Named {
	if id.Namespace == cluster.Any {
		id.Namespace = ""
	}
	return Named{id.Kind, id.Namespace, id.Name}
}

// NearMiss is something that exists and is almost what a reference names.
type NearMiss struct {
	// How is "typo", "suffix", "hash", "kind", "namespace", "chart", "family" or "targetPort"; for a
	// selector, "typo" or "key".
	How string `json:"how"`
	// Text names it.
	Text string `json:"text"`
	// Set makes the reference name it. It is empty where that is not the one plain remedy.
	Set []model.Setting `json:"set"`
}

// Build follows the references of the cluster.
func Build(ctx context.Context, source *facts.Source) (Facts, error) {
	here := newResolver(source)
	home := here
	if hub := source.Cluster.Hub; hub != nil {
		home = &resolver{graph: graphOf(cluster.Of(hub)), source: source}
		if source.Base != nil && source.Base.Cluster.Hub != nil {
			home.base = graphOf(cluster.Of(source.Base.Cluster.Hub))
		}
	}
	broken, misspelt, err := here.namespaces(ctx)
	if err != nil {
		return Facts{}, err
	}
	var idle []IdleSelector
	var selecting sync.WaitGroup // This family takes the longest, so the others' cores are free by now.
	defer selecting.Wait()
	selecting.Go(func() { idle = here.selectors(misspelt) })
	for _, reference := range here.references {
		switch {
		case ctx.Err() != nil:
			return Facts{}, ctx.Err()
		case reference.Role == cluster.RoleDependency:
			// A root that Git does not hold is an owner and no object.
			if !here.ownerOf(reference.From).Suspended && home.Owner(reference.To) == nil {
				broken = append(broken, home.check(reference)...)
			}
		case here.judged(reference) && !misspelt[reference.From.Namespace] && !misspelt[reference.To.Namespace]:
			broken = append(broken, here.check(reference)...)
		}
	}
	definitions, err := here.definitions(ctx)
	if err != nil {
		return Facts{}, err
	}
	markers, err := here.markers()
	if err != nil {
		return Facts{}, err
	}
	broken = distinct(slices.Concat(broken, here.phases(), here.addresses(), here.subjects(), definitions, markers))
	selecting.Wait()
	return Facts{Broken: broken, Selectors: idle}, nil
}

// distinct keeps the first of an object's references to one thing, unless each has its own remedy.
func distinct(broken []Broken) []Broken {
	type cause struct {
		object, lacks, part, path string
		target                    Named
	}
	return model.DistinctBy(broken, func(b Broken) cause {
		key := cause{object: b.Object, lacks: b.Lacks, part: b.Part, target: b.Target}
		if b.Near != nil || b.Role == cluster.RoleDependency {
			key.path = b.Path.String()
		}
		if b.At != nil {
			key.path = b.At.File
		}
		return key
	})
}
