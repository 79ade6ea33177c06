// Package references follows every reference of a cluster, and lists those that do not hold with the
// evidence for each.
package references

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/root"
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
	Role   string     `json:"role"`
	Need   model.Need `json:"need"`
	Target Named      `json:"target"`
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

// graph is the references of one revision of a cluster.
type graph struct {
	*cluster.Index
	references []cluster.Reference
	// asked holds each target, and used those of which more than a backup is made.
	asked, used map[cluster.ID]bool
	// inNamespace has the applied objects by namespace, and the cluster-scoped ones under "".
	inNamespace map[string][]*model.Object
	residents   once.Map[string, *residents]
	likeNames   once.Map[cluster.ID, *likeNames]
}

// graphOf follows the references of a cluster, once.
func graphOf(index *cluster.Index) *graph {
	return cluster.Derived(index, func() *graph { return newGraph(index) })
}

// Prepare does the part of Build that needs only one revision of a cluster.
func Prepare(index *cluster.Index) { graphOf(index) }

func newGraph(index *cluster.Index) *graph {
	size := len(index.Cluster.Objects)
	g := &graph{
		Index: index, references: make([]cluster.Reference, 0, size), asked: make(map[cluster.ID]bool, size/2),
		used: make(map[cluster.ID]bool, size/2), inNamespace: map[string][]*model.Object{},
	}
	// An owner waits and checks health on behalf of the cluster that its objects land in.
	onBehalf := func(r cluster.Reference) bool {
		return r.Role == cluster.RoleHealth || r.Role == cluster.RoleDependency
	}
	for _, object := range index.Cluster.Objects {
		if cluster.Applied(object) {
			namespace := index.Canonical(cluster.IDOf(object.Ref)).Namespace
			g.inNamespace[namespace] = append(g.inNamespace[namespace], object)
			g.add(slices.DeleteFunc(index.References(object), onBehalf))
		}
	}
	for _, owner := range index.Cluster.Owners {
		g.add(slices.DeleteFunc(index.References(owner.Object), func(r cluster.Reference) bool { return !onBehalf(r) }))
		if owner.Release != nil && !owner.Rendered {
			g.add(index.ValuesReferences(owner))
		}
	}
	return g
}

func (g *graph) add(references []cluster.Reference) {
	g.references = append(g.references, references...)
	for _, reference := range references {
		g.asked[reference.To] = true
		g.used[reference.To] = g.used[reference.To] || reference.Role != cluster.RoleBackup
	}
}

// resolver judges references against one cluster.
type resolver struct {
	*graph
	source *facts.Source
	// base is nil without a base revision.
	base *graph
}

func newResolver(source *facts.Source) *resolver {
	r := &resolver{source: source, graph: graphOf(source.Head.Index)}
	if source.Base != nil {
		r.base = graphOf(source.Base.Index)
	}
	return r
}

// judged leaves out what may be missing, and what nothing acts on.
func (r *resolver) judged(reference cluster.Reference) bool {
	return (reference.Need != model.Optional || r.breaksUnmounted(reference)) && r.active(reference.From) && reference.To.Name != cluster.Any
}

// active is false for an object that Flux does not apply, that is suspended, or that another form of
// itself stands for.
func (r *resolver) active(object *model.Object) bool {
	suspended := model.Field(object.Stored(), "spec", "suspend") == true && object.Group() != "batch"
	if object.Owner == nil || suspended {
		return !suspended
	}
	twin := r.Get(cluster.IDOf(object.Ref))
	repeat := twin != nil && twin != object && twin.Owner == object.Owner && object.Hook == nil &&
		slices.Equal(r.targetsOf(twin), r.targetsOf(object))
	return !repeat && cluster.Writes(object) != cluster.WritesNever
}

func (r *resolver) targetsOf(object *model.Object) []cluster.ID {
	var targets []cluster.ID
	for _, reference := range r.References(object) {
		targets = append(targets, reference.To)
	}
	return targets
}

// check lists what a reference lacks.
func (r *resolver) check(reference cluster.Reference) []Broken {
	answer := r.Lookup(reference.To)
	creates := func(provider cluster.Provider) bool { return !provider.OnlyFills }
	if len(answer.Providers) > 0 && !slices.ContainsFunc(answer.Providers, creates) {
		answer = r.Absence(reference.To, answer.Possible)
	}
	if answer.Presence != cluster.Present {
		return r.missing(reference, answer)
	}
	return slices.Concat(r.missingKeys(reference, answer), r.missingPorts(reference, answer),
		r.refusedByParent(reference, answer), r.ungranted(reference))
}

// broken starts the record of a reference.
func (r *resolver) broken(reference cluster.Reference, lacks string) Broken {
	b := Broken{
		Object: r.source.Head.Key(reference.From), Path: reference.Path, Role: reference.Role, Need: reference.Need,
		Target: named(reference.To), Lacks: lacks, Supplied: r.Traits(reference.To.GroupKind()).Supplied,
	}
	// No pod starts for now, or the chart may not read the value.
	spec := model.Map(reference.From.Stored(), "spec")
	ofPod := reference.Role == cluster.RolePod || reference.Role == cluster.RoleUnmounted
	if ofPod && (spec["replicas"] == int64(0) || spec["suspend"] == true) || reference.Role == cluster.RoleValues {
		b.Need = model.Wanted
	}
	return b
}

func (r *resolver) place(object *model.Object, label string, path ...any) []facts.Place {
	if object == nil || r.IsExternal(object) {
		return nil
	}
	return []facts.Place{{Object: r.source.Head.Key(object), Path: path, Label: label}}
}

// missing gathers the evidence on an object that was not found.
func (r *resolver) missing(reference cluster.Reference, answer cluster.Existence) []Broken {
	to := reference.To
	if reference.Need == model.Usual && (r.failsToRender(reference.From) || root.LacksSource(r.source, reference.From)) {
		return nil // render-failed says why.
	}
	b := r.broken(reference, lacksObject)
	if answer.Unsettled || lacksValues(reference.From) {
		b.Unknown = true
		return []Broken{b}
	}
	u := r.unseenMakers(reference, answer)
	b.Unknown, b.Added = u.couldMake(), r.isAdded(to)
	r.noteRemoval(&b, reference, u)
	if b.Lacks != lacksObject {
		return []Broken{b}
	}
	near, meant := r.nearMiss(reference, u)
	if near != nil {
		b.Near, b.Related = near, append(b.Related, r.place(meant.Object, near.Text, namePath(meant)...)...)
	} else if reference.Role == cluster.RoleDependency {
		b.Similar = r.similarOwner(reference)
	}
	switch former := r.formerTarget(reference, u); {
	case b.Removed:
	case former != "":
		b.Sign = "before the change it named " + former
	case near != nil && r.showsMistake(reference, near.How, meant):
	case reference.Role == cluster.RoleDependency && r.nothingCouldMake(reference, answer):
		b.Unknown = false
	default:
		b.Assumes = madeInGit(to)
		if !b.Unknown {
			b.Sign = r.copiedElsewhere(reference)
		}
		b.Sign = cmp.Or(b.Sign, r.strayValues(reference, u))
	}
	return []Broken{b}
}

// madeInGit is the assumption that an object does not exist unless gitlint sees what makes it.
func madeInGit(id cluster.ID) []model.Assumption {
	return []model.Assumption{{
		Kind: model.AssumesOutside,
		Text: "nothing else makes the " + id.Kind + "; if something does, " + listAsExternal,
	}}
}

const listAsExternal = "list it under the cluster's `externals` in .gitlint.yaml"

// showsMistake is false for the near misses that working clusters have too: another member of a family, a
// chart's name, an old claim beside its successor, and a Service that goes with another owner's.
func (r *resolver) showsMistake(reference cluster.Reference, how string, meant cluster.Provider) bool {
	to, from := reference.To, reference.From
	if how != bySuffix || r.isAdded(to) || sameRelease(meant.Object, from) {
		return how != byFamily && how != byChart
	}
	isCompanion := to.Kind == "Service" && meant.ID.Name == stem(to.Name) && meant.Object.Owner != from.Owner
	return !isCompanion && to.Kind != "PersistentVolumeClaim"
}

// copiedElsewhere says why Git seems meant to make a Secret or ConfigMap here, since it does so in other namespaces.
func (r *resolver) copiedElsewhere(reference cluster.Reference) string {
	to := reference.To
	for _, namesake := range r.Namesakes(to.GroupKind(), to.Name) {
		switch {
		case namesake.Copy:
			return "it is copied from " + namesake.Object.String() + " to other namespaces only"
		// The key of Flux's own namespace cannot come from Git, which it unlocks.
		case reference.Role == cluster.RoleDecryption && !r.IsExternal(namesake.Object) && !r.isFluxNamespace(to.Namespace):
			return "Git makes that key in " + namesake.ID.Namespace
		}
	}
	return ""
}

func (g *graph) isFluxNamespace(name string) bool {
	return name == "flux-system" || !g.Cluster.Remote && len(g.Cluster.Owners) > 0 && name == g.Cluster.Owners[0].Namespace
}

// nothingCouldMake is true where a dependency can be nowhere out of sight. The waiting owner applies nothing.
// A Kustomization counts whatever its targetNamespace, since the owners that it applies have their own.
func (r *resolver) nothingCouldMake(reference cluster.Reference, answer cluster.Existence) bool {
	anywhere := reference.To
	anywhere.Namespace = cluster.Any
	return len(answer.Possible) == 0 && !answer.Unsettled && !answer.Outside &&
		!slices.ContainsFunc(r.Hiders(anywhere), func(hider *model.Owner) bool {
			return hider.Object != reference.From && (hider.Release == nil || cluster.MayHide(hider, reference.To))
		})
}

// lacksValues is true for an object whose chart was rendered without some of its values.
func lacksValues(object *model.Object) bool { return valuesUnknown(object.Owner) }

func valuesUnknown(owner *model.Owner) bool {
	return owner != nil && owner.Release != nil && owner.Release.ValuesUnknown
}

func (r *resolver) failsToRender(owner *model.Object) bool {
	return slices.ContainsFunc(r.Cluster.Gaps, func(gap model.Verdict) bool { return gap.Subject == owner && gap.Rule == model.RenderFailed })
}

// namePath leads to where a provider spells the name of what it provides.
func namePath(provider cluster.Provider) model.Path {
	path := model.PathOf("metadata", "name")
	if provider.Made && provider.Object.Name != provider.ID.Name {
		model.WalkLeaves(provider.Object.Stored()["spec"], func(at model.Path, leaf any) {
			if leaf == provider.ID.Name {
				path = model.PathOf("spec").With(at...)
			}
		})
	}
	return path
}

// ownerOf finds the owner that a Kustomization, HelmRelease or ResourceSet of any revision is here.
func (g *graph) ownerOf(object *model.Object) *model.Owner {
	return g.Owner(cluster.IDOf(object.Ref))
}
