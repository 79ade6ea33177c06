package kustomize

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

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

// Trace gives each object's writers, in Build's order. Where the build could not tell them, it builds
// again: before each patch it puts one with the same target that leaves a mark, so that kustomize
// itself says what the patch selects.
func (b *Builder) Trace(ctx context.Context, request Request) (*Result, error) {
	built, err := b.Build(ctx, request)
	if err != nil || built.hasWriters() {
		return built, err
	}
	return b.remembered(ctx, request, true)
}

func (r *Result) hasWriters() bool { return len(r.Objects) == 0 || r.Objects[0].Writers != nil }

func (j *job) trace() *Result {
	_, bodies, failure := j.output(j.marked)
	if failure != nil {
		return &Result{Failure: failure}
	}
	result := &Result{}
	origins, _ := j.origins(bodies)
	for i, body := range bodies {
		marks := model.Map(map[string]any(body), "metadata", "annotations")
		marked := func(t target, _ stage) bool { return marks[t.mark] != nil || body[t.mark] != nil }
		if !isKustomizationFile(body) {
			result.Objects = append(result.Objects, Object{Writers: j.writers(origins[i], marked)})
		}
	}
	return result
}

func markOf(p patch, document int) string {
	return fmt.Sprintf("%s%.12s-%d", tracePrefix, cache.KeyOf(p.id()), document)
}

// markedIfRenaming marks only the patches that may change a name.
func (j *job) markedIfRenaming(p patch) []types.Patch {
	text := p.Patch.Patch
	if p.Path != "" {
		if data, err := j.files.read(path.Join(p.in.dir, p.Path)); err == nil {
			text = string(data)
		}
	}
	if p.Target != nil && (p.Options != nil && p.Options.AllowNameChange || strings.Contains(text, "/metadata/name")) {
		return j.marked(p)
	}
	return []types.Patch{p.Patch}
}

// marked puts a patch in front of p that marks what p selects. Under a target, the mark holds the
// name that the object then has.
func (j *job) marked(p patch) []types.Patch {
	if p.Target != nil {
		pointer := "/" + strings.ReplaceAll(markOf(p, 0), "/", "~1")
		if p.field[0] != listJSON { // Under that list, kustomize does not see to it that annotations exist.
			pointer = "/metadata/annotations" + pointer
		}
		mark := fmt.Sprintf(`[{"op":"copy","from":"/metadata/name","path":%q}]`, pointer)
		return []types.Patch{{Target: p.Target, Patch: mark}, p.Patch}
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

func (j *job) patchDocuments(p patch) []declaration {
	if p.Path != "" {
		return j.declarations(path.Join(p.in.dir, p.Path))
	}
	return declaredIn(p.Patch.Patch)
}

// target is a patch with a selector, or one document of a patch without.
type target struct {
	patch
	writer   Writer
	id, mark string
	// These are for a prediction. Without a selector, document names the object.
	document            resid.ResId
	names               *types.SelectorRegex
	labels, annotations labels.Selector
	unreadable          bool
	fragile             []model.WrittenValue
}

func (j *job) targets(k *kustomization) []target {
	if k.targets != nil {
		return k.targets
	}
	k.targets = []target{}
	for _, p := range k.patches() {
		t := target{patch: p, id: p.id(), mark: markOf(p, 0), writer: Writer{Kind: model.WriterPatch}}
		if p.Path != "" {
			t.writer.File = artifactName(path.Join(k.dir, p.Path))
		} else if t.writer.Path, t.writer.InFlux = k.inFlux(p.textField()); !t.writer.InFlux {
			t.writer.File = artifactName(k.file)
		}
		if p.Target != nil {
			var errs [3]error
			t.names, errs[0] = types.NewSelectorRegex(p.Target)
			t.labels, errs[1] = labels.Parse(p.Target.LabelSelector)
			t.annotations, errs[2] = labels.Parse(p.Target.AnnotationSelector)
			t.unreadable = errors.Join(errs[:]...) != nil
			if p.Path != "" || strings.Contains(p.Patch.Patch, "values") {
				for _, document := range j.patchDocuments(p) {
					t.fragile = append(t.fragile, document.fragile...)
				}
			}
			k.targets = append(k.targets, t)
			continue
		}
		for i, document := range j.patchDocuments(p) {
			t.writer.Declared, t.document, t.mark = document.Ref, idOf(document.Ref), markOf(p, i)
			t.fragile = document.fragile
			k.targets = append(k.targets, t)
		}
	}
	return k.targets
}

func (j *job) writers(o *origin, selects func(target, stage) bool) []Writer {
	var writers []Writer
	if !o.generated {
		writers = append(writers, Writer{Kind: model.WriterResource, File: artifactName(o.file), Declared: o.declared.Ref})
	}
	for _, s := range o.stages {
		if s.generator != nil {
			writers = append(writers, Writer{Kind: model.WriterGenerator, File: artifactName(s.in.file), Path: s.generator})
			continue
		}
		for _, t := range j.targets(s.in) {
			if selects(t, s) {
				writers = append(writers, t.writer)
			}
		}
		if !s.in.generated {
			writers = append(writers, Writer{Kind: model.WriterSettings, File: artifactName(s.in.file)})
		}
	}
	return append(writers, Writer{Kind: model.WriterSettings, InFlux: true, Path: model.PathOf("spec")})
}

// prediction tells what patches select without building again, for objects whose ids were predicted.
type prediction struct {
	// holds turns false where labels or annotations change a selector's answer on the way.
	holds bool
	// reached has the patches whose kind, name and namespace fit some object.
	reached map[string]bool
}

func (f *prediction) selection(o *origin, body manifest.Body) func(target, stage) bool {
	built := unstructured.Unstructured{Object: body}
	return func(t target, s stage) bool {
		ids := o.ids[:s.before]
		if t.field[0] == listJSON {
			ids = o.ids[:s.after]
		}
		first, now := ids[0], ids[len(ids)-1]
		switch {
		case t.unreadable:
			f.holds, f.reached[t.id] = false, true
			return false
		case t.Target == nil:
			return slices.ContainsFunc(ids, t.document.Equals)
		case !t.names.MatchName(first.Name) && !t.names.MatchName(now.Name), !t.names.MatchGvk(now.Gvk),
			!t.names.MatchNamespace(first.EffectiveNamespace()) && !t.names.MatchNamespace(now.EffectiveNamespace()):
			return false
		}
		f.reached[t.id] = true
		byLabels, byAnnotations := t.labels.Matches(labels.Set(o.declared.labels)), t.annotations.Matches(labels.Set(o.declared.annotations))
		f.holds = f.holds && (t.labels.Empty() || byLabels == t.labels.Matches(labels.Set(built.GetLabels()))) &&
			(t.annotations.Empty() || byAnnotations == t.annotations.Matches(labels.Set(built.GetAnnotations())))
		return byLabels && byAnnotations
	}
}
