package helm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa/jsondiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// postRender does what follows the templates: the post-renderers, Flux's labels, and the split
// into hooks and manifests. Flux passes every object through kustomize for its labels; here only
// patches do, and the rest get kustomize's checks directly.
func (j *job) postRender(files map[string]string, out *pass) error {
	manifests, hooks, err := j.readOutput(files, out)
	if err != nil {
		return err
	}
	streams := [][]Object{manifests, hooks}
	if j.Strategy == NoHooks {
		streams, out.objects = streams[:1], hooks
	}
	first := true
	for _, stream := range streams {
		if len(stream) == 0 {
			continue
		}
		patched, idle, err := j.throughChain(stream)
		if err != nil {
			return err
		}
		if !first {
			idle = idleInBoth(out.idle, idle)
		}
		out.objects, out.idle, first = append(out.objects, patched...), idle, false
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
func (j *job) readOutput(files map[string]string, out *pass) (manifests, hooks []Object, err error) {
	size := 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if size += len(files[name]); size > maxOutputBytes {
			return nil, nil, inTemplate(inChart(name), &model.LimitError{What: "the release's output", Limit: "64 MiB"})
		}
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		for _, text := range manifest.Split(files[name]) {
			documents, apart, err := j.readDocument(text)
			if err != nil {
				return nil, nil, inTemplate(inChart(name), err)
			}
			if len(documents) > 0 {
				out.texts = append(out.texts, text)
			}
			for _, parsed := range documents {
				object := Object{Body: parsed.fields, SchemaDigest: parsed.schemaDigest, Template: inChart(name)}
				if apart {
					hooks = append(hooks, object)
				} else {
					manifests = append(manifests, object)
				}
			}
		}
	}
	return manifests, hooks, nil
}

func (j *job) readDocument(text string) (documents []document, apart bool, err error) {
	if j.Strategy != Combined && strings.Contains(text, hookAnnotation) {
		fields, err := parseShared(text, true)
		if err != nil {
			return nil, false, err
		}
		apart = model.Field(fields, "metadata", "annotations", hookAnnotation) != nil
	}
	documents, err = j.parse(text, apart && j.Strategy == NoHooks)
	return documents, apart, err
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
		bodies := make([]map[string]any, len(objects))
		for k, object := range objects {
			bodies[k] = object.Body
		}
		patched := kustomize.PatchInWorker(bodies, settings)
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
		objects[i].Body = withMetadata(withMetadata(object.Body, "annotations", j.Annotations), "labels", j.Labels, j.originLabels())
	}
	return objects, idle, nil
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
		case model.Field(map[string]any(object.Body), "metadata", "name") == nil || ref.Name == "":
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
