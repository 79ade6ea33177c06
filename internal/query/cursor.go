package query

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/eval/chartvalues"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// The questions of this file start from a place in a file, as an editor's do.

// TraceAt is Why for the fields that are written at a position.
func (c Clusters) TraceAt(ctx context.Context, at model.Position) ([]*Trace, error) {
	var places []model.Place
	for _, revision := range c.revisions {
		found, err := revision.FieldsAt(ctx, at)
		if err != nil {
			return nil, err
		}
		places = append(places, found...)
	}
	return c.traceAll(ctx, places)
}

func (c Clusters) traceAll(ctx context.Context, places []model.Place) ([]*Trace, error) {
	fields, objects := map[string]model.Path{}, map[string]map[*model.Object]bool{}
	for _, place := range places {
		name := place.Path.String()
		if objects[name] == nil {
			objects[name] = map[*model.Object]bool{}
		}
		fields[name], objects[name][place.Object] = place.Path, true
	}
	var all []*Trace
	for _, name := range model.SortedKeys(fields) {
		find := func(map[string]any) (model.Path, error) { return fields[name], nil }
		traces, err := c.traceEach(ctx, objects[name], find)
		if err != nil {
			return nil, err
		}
		all = append(all, traces...)
	}
	return all, nil
}

// Definition is a Variable as an answer.
type Definition struct {
	Answer
	Variable
}

// VariableIn looks a variable up for each owner that replaces it and reads a file.
func (c Clusters) VariableIn(ctx context.Context, file, name string) ([]*Definition, error) {
	seen := map[*model.Owner]bool{}
	isFirstUser := func(object *model.Object) bool {
		owner := object.Owner
		uses := slices.ContainsFunc(object.Variables, func(use model.VariableUse) bool { return use.Name == name })
		if !uses || owner == nil || seen[owner] {
			return false
		}
		seen[owner] = true
		return slices.Contains(owner.Files, file)
	}
	return ask(c, func(in asked) (answers []*Definition, _ error) {
		for _, object := range in.picked(isFirstUser) {
			answers = append(answers, &Definition{Variable: in.variable(ctx, object, name)})
		}
		return answers, ctx.Err()
	})
}

// Targets lists what the field at a position leads to: an object, one of its keys, or a file.
func (c Clusters) Targets(ctx context.Context, at model.Position) ([]model.Position, error) {
	var targets []model.Position
	for _, revision := range c.revisions {
		fields, err := revision.FieldsAt(ctx, at)
		if err != nil {
			return nil, err
		}
		index := cluster.Of(revision.Cluster)
		for _, field := range fields {
			owner := index.Owner(cluster.IDOf(field.Object.Ref))
			if file := fileNamed(owner, field); file != "" {
				targets = append(targets, model.Position{File: file, Line: 1, Column: 1, EndColumn: 1})
			}
			for _, place := range named(index, owner, field) {
				// A name may be put together elsewhere, by a prefix or a variable.
				found, err := revision.Trace(ctx, place.Object, place.Path)
				if err == nil && place.Path[0] == "metadata" && found.File != place.Object.File {
					found, err = revision.Declares(ctx, place.Object)
				}
				if err != nil {
					return nil, err
				}
				targets = append(targets, found.Position)
			}
		}
	}
	return targets, nil
}

// named finds the objects or keys that a field refers to. owner is the one that the field's object is, or nil.
func named(index *cluster.Index, owner *model.Owner, field model.Place) []model.Place {
	references := index.References(field.Object)
	if value, _ := field.Path.Get(field.Object.Manifest); owner != nil && field.Path.HasPrefix(valuesField) {
		// A value that names an object turns up as a reference in what the chart makes.
		for _, made := range owner.Objects {
			for _, reference := range index.References(made) {
				if reference.To.Name == value {
					references = append(references, cluster.Reference{Path: field.Path, To: reference.To})
				}
			}
		}
	}
	var places []model.Place
	for _, reference := range references {
		part := slices.IndexFunc(reference.Parts, func(p cluster.Part) bool { return slices.Equal(p.Path, field.Path) })
		if part < 0 && !isSpeltBy(reference, field.Path) {
			continue
		}
		for _, provider := range index.Lookup(reference.To).Providers {
			place := model.Place{Object: provider.Object, Path: model.PathOf("metadata", "name")}
			if part >= 0 {
				if entry, found := cluster.Files(provider.Object.Manifest)[reference.Parts[part].Name]; found {
					place.Path = entry.Path
				}
			}
			places = append(places, place)
		}
	}
	return model.DistinctBy(places, func(place model.Place) *model.Object { return place.Object })
}

// isSpeltBy reports whether a field is a reference's name, its kind or namespace, or the mapping that holds these.
func isSpeltBy(reference cluster.Reference, field model.Path) bool {
	spelt := []model.Path{reference.Path}
	if holder := reference.Holder; len(holder) > 1 {
		spelt = append(spelt, holder, holder.With("kind"), holder.With("namespace"))
	}
	return slices.ContainsFunc(spelt, func(p model.Path) bool { return slices.Equal(p, field) })
}

// fileNamed finds the file that a path in an owner's spec leads to, among those that the owner reads. A path starts at
// the top of a source, which may be a folder of the repository.
func fileNamed(owner *model.Owner, field model.Place) string {
	value, _ := field.Path.Get(field.Object.Manifest)
	name := model.Text(value)
	switch key, _, _ := strings.Cut(field.Path.String(), "["); {
	case owner == nil || name == "":
		return ""
	case key == "spec.components":
		name = path.Join(model.Text(owner.Object.Manifest, "spec", "path"), name)
	case key != "spec.path" && key != "spec.chart.spec.chart" && key != "spec.chart.spec.valuesFiles":
		return ""
	}
	name = tree.Clean(name)
	endsIn := func(file, end string) bool { return strings.HasSuffix("/"+file, "/"+path.Join(name, end)) }
	files := slices.SortedFunc(slices.Values(owner.Files), func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	for _, entry := range slices.Concat([]string{"", "Chart.yaml"}, kustomization.Names) {
		if at := slices.IndexFunc(files, func(file string) bool { return endsIn(file, entry) }); at >= 0 {
			return files[at]
		}
	}
	for _, file := range files {
		if name == "." || strings.Contains("/"+file, "/"+name+"/") {
			return file
		}
	}
	return ""
}

// Block is a place in a file that holds values, as locate.ValuesBlock is.
type Block struct {
	Line int
	Path model.Path

	in      locate.Revision
	release *model.Owner
}

// Blocks lists where a file holds values, once for each release that gets them.
func (c Clusters) Blocks(ctx context.Context, file string) ([]Block, error) {
	var blocks []Block
	for _, revision := range c.revisions {
		found, err := revision.ValuesIn(ctx, file)
		if err != nil {
			return nil, err
		}
		for _, block := range found {
			blocks = append(blocks, Block{block.Line, block.Path, revision, block.Release})
		}
	}
	return blocks, nil
}

// TraceKey is Why for a values key of the releases that get some blocks.
func (c Clusters) TraceKey(ctx context.Context, blocks []Block, key model.Path) ([]*Trace, error) {
	var places []model.Place
	for _, block := range blocks {
		places = append(places, model.Place{Object: block.release.Object, Path: valuesField.With(key...)})
	}
	return c.traceAll(ctx, places)
}

// ChartKey is a values key of a chart. It holds no part of a cluster, and so can be kept for long.
type ChartKey struct {
	// Chart has the name and the version.
	Chart string
	key   chartvalues.Key
	mask  secret.Mask
}

// Charts gives the top of each block's values, or nil where the chart is not at hand. A finding then says why.
func Charts(ctx context.Context, blocks []Block) ([]*ChartKey, error) {
	tops := make([]*ChartKey, len(blocks))
	keys, masks := map[string]chartvalues.Key{}, map[*model.Cluster]*secret.Masks{}
	for i, block := range blocks {
		digest, cluster := block.release.Release.Chart.Digest, block.in.Cluster
		if _, known := keys[digest]; !known {
			content, err := block.in.Rerenderer.Chart(ctx, block.release)
			if err != nil {
				continue
			}
			keys[digest] = chartvalues.Keys(content)
		}
		if masks[cluster] == nil {
			masks[cluster] = secret.Of(cluster)
		}
		mask := masks[cluster].About(block.release.Object)
		name, version := ChartOf(block.release)
		tops[i] = &ChartKey{strings.TrimSpace(mask.Hide(name + " " + version)), keys[digest], mask}
	}
	return tops, ctx.Err()
}

// Below follows a path. The chart need not know it.
func (k ChartKey) Below(path ...any) ChartKey { return ChartKey{k.Chart, k.key.Below(path...), k.mask} }

// Names lists the keys right below, sorted.
func (k ChartKey) Names() []string { return k.key.Names() }

// KeyManual is what a chart says about a key.
type KeyManual struct {
	Known, HasDefault bool
	Default           any
	Description       string
	Types             []string
	Choices           []any
}

// Manual is masked too, since a chart may put its default into a Secret.
func (k ChartKey) Manual() KeyManual {
	manual := KeyManual{Known: k.key.Known(), Description: k.mask.Hide(k.key.Description()), Types: k.key.Types()}
	manual.Default, manual.HasDefault = k.key.Default()
	masked := model.List(k.mask.Manifest(map[string]any{"": []any{manual.Default, k.key.Choices()}}, nil, ""), "")
	manual.Default, manual.Choices = masked[0], model.List(masked[1])
	return manual
}
