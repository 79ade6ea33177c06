package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	CommonMetadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"commonMetadata"`
}

// resourceSet renders a ResourceSet, as Flux Operator would.
func (r *Renderer) resourceSet(ctx context.Context, in *lookup, out *result) error {
	spec, err := decodeSpec[resourceSetSpec](in.object)
	if err != nil {
		return err
	}
	fields := model.Map(in.object.Manifest, "spec")
	providers, err := inputProviders(in, out, spec)
	if err != nil {
		return err
	}
	made, err := r.sets.Render(ctx, fields, providers)
	if err != nil {
		failure := *manifest.FailureOf(err)
		failure.Unchecked = failure.Unchecked || model.IsUnknown(fields["inputs"])
		return &failure
	}
	owned := map[string]string{"resourceset." + model.OperatorGroup + "/name": in.object.Name, "resourceset." + model.OperatorGroup + "/namespace": in.object.Namespace}
	maps.Copy(owned, spec.CommonMetadata.Labels)
	out.recipe.patches = map[*model.Object][]model.Path{}
	for _, item := range made {
		ref := model.RefOf(item.Fields)
		object := &model.Object{
			Ref: ref, StableName: ref.Name,
			Manifest: manifest.WithMetadata(item.Fields, owned, spec.CommonMetadata.Annotations),
		}
		failure := checkNamespace(in, object)
		object = out.add(object)
		out.recipe.patches[object] = []model.Path{item.Path}
		if failure != nil {
			failure.Path, failure.Help = item.Path, "set metadata.namespace in the template"
			out.refuse(object, failure.At(in.object))
		}
	}
	return nil
}

// inputProviders are the ResourceSet itself, then those that inputsFrom picks.
func inputProviders(in *lookup, out *result, spec resourceSetSpec) ([]resourceset.Provider, error) {
	var providers []resourceset.Provider
	if inline := model.List(in.object.Manifest, "spec", "inputs"); len(inline) > 0 {
		own := resourceset.Provider{Ref: in.object.Ref}
		for _, set := range inline {
			own.Sets = append(own.Sets, model.Map(set))
		}
		providers = append(providers, own)
	}
	var picked []*model.Object
	for i, from := range spec.InputsFrom {
		selector, err := metav1.LabelSelectorAsSelector(from.Selector)
		if err != nil {
			return nil, &manifest.Failure{Path: model.Path{"spec", "inputsFrom", i}, Message: "the selector is not valid: " + err.Error()}
		}
		found, err := in.ask(waitForSource, func(d *draft) []*model.Object {
			return slices.DeleteFunc(d.ofKindIn(model.OperatorGroup, "ResourceSetInputProvider", in.object.Namespace), func(o *model.Object) bool {
				return o.Name != from.Name && !selector.Matches(cluster.Labels(o))
			})
		})
		if err != nil {
			return nil, err
		}
		found = withStandIns(found)
		// Something on the cluster may make the providers that a selector picks.
		if len(found) == 0 || slices.ContainsFunc(found, func(o *model.Object) bool { return inputSets(o) == nil }) {
			return nil, &manifest.Failure{
				Unchecked: true, Cause: "input providers", Path: model.Path{"spec", "inputsFrom", i},
				Message: fmt.Sprintf("its inputs come from %s, which only the cluster can answer", cmp.Or(from.Name, "a selector")),
				Help:    "give the provider sample inputs in status.exportedInputs, or list one of that name with `type: Static` under the cluster's `externals` in .gitlint.yaml",
			}
		}
		picked = append(picked, found...)
	}
	slices.SortFunc(picked, func(a, b *model.Object) int { return strings.Compare(a.Name, b.Name) })
	for _, provider := range slices.Compact(picked) {
		providers = append(providers, resourceset.Provider{Ref: provider.Ref, Sets: inputSets(provider)})
		if provider.Owner != nil && model.Text(provider.Manifest, "spec", "type") != "Static" {
			out.unknown(model.Info, out.field(model.PathOf("spec", "inputsFrom")), provider.ID(),
				fmt.Sprintf("only the cluster knows the inputs of %s, so the samples in its status stand for them", provider), "")
		}
		out.inherit(provider)
	}
	return providers, nil
}

// inputSets are what a provider exports, or nil where only the cluster can tell. The API server
// drops a status, so one in Git is a sample for tools that have no cluster.
func inputSets(provider *model.Object) []manifest.Body {
	defaults := model.Map(provider.Manifest, "spec", "defaultValues")
	if model.Text(provider.Manifest, "spec", "type") == "Static" {
		// The operator derives the ID from the object's UID.
		return []manifest.Body{model.Set(defaults, model.PathOf("id"), model.UnknownMarker+"-"+provider.Name)}
	}
	var sets []manifest.Body
	for _, sample := range model.List(provider.Manifest, "status", "exportedInputs") {
		set := map[string]any{}
		maps.Copy(set, defaults)
		maps.Copy(set, model.Map(sample))
		sets = append(sets, set)
	}
	return sets
}

// withStandIns drops each provider for which the config lists an external of the same name.
func withStandIns(providers []*model.Object) []*model.Object {
	external := map[string]bool{}
	for _, provider := range providers {
		external[provider.Name] = external[provider.Name] || provider.Owner == nil
	}
	return slices.DeleteFunc(slices.Clone(providers), func(p *model.Object) bool { return p.Owner != nil && external[p.Name] })
}
