package live

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// addWorkload keeps what the rules need of an object, if it has containers.
func addWorkload(snapshot *model.Snapshot, object map[string]any) error {
	ref, lists := model.RefOf(object), containerLists(object)
	if len(lists) == 0 {
		return nil
	}
	workload := model.LiveWorkload{
		APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name,
		Labels:      markers(model.Map(object, "metadata", "labels")),
		Annotations: markers(model.Map(object, "metadata", "annotations")),
	}
	owners, err := readOwners(object)
	if err != nil {
		return fmt.Errorf("%s: metadata.managedFields: %w", ref, err)
	}
	for _, owner := range owners {
		if owner.manager.Subresource != "status" && !slices.Contains(workload.Managers, owner.manager) {
			workload.Managers = append(workload.Managers, owner.manager)
		}
	}
	for _, list := range lists {
		pod := model.Field(object, list[:len(list)-1]...)
		workload.PodResources = workload.PodResources || len(model.Map(pod, "resources")) > 0
		for _, item := range model.List(object, list...) {
			container, err := reduceContainer(item, list, owners)
			if err != nil {
				return fmt.Errorf("%s: container %q: %w", ref, container.Name, err)
			}
			workload.Containers = append(workload.Containers, container)
		}
	}
	snapshot.Workloads = append(snapshot.Workloads, workload)
	return nil
}

func markers(metadata map[string]any) map[string]string {
	var kept map[string]string
	for _, key := range []string{
		model.KustomizeGroup + "/ssa", model.KustomizeGroup + "/reconcile",
		model.OperatorGroup + "/ssa", model.OperatorGroup + "/reconcile",
		model.HelmGroup + "/driftDetection",
	} {
		if value := model.Text(metadata, key); value != "" {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = value
		}
	}
	return kept
}

// containerLists finds the lists of containers in any kind, by their keys from the object's top.
func containerLists(object map[string]any) [][]string {
	if ref := model.RefOf(object); ref.Group() == model.HelmGroup || ref.Group() == model.OperatorGroup {
		return nil // Values that look like a pod are not one.
	}
	var lists [][]string
	var search func(keys []string)
	search = func(keys []string) {
		fields := model.Map(object, keys...)
		for _, key := range model.SortedKeys(fields) {
			below := append(slices.Clone(keys), key)
			items, _ := fields[key].([]any)
			if (key == "containers" || key == "initContainers") && len(items) > 0 && model.Text(items[0], "name") != "" {
				lists = append(lists, below)
			} else {
				search(below)
			}
		}
	}
	search([]string{"spec"})
	return lists
}

func reduceContainer(item any, list []string, owners ownership) (model.LiveContainer, error) {
	container := model.LiveContainer{Name: model.Text(item, "name"), List: strings.Join(list, ".")}
	listPath := fieldPath(list...)
	whole := owners.ofWhole(listPath)
	container.Atomic = len(whole) > 0
	read := func(side string) (map[string]model.LiveQuantity, error) {
		values := model.Map(item, "resources", side)
		if len(values) == 0 {
			return nil, nil
		}
		quantities := map[string]model.LiveQuantity{}
		for _, name := range model.SortedKeys(values) {
			amount := model.LiveQuantity{Value: fmt.Sprint(values[name]), Managers: whole}
			if _, err := quantity.Parse(values[name]); err != nil {
				return nil, fmt.Errorf("%s.%s is not a quantity", side, name)
			}
			if !container.Atomic {
				byName := fieldpath.Path{{Key: fieldpath.KeyByFields("name", container.Name)}}
				amount.Managers = owners.of(slices.Concat(listPath, byName, fieldPath("resources", side, name)))
			}
			quantities[name] = amount
		}
		return quantities, nil
	}
	var err error
	if container.Limits, err = read("limits"); err != nil {
		return container, err
	}
	container.Requests, err = read("requests")
	return container, err
}

type owner struct {
	manager model.FieldManager
	fields  fieldpath.Set
}

type ownership []owner

func readOwners(object map[string]any) (ownership, error) {
	encoded, err := json.Marshal(model.Field(object, "metadata", "managedFields"))
	if err != nil {
		return nil, err
	}
	var entries []metav1.ManagedFieldsEntry
	if err := json.Unmarshal(encoded, &entries); err != nil {
		return nil, err
	}
	var owners ownership
	for _, entry := range entries {
		if entry.FieldsV1 == nil {
			continue
		}
		fields, err := ssa.FieldsToSet(*entry.FieldsV1)
		if err != nil {
			return nil, err
		}
		manager := model.FieldManager{Name: entry.Manager, Operation: string(entry.Operation), Subresource: entry.Subresource}
		owners = append(owners, owner{manager, fields})
	}
	return owners, nil
}

func (o ownership) of(path fieldpath.Path) []model.FieldManager {
	var managers []model.FieldManager
	for _, owner := range o {
		if owner.fields.Has(path) {
			managers = append(managers, owner.manager)
		}
	}
	return managers
}

// ofWhole finds who owns the list, or a field above it, as one value: nobody owns a part of that.
func (o ownership) ofWhole(list fieldpath.Path) []model.FieldManager {
	for path := list; len(path) > 0 && !o.reachBelow(path); path = path[:len(path)-1] {
		if managers := o.of(path); len(managers) > 0 {
			return managers
		}
	}
	return nil
}

func (o ownership) reachBelow(path fieldpath.Path) bool {
	return slices.ContainsFunc(o, func(owner owner) bool {
		below := &owner.fields
		for _, step := range path {
			below = below.WithPrefix(step)
		}
		return !below.Empty()
	})
}

func fieldPath(keys ...string) fieldpath.Path {
	path := make(fieldpath.Path, len(keys))
	for i := range keys {
		path[i].FieldName = &keys[i]
	}
	return path
}
