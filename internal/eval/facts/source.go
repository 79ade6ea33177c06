// Package facts prepares the published input, and what all families of facts share. Each family is a
// package below it, which only built-in rules read.
//
// A field reaches Rego under its json tag. A nil list or map is an empty one; a nil pointer, and a
// zero field tagged omitempty or omitzero, is absent. Doc comments become the schema's descriptions.
package facts

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// History relates rendered quantities to the lines of a change. Its places have a file and a line.
type History interface {
	// Survivor finds the line that gave a quantity of the base its value, if the work tree still has it.
	Survivor(ctx context.Context, inBase model.Place, quantity string) (*model.Place, error)
	// Wrote finds the line that gives a quantity its value, if the change wrote that line.
	Wrote(ctx context.Context, at model.Place, quantity string) (*model.Place, error)
}

// Registry asks about images. judged is false where an image's registry did not say.
type Registry interface {
	HasImage(ctx context.Context, image string) (found, judged bool, err error)
	// ImageUser reads the USER of an image's config.
	ImageUser(ctx context.Context, image string) (user string, judged bool, err error)
}

// Siblings renders other clusters of the repository, one by one. That costs much, so ask only about what a
// change brings, and stop at the first answer.
type Siblings func(ctx context.Context) iter.Seq2[*model.Cluster, error]

// Source is what the facts are built from.
type Source struct {
	Cluster    *model.Cluster
	Rerenderer model.Rerenderer
	Head       *Revision
	// Base and BaseRerenderer are nil without a base revision.
	BaseRerenderer model.Rerenderer
	Base           *Revision
	// Change relates Base to Head. It is nil without a base revision.
	Change *cluster.Change
	// TouchedGaps has the unrendered Kustomizations and ResourceSets whose files or inputs the change alters.
	TouchedGaps map[*model.Object]bool
	// Root and BaseRoot are nil for a remote cluster.
	Root, BaseRoot *cluster.Root
	// HasBranch reports whether the clone knows a branch. It is set with BaseRoot.
	HasBranch func(ctx context.Context, branch string) (bool, error)
	// Siblings is never nil.
	Siblings Siblings
	// History is nil where the lines of the change are not known.
	History History
	// Options holds each rule's options by the rule's name: the config's over the defaults.
	Options map[string]map[string]any
	// Settings holds the options that shape facts, by the type that their rule's METADATA gives them.
	Settings map[OptionType]any
	// Needs holds the keys of the input and the families of facts that a rule will read.
	Needs map[string]bool
	// Answers is what the API server says to Head's objects. Without a Change, it is empty unless the family's
	// row in eval's table has readingAnswers.
	Answers model.Answers
	// Registry is nil unless the user lets gitlint ask about images.
	Registry Registry
}

// Place names a field. A rule can use it as a finding's `at`.
type Place struct {
	// Object is a key of input.objects or input.owners.
	Object string     `json:"object,omitempty"`
	Path   model.Path `json:"path,omitempty"`
	// Values names a key of a HelmRelease's values.
	Values model.Path `json:"values,omitempty"`
	// File is a path in the repository, from whose top Path then leads.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Text narrows the place to its first occurrence in the field.
	Text string `json:"text,omitempty"`
	// Base marks an object of the base revision.
	Base bool `json:"base,omitempty"`
	// Label says what a related place is.
	Label string `json:"label,omitempty"`
}

// Place converts a place for Rego.
func (s *Source) Place(at model.Place) Place {
	facts := s.Head
	if at.InBase {
		facts = s.Base
	}
	return Place{
		Object: facts.Key(at.Object), Path: at.Path, Values: at.Values, File: at.File,
		Line: at.Line, Column: at.Column, Text: at.Text, Base: at.InBase, Label: at.Label,
	}
}

// NewSource indexes a cluster and its base, which may be nil.
func NewSource(head, base *model.Cluster) *Source {
	source := &Source{
		Cluster: head, Head: RevisionOf(head), Base: RevisionOf(base),
		Options: map[string]map[string]any{}, Settings: map[OptionType]any{}, Needs: map[string]bool{},
		Siblings: func(context.Context) iter.Seq2[*model.Cluster, error] {
			return func(func(*model.Cluster, error) bool) {}
		},
	}
	if base != nil {
		source.Change = cluster.NewChange(base, head)
	}
	return source
}

// Revision indexes one cluster for the families. It is safe for concurrent use.
type Revision struct {
	*cluster.Index
	Pods       []*Pod
	Containers []*Container

	podsOf      map[*model.Object][]*Pod
	podsIn      map[string][]*Pod
	limitRanges map[string][]LimitRange
	// floors has the fewest pods that an autoscaler leaves of a workload, and reserved the volume for a claim.
	floors   map[cluster.ID]int64
	reserved map[cluster.ID]*model.Object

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
	f.limitRanges, f.floors, f.reserved = f.readLimitRanges(), f.autoscalerFloors(), f.reservedVolumes()
	for _, object := range rendered.Objects {
		if cluster.Applied(object) {
			f.addPods(object)
		}
	}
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
	if key = object.Key; key == "" {
		key = object.ID()
	}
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

// VolumeOf finds the PersistentVolume that a claim's manifest names, or that is reserved for it. It may be nil.
func (f *Revision) VolumeOf(claim any) *model.Object {
	named := f.Find("", "PersistentVolume", "", model.Text(claim, "spec", "volumeName"))
	return cmp.Or(named, f.reserved[claimID(model.Map(claim, "metadata"))])
}

func (f *Revision) reservedVolumes() map[cluster.ID]*model.Object {
	volumes := map[cluster.ID]*model.Object{}
	for _, volume := range f.OfKind("", "PersistentVolume") {
		if ref := model.Map(volume.Stored(), "spec", "claimRef"); ref != nil {
			volumes[claimID(ref)] = volume
		}
	}
	return volumes
}

func claimID(ref map[string]any) cluster.ID {
	return cluster.ID{Namespace: model.Text(ref, "namespace"), Name: model.Text(ref, "name")}
}

// IsServed reports whether a snapshot shows that the running cluster serves an object's kind.
func (f *Revision) IsServed(object *model.Object) bool {
	return f.Cluster.Live != nil && slices.Contains(f.Cluster.Live.APIs, object.APIVersion+"/"+object.Kind)
}

// IsFinal reports whether the text of a field has no placeholder, and no variable that lacks its value.
func (f *Revision) IsFinal(object *model.Object, path model.Path, text string) bool {
	isUndefined := func(use model.VariableUse) bool { return use.Undefined && slices.Equal(use.Path, path) }
	pending := model.Pending{Variables: f.VariablesPending()}
	return !pending.In(text) && !slices.ContainsFunc(object.Variables, isUndefined)
}

// HoldsSecret reports whether a text of an object has a Secret's value in it. A parser's error on that text must
// not be shown, since the masks know only the whole value and the error may quote a part.
func HoldsSecret(object *model.Object, text string) bool {
	holds := func(owner *model.Owner) bool { return model.Mentions(text, owner.Secrets...) }
	return slices.ContainsFunc(object.Lineage(), holds)
}
