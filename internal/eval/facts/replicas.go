package facts

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Replicas returns a function that counts a workload's pods, as far as Git shows them.
func (f *Revision) Replicas() func(*model.Object) int64 {
	floors := f.autoscalerFloors()
	return func(workload *model.Object) int64 { return replicasOf(workload, floors) }
}

// replicasOf takes a count that Git does not show as one.
func replicasOf(workload *model.Object, floors map[cluster.ID]int64) int64 {
	replicas, _ := decode.As[*int64](model.Field(workload.Stored(), "spec", "replicas"))
	floor, scaled := floors[cluster.ID{Kind: workload.Kind, Namespace: workload.Namespace, Name: workload.Name}]
	switch {
	case replicas != nil && *replicas <= 0:
		return 0
	case scaled:
		return floor
	case replicas != nil:
		return *replicas
	}
	return 1
}

// autoscalerFloors holds the fewest pods, but at least one, that an autoscaler leaves of each target.
func (f *Revision) autoscalerFloors() map[cluster.ID]int64 {
	floors := map[cluster.ID]int64{}
	read := func(scalers []*model.Object, field string) {
		for _, scaler := range scalers {
			target := model.Map(scaler.Stored(), "spec", "scaleTargetRef")
			floor, _ := decode.As[int64](model.Field(scaler.Stored(), "spec", field))
			name := cluster.ID{Kind: cmp.Or(model.Text(target, "kind"), "Deployment"), Namespace: scaler.Namespace, Name: model.Text(target, "name")}
			floors[name] = max(floor, 1)
		}
	}
	read(f.OfKind("autoscaling", "HorizontalPodAutoscaler"), "minReplicas")
	read(f.OfKind("keda.sh", "ScaledObject"), "minReplicaCount")
	return floors
}

// Strategy is how a workload replaces its pods, with the API server's defaults.
type Strategy struct {
	// Path leads to the field that holds it.
	Path model.Path
	Type string
	// Surge and Unavailable are how many pods a rolling update may add and lack. Both are 0 for
	// another type, and where one cannot be read.
	Surge, Unavailable int
}

// MustSurge reports whether a rollout has to start a pod before it may stop one.
func (s Strategy) MustSurge() bool { return s.Surge > 0 && s.Unavailable == 0 }

// StrategyOf gives the zero value for all but a Deployment, DaemonSet or StatefulSet.
func StrategyOf(workload *model.Object, replicas int64) Strategy {
	field, surge, unavailable := "updateStrategy", intstr.FromInt32(0), intstr.FromInt32(1)
	switch {
	case workload.Is("apps", "Deployment"):
		field, surge, unavailable = "strategy", intstr.FromString("25%"), intstr.FromString("25%")
	case !workload.Is("apps", "DaemonSet") && !workload.Is("apps", "StatefulSet"):
		return Strategy{}
	}
	fields := model.Map(workload.Stored(), "spec", field)
	strategy := Strategy{Path: model.PathOf("spec", field), Type: cmp.Or(model.Text(fields, "type"), "RollingUpdate")}
	pods := func(key string, fallback intstr.IntOrString, roundUp bool) (int, error) {
		written, _ := decode.As[*intstr.IntOrString](model.Field(fields, "rollingUpdate", key))
		return intstr.GetScaledValueFromIntOrPercent(cmp.Or(written, &fallback), int(replicas), roundUp)
	}
	more, surgeErr := pods("maxSurge", surge, true)
	fewer, unavailableErr := pods("maxUnavailable", unavailable, workload.Kind != "Deployment")
	if strategy.Type == "RollingUpdate" && surgeErr == nil && unavailableErr == nil {
		strategy.Surge, strategy.Unavailable = more, fewer
	}
	return strategy
}
