package facts

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// DependencyCycle is a ring of owners that each wait for the next.
type DependencyCycle struct {
	// Steps begins with a dependsOn entry.
	Steps []WaitStep `json:"steps"`
}

// WaitStep is one reason for which an owner waits for another.
type WaitStep struct {
	From OwnerName `json:"from"`
	To   OwnerName `json:"to"`
	// Why is "dependsOn", "health" (From waits until To, which it applies or checks, is ready) or
	// "creation" (To applies From).
	Why string `json:"why"`
	// Path leads to the field of From that says so.
	Path model.Path `json:"path"`
}

const (
	waitsByDependsOn = "dependsOn"
	waitsByHealth    = "health"
	waitsByCreation  = "creation"
)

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

// dependencyCycles looks first for rings that stop a running cluster, and then, among the other
// owners, for those that stop only a new one.
func dependencyCycles(facts *Revision) []DependencyCycle {
	owners := slices.Clone(facts.Cluster.Owners)
	slices.SortFunc(owners, func(a, b *model.Owner) int { return cmp.Compare(a.ID(), b.ID()) })
	everyOwner := owners
	if hub := facts.Cluster.Hub; hub != nil {
		everyOwner = slices.Concat(owners, hub.Owners)
	}
	var cycles []DependencyCycle
	reported := map[*model.Owner]bool{}
	for _, withCreation := range []bool{false, true} {
		graph := newWaitGraph(everyOwner, withCreation)
		component := graph.components(everyOwner)
		done := map[int]bool{}
		for owner := range reported {
			done[component[milestone{owner, false}]] = true
		}
		for _, owner := range owners {
			for _, edge := range graph[milestone{owner, false}] {
				if ring := component[edge.from]; edge.why == waitsByDependsOn && ring == component[edge.to] && !done[ring] {
					done[ring], reported[owner] = true, true
					cycles = append(cycles, describeCycle(facts, graph.ringThrough(edge, component)))
				}
			}
		}
	}
	return cycles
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
			if entry, _ := dependencyEntry(dependency).Get(owner.Object.Manifest); dependency.Found != nil && model.Text(entry, "readyExpr") == "" {
				add(waitEdge{applied, milestone{dependency.Found, true}, waitsByDependsOn, dependency.Path})
			}
		}
		for _, check := range healthChecked(owner) {
			if checked := byID[check.ID()]; checked != nil && checked != owner {
				add(waitEdge{ready, milestone{checked, true}, waitsByHealth, check.Path})
			}
		}
		if parent := owner.Object.Owner; withCreation && parent != nil && !isBelow(parent, owner) {
			add(waitEdge{applied, milestone{parent, false}, waitsByCreation, model.PathOf("metadata", "name")})
		}
	}
	return graph
}

// Awaited returns a function that lists the owners which have applied their objects before a given
// one starts. Those that must also be ready are true.
func (f *Revision) Awaited() func(*model.Owner) map[*model.Owner]bool {
	owners := f.Cluster.Owners
	if hub := f.Cluster.Hub; hub != nil {
		owners = slices.Concat(owners, hub.Owners)
	}
	graph := newWaitGraph(owners, true)
	return func(owner *model.Owner) map[*model.Owner]bool {
		awaited := map[*model.Owner]bool{}
		for queue := []milestone{{owner, false}}; len(queue) > 0; queue = queue[1:] {
			for _, edge := range graph[queue[0]] {
				ready, known := awaited[edge.to.owner]
				if !known || !ready && edge.to.ready {
					awaited[edge.to.owner] = edge.to.ready
					queue = append(queue, edge.to, milestone{edge.to.owner, false})
				}
			}
		}
		return awaited
	}
}

// dependencyEntry is the path of the list item: spec.dependsOn[i].
func dependencyEntry(dependency model.Dependency) model.Path {
	return dependency.Path[:min(len(dependency.Path), 3)]
}

// healthChecked lists the Flux objects whose readiness a Kustomization or ResourceSet waits for.
func healthChecked(owner *model.Owner) []model.Dependency {
	spec := model.Map(owner.Object.Manifest, "spec")
	var checks []model.Dependency
	if spec["wait"] == true {
		for _, object := range owner.Objects {
			if isOwnerKind(object.Kind) {
				checks = append(checks, model.Dependency{Ref: object.Ref, Path: model.PathOf("spec", "wait")})
			}
		}
	} else {
		for i, entry := range model.List(spec, "healthChecks") {
			ref := model.Ref{Kind: model.Text(entry, "kind"), Namespace: cmp.Or(model.Text(entry, "namespace"), owner.Namespace), Name: model.Text(entry, "name")}
			checks = append(checks, model.Dependency{Ref: ref, Path: model.Path{"spec", "healthChecks", i}})
		}
	}
	return slices.DeleteFunc(checks, func(check model.Dependency) bool {
		return slices.ContainsFunc(model.List(spec, "healthCheckExprs"), func(custom any) bool { return model.Text(custom, "kind") == check.Kind })
	})
}

// isBelow reports whether owner is ancestor, or is applied by it at any depth. A root may apply itself.
func isBelow(owner, ancestor *model.Owner) bool {
	var seen []*model.Owner
	for ; owner != nil && !slices.Contains(seen, owner); owner = owner.Object.Owner {
		if owner == ancestor {
			return true
		}
		seen = append(seen, owner)
	}
	return false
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

func describeCycle(facts *Revision, ring []waitEdge) DependencyCycle {
	var cycle DependencyCycle
	for _, edge := range ring {
		if edge.why != "" {
			cycle.Steps = append(cycle.Steps, WaitStep{From: facts.OwnerName(edge.from.owner), To: facts.OwnerName(edge.to.owner), Why: edge.why, Path: edge.path})
		}
	}
	return cycle
}
