package workloads

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Claim is a PersistentVolumeClaim, with the pods that mount it.
type Claim struct {
	Object string `json:"object"`
	// Exclusive is "pod" where one pod at a time can mount the volume, and "node" where one node at a time can
	// and it is not tied to a node. It is empty for any other volume.
	Exclusive string  `json:"exclusive"`
	Mounts    []Mount `json:"mounts"`
	// LateClass is the key of its StorageClass, if the claim is not known to be bound and binds only once a pod uses it.
	LateClass string `json:"late_class,omitempty"`
	// Awaited is true where the owner is not ready until such a claim is bound.
	Awaited bool `json:"awaited"`
	// OtherUsers is true where an operator, a StatefulSet or something unrendered may mount such a claim.
	OtherUsers bool `json:"other_users"`
}

// Mount is a pod's volume that names a claim.
type Mount struct {
	// Object is the key of the workload, and Path leads to the claim's name.
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	// Starts is "now", "never" without replicas, "on-schedule", or "afterwards": once the claim's owner is ready.
	// It is set for a claim that is Awaited.
	Starts string `json:"starts"`
}

// notAttached matches the names of classes, provisioners and drivers whose volumes lie on one node, so that the
// scheduler keeps pods there, or on a file server, which lets any number of nodes mount them.
var notAttached = regexp.MustCompile(`(?i)local|host-?path|no-provisioner|lvm|zfs\.csi\.openebs|rawfile|directpv|` +
	`nfs|cephfs|filesystem|smb|cifs|efs\b|azure-?file|file\.csi|filestore|gluster|juicefs|seaweedfs|fuse|s3`)

// claimReader has what the claims of a cluster share.
type claimReader struct {
	*builder
	change *cluster.Change
	mounts map[cluster.ID][]Mount
	// named holds the texts of each namespace's custom resources. It is built when it is first needed.
	named map[[2]string]bool
}

func (b *builder) claims(change *cluster.Change) []Claim {
	objects := b.OfKind("", "PersistentVolumeClaim")
	if len(objects) == 0 {
		return nil
	}
	r := &claimReader{builder: b, change: change, mounts: map[cluster.ID][]Mount{}}
	for _, pod := range b.Pods {
		for path, name := range cluster.Select(pod.Raw, "volumes[].persistentVolumeClaim.claimName") {
			id := cluster.ID{Kind: "PersistentVolumeClaim", Namespace: pod.Namespace, Name: model.Text(name)}
			r.mounts[id] = append(r.mounts[id], Mount{Object: pod.Object, Path: pod.Path.With(path...)})
		}
	}
	var claims []Claim
	for _, object := range objects {
		if !b.IsRepeat(object) {
			claims = append(claims, r.claim(object))
		}
	}
	return claims
}

func (r *claimReader) claim(object *model.Object) Claim {
	id, spec := cluster.IDOf(object.Ref), model.Map(object.Stored(), "spec")
	volume, class := r.VolumeOf(object.Stored()), r.ClassOf(object.Stored())
	claim := Claim{Object: r.Key(object), Mounts: r.mounts[id]}
	switch modes := model.List(spec, "accessModes"); {
	case slices.Contains(modes, "ReadWriteOncePod"):
		claim.Exclusive = "pod"
	case len(modes) == 1 && modes[0] == "ReadWriteOnce" && isAttached(spec, class, volume):
		claim.Exclusive = "node"
	}
	isBound := volume != nil || model.Text(spec, "volumeName") != "" ||
		r.change != nil && r.change.Before(object) != nil ||
		model.Field(object.Stored(), "metadata", "annotations", "volume.kubernetes.io/selected-node") != nil
	if isBound || class == nil || class.Stored()["volumeBindingMode"] != "WaitForFirstConsumer" {
		return claim
	}
	claim.LateClass = r.Key(class)
	claim.Awaited = object.Hook == nil && len(r.awaitedIn(object)) > 0 && !cluster.HasOwnTest(object.Owner, object.Kind)
	if !claim.Awaited {
		return claim
	}
	for i, mount := range claim.Mounts {
		claim.Mounts[i].Starts = r.start(r.Object(mount.Object), object.Owner)
	}
	pods := r.Absence(cluster.ID{Kind: "Pod", Namespace: object.Namespace, Name: object.Name}, nil)
	claim.OtherUsers = pods.Presence == cluster.Unknown || r.isNamedElsewhere(object)
	return claim
}

// isAttached is false where Git shows no class, since the default of many small clusters is node-local.
func isAttached(spec map[string]any, class, volume *model.Object) bool {
	if volume != nil {
		source := model.Map(volume.Stored(), "spec")
		return source["local"] == nil && source["hostPath"] == nil && source["nfs"] == nil &&
			!model.Mentions(source["nodeAffinity"], corev1.LabelHostname) && !notAttached.MatchString(model.Text(source, "csi", "driver"))
	}
	names := model.Text(spec, "storageClassName")
	if class != nil {
		names = class.Name + " " + model.Text(class.Stored(), "provisioner")
	}
	return names != "" && cluster.Settled(names) && !notAttached.MatchString(names)
}

func (r *claimReader) start(workload *model.Object, waiter *model.Owner) string {
	switch {
	case workload.Kind == "CronJob":
		return "on-schedule"
	case r.Replicas(workload) == 0,
		workload.Kind == "Job" && model.Field(workload.Stored(), "spec", "suspend") == true:
		return "never"
	case workload.Owner == waiter && workload.Hook != nil && !workload.Hook.RunsOn("pre-install"),
		workload.Owner != nil && workload.Owner != waiter && r.Awaited(workload.Owner)[waiter]:
		return "afterwards"
	}
	return "now"
}

// ordinal ends the name of a StatefulSet's claim.
var ordinal = regexp.MustCompile(`-\d+$`)

func (r *claimReader) isNamedElsewhere(claim *model.Object) bool {
	if r.named == nil {
		r.named = map[[2]string]bool{}
		for _, object := range r.Cluster.Objects {
			if strings.Contains(object.Group(), ".") && !cluster.IsFluxGroup(object.Group()) && object.Namespace != "" {
				model.WalkLeaves(object.Stored()["spec"], func(_ model.Path, leaf any) {
					r.named[[2]string{object.Namespace, model.Text(leaf)}] = true
				})
			}
		}
	}
	return ordinal.MatchString(claim.Name) || r.named[[2]string{claim.Namespace, claim.Name}] ||
		slices.ContainsFunc(r.PodsIn(claim.Namespace), func(pod *facts.Pod) bool {
			return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
				return volume.PersistentVolumeClaim != nil && !cluster.Settled(volume.PersistentVolumeClaim.ClaimName)
			})
		})
}
