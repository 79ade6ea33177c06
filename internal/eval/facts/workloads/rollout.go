package workloads

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Rollout is how a workload replaces its pods.
type Rollout struct {
	// MustSurge is true where a new pod must be ready before an old one may stop. SurgePath leads to
	// the setting.
	MustSurge bool       `json:"must_surge"`
	SurgePath model.Path `json:"surge_path"`
	// OneNode is true where the pods are held to one node, or to the node of another pod.
	OneNode bool `json:"one_node"`
	// DelayPath leads to the setting that holds each pod back the longest.
	DelayPath model.Path `json:"delay_path"`
	// Waits lists the Helm actions that wait for a delayed workload.
	Waits []Wait `json:"waits"`
}

// Wait is a Helm action's wait for a workload.
type Wait struct {
	Action string `json:"action"`
	// Rounds is how many pods must at least become available one after the other, in Least seconds.
	Rounds int64 `json:"rounds"`
	Least  int64 `json:"least"`
	// Timeout is in seconds, and TimeoutAt is the field that sets it, or could.
	Timeout   float64     `json:"timeout"`
	TimeoutAt facts.Place `json:"timeout_at"`
}

func rolloutOf(f *facts.Revision, pod *facts.Pod, replicas int64, actions []string) Rollout {
	object := pod.Workload
	strategy := facts.StrategyOf(object, replicas)
	rollout := Rollout{MustSurge: strategy.MustSurge(), SurgePath: strategy.Path.With("rollingUpdate", "maxSurge")}
	rollout.OneNode = isHeldToOneNode(pod)
	starting, path := delayOf(pod)
	settling, _ := decode.As[int32](model.Field(object.Stored(), "spec", "minReadySeconds"))
	if rollout.DelayPath = path; int64(settling) > starting {
		rollout.DelayPath = model.PathOf("spec", "minReadySeconds")
	}
	if rollout.DelayPath == nil || len(actions) == 0 || object.Owner.Release == nil || model.Field(object.Stored(), "spec", "paused") == true {
		return rollout
	}
	for _, action := range actions {
		timeout, path, known := timeoutOf(object.Owner, action)
		if !known {
			continue
		}
		wait := Wait{
			Action: action, Rounds: rounds(object, action, replicas, strategy),
			Timeout: timeout.Seconds(), TimeoutAt: facts.Place{Object: f.Key(object.Owner.Object), Path: path},
		}
		if wait.Least = wait.Rounds * (starting + int64(settling)); object.Kind == "StatefulSet" {
			wait.Least -= int64(settling) // Its last pod need only be ready.
		}
		rollout.Waits = append(rollout.Waits, wait)
	}
	return rollout
}

func isHeldToOneNode(pod *facts.Pod) bool {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	terms := model.List(pod.Raw, "affinity", "nodeAffinity", required, "nodeSelectorTerms")
	for _, need := range cluster.Select(terms, "[].match*[]") {
		key := model.Text(need, "key")
		if len(terms) == 1 && (key == corev1.LabelHostname || key == "metadata.name") &&
			model.Text(need, "operator") == "In" && len(model.List(need, "values")) == 1 {
			return true
		}
	}
	return pod.Spec.NodeName != "" || pod.Spec.NodeSelector[corev1.LabelHostname] != "" ||
		model.Mentions(model.Field(pod.Raw, "affinity", "podAffinity", required), corev1.LabelHostname)
}

func timeoutOf(owner *model.Owner, action string) (time.Duration, model.Path, bool) {
	shared := model.PathOf("spec", "timeout")
	for _, path := range []model.Path{model.PathOf("spec", action, "timeout"), shared} {
		if value, _ := path.Get(owner.Object.Manifest); value != nil {
			timeout, err := time.ParseDuration(model.Text(value))
			return timeout, path, err == nil && timeout > 0
		}
	}
	return 5 * time.Minute, shared, true
}

// delayOf counts each probe's delay from the container's start, as the kubelet does.
func delayOf(pod *facts.Pod) (seconds int64, path model.Path) {
	consider := func(probe *corev1.Probe, at model.Path) {
		if probe == nil {
			return
		}
		least := int64(probe.InitialDelaySeconds) + int64(max(probe.SuccessThreshold-1, 0))*int64(cmp.Or(probe.PeriodSeconds, 10))
		if least > seconds {
			seconds, path = least, at.With("initialDelaySeconds")
		}
	}
	for _, container := range pod.Containers {
		consider(container.Spec.StartupProbe, container.Path.With("startupProbe"))
		consider(container.Spec.ReadinessProbe, container.Path.With("readinessProbe"))
	}
	return seconds, path
}

func rounds(object *model.Object, action string, replicas int64, strategy facts.Strategy) int64 {
	spec := model.Map(object.Stored(), "spec")
	isSet, step := object.Kind == "StatefulSet", int64(strategy.Surge+strategy.Unavailable)
	switch {
	case strategy.Type == "OnDelete": // Flux does not wait for such a workload.
		return 0
	case action == "install" && isSet && cmp.Or(model.Text(spec, "podManagementPolicy"), "OrderedReady") == "OrderedReady":
		return replicas
	case action == "install" || step <= 0 || object.Kind == "DaemonSet":
		return 1
	}
	partition, _ := decode.As[int32](model.Field(spec, "updateStrategy", "rollingUpdate", "partition"))
	return (max(replicas-int64(partition), 0) + step - 1) / step
}
