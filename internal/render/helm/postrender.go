package helm

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/ssa/jsondiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/kustomize"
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

// parse reads a text as the post-renderers do, or, if loose, as Helm does without them. Other renders share the
// objects' bodies, so these must not be changed.
func (j *job) parse(template, text string, loose bool) ([]Object, error) {
	if crd, split := j.parseLargeCRD(text, loose); split {
		crd.Template = template
		return []Object{crd}, nil
	}
	fields, err := parseShared(text, loose)
	if err != nil {
		return nil, inTemplate(template, err)
	}
	var objects []Object
	for _, item := range manifest.Flatten(fields) {
		object := Object{Body: item, Template: template}
		if !j.wholeCRDs() {
			object = j.trimmed(object)
		}
		objects = append(objects, object)
	}
	return objects, nil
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

// inChart drops the top chart's name from a path of Helm's.
func inChart(name string) string {
	_, inside, _ := strings.Cut(strings.ReplaceAll(name, `\`, "/"), "/")
	return inside
}

func inTemplate(name string, err error) *manifest.Failure {
	failure := manifest.FailureOf(err)
	failure.File = name
	return failure
}

// postRender does what follows the templates: the post-renderers, Flux's labels, and the split
// into hooks and manifests. Flux passes every object through kustomize for its labels; here only
// patches do, and the rest get kustomize's checks directly.
func (j *job) postRender(files map[string]string, out *phaseOutput) error {
	manifests, hooks, err := j.readOutput(files, out)
	if err != nil {
		return err
	}
	streams := [][]Object{manifests, hooks}
	if j.Strategy == NoHooks {
		streams, out.objects = streams[:1], hooks
	}
	for i, stream := range slices.DeleteFunc(streams, func(stream []Object) bool { return len(stream) == 0 }) {
		patched, idle, err := j.throughChain(stream)
		if err != nil {
			return err
		}
		if i > 0 {
			idle = idleInBoth(out.idle, idle)
		}
		out.objects, out.idle = append(out.objects, patched...), idle
	}
	if j.Strategy == NoHooks {
		for i, idle := range out.idle {
			out.idle[i].Hook = firstSelected(idle.Target, hooks)
		}
	}
	out.objects = j.classify(out.objects)
	return nil
}

// readOutput parses the rendered files. Under Combined, the hooks stay among the manifests.
func (j *job) readOutput(files map[string]string, out *phaseOutput) (manifests, hooks []Object, err error) {
	size := 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		template := inChart(name)
		size += len(files[name])
		if size > maxOutputBytes {
			return nil, nil, inTemplate(template, &model.LimitError{What: "the release's output", Limit: "64 MiB"})
		}
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		for _, text := range manifest.Split(files[name]) {
			apart := false
			if j.Strategy != Combined && strings.Contains(text, hookAnnotation) {
				fields, err := parseShared(text, true)
				if err != nil {
					return nil, nil, inTemplate(template, err)
				}
				apart = model.Field(fields, "metadata", "annotations", hookAnnotation) != nil
			}
			objects, err := j.parse(template, text, apart && j.Strategy == NoHooks)
			if err != nil {
				return nil, nil, err
			}
			if len(objects) > 0 {
				out.texts = append(out.texts, text)
			}
			if apart {
				hooks = append(hooks, objects...)
			} else {
				manifests = append(manifests, objects...)
			}
		}
	}
	return manifests, hooks, nil
}

func (j *job) throughChain(objects []Object) ([]Object, []IdlePatch, error) {
	if err := checkStream(objects); err != nil {
		return nil, nil, err
	}
	var idle []IdlePatch
	for i, renderer := range j.PostRenderers {
		settings, field := model.Map(renderer, "kustomize"), model.Path{"spec", "postRenderers", i, "kustomize"}
		if settings == nil {
			continue
		}
		patched := kustomize.PatchInWorker(bodiesOf(objects), settings)
		if failure := patched.Failure; failure != nil {
			failure.Path, failure.Message = field.With(failure.Path...), "post-renderer: "+failure.Message
			if j.Strategy != Combined && strings.Contains(failure.Message, "no resource matches") {
				failure.Help = "hooks and other objects are not post-rendered together here; give the patch a target"
			}
			return nil, nil, failure
		}
		before := objects
		objects = make([]Object, len(patched.Objects))
		for k, result := range patched.Objects {
			objects[k] = before[result.Index]
			objects[k].Body = result.Fields
			for _, patch := range result.Patches {
				objects[k].Patches = append(slices.Clip(objects[k].Patches), field.With(patch...))
			}
		}
		for _, patch := range patched.Idle {
			patch.Path = field.With(patch.Path...)
			idle = append(idle, IdlePatch{IdlePatch: patch})
		}
	}
	for i, object := range objects {
		annotated := withMetadata(object.Body, "annotations", j.Annotations)
		objects[i].Body = withMetadata(annotated, "labels", j.Labels, j.originLabels())
	}
	return objects, idle, nil
}

func bodiesOf(objects []Object) []map[string]any {
	bodies := make([]map[string]any, len(objects))
	for i, object := range objects {
		bodies[i] = object.Body
	}
	return bodies
}

// checkStream refuses what kustomize's resource map refuses.
func checkStream(objects []Object) error {
	seen := map[model.Ref]string{}
	for _, object := range objects {
		ref := model.RefOf(object.Body)
		var err error
		id := ref
		if clusterScoped, _ := kube.Scope(ref.Group(), ref.Kind); clusterScoped || id.Namespace == "default" {
			id.Namespace = ""
		}
		switch earlier, repeated := seen[id]; {
		case ref.Kind == "":
			err = manifest.Failuref("its output has a document with no kind")
		case ref.Name == "":
			err = manifest.Failuref("its %s has no metadata.name, which Flux's post-renderer refuses", ref.Kind)
		case ref.APIVersion == "":
			err = manifest.Failuref("its %s has no apiVersion", ref)
		case repeated:
			err = manifest.Failuref("%s is also made by %s, which Flux's post-renderer refuses", ref, earlier)
		case !isMapOrNull(object.Body, "labels") || !isMapOrNull(object.Body, "annotations"):
			err = manifest.Failuref("the labels or annotations of its %s are not a mapping", ref)
		}
		if err != nil {
			return inTemplate(object.Template, err)
		}
		seen[id] = object.Template
	}
	return nil
}

func isMapOrNull(fields map[string]any, section string) bool {
	value := model.Field(fields, "metadata", section)
	_, isMap := value.(map[string]any)
	return isMap || value == nil
}

func (j *job) originLabels() map[string]string {
	return map[string]string{model.HelmGroup + "/name": j.Owner.Name, model.HelmGroup + "/namespace": j.Owner.Namespace}
}

// withMetadata returns the manifest with more labels or annotations.
func withMetadata(fields map[string]any, section string, additions ...map[string]string) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, model.Map(fields, "metadata", section))
	for _, addition := range additions {
		for key, value := range addition {
			merged[key] = value
		}
	}
	if len(merged) == 0 {
		return fields
	}
	return model.Set(fields, model.PathOf("metadata", section), merged)
}

func firstSelected(target types.Selector, objects []Object) model.Ref {
	selector, err := jsondiff.NewSelectorRegex(&jsondiff.Selector{
		Group: target.Group, Version: target.Version, Kind: target.Kind, Name: target.Name, Namespace: target.Namespace,
		AnnotationSelector: target.AnnotationSelector, LabelSelector: target.LabelSelector,
	})
	for _, object := range objects {
		if err == nil && selector.MatchUnstructured(&unstructured.Unstructured{Object: object.Body}) {
			return model.RefOf(object.Body)
		}
	}
	return model.Ref{}
}

func idleInBoth(first, second []IdlePatch) []IdlePatch {
	var both []IdlePatch
	for _, patch := range second {
		if at := slices.IndexFunc(first, func(other IdlePatch) bool { return slices.Equal(other.Path, patch.Path) }); at >= 0 {
			patch.Hook = cmp.Or(patch.Hook, first[at].Hook)
			both = append(both, patch)
		}
	}
	return both
}
