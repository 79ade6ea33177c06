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

// parseLargeCRD parses only the head of a large CRD, and reuses the spec. split is false for any other text, and
// where the two do not parse apart.
func (j *job) parseLargeCRD(text string, loose bool) (crd Object, split bool) {
	at := strings.Index(text, "\nspec:")
	if len(text) < largeCRD || at < 0 || !strings.Contains(text[:at], "CustomResourceDefinition") || j.wholeCRDs() {
		return crd, false
	}
	key := cache.KeyOf(text[at:], strconv.FormatBool(loose))
	spec, found := workerCRDs.Get(key)
	if !found {
		if spec = parseCRDSpec(text[at:], loose); spec == nil {
			return crd, false
		}
		keepCRD(key, spec)
		j.precomputedMore = true
	}
	j.crds[key] = &crdSpec{Fields: spec.Fields, SchemaDigest: spec.SchemaDigest}
	fields, err := manifest.Parse(text[:at+1])
	if err != nil || !manifest.IsCRD(fields) {
		return crd, false
	}
	inHead := len(fields)
	maps.Copy(fields, spec.Fields)
	if len(fields) != inHead+len(spec.Fields) { // A key stands in both.
		return crd, false
	}
	maps.Copy(j.result.Parts, spec.Schemas)
	return Object{Body: fields, SchemaDigest: spec.SchemaDigest}, true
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
		for _, text := range manifest.Split(string(file.File.Data)) {
			parsed, err := j.parse(inChart(file.Filename), text, true)
			if err != nil {
				return nil, err
			}
			for _, crd := range parsed {
				if name := model.RefOf(crd.Body).Name; manifest.IsCRD(crd.Body) && !seen[name] {
					seen[name] = true
					crd.Body = withMetadata(crd.Body, "labels", j.originLabels())
					crd.StableName, crd.FromCRDFolder = name, true
					objects = append(objects, j.trimmed(crd))
				}
			}
		}
	}
	return objects, nil
}

// trimmed moves a CRD's schemas into the result's parts, unless that has been done.
func (j *job) trimmed(object Object) Object {
	if object.SchemaDigest == "" {
		var schemas memo.Parts
		object.Body, object.SchemaDigest, schemas = manifest.WithoutSchemas(object.Body)
		maps.Copy(j.result.Parts, schemas)
	}
	return object
}
