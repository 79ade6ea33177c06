package helm

import (
	"maps"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// groundwork is what a render worked out that holds for other releases of its chart too. With large
// CRDs it takes longer than the templates, so it is cached, and goes to each worker that loads the chart.
type groundwork struct {
	// CRDs are by the digest of their text.
	CRDs map[cache.Key]*crdSpec
	// RecordSize is the chart's share of a release record, or 0 where no render has needed it.
	RecordSize int
}

// crdSpec is the part of a CRD's text from "spec:" on. It is most of a chart's output, and is nearly
// always the same for every release.
type crdSpec struct {
	Fields       manifest.Body
	SchemaDigest string
	// Schemas are left out of the cached groundwork, since the cache has them as parts.
	Schemas memo.Parts
}

func groundworkKey(chart *Chart) cache.Key { return cache.KeyOf("groundwork", chart.Digest) }

func (r *Renderer) loadGroundwork(chart *Chart) (known groundwork) {
	if !r.Memo.Disk().Load(groundworkKey(chart), &known) {
		return groundwork{}
	}
	maps.DeleteFunc(known.CRDs, func(_ cache.Key, spec *crdSpec) bool {
		schemas, found := r.Memo.StoredPart(spec.SchemaDigest)
		spec.Schemas = memo.Parts{spec.SchemaDigest: schemas}
		return !found
	})
	return known
}

func (l *loaded) adopt(known groundwork) {
	l.recordSize = known.RecordSize
	for key, spec := range known.CRDs {
		keepCRD(key, spec)
	}
}

func keepCRD(key cache.Key, spec *crdSpec) {
	workerCRDs.Put(key, spec, largeCRD+len(spec.Schemas[spec.SchemaDigest]))
}
