package helm

import (
	"maps"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const (
	hookAnnotation = "helm.sh/hook"
	// maxOutputBytes bounds what one release renders.
	maxOutputBytes = 64 << 20
	// maxDocumentBytes is far above what the API server stores. Parsing takes up to 80 times as much.
	maxDocumentBytes = 8 << 20
	// Smaller CRDs are quicker to parse than to look up.
	largeCRD = 4 << 10
	// A parsed document takes about this many times the room of its text.
	parsedGrowth = 6
)

// document is a parsed manifest, shared and read only.
type document struct {
	fields       map[string]any
	schemaDigest string
}

// parse reads a text as the post-renderers do, or, if loose, as Helm does without them.
func (j *job) parse(text string, loose bool) ([]document, error) {
	if head, spec := j.splitCRD(text, loose); spec != nil {
		if fields, err := manifest.Parse(head); err == nil && manifest.IsCRD(fields) {
			known := len(fields)
			if maps.Copy(fields, spec.Fields); len(fields) == known+len(spec.Fields) {
				maps.Copy(j.result.Parts, spec.Schemas)
				return []document{{fields, spec.SchemaDigest}}, nil
			}
		}
	}
	fields, err := parseShared(text, loose)
	if err != nil {
		return nil, err
	}
	var documents []document
	for _, item := range manifest.Flatten(fields) {
		parsed := document{fields: item}
		if !j.wholeCRDs() {
			parsed.fields, parsed.schemaDigest = j.withoutSchemas(item)
		}
		documents = append(documents, parsed)
	}
	return documents, nil
}

// wholeCRDs is true also where a patch may reach into a schema.
func (j *job) wholeCRDs() bool {
	return anyText(j.PostRenderers, func(text string) bool {
		return strings.Contains(text, "CustomResourceDefinition") || strings.Contains(text, "schema") || strings.Contains(text, "versions")
	})
}

// parseShared is parseText for a caller that changes nothing. An upgrade, and another release of the
// chart, repeat most documents.
func parseShared(text string, loose bool) (map[string]any, error) {
	key := cache.KeyOf(text, strconv.FormatBool(loose))
	if known, found := workerDocuments.Get(key); found {
		return known, nil
	}
	fields, err := parseText(text, loose)
	if err == nil {
		workerDocuments.Put(key, fields, parsedGrowth*len(text))
	}
	return fields, err
}

func parseText(text string, loose bool) (fields map[string]any, err error) {
	if len(text) > maxDocumentBytes {
		return nil, &model.LimitError{What: "the size of one document in its output", Limit: "8 MiB"}
	}
	if problem := yamlpos.CheckLimits([]byte(text)); problem != nil {
		return nil, &manifest.Failure{Message: "its output: " + problem.Message, Unchecked: true}
	}
	if loose {
		fields, err = manifest.ParseLoosely([]byte(text))
	} else {
		fields, err = manifest.Parse(text)
	}
	if err == nil {
		return fields, nil
	}
	if problem := yamlpos.Check([]byte(text)); problem != nil {
		return nil, manifest.Failuref("its output is refused at line %d of the document: %s", problem.Line, problem.Message)
	}
	if strings.Contains(err.Error(), "unsupported type") {
		return nil, manifest.Failuref("its output has a key that is not a string, which Flux's post-renderer refuses")
	}
	return nil, manifest.Failuref("its output is not a Kubernetes object")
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
		if spec = parseCRDSpec(text[at:], loose); spec == nil {
			return "", nil
		}
		keepCRD(key, spec)
	}
	j.crds[key], j.laidGroundwork = &crdSpec{Fields: spec.Fields, SchemaDigest: spec.SchemaDigest}, j.laidGroundwork || !found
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
					object := Object{Body: withMetadata(crd.fields, "labels", j.originLabels()), SchemaDigest: crd.schemaDigest, Template: name, StableName: id, FromCRDFolder: true}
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

// inChart drops the top chart's name from a path of Helm's.
func inChart(name string) string {
	_, inside, _ := strings.Cut(strings.ReplaceAll(name, `\`, "/"), "/")
	return inside
}

func inTemplate(name string, err error) *manifest.Failure {
	failure := *manifest.FailureOf(err)
	failure.File = name
	return &failure
}
