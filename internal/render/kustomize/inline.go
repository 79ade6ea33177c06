package kustomize

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/memo"
	"github.com/gitlint/gitlint/internal/tree"
)

const indexAnnotation = "internal.config.kubernetes.io/gitlint-index"

// Patched is the output of Patch.
type Patched struct {
	Objects []PatchedObject
	// Idle has paths from the settings' top.
	Idle []IdlePatch
}

// PatchedObject is an object that survived the patches.
type PatchedObject struct {
	Fields map[string]any
	// Index is its place in the input.
	Index int
	// Patches leads from the settings' top to each patch that selected it.
	Patches []model.Path
}

// Patch applies the patches and images of a post-renderer's settings to objects. A failure's Path
// leads from the settings' top.
func Patch(ctx context.Context, objects []map[string]any, settings map[string]any, timeout time.Duration) (*Patched, *manifest.Failure) {
	var stream []byte
	for i, fields := range objects {
		data, err := json.Marshal(model.Set(fields, model.PathOf("metadata", "annotations", indexAnnotation), strconv.Itoa(i)))
		if err != nil {
			return nil, manifest.FailureOf(err)
		}
		stream = append(append(append(stream, "---\n"...), data...), '\n')
	}
	spec := map[string]any{}
	for _, field := range []string{listAny, listMerge, listJSON, "images"} {
		if settings[field] != nil {
			spec[field] = settings[field]
		}
	}
	request := Request{Artifact: artifact.Foreign(tree.Memory(map[string][]byte{"input.yaml": stream})), Dir: ".", Spec: spec}
	w := &world{ctx: ctx, artifact: request.Artifact}
	j := &job{Request: request, files: newMounts(w, memo.NewRecorder(w.answer), timeout)}
	built, marked, failure := j.output(j.marked)
	if failure != nil {
		failure.File, failure.Line, failure.Column = "", 0, 0
		failure.Path = slices.Clone(failure.Path[min(1, len(failure.Path)):])
		return nil, failure
	}
	patched := &Patched{Idle: j.idlePatches(built)}
	for i := range patched.Idle {
		patched.Idle[i].Path = patched.Idle[i].Path[1:]
	}
	for _, object := range marked {
		patched.Objects = append(patched.Objects, j.unmarked(object.Body))
	}
	return patched, nil
}

func (j *job) unmarked(fields map[string]any) PatchedObject {
	object := PatchedObject{Fields: fields}
	for _, p := range j.top.patches() {
		selected := false
		for document := range max(len(j.patchDocuments(p)), 1) {
			selected = manifest.TakeAnnotation(fields, markOf(p, document)) != "" || selected
		}
		if selected {
			object.Patches = append(object.Patches, p.textField())
		}
	}
	if index, err := strconv.Atoi(manifest.TakeAnnotation(fields, indexAnnotation)); err == nil {
		object.Index = index
	}
	return object
}
