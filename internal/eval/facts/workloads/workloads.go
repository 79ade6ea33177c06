// Package workloads describes how workloads start, roll out and end, and how long Flux waits for them.
package workloads

import (
	"context"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.workloads.
type Facts struct {
	// Rollouts holds each Deployment, DaemonSet and StatefulSet that has pods, by its key.
	Rollouts map[string]Rollout `json:"rollouts"`
	Jobs     []Job              `json:"jobs"`
	Programs []Program          `json:"programs"`
	// LeastMemory is what any program is taken to need.
	LeastMemory facts.Amount `json:"least_memory"`
	// BadImages lists the image references that the kubelet cannot parse.
	BadImages []BadImage `json:"bad_images"`
	// RootUsers lists the containers that are told to run as user 0.
	RootUsers []RootUser `json:"root_users"`
	// SealedMounts lists the mounts whose mount point cannot be made.
	SealedMounts []SealedMount `json:"sealed_mounts"`
	Claims       []Claim       `json:"claims"`
	// BlindChecks lists the health checks by which Flux can find no object.
	BlindChecks []BlindCheck `json:"blind_checks"`
	// AwaitedGroups lists the entries of a ResourceSet's dependsOn that give an API group for a CRD's name.
	AwaitedGroups []facts.Place `json:"awaited_groups"`
}

// BlindCheck is an entry of a Kustomization's spec.healthChecks.
type BlindCheck struct {
	Owner string     `json:"owner"`
	Path  model.Path `json:"path"`
	Kind  string     `json:"kind"`
	Name  string     `json:"name"`
	// Lacks is "namespace" or "apiVersion".
	Lacks string `json:"lacks"`
}

// variant is one Helm action's copy of an object that has the revision in its name.
type variant struct {
	owner      *model.Owner
	kind, name string
	phase      model.Phase
}

func variantOf(object *model.Object, phase model.Phase) variant {
	return variant{object.Owner, object.Kind, object.StableName, phase}
}

type builder struct {
	*facts.Revision
	variants    map[variant]bool
	hasOperator bool
	jobs        byHook[Job]
	programs    byHook[Program]
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	least, err := LeastMemory.In(source)
	out := Facts{Rollouts: map[string]Rollout{}, LeastMemory: least}
	b := &builder{Revision: source.Head, variants: map[variant]bool{}, hasOperator: hasOperator(source.Cluster)}
	for _, pod := range b.Pods {
		b.variants[variantOf(pod.Workload, pod.Workload.Phase)] = true
	}
	for _, pod := range b.Pods {
		object := pod.Workload
		if len(pod.Hooks) > 0 {
			b.addRun(pod, pod.Hooks)
		}
		// The install's copy stands for both.
		if !pod.BuiltIn() || b.IsRepeat(object) || object.Phase == model.Upgrade && b.exists(object, model.Install) {
			continue
		}
		out.addStart(pod)
		switch replicas := b.Replicas(object); {
		case object.Hook != nil:
		case object.Is("batch", "Job"):
			actions := b.awaitedIn(object)
			if len(actions) > 0 && model.Field(object.Stored(), "spec", "suspend") != true {
				b.addRun(pod, actions)
			}
		case object.Group() == "apps" && replicas > 0:
			out.Rollouts[pod.Object] = rolloutOf(b.Revision, pod, replicas, b.awaitedIn(object))
		}
	}
	out.Jobs = b.jobs.list(func(job *Job, runs []string) { job.Runs = runs })
	out.Programs = b.programs.list(func(program *Program, runs []string) { program.Runs = runs })
	out.Claims, out.BlindChecks, out.AwaitedGroups = b.claims(source.Change), b.blindChecks(), b.awaitedGroups()
	return out, err
}

func (b *builder) blindChecks() []BlindCheck {
	var blind []BlindCheck
	for _, owner := range b.Cluster.Owners {
		if owner.Kind != "Kustomization" || owner.Suspended || model.Field(owner.Object.Manifest, "spec", "wait") == true {
			continue
		}
		for _, check := range cluster.HealthChecks(owner) {
			found := BlindCheck{Owner: b.Key(owner.Object), Path: check.Path, Kind: check.Kind, Name: check.Name}
			entry, _ := check.Path.Get(owner.Object.Manifest)
			switch clusterScoped, known := b.Scope(cluster.IDOf(check.Ref).GroupKind()); {
			case check.Kind == "" || model.IsUnknown(check.Kind):
				continue
			case !known && model.Text(entry, "apiVersion") == "":
				found.Lacks = "apiVersion"
			case known && !clusterScoped && check.Namespace == "":
				found.Lacks = "namespace"
			default:
				continue
			}
			blind = append(blind, found)
		}
	}
	return blind
}

func (b *builder) awaitedGroups() []facts.Place {
	var places []facts.Place
	for _, set := range b.OfKind(model.OperatorGroup, "ResourceSet") {
		for path, entry := range cluster.Select(set.Manifest, "spec.dependsOn[]") {
			name := model.Text(entry, "name")
			isOfGroup := func(object *model.Object) bool { return object.Group() == name }
			if model.Text(entry, "kind") == cluster.CRDKind && name != "" && b.Find(cluster.CRDGroup, cluster.CRDKind, "", name) == nil &&
				slices.ContainsFunc(b.Cluster.Objects, isOfGroup) {
				places = append(places, facts.Place{Object: b.Key(set), Path: path.With("name"), Text: name})
			}
		}
	}
	return places
}

// exists reports whether a Helm action renders the object, under any name.
func (b *builder) exists(object *model.Object, phase model.Phase) bool {
	return object.Phase == "" || b.variants[variantOf(object, phase)]
}

// awaitedIn lists the actions in which an object's owner waits for it: "install", "upgrade" or "apply".
func (b *builder) awaitedIn(object *model.Object) []string {
	owner := object.Owner
	if owner == nil || cluster.Writes(object) == cluster.WritesNever {
		return nil
	}
	if owner.Release != nil {
		return slices.DeleteFunc([]string{"install", "upgrade"}, func(name string) bool {
			return !b.exists(object, model.Phase(name)) || !cluster.HelmWaits(object, model.Phase(name))
		})
	}
	if cluster.ChecksHealth(owner, object) {
		return []string{"apply"}
	}
	return nil
}

// BadImage is an image reference that does not parse.
type BadImage struct {
	// Container is the place in input.containers.
	Container int `json:"container"`
	// Reason is the parser's, without the reference.
	Reason string `json:"reason"`
}

// RootUser is a container whose effective runAsUser is 0.
type RootUser struct {
	// Container is the place in input.containers, and Path leads to the runAsUser that counts.
	Container int        `json:"container"`
	Path      model.Path `json:"path"`
	// NonRoot leads to the runAsNonRoot that counts, if that is true.
	NonRoot model.Path `json:"non_root,omitempty"`
}

// SealedMount is a mount inside a read-only emptyDir to which no container writes.
type SealedMount struct {
	// Container is the place in input.containers.
	Container int `json:"container"`
	// Inner and Outer are the two mounts' places in volumeMounts.
	Inner int `json:"inner"`
	Outer int `json:"outer"`
	// InnerPath and OuterPath are where they are mounted.
	InnerPath string `json:"inner_path"`
	OuterPath string `json:"outer_path"`
}

func sealedMounts(pod *facts.Pod) []SealedMount {
	empty := map[string]bool{}
	for _, volume := range pod.Spec.Volumes {
		empty[volume.Name] = volume.EmptyDir != nil
	}
	for _, container := range pod.Containers {
		for _, mount := range container.Spec.VolumeMounts {
			empty[mount.Name] = empty[mount.Name] && mount.ReadOnly && mount.SubPath+mount.SubPathExpr == ""
		}
	}
	var sealed []SealedMount
	for _, container := range pod.Containers {
		mounts, at := container.Spec.VolumeMounts, map[string]int{}
		for i, mount := range mounts {
			at[path.Join("/", mount.MountPath)] = i
		}
		for i, mount := range mounts {
			for dir := path.Dir(path.Join("/", mount.MountPath)); dir != "/"; dir = path.Dir(dir) {
				outer, isMounted := at[dir]
				if isMounted && empty[mounts[outer].Name] && !model.IsUnknown(mount.MountPath) {
					sealed = append(sealed, SealedMount{container.Index, i, outer, mount.MountPath, dir})
				}
				if isMounted {
					break
				}
			}
		}
	}
	return sealed
}

func (out *Facts) addStart(pod *facts.Pod) {
	out.SealedMounts = append(out.SealedMounts, sealedMounts(pod)...)
	onWindows := pod.Spec.OS != nil && pod.Spec.OS.Name == corev1.Windows
	for _, container := range pod.Containers {
		if _, err := pod.ParseImage(container.Image, container.Path.With("image")); err != nil {
			_, reason, _ := strings.Cut(err.Error(), `": `)
			if strings.Contains(reason, "(") && facts.HoldsSecret(pod.Workload, container.Image) {
				reason = "invalid reference format" // The parser quotes the repository in brackets.
			}
			out.BadImages = append(out.BadImages, BadImage{Container: container.Index, Reason: reason})
		}
		if user, at := container.Security("runAsUser"); user == int64(0) && !onWindows {
			found := RootUser{Container: container.Index, Path: at}
			if nonRoot, at := container.Security("runAsNonRoot"); nonRoot == true {
				found.NonRoot = at
			}
			out.RootUsers = append(out.RootUsers, found)
		}
	}
}
