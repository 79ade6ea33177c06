package cluster

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// HealthCheck is an object whose health a Kustomization or ResourceSet waits for.
type HealthCheck struct {
	model.Ref
	// Path leads to the owner's field that says so.
	Path model.Path
}

// HealthChecks lists what an owner waits for. With spec.wait that is all it applies, and Flux ignores
// spec.healthChecks. An entry there has no default namespace.
func HealthChecks(owner *model.Owner) []HealthCheck {
	spec := model.Map(owner.Object.Manifest, "spec")
	var checks []HealthCheck
	if spec["wait"] == true {
		path := model.PathOf("spec", "wait")
		for _, object := range owner.Objects {
			checks = append(checks, HealthCheck{object.Ref, path})
		}
		return checks
	}
	for i, entry := range model.List(spec, "healthChecks") {
		ref := model.Ref{
			APIVersion: cmp.Or(model.Text(entry, "apiVersion"), "apps/v1"), Kind: model.Text(entry, "kind"),
			Namespace: model.Text(entry, "namespace"), Name: model.Text(entry, "name"),
		}
		checks = append(checks, HealthCheck{ref, model.Path{"spec", "healthChecks", i}})
	}
	return checks
}

// ChecksHealth reports whether a Kustomization or ResourceSet waits for an object's health.
func ChecksHealth(owner *model.Owner, object *model.Object) bool {
	if model.Field(owner.Object.Manifest, "spec", "wait") == true {
		return object.Owner == owner
	}
	return slices.ContainsFunc(HealthChecks(owner), func(check HealthCheck) bool {
		inNamespace := object.Namespace == "" || check.Namespace == object.Namespace
		return check.Kind == object.Kind && check.Name == object.Name && inNamespace
	})
}

// HelmWaits reports whether an install or an upgrade waits for an object of its release before it runs
// the post hooks. It is false where a placeholder hides the setting.
func HelmWaits(object *model.Object, action model.Phase) bool {
	spec := model.Map(object.Owner.Object.Manifest, "spec", string(action))
	isOff := func(key string) bool { return spec[key] == nil || spec[key] == false }
	return isOff("disableWait") && (object.Kind != "Job" || isOff("disableWaitForJobs"))
}

// The reasons for which one owner waits for another.
const (
	ByDependsOn = "dependsOn"
	// ByHealth is until the other, which it applies or checks, is ready.
	ByHealth = "health"
	// ByCreation is until the other has applied it.
	ByCreation = "creation"
)

// Wait is one reason for which an owner waits for another.
type Wait struct {
	From, To *model.Owner
	Why      string
	// Path leads to the field of From that says so.
	Path model.Path
}

// milestone is a moment in an owner's life: it has applied its objects, or it is also ready.
type milestone struct {
	owner *model.Owner
	ready bool
}

// waitEdge has no why between the two milestones of one owner.
type waitEdge struct {
	from, to milestone
	why      string
	path     model.Path
}

type waitGraph map[milestone][]waitEdge

// ownersWithHub adds the hub's owners, for which those of a remote cluster can wait.
func (x *Index) ownersWithHub() []*model.Owner {
	if hub := x.Cluster.Hub; hub != nil {
		return slices.Concat(x.Cluster.Owners, hub.Owners)
	}
	return x.Cluster.Owners
}

func newWaitGraph(owners []*model.Owner, withCreation bool) waitGraph {
	graph := waitGraph{}
	add := func(edge waitEdge) { graph[edge.from] = append(graph[edge.from], edge) }
	byID := make(map[string]*model.Owner, len(owners))
	for _, owner := range owners {
		byID[owner.ID()] = owner
	}
	for _, owner := range owners {
		if owner.Suspended {
			continue
		}
		applied, ready := milestone{owner, false}, milestone{owner, true}
		add(waitEdge{from: ready, to: applied})
		for _, dependency := range owner.DependsOn {
			// readyExpr replaces the test for readiness with one of the author's.
			entry, _ := dependency.Path.Get(owner.Object.Manifest)
			if dependency.Found != nil && model.Text(entry, "readyExpr") == "" {
				add(waitEdge{applied, milestone{dependency.Found, true}, ByDependsOn, dependency.Path})
			}
		}
		for _, check := range HealthChecks(owner) {
			if checked := byID[check.ID()]; checked != nil && checked != owner && !HasOwnTest(owner, check.Kind) {
				add(waitEdge{ready, milestone{checked, true}, ByHealth, check.Path})
			}
		}
		// A bootstrapped root applies itself.
		if parent := owner.Object.Owner; withCreation && parent != nil && !parent.IsBelow(owner) {
			add(waitEdge{applied, milestone{parent, false}, ByCreation, model.PathOf("metadata", "name")})
		}
	}
	return graph
}

// HasOwnTest reports whether an owner replaces Flux's test of a kind's health.
func HasOwnTest(owner *model.Owner, kind string) bool {
	tests := model.List(owner.Object.Manifest, "spec", "healthCheckExprs")
	return slices.ContainsFunc(tests, func(test any) bool { return model.Text(test, "kind") == kind })
}

// Awaited lists the owners that have applied their objects before a given one starts. Those that must
// also be ready are true.
func (x *Index) Awaited(owner *model.Owner) map[*model.Owner]bool {
	awaited := map[*model.Owner]bool{}
	for queue := []milestone{{owner, false}}; len(queue) > 0; queue = queue[1:] {
		for _, edge := range x.waits()[queue[0]] {
			ready, known := awaited[edge.to.owner]
			if !known || !ready && edge.to.ready {
				awaited[edge.to.owner] = edge.to.ready
				queue = append(queue, edge.to, milestone{edge.to.owner, false})
			}
		}
	}
	return awaited
}

// Checked lists the owners whose health a given one waits for.
func (x *Index) Checked(owner *model.Owner) []*model.Owner {
	var checked []*model.Owner
	for _, edge := range x.waits()[milestone{owner, true}] {
		if edge.why == ByHealth {
			checked = append(checked, edge.to.owner)
		}
	}
	return checked
}

// Steps numbers the owners from 1, so that each comes after all that it awaits. A ring is cut where it closes.
func (x *Index) Steps() map[*model.Owner]int {
	reached := map[milestone]int{}
	var visit func(milestone) int
	visit = func(node milestone) int {
		if _, known := reached[node]; known {
			return reached[node]
		}
		reached[node] = 1
		for _, edge := range x.waits()[node] {
			step := visit(edge.to)
			if !node.ready {
				step++
			}
			reached[node] = max(reached[node], step)
		}
		// A suspended owner has no edges.
		if maker := node.owner.Object.Owner; node.owner.Suspended && maker != nil && !maker.IsBelow(node.owner) {
			reached[node] = visit(milestone{maker, false}) + 1
		}
		return reached[node]
	}
	steps := make(map[*model.Owner]int, len(x.Cluster.Owners))
	for _, owner := range x.Cluster.Owners {
		steps[owner] = visit(milestone{owner, false})
	}
	return steps
}

// Cycles has one ring for each group of owners that wait for each other. Each begins with a dependsOn
// entry. Rings that stop a running cluster come first, and then those that stop only a new one.
func (x *Index) Cycles() [][]Wait {
	owners := slices.Clone(x.Cluster.Owners)
	slices.SortFunc(owners, func(a, b *model.Owner) int { return cmp.Compare(a.ID(), b.ID()) })
	var cycles [][]Wait
	for _, graph := range []waitGraph{newWaitGraph(x.ownersWithHub(), false), x.waits()} {
		component := graph.components(x.ownersWithHub())
		done := map[int]bool{}
		for _, cycle := range cycles {
			done[component[milestone{cycle[0].From, false}]] = true
		}
		for _, owner := range owners {
			for _, edge := range graph[milestone{owner, false}] {
				if ring := component[edge.from]; edge.why == ByDependsOn && ring == component[edge.to] && !done[ring] {
					done[ring] = true
					cycles = append(cycles, waitsOf(graph.ringThrough(edge, component)))
				}
			}
		}
	}
	return cycles
}

func waitsOf(edges []waitEdge) []Wait {
	var waits []Wait
	for _, edge := range edges {
		if edge.why != "" {
			waits = append(waits, Wait{edge.from.owner, edge.to.owner, edge.why, edge.path})
		}
	}
	return waits
}

// components numbers the strongly connected components from 1, by Tarjan's algorithm.
func (g waitGraph) components(owners []*model.Owner) map[milestone]int {
	order, component := map[milestone]int{}, map[milestone]int{}
	var open []milestone
	var visit func(milestone) int
	visit = func(node milestone) int {
		depth := len(open)
		open = append(open, node)
		lowest := len(order) + 1
		order[node] = lowest
		for _, edge := range g[node] {
			if order[edge.to] == 0 {
				lowest = min(lowest, visit(edge.to))
			} else if component[edge.to] == 0 {
				lowest = min(lowest, order[edge.to])
			}
		}
		if lowest == order[node] {
			for _, member := range open[depth:] {
				component[member] = lowest
			}
			open = open[:depth]
		}
		return lowest
	}
	for _, owner := range owners {
		if node := (milestone{owner, true}); order[node] == 0 {
			visit(node)
		}
	}
	return component
}

// ringThrough is the shortest ring that begins with first, whose ends lie in one component.
func (g waitGraph) ringThrough(first waitEdge, component map[milestone]int) []waitEdge {
	reachedBy := map[milestone]waitEdge{first.to: first}
	for queue := []milestone{first.to}; len(queue) > 0; queue = queue[1:] {
		for _, edge := range g[queue[0]] {
			if _, reached := reachedBy[edge.to]; !reached && component[edge.to] == component[first.to] {
				reachedBy[edge.to] = edge
				queue = append(queue, edge.to)
			}
		}
	}
	var ring []waitEdge
	for node := first.from; node != first.to; node = reachedBy[node].from {
		ring = append(ring, reachedBy[node])
	}
	ring = append(ring, first)
	slices.Reverse(ring)
	return ring
}
