package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

const standInHelp = "list a stand-in for it under the cluster's `externals` in .gitlint.yaml"

// composeValues fills in the release's values and their layers.
func composeValues(ctx context.Context, in *lookup, out *result, references []helmv2.ValuesReference) error {
	release, stored := out.owner.Release, helm.Stored{}
	var known []helmv2.ValuesReference
	for i, reference := range references {
		at := model.Path{"spec", "valuesFrom", i}
		text, found, err := readValuesReference(ctx, in, out, reference, at)
		if err != nil {
			return err
		}
		if found {
			// Each entry gets an object of its own, since a placeholder depends on the entry.
			reference.Name = fmt.Sprint(i)
			stored[reference.Kind+"/"+reference.Name], known = map[string]string{reference.GetValuesKey(): text}, append(known, reference)
		}
	}
	inline, at := model.Field(in.object.Manifest, "spec", "values"), model.PathOf("spec", "values")
	if model.Map(inline) != nil {
		release.Layers = append(release.Layers, model.ValuesLayer{Holder: in.object, Path: at, Values: model.Map(inline)})
	} else if inline != nil && !model.IsUnknown(inline) {
		return &manifest.Failure{Path: at, Message: "spec.values is not a mapping"}
	}
	if in.object.Encrypted && model.IsUnknown(inline) {
		release.ValuesUnknown = true
		out.unknown(model.Info, out.field(at), in.object.ID(), "some values of "+in.object.String()+" are encrypted, so placeholders stand for them",
			"list a HelmRelease of that name, with stand-ins for those values, under the cluster's `externals` in .gitlint.yaml")
	}
	var err error
	release.Values, err = helm.ComposeValues(ctx, stored, model.Map(inline), known...)
	if err != nil {
		return &manifest.Failure{
			Path:    model.PathOf("spec", "valuesFrom"),
			Message: "the values of valuesFrom do not fit together: " + manifest.Shorten(err.Error()),
		}
	}
	return nil
}

// readValuesReference gives the text of one entry of valuesFrom, and adds its layer.
func readValuesReference(ctx context.Context, in *lookup, out *result, reference helmv2.ValuesReference, at model.Path) (text string, found bool, err error) {
	from, err := readInput(in, out, reference.Kind, reference.Name, reference.Optional, at)
	if err != nil || !from.expected {
		return "", false, err
	}
	ref, key := model.Ref{Kind: reference.Kind, Namespace: in.object.Namespace, Name: reference.Name}, reference.GetValuesKey()
	entry, found := from.data[key]
	switch {
	case from.object == nil, !found && from.partial:
		out.owner.Release.ValuesUnknown, out.layerUnknown = true, out.layerUnknown || reference.TargetPath == ""
		out.unknown(model.Warning, out.field(at.With("name")), ref.ID(),
			fmt.Sprintf("%s %s, so %s is checked without its values", ref, from.origin, in.object), standInHelp)
		return model.UnknownMarker, reference.TargetPath != "", nil
	case !found && reference.Optional:
		return "", false, nil
	case !found:
		field := "valuesKey"
		if reference.ValuesKey == "" {
			field = "name"
		}
		return "", false, &manifest.Failure{Path: at.With(field), Message: fmt.Sprintf("%s has no key %s", ref, key), Help: keysHelp(from)}
	case strings.Contains(entry.Text, manifest.Encrypted):
		out.owner.Release.ValuesUnknown = true
		out.unknown(model.Info, out.field(at.With("name")), ref.ID(),
			fmt.Sprintf("%s is encrypted, so %s is checked without its values", ref, in.object), standInHelp)
		if entry.Text == manifest.Encrypted && reference.TargetPath == "" {
			out.layerUnknown = true
			return "", false, nil
		}
	}
	return entry.Text, true, addLayer(ctx, out, reference, from.object, entry, at)
}

func keysHelp(from input) string {
	if len(from.data) == 0 {
		return ""
	}
	return "set valuesKey to one of its keys: " + model.Listed(slices.Collect(maps.Keys(from.data)))
}

func addLayer(ctx context.Context, out *result, reference helmv2.ValuesReference, holder *model.Object, entry cluster.Entry, at model.Path) error {
	layer := model.ValuesLayer{Holder: holder, Path: entry.Path, TargetPath: reference.TargetPath, Text: entry.Text}
	if holder.Kind == "Secret" && reference.TargetPath != "" {
		out.noteSecret(entry.Text)
	}
	if reference.TargetPath == "" {
		var failure *manifest.Failure
		layer.Values, failure = helm.ReadValues([]byte(entry.Text))
		if failure != nil {
			failure.Message = fmt.Sprintf("the values in %s are not valid: %s", holder, failure.WithLine())
			failure.Unchecked = failure.Unchecked || model.IsUnknown(entry.Text)
			return failure.At(holder, entry.Path...)
		}
	} else {
		var err error
		stored := helm.Stored{reference.Kind + "/" + reference.Name: {reference.GetValuesKey(): entry.Text}}
		layer.Values, err = helm.ComposeValues(ctx, stored, nil, reference)
		if errors.As(err, new(*model.LimitError)) {
			return manifest.FailureOf(err).At(out.owner.Object, at.With("targetPath")...)
		}
		if err != nil {
			// Flux's message quotes parts of the value.
			return &manifest.Failure{
				Path:    at.With("targetPath"),
				Message: fmt.Sprintf("the key %s of %s cannot be set at %s", reference.GetValuesKey(), holder, reference.TargetPath),
				Help:    "the value is read as `helm --set` reads it: escape commas, put it in quotes, or set `literal: true`",
			}
		}
	}
	if holder.Kind == "Secret" {
		out.noteSecret(layer.Values)
	}
	out.owner.Release.Layers = append(out.owner.Release.Layers, layer)
	return nil
}
