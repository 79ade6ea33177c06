// Package snapshot compares the running cluster with Git, and says what Flux does with each difference.
package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/owners"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.snapshot.
type Facts struct {
	// Resources lists each resource of a container whose limit or request in the snapshot is
	// not the one in Git. Only objects that Flux applies again count.
	Resources []Resource `json:"resources"`
}

// Resource is one resource of a container, as the cluster has it.
type Resource struct {
	// Container is the container's place in input.containers, which has Git's amounts.
	Container int `json:"container"`
	// Name is "memory", "cpu"…
	Name     string `json:"name"`
	Limits   Field  `json:"limits"`
	Requests Field  `json:"requests"`
	// RequestMeetsApply is true where the live request is still there when Flux's apply is validated.
	RequestMeetsApply bool `json:"request_meets_apply"`
	// Interval is that of the object's owner, if it states one.
	Interval string `json:"interval"`
}

// Field is a limit or a request in the cluster, and what Flux will do with it.
type Field struct {
	// Amount is absent where the cluster has none.
	Amount *facts.Amount `json:"amount"`
	// Managers own the field. It is empty where the snapshot does not say.
	Managers []string `json:"managers"`
	// OwnedByFlux is true where one of them is Flux or Helm.
	OwnedByFlux bool `json:"owned_by_flux"`
	// Fate is "replaced" by Git's value, "removed" or "kept".
	Fate string `json:"fate"`
	// When is "interval" or "upgrade", and empty for a field that is kept.
	When string `json:"when"`
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	var live Facts
	if source.Cluster.Live == nil {
		return live, nil
	}
	for _, workload := range source.Cluster.Live.Workloads {
		object := source.Head.Get(cluster.IDOf(workload.Ref()))
		if object == nil || object.Hook != nil || object.Owner == nil || object.Owner.Suspended {
			continue
		}
		apply := nextApplyOf(source.Cluster, object, workload)
		if apply == nil {
			continue
		}
		for _, pod := range source.Head.PodsOf(object) {
			for _, container := range pod.Containers {
				resources, err := apply.compare(container)
				if err != nil {
					return live, fmt.Errorf("%s: %w", object, err)
				}
				live.Resources = append(live.Resources, resources...)
			}
		}
	}
	return live, nil
}

func (a *nextApply) compare(container *facts.Container) ([]Resource, error) {
	list := container.Path[:len(container.Path)-1].String()
	isSame := func(c model.LiveContainer) bool { return c.Name == container.Name && c.List == list }
	at := slices.IndexFunc(a.live.Containers, isSame)
	if at < 0 {
		return nil, nil
	}
	running, resourcesAt := a.live.Containers[at], container.Path.With("resources")
	unknown := slices.Concat(container.UnknownLimits, container.UnknownRequests)

	var resources []Resource
	for _, name := range model.KeysOfBoth(running.Limits, running.Requests) {
		if facts.Hides(unknown, name) {
			continue
		}
		limit, limitErr := a.field(resourcesAt.With("limits", name), running.Limits[name], running.Atomic)
		request, requestErr := a.field(resourcesAt.With("requests", name), running.Requests[name], running.Atomic)
		if err := cmp.Or(limitErr, requestErr); err != nil {
			return nil, err
		}
		if limit.differsFrom(container.Limits[name]) || request.differsFrom(container.Requests[name]) {
			// Flux's dry run comes before it takes over kubectl's fields.
			awaitsTakeOver := request.When == atInterval && container.Requests[name].From != facts.FromManifest &&
				!running.Atomic
			resources = append(resources, Resource{
				Container: container.Index, Name: name, Limits: limit, Requests: request, Interval: a.interval,
				RequestMeetsApply: len(request.Managers) > 0 && !request.OwnedByFlux &&
					(request.Fate == fieldKept || awaitsTakeOver),
			})
		}
	}
	return resources, nil
}

func (f Field) differsFrom(inGit facts.Amount) bool {
	return f.Amount != nil && (f.Amount.Value != inGit.Value || inGit.From == "")
}

// What becomes of a live field, and when.
const (
	fieldReplaced = "replaced"
	fieldRemoved  = "removed"
	fieldKept     = "kept"
	atInterval    = "interval"
	atUpgrade     = "upgrade"
)

func isFluxManager(name string) bool {
	return slices.Contains([]string{"kustomize-controller", "helm-controller", "flux-operator", "flux", "helm"}, name)
}

// nextApply is how an object's owner treats the live object.
type nextApply struct {
	object *model.Object
	live   model.LiveWorkload

	// everyInterval is true where the controller itself corrects drift, under the name manager.
	everyInterval     bool
	manager, interval string
	ignored           cluster.IgnoredFields
	takesOver         []ssa.FieldManager

	// upgrades is true where Helm's next upgrade writes the fields that the chart sets, and
	// replaces where it drops all others too.
	upgrades, replaces bool
}

// nextApplyOf returns nil where Flux leaves the object alone.
func nextApplyOf(rendered *model.Cluster, object *model.Object, live model.LiveWorkload) *nextApply {
	owner := object.Owner
	a := &nextApply{object: object, live: live, interval: model.Text(owner.Object.Manifest, "spec", "interval")}
	a.ignored, a.everyInterval = owners.DriftPolicy(object)
	if owner.Release != nil {
		a.asHelmController(rendered.Flux.OverrideManagers["helm-controller"])
		return a
	}
	group := owner.Group()
	if !a.everyInterval || a.markedLive(group+"/ssa", "Ignore") || a.markedLive(group+"/reconcile", "disabled") {
		return nil
	}
	a.manager = "kustomize-controller"
	if group == model.OperatorGroup {
		a.manager = "flux-operator"
		a.interval = cmp.Or(model.Text(owner.Object.Manifest, "metadata", "annotations", group+"/reconcileEvery"), "1h")
	}
	if !cluster.HasMarker(object, group+"/ssa", "Merge") && !a.markedLive(group+"/ssa", "Merge") {
		overridden := rendered.Flux.OverrideManagers[a.manager]
		a.takesOver = managersNamed(slices.Concat([]string{"kubectl", "before-first-apply"}, overridden))
	}
	return a
}

func (a *nextApply) asHelmController(overridden []string) {
	spec := model.Map(a.object.Owner.Object.Manifest, "spec")
	a.everyInterval = a.everyInterval && !a.markedLive(model.HelmGroup+"/driftDetection", "disabled")
	a.manager, a.takesOver = "helm-controller", managersNamed(overridden)

	// Git cannot tell how an existing release is applied, but the live object can.
	method := model.Text(spec, "upgrade", "serverSideApply")
	appliesForFlux := func(m model.FieldManager) bool { return isFluxManager(m.Name) && m.Operation == "Apply" }
	clientSide := method == "disabled" || method != "enabled" && len(a.live.Managers) > 0 &&
		!slices.ContainsFunc(a.live.Managers, appliesForFlux)
	_, builtIn := kube.Scope(a.object.Group(), a.object.Kind)
	a.replaces = clientSide && model.Field(spec, "upgrade", "force") == true
	// On the client, Helm patches a custom resource with only what changed between two renders.
	a.upgrades = builtIn || !clientSide || a.replaces
}

// field says what becomes of a live limit or request, whose place in Git's object is path.
func (a *nextApply) field(path model.Path, live model.LiveQuantity, atomic bool) (field Field, err error) {
	if amount, readable := facts.ParseAmount(live.Value); readable && live.Value != "" {
		field.Amount = &amount
	}
	for _, manager := range live.Managers {
		field.Managers = append(field.Managers, manager.Name)
		field.OwnedByFlux = field.OwnedByFlux || isFluxManager(manager.Name)
	}
	corrected, takenOver := a.everyInterval && !a.ignored.Covers(path), false
	if corrected {
		takenOver, err = a.takesOverAll(live.Managers)
	}
	inGit, _ := path.Get(a.object.Manifest)
	field.Fate = fieldRemoved
	if inGit != nil {
		field.Fate = fieldReplaced
	}
	switch written := inGit != nil || atomic; {
	case corrected && (written || takenOver):
		field.When = atInterval
	case a.upgrades && (written || a.replaces):
		field.When = atUpgrade
	default:
		field.Fate = fieldKept
	}
	return field, err
}

// takesOverAll reports whether Flux becomes a field's only owner, so that its apply drops the
// field. Without managed fields, it may.
func (a *nextApply) takesOverAll(managers []model.FieldManager) (bool, error) {
	if len(a.live.Managers) == 0 {
		return len(a.takesOver) > 0, nil
	}
	entries := make([]metav1.ManagedFieldsEntry, len(managers))
	for i, m := range managers {
		entries[i] = metav1.ManagedFieldsEntry{Manager: m.Name, Operation: metav1.ManagedFieldsOperationType(m.Operation), Subresource: m.Subresource}
	}
	var object unstructured.Unstructured
	object.SetManagedFields(entries)
	patches, err := ssa.PatchReplaceFieldsManagers(&object, a.takesOver, a.manager)
	return len(patches) > 0 && len(patches[0].Value) == 1, err
}

func managersNamed(prefixes []string) []ssa.FieldManager {
	var managers []ssa.FieldManager
	for _, name := range prefixes {
		managers = append(managers,
			ssa.FieldManager{Name: name, OperationType: metav1.ManagedFieldsOperationApply},
			ssa.FieldManager{Name: name, OperationType: metav1.ManagedFieldsOperationUpdate})
	}
	return managers
}

func (a *nextApply) markedLive(key, value string) bool {
	var object unstructured.Unstructured
	object.SetLabels(a.live.Labels)
	object.SetAnnotations(a.live.Annotations)
	return ssautils.AnyInMetadata(&object, map[string]string{key: value})
}
