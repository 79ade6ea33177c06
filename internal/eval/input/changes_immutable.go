package input

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitlint/gitlint/internal/model"
)

// ImmutableChange is a change to a field of an object that stays in the cluster.
type ImmutableChange struct {
	Object string `json:"object"`
	// Field is the immutable field, such as "spec.selector"; Path is the first difference in it.
	Field string     `json:"field"`
	Path  model.Path `json:"path"`
	// Shrinks is true for a claim's size, which may grow.
	Shrinks bool `json:"shrinks"`
	// Doubt says in which state of the cluster the change is accepted, where there is one.
	Doubt string `json:"doubt,omitempty"`
	// Forced is true where Flux deletes the object and creates it again.
	Forced bool `json:"forced"`
	// Stateful is true for a claim, and for a StatefulSet with claim templates.
	Stateful bool `json:"stateful"`
}

const claimSizeField = "spec.resources.requests.storage"

// immutableFields names a kind's fields, and gives the function that puts it in canonical form.
func immutableFields(object *model.Object) (fields []string, canonical func(map[string]any) map[string]any) {
	switch object.Group() + "/" + object.Kind {
	case "apps/Deployment", "apps/DaemonSet", "apps/ReplicaSet":
		return []string{"spec.selector"}, canonicalAs[appsv1.Deployment]
	case "apps/StatefulSet":
		return []string{"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"}, canonicalAs[appsv1.StatefulSet]
	case "batch/Job":
		return []string{"spec.selector", "spec.template", "spec.completionMode", "spec.podFailurePolicy"}, canonicalAs[batchv1.Job]
	case "rbac.authorization.k8s.io/RoleBinding", "rbac.authorization.k8s.io/ClusterRoleBinding":
		return []string{"roleRef"}, canonicalAs[rbacv1.RoleBinding]
	case "/PersistentVolumeClaim":
		return []string{"spec.storageClassName", "spec.accessModes", "spec.volumeMode", claimSizeField}, canonicalAs[corev1.PersistentVolumeClaim]
	case "/ConfigMap", "/Secret":
		// A chart's Secret may hold random values, which the cluster keeps through lookup.
		if model.Field(object.Manifest, "immutable") == true && (object.Kind == "ConfigMap" || object.Template == "") {
			return []string{"type", "data", "binaryData"}, withPlainData
		}
		return []string{"type"}, withPlainData
	case "/Service":
		return []string{"spec.clusterIP"}, canonicalAs[corev1.Service]
	case "storage.k8s.io/StorageClass":
		return []string{"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"}, canonicalAs[storagev1.StorageClass]
	}
	return nil, nil
}

func (c *comparison) immutableChanges() []ImmutableChange {
	var changes []ImmutableChange
	for _, after := range c.Cluster.Objects {
		before := c.BaseFacts.Find(after.Group(), after.Kind, after.Namespace, after.Name)
		if before == nil {
			continue
		}
		fields, canonical := immutableFields(before)
		if fields == nil || reflect.DeepEqual(before.Manifest, after.Manifest) || !c.updatedInPlace(before, after) {
			continue
		}
		old, now := canonical(before.Manifest), canonical(after.Manifest)
		ignored := ignoredFieldsOf(after, model.List(after.Owner.Object.Manifest, "spec", "ignore"))
		for _, field := range fields {
			top := model.PathOf(strings.Split(field, ".")...)
			paths := slices.DeleteFunc(effectiveDifferences(old, now, top), func(path model.Path) bool {
				return ignored.covers(path) || slices.ContainsFunc([]map[string]any{before.Manifest, after.Manifest, old, now},
					func(manifest map[string]any) bool { return holdsPlaceholder(manifest, path) })
			})
			if len(paths) > 0 && !allowedChange(field, before, after) {
				changes = append(changes, ImmutableChange{
					Object: c.Facts.Key(after), Field: field, Path: paths[0], Shrinks: field == claimSizeField, Doubt: doubtAbout(field, before, after),
					Forced:   forced(after) || before.Owner.Release == nil && hasMarker(before, model.KustomizeGroup+"/force", "enabled"),
					Stateful: after.Kind == "PersistentVolumeClaim" || hasClaimTemplates(before),
				})
			}
		}
	}
	return changes
}

func (c *comparison) updatedInPlace(before, after *model.Object) bool {
	// A chart's object that only one phase renders has the release's revision in its name.
	return inInventory(before) && inInventory(after) && after.Phase == "" && !c.Facts.isRepeat(after) && !neverReapplied(after) &&
		!valuesObscured(before.Owner, after.Owner) && c.deletionOf(before) == nil
}

func forced(object *model.Object) bool {
	owner := object.Owner
	return owner.Release == nil && (model.Field(owner.Object.Manifest, "spec", "force") == true || hasMarker(object, owner.Group()+"/force", "enabled"))
}

func holdsPlaceholder(manifest map[string]any, path model.Path) bool {
	for end := len(path); end > 0; end-- {
		if value, found := path[:end].Get(manifest); found {
			_, isText := value.(string)
			return (isText || end == len(path)) && model.IsUnknown(value)
		}
	}
	return false
}

func allowedChange(field string, before, after *model.Object) bool {
	path := model.PathOf(strings.Split(field, ".")...)
	old, _ := path.Get(before.Manifest)
	now, _ := path.Get(after.Manifest)
	switch field {
	case claimSizeField:
		from, wasSet := ParseAmount(old)
		to, isSet := ParseAmount(now)
		return !wasSet || !isSet || to.Value >= from.Value
	case "spec.clusterIP":
		return now == nil || now == "" || model.Text(before.Manifest, "spec", "type") == "ExternalName"
	}
	return false
}

func doubtAbout(field string, before, after *model.Object) string {
	unset := func(object *model.Object) bool {
		return model.Text(object.Manifest, strings.Split(field, ".")...) == ""
	}
	switch {
	case field == "spec.storageClassName" && unset(before):
		return "the claim was given this class by default"
	case field == "spec.clusterIP" && unset(before) && model.Text(after.Manifest, "spec", "clusterIP") != "None":
		return "the Service was given this address"
	case before.Kind == "Job" && model.Field(before.Manifest, "spec", "ttlSecondsAfterFinished") != nil:
		return "the old Job has finished and expired"
	case before.Kind == "Job" && model.Field(before.Manifest, "spec", "suspend") == true:
		return "the suspended Job has never started"
	}
	return ""
}

// canonicalAs passes a manifest through its type, which drops unknown fields and zero values.
func canonicalAs[T any](manifest map[string]any) map[string]any {
	typed, _ := Decode[T](manifest)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	if err != nil {
		return manifest
	}
	return fields
}

// withPlainData spells the data of a Secret or ConfigMap as text, wherever the manifest has it.
func withPlainData(manifest map[string]any) map[string]any {
	data := map[string]any{}
	for key, value := range model.Map(manifest, "data") {
		data[key] = value
		if plain, err := base64.StdEncoding.DecodeString(fmt.Sprint(value)); err == nil && manifest["kind"] == "Secret" {
			data[key] = string(plain)
		}
	}
	maps.Copy(data, model.Map(manifest, "stringData"))
	return map[string]any{"type": cmp.Or(model.Text(manifest, "type"), "Opaque"), "data": data, "binaryData": manifest["binaryData"]}
}

// effectiveDifferences lists the differences below top that remain once the server has filled in
// its defaults and parsed the quantities.
func effectiveDifferences(before, after map[string]any, top model.Path) []model.Path {
	old, _ := top.Get(before)
	now, _ := top.Get(after)
	var paths []model.Path
	for _, below := range model.Differences(old, now) {
		path := top.With(below...)
		if storedValue(before, path) != storedValue(after, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// storedValue spells a field as the server stores it.
func storedValue(manifest map[string]any, path model.Path) string {
	value, _ := path.Get(manifest)
	key, _ := path[len(path)-1].(string)
	if amount, isAmount := ParseAmount(value); isAmount && (slices.Contains(path, "resources") || key == "sizeLimit") {
		return fmt.Sprint(amount.Value)
	}
	if fields, isMap := value.(map[string]any); value != nil && value != "" && (!isMap || len(fields) > 0) {
		return fmt.Sprint(value)
	}
	if slices.ContainsFunc([]any{"labels", "matchLabels", "annotations", "parameters", "data"}, func(free any) bool { return slices.Contains(path, free) }) {
		return ""
	}
	parent, _ := path[:len(path)-1].Get(manifest)
	return serverDefault(key, path, parent)
}

func serverDefault(key string, path model.Path, parent any) string {
	if key == "imagePullPolicy" {
		image := model.Text(parent, "image")
		if name := image[strings.LastIndexByte(image, '/')+1:]; !strings.Contains(name, ":") || strings.Contains(name+"@", ":latest@") {
			return "Always"
		}
		return "IfNotPresent"
	}
	if key == "kind" && slices.Contains(path, "volumeClaimTemplates") {
		return "PersistentVolumeClaim"
	}
	return map[string]string{
		"apiGroup": rbacv1.GroupName, "apiVersion": "v1", "completionMode": "NonIndexed", "defaultMode": "420", "dnsPolicy": "ClusterFirst",
		"phase": "Pending", "podManagementPolicy": "OrderedReady", "protocol": "TCP", "reclaimPolicy": "Delete",
		"schedulerName": "default-scheduler", "serviceAccount": model.Text(parent, "serviceAccountName"),
		"serviceAccountName": model.Text(parent, "serviceAccount"), "terminationGracePeriodSeconds": "30",
		"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
		"volumeBindingMode": "Immediate", "volumeMode": "Filesystem",
	}[key]
}
