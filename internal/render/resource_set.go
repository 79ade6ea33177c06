package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/resourceset"
)

type resourceSetSpec struct {
	InputsFrom []struct {
		Name     string                `json:"name"`
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"inputsFrom"`
	CommonMetadata *kustomizev1.CommonMetadata `json:"commonMetadata"`
}

// renderResourceSet renders a ResourceSet, as Flux Operator would.
func (t *task) renderResourceSet(ctx context.Context) error {
	spec, err := decodeSpec[resourceSetSpec](t.object)
	if err != nil {
		return err
	}
	fields := model.Map(t.object.Manifest, "spec")
	providers, err := t.inputProviders(spec)
	if err != nil {
		return err
	}
	made, err := t.sets.Render(ctx, fields, providers)
	if err != nil {
		failure := manifest.FailureOf(err)
		failure.Unchecked = failure.Unchecked || model.IsUnknown(fields["inputs"])
		return failure
	}
	t.recipe.patches = map[*model.Object][]model.Path{}
	for _, item := range made {
		object := &model.Object{Ref: model.RefOf(item.Fields)}
		object.StableName = object.Name
		object.Manifest = t.withOwnerMetadata(item.Fields, "resourceset."+model.OperatorGroup, spec.CommonMetadata)
		if err := t.fillFromCluster(object); err != nil {
			return err
		}
		failure := t.checkNamespace(object)
		object = t.add(object)
		t.recipe.patches[object] = []model.Path{item.Path}
		if failure != nil {
			failure.Path, failure.Help = item.Path, "set metadata.namespace in the template"
			t.refuse(object, failure.At(t.object))
		}
	}
	return nil
}

// inputProviders are the ResourceSet itself, then those that inputsFrom picks.
func (t *task) inputProviders(spec resourceSetSpec) ([]resourceset.Provider, error) {
	var providers []resourceset.Provider
	if inline := model.List(t.object.Manifest, "spec", "inputs"); len(inline) > 0 {
		own := resourceset.Provider{Ref: t.object.Ref}
		for _, set := range inline {
			own.Sets = append(own.Sets, model.Map(set))
		}
		providers = append(providers, own)
	}
	var picked []*model.Object
	for i, from := range spec.InputsFrom {
		at := model.Path{"spec", "inputsFrom", i}
		selector, err := metav1.LabelSelectorAsSelector(from.Selector)
		if err != nil {
			return nil, failAt(at, "the selector is not valid: "+err.Error(), "")
		}
		found, err := t.ask(waitForSource, func(d *draft) []*model.Object {
			return d.where(model.OperatorGroup, providerKind, func(o *model.Object) bool {
				return o.Namespace == t.object.Namespace && (o.Name == from.Name || selector.Matches(cluster.Labels(o)))
			})
		})
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			absent, err := t.absentProvider(from.Name, at)
			if err != nil {
				return nil, err
			}
			providers = append(providers, absent)
		}
		picked = append(picked, withStandIns(found)...)
	}
	slices.SortFunc(picked, func(a, b *model.Object) int { return strings.Compare(a.Name, b.Name) })
	for _, object := range slices.Compact(picked) {
		provider, at := providerOf(object), model.PathOf("spec", "inputsFrom")
		providers = append(providers, provider)
		if provider.Live {
			t.noteLiveInputs(at, object.ID(), "only the cluster knows the inputs of "+object.String())
		} else if object.Owner != nil && model.Text(object.Manifest, "spec", "type") != "Static" {
			t.unknown(model.Info, t.field(at), object.ID(),
				fmt.Sprintf("only the cluster knows the inputs of %s, so the samples in its status stand for them", object), "")
		}
		t.inherit(object)
	}
	return providers, nil
}

const (
	providerKind = "ResourceSetInputProvider"
	sampleHelp   = "give the provider sample inputs in status.exportedInputs, " +
		"or list one with `type: Static` under the cluster's `externals` in .gitlint.yaml"
)

// absentProvider stands for what an entry of inputsFrom picks outside Git, unless its name is a typo.
func (t *task) absentProvider(name string, at model.Path) (resourceset.Provider, error) {
	ref := model.Ref{APIVersion: t.object.APIVersion, Kind: providerKind, Namespace: t.object.Namespace, Name: name}
	near := t.assume(t.home, func(d *draft) []*model.Object {
		return d.where(model.OperatorGroup, providerKind, func(o *model.Object) bool {
			return o.Namespace == ref.Namespace && name != "" && model.IsTypo(name, o.Name)
		})
	})
	switch {
	case len(near) > 0:
		help := "did you mean " + masked(near[0]).Name + "?"
		return resourceset.Provider{}, failAt(at.With("name"), ref.String()+" does not exist", help)
	case name == "":
		ref.Name = model.UnknownMarker
		t.noteLiveInputs(at, t.object.ID(), "the selector picks no provider that Git holds")
	default:
		t.noteLiveInputs(at, ref.ID(), ref.String()+" is not in Git")
	}
	return resourceset.Provider{Ref: ref, Sets: []manifest.Body{{}}, Live: true}, nil
}

func (t *task) noteLiveInputs(at model.Path, key, why string) {
	t.unknown(model.Warning, t.field(at), key,
		fmt.Sprintf("%s, so %s is checked once, with placeholders", why, t.object), sampleHelp)
	noted := &t.unknowns[len(t.unknowns)-1]
	t.liveInputs = cmp.Or(t.liveInputs, noted.Cause)
	noted.Cause = t.liveInputs // One ResourceSet's providers are one finding.
}

// providerOf gives what a provider exports. The API server drops a status, so one in Git is a sample
// for tools that have no cluster.
func providerOf(object *model.Object) resourceset.Provider {
	provider, defaults := resourceset.Provider{Ref: object.Ref}, model.Map(object.Manifest, "spec", "defaultValues")
	// The operator derives a static provider's ID from the object's UID.
	withID := model.Set(defaults, model.PathOf("id"), model.UnknownMarker+"-"+object.Name)
	if model.Text(object.Manifest, "spec", "type") == "Static" {
		provider.Sets = []manifest.Body{withID}
		return provider
	}
	for _, sample := range model.List(object.Manifest, "status", "exportedInputs") {
		set := map[string]any{}
		maps.Copy(set, defaults)
		maps.Copy(set, model.Map(sample))
		provider.Sets = append(provider.Sets, set)
	}
	if provider.Sets == nil {
		provider.Sets, provider.Live = []manifest.Body{withID}, true
	}
	return provider
}

// withStandIns drops each provider for which the config lists an external of the same name.
func withStandIns(providers []*model.Object) []*model.Object {
	external := map[string]bool{}
	for _, provider := range providers {
		external[provider.Name] = external[provider.Name] || provider.Owner == nil
	}
	return slices.DeleteFunc(slices.Clone(providers), func(p *model.Object) bool { return p.Owner != nil && external[p.Name] })
}

// notCopied stands for a key of a copy whose original Git does not hold.
const notCopied = model.UnknownMarker + "-copy"

// requiredKeys are those without which the API server refuses a Secret, by its type.
var requiredKeys = map[string][]string{
	"kubernetes.io/basic-auth":       {"username", "password"},
	"kubernetes.io/dockercfg":        {".dockercfg"},
	"kubernetes.io/dockerconfigjson": {".dockerconfigjson"},
	"kubernetes.io/ssh-auth":         {"ssh-privatekey"},
	"kubernetes.io/tls":              {"tls.crt", "tls.key"},
}

func operatorAnnotation(object *model.Object, name string) string {
	return model.Text(object.Manifest, "metadata", "annotations", model.OperatorGroup+"/"+name)
}

// copiedFrom is the "namespace/name" from which a ResourceSet fills a ConfigMap or Secret, or "".
func copiedFrom(object *model.Object) string {
	if !object.Is("", "ConfigMap") && !object.Is("", "Secret") {
		return ""
	}
	return operatorAnnotation(object, "copyFrom")
}

// fillFromCluster adds the data that Flux Operator reads from the cluster before it applies an object.
func (t *task) fillFromCluster(object *model.Object) error {
	if namespace, name, valid := strings.Cut(copiedFrom(object), "/"); valid {
		original, err := t.find(waitForAll, cluster.ID{Kind: object.Kind, Namespace: namespace, Name: name})
		if err != nil {
			return err
		}
		t.copyData(original, object)
	}
	if object.Is("", "ConfigMap") && operatorAnnotation(object, "convertKubeConfigFrom") != "" {
		for _, key := range []string{"address", "ca.crt"} {
			if model.Field(object.Manifest, "data", key) == nil {
				object.Manifest = model.Set(object.Manifest, model.PathOf("data", key), model.UnknownMarker)
			}
		}
	}
	return nil
}

// isConvertedKey reports whether a variable is the CA certificate that fillFromCluster has added.
func isConvertedKey(variable model.Variable, name string) bool {
	return name == "ca.crt" && model.IsUnknown(variable.Value) && operatorAnnotation(variable.Holder, "convertKubeConfigFrom") != ""
}

// copyData replaces an object's data with that of its original, which may be nil.
func (t *task) copyData(original, object *model.Object) {
	fields := maps.Clone(object.Manifest)
	for _, section := range []string{"data", "stringData", "binaryData"} {
		delete(fields, section)
		if data := model.Map(manifestOf(original), section); data != nil {
			fields[section] = data
		}
	}
	if len(cluster.Files(fields)) == 0 {
		for _, key := range requiredKeys[model.Text(fields, "type")] {
			fields = model.Set(fields, model.PathOf("stringData", key), notCopied)
		}
	}
	object.Manifest = fields
	if original != nil {
		t.inherit(original)
		t.noteFiles(original.File)
	}
}
