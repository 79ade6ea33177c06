package facts

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Revision indexes one cluster for the sections. It is safe for concurrent use.
type Revision struct {
	*cluster.Index
	Pods       []*Pod
	Containers []*Container

	podsOf      map[*model.Object][]*Pod
	podsIn      map[string][]*Pod
	limitRanges map[string][]LimitRange

	mu    sync.Mutex
	keys  map[*model.Object]string
	byKey map[string]*model.Object
}

// RevisionOf indexes a cluster and reads its pods, once. A nil cluster gives nil.
func RevisionOf(rendered *model.Cluster) *Revision {
	if rendered == nil {
		return nil
	}
	index := cluster.Of(rendered)
	return cluster.Derived(index, func() *Revision { return newRevision(index) })
}

func newRevision(index *cluster.Index) *Revision {
	rendered, size := index.Cluster, len(index.Cluster.Objects)
	f := &Revision{
		Index: index, podsOf: map[*model.Object][]*Pod{}, podsIn: map[string][]*Pod{},
		keys: make(map[*model.Object]string, size), byKey: make(map[string]*model.Object, size),
	}
	for _, object := range slices.Concat(rendered.Objects, rendered.Externals) {
		f.Key(object)
	}
	for _, owner := range rendered.Owners {
		f.Key(owner.Object)
	}
	f.limitRanges = f.readLimitRanges()
	f.readPods()
	return f
}

// Key is how a finding names an object: its own Key, if it is one of this cluster. An object of
// another cluster, such as a hub's ConfigMap of values, gets a key here. Nil gives "".
func (f *Revision) Key(object *model.Object) string {
	if object == nil {
		return ""
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	key, known := f.keys[object]
	if known {
		return key
	}
	key = cmp.Or(object.Key, object.ID())
	for n := 2; f.byKey[key] != nil; n++ {
		key = fmt.Sprintf("%s#%d", object.ID(), n)
	}
	f.keys[object], f.byKey[key] = key, object
	return key
}

// Object is the reverse of Key. An unknown key gives nil.
func (f *Revision) Object(key string) *model.Object {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byKey[key]
}

// PodsOf returns the pods of one object.
func (f *Revision) PodsOf(object *model.Object) []*Pod { return f.podsOf[object] }

// PodsIn returns the pods of a namespace.
func (f *Revision) PodsIn(namespace string) []*Pod { return f.podsIn[namespace] }

// LimitRanges returns those of a namespace, by name.
func (f *Revision) LimitRanges(namespace string) []LimitRange { return f.limitRanges[namespace] }

// NameOf identifies an owner's object, or any other that a message names.
func (f *Revision) NameOf(object *model.Object) OwnerName {
	return OwnerName{Key: f.Key(object), Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
}
