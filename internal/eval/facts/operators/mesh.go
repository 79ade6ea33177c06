package operators

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Sidecar is a mesh's proxy in a pod that is meant to end.
type Sidecar struct {
	// Pod is the place in input.pods, and Path leads to its metadata.
	Pod  int        `json:"pod"`
	Path model.Path `json:"path"`
	Mesh string     `json:"mesh"`
	// Native is "yes", "no" or "unknown". The kubelet ends a native sidecar with the pod.
	Native string `json:"native"`
	// Stopped is true where one of the pod's containers ends the proxy.
	Stopped bool `json:"stopped"`
	// OptOut is what a pod template sets to stay without the proxy.
	OptOut string `json:"opt_out"`
}

func injected(mesh Operator, rev *facts.Revision, wanted map[string]bool) (pods []*Pod, sidecars []Sidecar) {
	var installed *installation
	namespaces := map[string]metav1.ObjectMeta{}
	for _, object := range rev.OfKind("", "Namespace") {
		if !rev.IsRepeat(object) {
			namespaces[object.Name], _ = decode.As[metav1.ObjectMeta](object.Stored()["metadata"])
		}
	}
	for _, pod := range rev.Pods {
		if pod.HostNetwork || rev.IsRepeat(pod.Workload) || !mesh.Injects.covers(pod, namespaces[pod.Namespace]) {
			continue
		}
		if installed == nil {
			installed = install(mesh, rev)
		}
		from := part{object: pod.Workload, path: pod.Path[:len(pod.Path)-1]}
		from.value, _ = from.path.Get(pod.Workload.Stored())
		if installed.passesOver(pod, from) {
			continue
		}
		if wanted[pod.Namespace] && pod.Spec.Resources == nil {
			added := installed.pod(from)
			added.Spec["priorityClassName"], added.Spec["activeDeadlineSeconds"] = pod.Raw["priorityClassName"], pod.Raw["activeDeadlineSeconds"]
			pods = append(pods, added)
		}
		if policy := pod.Spec.RestartPolicy; pod.BuiltIn() && (policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure) {
			sidecars = append(sidecars, Sidecar{
				Pod: pod.Index, Path: from.path.With("metadata"), Mesh: mesh.Name, Native: installed.native(from),
				Stopped: slices.ContainsFunc(pod.Containers, installed.stops), OptOut: mesh.Injects.OptOut,
			})
		}
	}
	return pods, sidecars
}

func (in *Injection) covers(pod *facts.Pod, namespace metav1.ObjectMeta) bool {
	matches := func(s Selector) bool {
		return s.NamespaceLabels.matches(namespace.Labels) && s.NamespaceAnnotations.matches(namespace.Annotations) &&
			s.PodLabels.matches(pod.Labels) && s.PodAnnotations.matches(pod.Annotations)
	}
	return slices.ContainsFunc(in.When, matches) && !slices.ContainsFunc(in.Unless, matches)
}

// passesOver reports whether the mesh's own settings leave a pod out.
func (i *installation) passesOver(pod *facts.Pod, from part) bool {
	if i.Injects.Never == nil || (&Injection{When: i.Injects.Asking}).covers(pod, metav1.ObjectMeta{}) {
		return false
	}
	set := labels.Set{}
	if pod.Kind == "Job" || pod.Kind == "CronJob" {
		set = cluster.LabelSet(cluster.JobLabels(pod.Workload.Name))
	}
	maps.Copy(set, pod.Labels)
	return slices.ContainsFunc(model.List(i.read(*i.Injects.Never, from)), func(fields any) bool {
		selector := cluster.ParseSelector(model.Map(fields))
		return selector != nil && !selector.Empty() && selector.Matches(set)
	})
}

func (i *installation) native(from part) string {
	answer := map[bool]string{true: "yes", false: "no"}
	for _, setting := range i.Injects.Native {
		if native, err := strconv.ParseBool(fmt.Sprint(i.read(setting, from))); err == nil {
			return answer[native]
		}
	}
	switch {
	case i.Injects.NativeSince == "":
		return "unknown"
	case i.before(i.Injects.NativeSince):
		return "no"
	}
	return answer[i.rev.Cluster.Kube.AtLeast(1, i.Injects.NativeKube, 0)]
}

func (i *installation) stops(container *facts.Container) bool {
	program := i.rev.ProcessOf(container)
	texts := append(slices.Collect(maps.Values(program.Files())), fmt.Sprint(container.Raw["command"], container.Raw["args"], container.Raw["env"]))
	return slices.ContainsFunc(texts, func(text string) bool {
		return slices.ContainsFunc(i.Injects.StoppedBy, func(word string) bool { return strings.Contains(text, word) })
	})
}
