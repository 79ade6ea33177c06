package query

import (
	"context"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/eval/chartvalues"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
)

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
	tops, keys, masks := make([]*ChartKey, len(blocks)), map[string]chartvalues.Key{}, map[*model.Cluster]*secret.Masks{}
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
