package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl reads such kubeconfigs too.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/gitlint/gitlint/internal/model"
)

// Options choose the cluster and namespace as kubectl's flags do.
type Options struct {
	// Kubeconfig is one file that must exist. Without it, the files of KubeconfigList are merged,
	// and without those ~/.kube/config is read.
	Kubeconfig     string
	KubeconfigList []string
	Context        string
	// Without Namespace, the context's namespace is read; if it names none, all are.
	Namespace     string
	AllNamespaces bool
	// PageSize bounds the objects in one answer; 0 means no bound.
	PageSize int64
	// Timeout bounds each request; 0 means no bound.
	Timeout time.Duration
	Now     time.Time
}

// workloadKinds are those whose pod template can be edited in place.
var workloadKinds = []schema.GroupKind{
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "Deployment"},
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "argoproj.io", Kind: "Rollout"},
	{Group: "batch", Kind: "CronJob"},
	{Group: "keda.sh", Kind: "ScaledJob"},
}

// Take reads a snapshot from the cluster. It sends only GET requests. What the server forbids is
// noted in Unlisted; if that is every kind of workload, Take fails.
func Take(ctx context.Context, options Options) (*model.Snapshot, error) {
	config, namespace, err := connection(options)
	if err != nil {
		return nil, err
	}
	t := taker{config: config, pageSize: options.PageSize, snapshot: &model.Snapshot{
		TakenAt: options.Now.UTC().Truncate(time.Second), Namespace: namespace,
	}}
	served, err := t.discover(ctx)
	if apierrors.IsForbidden(err) { // The client's words for this are "unknown".
		err = errors.New("this account is not allowed to")
	}
	if err != nil {
		return nil, fmt.Errorf("ask %s for its version and APIs: %w", config.Host, err)
	}
	listed := false
	for _, kind := range workloadKinds {
		if resource, found := served[kind]; found {
			err := t.listWorkloads(ctx, resource)
			listed = listed || err == nil
			if err := t.noteForbidden(kind, err); err != nil {
				return nil, err
			}
		}
	}
	if !listed {
		return nil, errors.New("this account may list no kind of workload; it needs `list` on deployments, " +
			"statefulsets, daemonsets and cronjobs, or --namespace for a namespace in which it has that")
	}
	if err := t.noteForbidden(schema.GroupKind{Group: "apiextensions.k8s.io", Kind: crdKind}, t.countCRDs(ctx)); err != nil {
		return nil, err
	}
	slices.SortFunc(t.snapshot.Workloads, func(a, b model.LiveWorkload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(t.snapshot.Unlisted, func(a, b model.Unlisted) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
	return t.snapshot, nil
}

func connection(options Options) (config *rest.Config, namespace string, err error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: options.Kubeconfig, Precedence: options.KubeconfigList}
	if len(rules.Precedence) == 0 {
		rules.Precedence = []string{clientcmd.RecommendedHomeFile}
	}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: options.Context})
	config, err = loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no kube context is set; use --kubeconfig, --context or KUBECONFIG")
	}
	if err != nil {
		return nil, "", fmt.Errorf("kubeconfig: %w", err)
	}
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, "", fmt.Errorf("kubeconfig: %w", err)
	}
	namespace = options.Namespace
	if current := raw.Contexts[cmp.Or(options.Context, raw.CurrentContext)]; namespace == "" && current != nil {
		namespace = current.Namespace
	}
	if options.AllNamespaces {
		namespace = metav1.NamespaceAll
	}
	config.Timeout, config.UserAgent, config.WarningHandler = options.Timeout, "gitlint", rest.NoWarnings{}
	config.QPS, config.Burst = 50, 300 // As kubectl, so that discovery is not throttled.
	return config, namespace, nil
}

type taker struct {
	config   *rest.Config
	pageSize int64
	snapshot *model.Snapshot
}

// discover notes the server's version and APIs, and returns each kind's preferred resource.
func (t taker) discover(ctx context.Context) (map[schema.GroupKind]schema.GroupVersionResource, error) {
	client, err := discovery.NewDiscoveryClientForConfig(t.config)
	if err != nil {
		return nil, err
	}
	info, err := client.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := version.ParseGeneric(info.GitVersion); err != nil {
		return nil, err
	}
	t.snapshot.KubeVersion = strings.TrimPrefix(info.GitVersion, "v") // Helm compares a suffix such as -eks-1 too.

	_, lists, err := client.ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, err
	}
	for api := range failed {
		t.snapshot.APIs = append(t.snapshot.APIs, api.String())
		t.snapshot.Unlisted = append(t.snapshot.Unlisted, model.Unlisted{Group: api.Group, Reason: api.Version + " does not answer"})
	}
	served := map[schema.GroupKind]schema.GroupVersionResource{}
	for _, list := range lists {
		api, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		t.snapshot.APIs = append(t.snapshot.APIs, list.GroupVersion)
		for _, resource := range list.APIResources {
			if strings.Contains(resource.Name, "/") {
				continue
			}
			t.snapshot.APIs = append(t.snapshot.APIs, list.GroupVersion+"/"+resource.Kind)
			if kind := api.WithKind(resource.Kind).GroupKind(); served[kind].Empty() {
				served[kind] = api.WithResource(resource.Name)
			}
		}
	}
	t.snapshot.APIs = model.Sorted(t.snapshot.APIs)
	return served, nil
}

func (t taker) listWorkloads(ctx context.Context, resource schema.GroupVersionResource) error {
	client, err := dynamic.NewForConfig(t.config)
	if err != nil {
		return err
	}
	return t.eachPage(func(page metav1.ListOptions) (string, error) {
		list, err := client.Resource(resource).Namespace(t.snapshot.Namespace).List(ctx, page)
		if err != nil {
			return "", err
		}
		for _, item := range list.Items {
			if err := addWorkload(t.snapshot, item.Object); err != nil {
				return "", err
			}
		}
		return list.GetContinue(), nil
	})
}

// countCRDs asks for metadata alone, since the schemas can take tens of megabytes.
func (t taker) countCRDs(ctx context.Context) error {
	client, err := metadata.NewForConfig(t.config)
	if err != nil {
		return err
	}
	crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	return t.eachPage(func(page metav1.ListOptions) (string, error) {
		list, err := client.Resource(crds).List(ctx, page)
		if err != nil {
			return "", err
		}
		t.snapshot.CRDCount += len(list.Items)
		return list.Continue, nil
	})
}

func (t taker) eachPage(read func(metav1.ListOptions) (next string, err error)) error {
	for page := (metav1.ListOptions{Limit: t.pageSize}); ; {
		next, err := read(page)
		if err != nil || next == "" {
			return err
		}
		page.Continue = next
	}
}

// noteForbidden leaves out the server's words, which name the account.
func (t taker) noteForbidden(kind schema.GroupKind, err error) error {
	if apierrors.IsForbidden(err) {
		t.snapshot.Unlisted = append(t.snapshot.Unlisted, model.Unlisted{Group: kind.Group, Kind: kind.Kind, Reason: "forbidden"})
	} else if err != nil {
		return fmt.Errorf("list %ss: %w", kind.Kind, err)
	}
	return nil
}
