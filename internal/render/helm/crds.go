package helm

import (
	"maps"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// precomputed is the work that all releases of a chart share. With large CRDs it takes longer than the
// templates, so it is cached, and goes to each worker that loads the chart.
type precomputed struct {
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
	// Schemas are not stored with the rest, since the cache has them as parts.
	Schemas memo.Parts
}

func precomputedKey(chart *Chart) cache.Key { return cache.KeyOf("precomputed", chart.Digest) }

func (r *Renderer) loadPrecomputed(chart *Chart) (known precomputed) {
	if !r.Memo.Disk().Load(precomputedKey(chart), &known) {
		return precomputed{}
	}
	maps.DeleteFunc(known.CRDs, func(_ cache.Key, spec *crdSpec) bool {
		schemas, found := r.Memo.StoredPart(spec.SchemaDigest)
		spec.Schemas = memo.Parts{spec.SchemaDigest: schemas}
		return !found
	})
	return known
}

func keepCRD(key cache.Key, spec *crdSpec) {
	workerCRDs.Put(key, spec, largeCRD+len(spec.Schemas[spec.SchemaDigest]))
}

// wholeCRDs reports whether a post-renderer's patch may reach into a CRD's schema.
func (j *job) wholeCRDs() bool {
	return model.Mentions(j.PostRenderers, "CustomResourceDefinition", "schema", "versions")
}

// splitCRD gives nil unless the text is a large CRD whose spec parses by itself.
func (j *job) splitCRD(text string, loose bool) (head string, spec *crdSpec) {
	at := strings.Index(text, "\nspec:")
	if len(text) < largeCRD || at < 0 || !strings.Contains(text[:at], "CustomResourceDefinition") || j.wholeCRDs() {
		return "", nil
	}
	key := cache.KeyOf(text[at:], strconv.FormatBool(loose))
	spec, found := workerCRDs.Get(key)
	if !found {
		spec = parseCRDSpec(text[at:], loose)
		if spec == nil {
			return "", nil
		}
		keepCRD(key, spec)
	}
	j.crds[key], j.precomputedMore = &crdSpec{Fields: spec.Fields, SchemaDigest: spec.SchemaDigest}, j.precomputedMore || !found
	return text[:at+1], spec
}

func parseCRDSpec(text string, loose bool) *crdSpec {
	fields, err := parseText(text, loose)
	if err != nil || fields["kind"] != nil || fields["apiVersion"] != nil {
		return nil
	}
	fields["kind"], fields["apiVersion"] = "CustomResourceDefinition", "apiextensions.k8s.io/v1"
	spec := &crdSpec{}
	spec.Fields, spec.SchemaDigest, spec.Schemas = manifest.WithoutSchemas(fields)
	delete(spec.Fields, "kind")
	delete(spec.Fields, "apiVersion")
	return spec
}

// crdFolder reads crds/, which is neither templated nor post-rendered.
func (j *job) crdFolder() ([]Object, error) {
	if j.SkipCRDs {
		return nil, nil
	}
	var objects []Object
	seen := map[string]bool{}
	for _, file := range j.chart.CRDObjects() {
		name := inChart(file.Filename)
		for _, text := range manifest.Split(string(file.File.Data)) {
			documents, err := j.parse(text, true)
			if err != nil {
				return nil, inTemplate(name, err)
			}
			for _, crd := range documents {
				if id := model.RefOf(crd.fields).Name; manifest.IsCRD(crd.fields) && !seen[id] {
					seen[id] = true
					object := Object{
						Body: withMetadata(crd.fields, "labels", j.originLabels()), SchemaDigest: crd.schemaDigest,
						Template: name, StableName: id, FromCRDFolder: true,
					}
					objects = append(objects, j.trimmed(object))
				}
			}
		}
	}
	return objects, nil
}

func (j *job) trimmed(object Object) Object {
	if object.SchemaDigest == "" {
		object.Body, object.SchemaDigest = j.withoutSchemas(object.Body)
	}
	return object
}

func (j *job) withoutSchemas(fields map[string]any) (trimmed map[string]any, digest string) {
	trimmed, digest, schemas := manifest.WithoutSchemas(fields)
	maps.Copy(j.result.Parts, schemas)
	return trimmed, digest
}
