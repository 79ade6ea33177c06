package order

import (
	"bytes"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// partWithCRD names the part of a release's chart whose files define a kind, whether or not they are
// rendered: "the chart", "the subchart NAME", or "" for none.
func partWithCRD(ctx context.Context, rerenderer model.Rerenderer, owner *model.Owner, kind schema.GroupKind) (string, error) {
	if rerenderer == nil {
		return "", nil
	}
	search := func() ([]byte, error) {
		content, err := rerenderer.Chart(ctx, owner)
		if err != nil {
			return nil, err
		}
		isDefinition := defines(kind)
		at := slices.IndexFunc(content.Parts, func(part model.ChartPart) bool {
			return slices.ContainsFunc(slices.AppendSeq(slices.Clone(part.CRDs), maps.Values(part.Templates)), isDefinition)
		})
		switch {
		case at < 0:
			return nil, nil
		case at == 0:
			return []byte("the chart"), nil
		}
		return []byte("the subchart " + strings.Join(content.Parts[at].ValuesKey, ".")), nil
	}
	part, err := rerenderer.Remember([]string{"part with a CRD", owner.Release.Chart.Digest, kind.String()}, search)
	return string(part), err
}

// defines goes by the text, since a template that is not rendered is no YAML.
func defines(kind schema.GroupKind) func([]byte) bool {
	field := func(key, value string) *regexp.Regexp {
		return regexp.MustCompile(key + `"?:\s*["']?` + regexp.QuoteMeta(value) + `["']?\s*[,}\n]`)
	}
	group, name := field("group", kind.Group), field("kind", kind.Kind)
	return func(text []byte) bool {
		return bytes.Contains(text, []byte(cluster.CRDKind)) && group.Match(text) && name.Match(text)
	}
}
