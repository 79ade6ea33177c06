package admit

import (
	"context"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

// question is one request as the engines see it. It is prepared only where a verdict is not known.
type question struct {
	*request
	key     func() string
	prepare func() (*engine.Request, error)
}

// serverSets are the fields and variables that only a running server fills.
var serverSets = [][]string{
	{"authorizer"}, {"dryRun"}, {"request.options"}, {"metadata", "uid"}, {"creationTimestamp"}, {"managedFields"},
	{"resourceVersion"}, {"metadata", "generation"}, {"object.status"}, {"request.roles"}, {"request.clusterRoles"},
}

func (c *check) questionFor(ctx context.Context, r *request) question {
	asked := engine.Request{Made: r.parent != nil}
	h := &asked.Header
	h.Kind, h.Resource = metav1.GroupVersionKind(r.GVK), metav1.GroupVersionResource(r.Resource)
	h.RequestKind, h.RequestResource, h.Namespace, h.Name = &h.Kind, &h.Resource, r.Namespace, r.Name
	key := sync.OnceValue(func() string {
		if r.Namespace != "" {
			asked.Namespace, asked.NamespaceKnown = c.namespace(r.Namespace)
		}
		from := r.source
		if from.Key == "" {
			from, _, _ = c.kindOf(ctx, r) // Preparing meets the error again.
		}
		parts := []any{
			r.digest(), from.Key, r.Resource.Resource, asked.Namespace, asked.NamespaceKnown, r.User.String(),
		}
		if r.old != nil {
			parts = append(parts, digestOf(r.old))
		}
		return cache.Digest(parts)
	})
	return question{r, key, sync.OnceValues(func() (_ *engine.Request, err error) {
		asked.Unknown = slices.Concat(serverSets, placeholderWays(r.sent))
		for _, name := range r.Defaults.unknown() {
			asked.Unknown = append(asked.Unknown, []string{name})
		}
		if r.Namespace != "" && (!asked.NamespaceKnown || model.IsUnknown(asked.Namespace)) {
			asked.Unknown = append(asked.Unknown, []string{"namespaceObject"})
		}
		if caller := r.User.info(); r.User.known() {
			h.UserInfo.Username, h.UserInfo.Groups = caller.GetName(), caller.GetGroups()
		} else {
			asked.Unknown = append(asked.Unknown, []string{"userInfo"}, []string{"serviceAccountName", "request"})
		}
		sending := *r
		if sending.sent, err = r.whole(); err != nil {
			return nil, err
		}
		if asked.Object, err = c.asApplied(ctx, &sending); err == nil && r.old != nil {
			sending.Manifest = model.Set(r.old.Manifest, model.PathOf("apiVersion"), r.object.APIVersion)
			asked.Old, err = c.asApplied(ctx, &sending)
		}
		return &asked, err
	})}
}

// asApplied is the stored object with its namespace, or nil.
func (c *check) asApplied(ctx context.Context, r *request) (map[string]any, error) {
	object, err := c.stored(ctx, r)
	if object != nil && r.Namespace != "" {
		object = model.Set(object, model.PathOf("metadata", "namespace"), r.Namespace)
	}
	return object, err
}

// placeholderWays lists, for each placeholder, the names that a policy needs to reach it. It can reach any label
// or the like without naming the key.
func placeholderWays(s sent) (ways [][]string) {
	model.WalkLeaves(s.Manifest, func(path model.Path, value any) {
		way := namesOn(path)
		if !s.isPlaceholder(path, value) || len(way) == 0 {
			return
		}
		if at := slices.IndexFunc(way, func(key string) bool { return slices.Contains(openMappings, key) }); at >= 0 {
			way = append(way[:at], strings.Replace(way[at], "stringData", "data", 1))
		}
		if ways = append(ways, way); path.LastKey() == "image" {
			ways = append(ways, []string{"images"})
		}
	})
	slices.SortFunc(ways, slices.Compare)
	return slices.CompactFunc(ways, slices.Equal)
}
