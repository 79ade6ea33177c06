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
	job
	owner    model.Owner
	recipe   *recipe
	added    map[*model.Object]bool
	failures []ownerFailure
	unknowns []model.Verdict
	// liveInputs is the cause of a ResourceSet's placeholders, if it has any.
	liveInputs string
	// gitBases are the places that name a remote Git base, each with its address as Message.
	gitBases []*manifest.Failure

	assumptions []assumption
	// wentWithout are the ConfigMaps and Secrets that the owner needs, and that were not there.
	wentWithout []cluster.ID
	// target has the objects in the last pass that accepted them.
	target *draft
	// holds is true once a finished pass has confirmed the assumptions.
	holds bool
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
	// home names the cluster that holds the owner's own object.
	home string
	// published is a copy of the last result's owner.
	published *model.Owner
	last      *result
	versions  map[model.Ref][]*model.Object
}

func newIdentity(home string) *identity {
	return &identity{home: home, published: &model.Owner{}, versions: map[model.Ref][]*model.Object{}}
}

// publish makes a result the owner's current one. It must not be called during a wave.
func (r *result) publish() *model.Owner {
	r.owner.Files = model.Sorted(r.owner.Files)
	r.owner.Secrets = model.Sorted(r.owner.Secrets)
	*r.published, r.last = r.owner, r
	return r.published
}

func newResult(j job) *result {
	r, object := &result{job: j, recipe: &recipe{}, added: map[*model.Object]bool{}}, j.object
	r.owner = model.Owner{
		Ref: object.Ref, Object: object, Suspended: model.Field(object.Manifest, "spec", "suspend") == true,
	}
	if object.Kind == "HelmRelease" {
		r.owner.Release = &model.Release{}
	}
	if object.Kind != "ResourceSet" { // That can depend on objects of any kind.
		for i, item := range model.List(object.Manifest, "spec", "dependsOn") {
			ref := object.Ref
			ref.Namespace, ref.Name = cmp.Or(model.Text(item, "namespace"), ref.Namespace), model.Text(item, "name")
			dependency := model.Dependency{Ref: ref, Path: model.Path{"spec", "dependsOn", i}}
			r.owner.DependsOn = append(r.owner.DependsOn, dependency)
		}
	}
	r.inherit(object)
	return r
}

// add takes a finished object, and returns the one to use in its place from now on.
func (r *result) add(object *model.Object) *model.Object {
	object.Owner, object.Key = r.published, object.ID()
	earlier := r.versions[object.Ref]
	at := slices.IndexFunc(earlier, func(o *model.Object) bool { return !r.added[o] && sameObject(*o, *object) })
	if at >= 0 {
		object = earlier[at]
	} else {
		r.versions[object.Ref] = append(earlier, object)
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

// fail notes a reason for which Flux fails the owner. The key tells it from the other reasons.
func (r *result) fail(key string, err error) {
	r.failures = append(r.failures, ownerFailure{err: err, key: key})
}

// refuse notes an object for which Flux fails the owner, unless failure is nil. The others are still checked.
func (r *result) refuse(object *model.Object, failure *manifest.Failure) {
	if failure != nil {
		r.fail(object.Kind+"/"+object.StableName, failure.At(object))
	}
}

// noteFiles records files of the repository that the render has read. An empty name is none.
func (r *result) noteFiles(names ...string) {
	for _, name := range names {
		if name != "" {
			r.owner.Files = append(r.owner.Files, name)
		}
	}
}

// unknown notes an input that the render goes without.
func (r *result) unknown(severity model.Severity, at model.Place, key, message, help string) {
	r.unknowns = append(r.unknowns, model.Verdict{
		Rule: model.InputUnknown, Severity: severity, Subject: r.object, At: at,
		Key: key, Cause: "input " + key, Message: message, Help: help,
	})
}

// field is a place in the owner's own manifest.
func (r *result) field(path model.Path) model.Place {
	return model.Place{Object: r.object, Path: path}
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
			result, err := envsubst.Eval(match[0], func(string) (string, bool) { return value, true })
			if isSecret && err == nil {
				r.noteSecret(result)
			}
		}
	}
}
