package admit

import (
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"

	"github.com/gitlint/gitlint/internal/admit/kube"
)

// Kubernetes' feature gates hold for the whole process, so clusters of different versions take turns.
var emulation struct {
	sync.RWMutex
	minor int
}

// emulate runs work with the default feature gates of Kubernetes 1.minor.
func emulate(minor int, work func() error) error {
	minor = min(minor, kube.NewestMinor)
	emulation.RLock()
	if emulation.minor == minor {
		defer emulation.RUnlock()
		return work()
	}
	emulation.RUnlock()
	emulation.Lock()
	defer emulation.Unlock()
	gates, _ := feature.DefaultMutableFeatureGate.(featuregate.MutableVersionedFeatureGateWithLogger)
	if err := gates.SetEmulationVersionWithLogger(logr.Discard(), version.MajorMinor(1, uint(minor))); err != nil {
		return err
	}
	emulation.minor = minor
	return work()
}
