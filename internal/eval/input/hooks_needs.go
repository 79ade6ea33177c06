package input

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/model"
)

// PodNeed is an object without which a pod cannot start.
type PodNeed struct {
	// Pod is the place in input.pods, and Owner the key of its HelmRelease.
	Pod   int    `json:"pod"`
	Owner string `json:"owner"`
	// Kind is "ServiceAccount", "Secret", "ConfigMap", "PersistentVolumeClaim", or "Job" where an init
	// container waits for one.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Path leads to the first field that names the object.
	Path model.Path `json:"path"`
	// Providers are the rendered objects that are it, or from which an operator makes it.
	Providers []NeedProvider `json:"providers"`
}

// NeedProvider is an object that meets a pod's need.
type NeedProvider struct {
	Object string `json:"object"`
	// SameRelease is true where the pod's own release applies it.
	SameRelease bool `json:"same_release"`
	// Runs are its events if it is a hook, under any of its names.
	Runs []string `json:"runs"`
	// Earlier is true where Helm's order of hooks, by weight and then by name, puts it before the pod.
	Earlier bool `json:"earlier"`
	// Lasts is true for a hook that is still there, under the same name, at the next Helm action.
	Lasts bool `json:"lasts"`
}

func podNeeds(facts *Facts) []PodNeed {
	var needs []PodNeed
	var providers map[objectName][]*model.Object
	for _, owner := range facts.Cluster.Owners {
		hasPostHooks := slices.ContainsFunc(owner.Objects, func(object *model.Object) bool { return object.Hook.RunsOn("post-install", "post-upgrade") })
		for _, object := range owner.Objects {
			if !blocksInstall(object) && (!hasPostHooks || !awaitedByFlux(object)) {
				continue
			}
			if providers == nil {
				providers = facts.needProviders()
			}
			for _, pod := range facts.PodsOf(object) {
				needs = append(needs, facts.providedNeeds(pod, providers)...)
			}
		}
	}
	return needs
}

// blocksInstall reports whether Helm creates nothing more until the hook's pod has finished.
func blocksInstall(object *model.Object) bool {
	return object.Hook.RunsOn("pre-install") && runsToCompletion(object)
}

// runsToCompletion is true for the kinds of hook that Helm waits for.
func runsToCompletion(object *model.Object) bool {
	return object.Is("batch", "Job") || object.Is("", "Pod")
}

// awaitedByFlux reports whether a release is not ready until the object's pods are.
func awaitedByFlux(object *model.Object) bool {
	spec := model.Map(object.Manifest, "spec")
	return object.Hook == nil && slices.Contains([]string{"", "apps", "batch"}, object.Group()) && object.Kind != "CronJob" &&
		!scaledToZero(object) && spec["paused"] != true && spec["suspend"] != true && model.Text(spec, "updateStrategy", "type") != "OnDelete"
}

func (f *Facts) providedNeeds(pod *Pod, providers map[objectName][]*model.Object) []PodNeed {
	var needs []PodNeed
	for _, need := range f.needsOf(pod) {
		need.Pod, need.Owner = pod.Index, f.keyOfOwner(pod.Workload)
		for _, object := range providers[objectName{kind: need.Kind, namespace: pod.Namespace, name: need.Name}] {
			need.Providers = append(need.Providers, f.needProvider(object, pod.Workload))
		}
		if len(need.Providers) > 0 {
			needs = append(needs, need)
		}
	}
	return needs
}

func (f *Facts) needProvider(object, user *model.Object) NeedProvider {
	provider := NeedProvider{Object: f.Key(object), SameRelease: object.Owner == user.Owner}
	if object.Hook == nil || !provider.SameRelease {
		return provider
	}
	provider.Lasts = !object.Hook.NameVaries && !slices.Contains(object.Hook.DeletePolicies, "hook-succeeded")
	for _, twin := range object.Owner.Objects {
		if twin == object || object.Hook.NameVaries && twin.Hook != nil && twin.Kind == object.Kind && twin.StableName == object.StableName {
			provider.Runs = append(provider.Runs, twin.Hook.Runs...)
		}
	}
	// With equal weights and names, Helm's order of kinds puts Jobs and Pods last.
	provider.Earlier = user.Hook != nil && cmp.Or(cmp.Compare(object.Hook.Weight, user.Hook.Weight), cmp.Compare(object.Name, user.Name)) <= 0
	return provider
}

// needProviders indexes objects by what they provide.
func (f *Facts) needProviders() map[objectName][]*model.Object {
	providers := map[objectName][]*model.Object{}
	for _, source := range []struct {
		group, kind, provides string
		nameField             []string
	}{
		{"", "ServiceAccount", "ServiceAccount", nil},
		{"", "Secret", "Secret", nil},
		{"", "ConfigMap", "ConfigMap", nil},
		{"", "PersistentVolumeClaim", "PersistentVolumeClaim", nil},
		{"batch", "Job", "Job", nil},
		{"external-secrets.io", "ExternalSecret", "Secret", []string{"spec", "target", "name"}},
		{"bitnami.com", "SealedSecret", "Secret", nil},
		{"cert-manager.io", "Certificate", "Secret", []string{"spec", "secretName"}},
	} {
		for _, object := range f.OfKind(source.group, source.kind) {
			name := objectName{kind: source.provides, namespace: object.Namespace, name: cmp.Or(model.Text(object.Manifest, source.nameField...), object.Name)}
			providers[name] = append(providers[name], object)
		}
	}
	return providers
}

type needList []PodNeed

func (l *needList) add(kind, name string, optional *bool, path model.Path) {
	listed := slices.ContainsFunc(*l, func(need PodNeed) bool { return need.Kind == kind && need.Name == name })
	if !listed && name != "" && (optional == nil || !*optional) {
		*l = append(*l, PodNeed{Kind: kind, Name: name, Path: path})
	}
}

func (f *Facts) needsOf(pod *Pod) []PodNeed {
	var needs needList
	account, field := pod.Spec.ServiceAccountName, "serviceAccountName"
	if account == "" {
		account, field = pod.Spec.DeprecatedServiceAccount, "serviceAccount"
	}
	if account != "default" {
		needs.add("ServiceAccount", account, nil, pod.Path.With(field))
	}
	mounted := map[string]bool{}
	for _, container := range pod.Containers {
		needs.addVariables(container)
		for _, mount := range container.Spec.VolumeMounts {
			mounted[mount.Name] = true
		}
		if container.Role == RoleInit && pod.Workload.Hook == nil {
			for _, job := range f.processOf(container).AwaitedJobs() {
				needs.add("Job", job, nil, container.Path)
			}
		}
	}
	for i, volume := range pod.Spec.Volumes {
		// The kubelet leaves out a volume that nothing mounts, but the scheduler still wants its claim.
		if mounted[volume.Name] || volume.PersistentVolumeClaim != nil {
			needs.addVolume(volume, pod.Path.With("volumes", i))
		}
	}
	return needs
}

func (l *needList) addVariables(container *Container) {
	for i, source := range container.Spec.EnvFrom {
		if ref := source.SecretRef; ref != nil {
			l.add("Secret", ref.Name, ref.Optional, container.Path.With("envFrom", i, "secretRef", "name"))
		}
		if ref := source.ConfigMapRef; ref != nil {
			l.add("ConfigMap", ref.Name, ref.Optional, container.Path.With("envFrom", i, "configMapRef", "name"))
		}
	}
	for i, variable := range container.Spec.Env {
		if variable.ValueFrom == nil {
			continue
		}
		if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
			l.add("Secret", ref.Name, ref.Optional, container.Path.With("env", i, "valueFrom", "secretKeyRef", "name"))
		}
		if ref := variable.ValueFrom.ConfigMapKeyRef; ref != nil {
			l.add("ConfigMap", ref.Name, ref.Optional, container.Path.With("env", i, "valueFrom", "configMapKeyRef", "name"))
		}
	}
}

func (l *needList) addVolume(volume corev1.Volume, path model.Path) {
	switch {
	case volume.Secret != nil:
		l.add("Secret", volume.Secret.SecretName, volume.Secret.Optional, path.With("secret", "secretName"))
	case volume.ConfigMap != nil:
		l.add("ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Optional, path.With("configMap", "name"))
	case volume.PersistentVolumeClaim != nil:
		l.add("PersistentVolumeClaim", volume.PersistentVolumeClaim.ClaimName, nil, path.With("persistentVolumeClaim", "claimName"))
	case volume.Projected != nil:
		for i, source := range volume.Projected.Sources {
			if ref := source.Secret; ref != nil {
				l.add("Secret", ref.Name, ref.Optional, path.With("projected", "sources", i, "secret", "name"))
			}
			if ref := source.ConfigMap; ref != nil {
				l.add("ConfigMap", ref.Name, ref.Optional, path.With("projected", "sources", i, "configMap", "name"))
			}
		}
	}
}
