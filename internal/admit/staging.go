//go:build staging

package admit

// k8s.io/kubernetes requires its staging modules at v0.0.0, which does not exist. These imports are
// never built. They keep a real version of each in go.mod, without which `go list -m all` fails.
import (
	_ "k8s.io/cloud-provider/api"
	_ "k8s.io/cluster-bootstrap"
	_ "k8s.io/code-generator/pkg/util"
	_ "k8s.io/cri-api"
	_ "k8s.io/cri-streaming"
	_ "k8s.io/csi-translation-lib"
	_ "k8s.io/externaljwt"
	_ "k8s.io/kms"
	_ "k8s.io/kube-controller-manager"
	_ "k8s.io/kube-proxy"
	_ "k8s.io/kube-scheduler"
	_ "k8s.io/metrics"
	_ "k8s.io/mount-utils"
	_ "k8s.io/sample-apiserver/pkg/registry"
)
