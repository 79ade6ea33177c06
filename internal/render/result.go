package render

import (
	"cmp"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// result is what the render of one owner gives: its objects, its gaps and its assumptions.
type result struct {
	owner    model.Owner
	recipe   *recipe
	failures []ownerFailure
	unknowns []model.Verdict
	// layerUnknown is true where not even the keys of an entry of valuesFrom are known.
	layerUnknown bool
	// liveInputs is the cause of a ResourceSet's placeholders, if it has any.
	liveInputs string
	// gitBases are the places that name a remote Git base, each with its address as Message.
	gitBases    []*manifest.Failure
	sourcesRead int

	assumptions []assumption
	wentWithout []cluster.ID
	// holds is true once a finished pass has confirmed the assumptions.
	holds bool

	identity *identity
	added    map[*model.Object]bool
}

// errNoted ends a render whose failures are in the result already.
var errNoted = errors.New("the render failed")

// ownerFailure says why an owner, or its object of the given key, is not applied.
type ownerFailure struct {
	err error
	key string
	// only is set where just one Helm action fails. The gap is then a warning, with the action as its key.
	only    model.Phase
	assumes []model.Assumption
}

// identity makes an owner the same *model.Owner in every pass, and an object that it renders again
// unchanged the same *model.Object. Results can therefore point at each other's objects, and an
// assumption holds if it finds the same pointers.
type identity struct {
	owner    *model.Owner
	rendered map[model.Ref][]*model.Object
	last     *result
}

func newIdentity() *identity {
	return &identity{owner: &model.Owner{}, rendered: map[model.Ref][]*model.Object{}}
}

// publish makes a result the owner's current one. It must not be called during a wave.
func (i *identity) publish(r *result) *model.Owner {
	r.owner.Files = model.Sorted(r.owner.Files)
	r.owner.Secrets = model.Sorted(r.owner.Secrets)
	*i.owner, i.last = r.owner, r
	return i.owner
}

func newResult(object *model.Object, identity *identity) *result {
	r := &result{recipe: &recipe{}, identity: identity, added: map[*model.Object]bool{}}
	r.owner = model.Owner{Ref: object.Ref, Object: object, Suspended: model.Field(object.Manifest, "spec", "suspend") == true, DependsOn: dependencies(object)}
	if object.Kind == "HelmRelease" {
		r.owner.Release = &model.Release{}
	}
	r.inherit(object)
	return r
}

func dependencies(object *model.Object) []model.Dependency {
	// A ResourceSet can depend on objects of any kind.
	if object.Kind == "ResourceSet" {
		return nil
	}
	var all []model.Dependency
	for i, item := range model.List(object.Manifest, "spec", "dependsOn") {
		ref := model.Ref{APIVersion: object.APIVersion, Kind: object.Kind, Namespace: cmp.Or(model.Text(item, "namespace"), object.Namespace), Name: model.Text(item, "name")}
		all = append(all, model.Dependency{Ref: ref, Path: model.Path{"spec", "dependsOn", i}})
	}
	return all
}

// add takes a finished object, and returns the one to use in its place from now on.
func (r *result) add(object *model.Object) *model.Object {
	object.Owner, object.Key = r.identity.owner, object.ID()
	earlier := r.identity.rendered[object.Ref]
	if at := slices.IndexFunc(earlier, func(o *model.Object) bool { return !r.added[o] && sameObject(*o, *object) }); at >= 0 {
		object = earlier[at]
	} else {
		r.identity.rendered[object.Ref] = append(earlier, object)
	}
	r.owner.Objects, r.added[object] = append(r.owner.Objects, object), true
	return object
}

func sameObject(a, b model.Object) bool {
	if !model.Equal(a.Manifest, b.Manifest) {
		return false
	}
	a.Manifest, b.Manifest = nil, nil
	a.Schemas, b.Schemas = nil, nil // Functions never compare equal, and SchemaDigest stands for these.
	return reflect.DeepEqual(a, b)
}

// refuse notes an object for which Flux fails the owner. The others are still checked.
func (r *result) refuse(object *model.Object, failure *manifest.Failure) {
	r.failures = append(r.failures, ownerFailure{err: failure.At(object), key: object.Kind + "/" + object.StableName})
}

// unknown notes an input that the render goes without.
func (r *result) unknown(severity model.Severity, at model.Place, key, message, help string) {
	r.unknowns = append(r.unknowns, model.Verdict{
		Rule: model.InputUnknown, Severity: severity, Subject: r.owner.Object, At: at, Key: key, Cause: "input " + key, Message: message, Help: help,
	})
}

// field is a place in the owner's own manifest.
func (r *result) field(path model.Path) model.Place {
	return model.Place{Object: r.owner.Object, Path: path}
}

// noteSecret records that a Secret's value flows into the owner's objects.
func (r *result) noteSecret(value any) {
	r.owner.Secrets = append(r.owner.Secrets, secret.Leaves(value)...)
}

// inherit notes the Secret values that have flowed into an object that the render reads.
func (r *result) inherit(object *model.Object) {
	if object.Owner != nil && len(object.Owner.Secrets) > 0 {
		text := strings.Join(secret.Leaves(object.Manifest), "\x00")
		r.owner.Secrets = append(r.owner.Secrets, secret.Flowed(object.Owner).Found(text)...)
	}
}

var transformingExpression = regexp.MustCompile(`\$\{(\w+)[^\w{}][^{}]*\}`)

// noteSecretVariables also notes what substitution makes of the values: the parts of one that is YAML,
// and the results of expressions such as ${NAME:0:8}.
func (r *result) noteSecretVariables(values map[string]string) {
	for _, value := range values {
		r.noteSecret(value)
		if parsed, err := manifest.ParseLoosely([]byte("value: " + value)); err == nil {
			r.noteSecret(parsed)
			for key := range model.Map(parsed, "value") {
				r.noteSecret(key)
			}
		}
	}
	var texts []string
	for _, object := range r.owner.Objects {
		for _, use := range object.Variables {
			if _, isSecret := values[use.Name]; isSecret {
				texts = append(texts, use.Raw)
			}
		}
	}
	for _, text := range slices.Compact(texts) {
		for _, match := range transformingExpression.FindAllStringSubmatch(text, -1) {
			value, isSecret := values[match[1]]
			if result, err := envsubst.Eval(match[0], func(string) (string, bool) { return value, true }); isSecret && err == nil {
				r.noteSecret(result)
			}
		}
	}
}
