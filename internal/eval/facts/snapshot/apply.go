package snapshot

import (
	"cmp"
	"slices"

	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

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
	if owner.Suspended {
		return nil
	}
	a := &nextApply{object: object, live: live, interval: model.Text(owner.Object.Manifest, "spec", "interval")}
	if owner.Release != nil {
		a.asHelmController(rendered.Flux.OverrideManagers["helm-controller"])
		return a
	}
	group := owner.Group()
	if cluster.NeverReapplied(object) || a.markedLive(group+"/ssa", "Ignore") || a.markedLive(group+"/reconcile", "disabled") {
		return nil
	}
	a.everyInterval, a.manager = true, "kustomize-controller"
	if group == model.OperatorGroup {
		a.manager = "flux-operator"
		a.interval = cmp.Or(model.Text(owner.Object.Manifest, "metadata", "annotations", group+"/reconcileEvery"), "1h")
	}
	a.ignored = cluster.IgnoredBy(model.List(owner.Object.Manifest, "spec", "ignore"), object)
	if !cluster.HasMarker(object, group+"/ssa", "Merge") && !a.markedLive(group+"/ssa", "Merge") {
		a.takesOver = managersNamed(slices.Concat([]string{"kubectl", "before-first-apply"}, rendered.Flux.OverrideManagers[a.manager]))
	}
	return a
}

func (a *nextApply) asHelmController(overridden []string) {
	spec := model.Map(a.object.Owner.Object.Manifest, "spec")
	const optOut = model.HelmGroup + "/driftDetection"
	a.everyInterval = model.Text(spec, "driftDetection", "mode") == "enabled" &&
		!cluster.HasMarker(a.object, optOut, "disabled") && !a.markedLive(optOut, "disabled")
	a.manager, a.takesOver = "helm-controller", managersNamed(overridden)
	a.ignored = cluster.IgnoredBy(model.List(spec, "driftDetection", "ignore"), a.object)

	// Git cannot tell how an existing release is applied, but the live object can.
	method := model.Text(spec, "upgrade", "serverSideApply")
	clientSide := method == "disabled" || method != "enabled" && len(a.live.Managers) > 0 &&
		!slices.ContainsFunc(a.live.Managers, func(m model.FieldManager) bool { return isFluxManager(m.Name) && m.Operation == "Apply" })
	_, builtIn := kube.Scope(a.object.Group(), a.object.Kind)
	a.replaces = clientSide && model.Field(spec, "upgrade", "force") == true
	// On the client, Helm patches a custom resource with only what changed between two renders.
	a.upgrades = builtIn || !clientSide || a.replaces
}

// fate says what becomes of the live field at a path of the object in Git.
func (a *nextApply) fate(path model.Path, managers []model.FieldManager, atomic bool) (fate, when string, err error) {
	value, _ := path.Get(a.object.Manifest)
	inGit := value != nil
	fate = fieldRemoved
	if inGit {
		fate = fieldReplaced
	}
	if a.everyInterval && !a.ignored.Covers(path) {
		takenOver, err := a.takesOverAll(managers)
		if err != nil || inGit || atomic || takenOver {
			return fate, atInterval, err
		}
	}
	if a.upgrades && (inGit || atomic || a.replaces) {
		return fate, atUpgrade, nil
	}
	return fieldKept, "", nil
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
