package kustomize

import (
	"context"
	"fmt"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// kustomize restores annotations with this prefix after a JSON patch has replaced them all.
const tracePrefix = "internal.config.kubernetes.io/gitlint-"

// Writer is a model.Writer within one build. With InFlux, Path is a field of the Flux object.
// Otherwise an empty File lies outside the artifact.
type Writer struct {
	Kind     model.WriterKind
	File     string
	InFlux   bool
	Path     model.Path
	Declared model.Ref
}

// Trace builds again to learn each object's writers. Before each patch it puts one with the same
// target that leaves a mark, so that kustomize itself says what the patch selects. The objects are
// in Build's order, without their bodies.
func (b *Builder) Trace(ctx context.Context, request Request) (*Result, error) {
	return b.remembered(ctx, request, true)
}

func (j *job) trace() *Result {
	_, bodies, failure := j.output(j.marked)
	if failure != nil {
		return &Result{Failure: failure}
	}
	result := &Result{}
	j.eachObject(bodies, func(body manifest.Body, from origin) {
		result.Objects = append(result.Objects, Object{Writers: j.writers(body, from)})
	})
	return result
}

func markOf(p patch, document int) string {
	return fmt.Sprintf("%s%.12s-%d", tracePrefix, cache.KeyOf(p.id()), document)
}

func (j *job) marked(p patch) []types.Patch {
	if p.Target != nil {
		pointer := "/metadata/annotations/" + strings.ReplaceAll(markOf(p, 0), "/", "~1")
		return []types.Patch{{Target: p.Target, Patch: fmt.Sprintf(`[{"op":"add","path":%q,"value":"x"}]`, pointer)}, p.Patch}
	}
	var patches []types.Patch
	for i, ref := range j.patchDocuments(p) {
		namespace := ""
		if ref.Namespace != "" {
			namespace = fmt.Sprintf(`"namespace":%q,`, ref.Namespace)
		}
		patches = append(patches, types.Patch{Patch: fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":%q,%s"annotations":{%q:"x"}}}`,
			ref.APIVersion, ref.Kind, ref.Name, namespace, markOf(p, i))})
	}
	return append(patches, p.Patch)
}

func (j *job) patchDocuments(p patch) []model.Ref {
	if p.path != nil {
		return j.declarations(path.Join(p.in.dir, *p.path))
	}
	return declaredIn(p.text)
}

func (j *job) writers(body manifest.Body, from origin) []Writer {
	ref := model.RefOf(body)
	var writers []Writer
	if !from.generated {
		writers = append(writers, Writer{Kind: model.WriterResource, File: artifactName(from.file), Declared: from.declared})
	}
	holds := func(name string) bool {
		return name == from.file || from.generated && j.generates(name, ref)
	}
	for _, k := range j.files.inOrder(j.top, holds) {
		if field := generatorOf(k, ref); field != nil {
			writers = append(writers, Writer{Kind: model.WriterGenerator, File: artifactName(k.file), Path: field})
		}
		for _, p := range k.patches() {
			writers = append(writers, j.patchWriters(p, body)...)
		}
		if !k.generated {
			writers = append(writers, Writer{Kind: model.WriterSettings, File: artifactName(k.file)})
		}
	}
	return append(writers, Writer{Kind: model.WriterSettings, InFlux: true, Path: model.PathOf("spec")})
}

// generates finds the base's generator too, where an overlay's has merged into its object.
func (j *job) generates(file string, ref model.Ref) bool {
	k := j.files.kustomizations[path.Dir(file)]
	return k != nil && k.file == file && generatorOf(k, ref) != nil
}

func generatorOf(k *kustomization, ref model.Ref) model.Path {
	generators := k.generators()
	declared := make([]model.Ref, len(generators))
	for i, g := range generators {
		declared[i] = g.ref
	}
	if at := closest(ref, declared); at >= 0 && strings.Contains(ref.Name, declared[at].Name) {
		return generators[at].field
	}
	return nil
}

func (j *job) patchWriters(p patch, body manifest.Body) []Writer {
	documents := []model.Ref{{}}
	if p.Target == nil {
		documents = j.patchDocuments(p)
	}
	var writers []Writer
	for i, declared := range documents {
		if model.Field(map[string]any(body), "metadata", "annotations", markOf(p, i)) == nil {
			continue
		}
		writer := Writer{Kind: model.WriterPatch, Declared: declared}
		if p.path != nil {
			writer.File = artifactName(path.Join(p.in.dir, *p.path))
		} else if writer.Path, writer.InFlux = p.in.inFlux(p.textField()); !writer.InFlux {
			writer.File = artifactName(p.in.file)
		}
		writers = append(writers, writer)
	}
	return writers
}
