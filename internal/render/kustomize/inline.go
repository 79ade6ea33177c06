package kustomize

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/tree"
	"github.com/gitlint/gitlint/internal/worker"
)

const indexAnnotation = "internal.config.kubernetes.io/gitlint-index"

// Patched is the output of Patch.
type Patched struct {
	Objects []PatchedObject
	// Idle has paths from the settings' top.
	Idle []IdlePatch
	// Failure has such a Path too.
	Failure *manifest.Failure
	Stopped bool
}

// Transient implements memo.Transient.
func (p *Patched) Transient() bool { return p.Stopped }

// PatchedObject is an object that survived the patches.
type PatchedObject struct {
	Fields manifest.Body
	// Index is its place in the input.
	Index int
	// Patches leads from the settings' top to each patch that selected it.
	Patches []model.Path
}

type patchOrder struct{ Object, Settings manifest.Body }

// Patch applies the patches and images of a post-renderer's settings to an object. The result is
// shared and must not be changed.
func (b *Builder) Patch(ctx context.Context, object, settings map[string]any) (*Patched, error) {
	patched, err := memo.Do(b.Memo, cache.KeyOf("patch", manifest.Digest(object), manifest.Digest(settings)), nil, func(*memo.Recorder) (*Patched, error) {
		if err := b.Slots.Take(ctx); err != nil {
			return nil, err
		}
		defer b.Slots.Free()
		patched, err := patchJob.Run(ctx, manifest.Limits(b.Timeout), &patchOrder{object, settings}, nil)
		if failure := manifest.Stopped("the build", err); failure != nil {
			return &Patched{Failure: failure, Stopped: true}, nil
		}
		return patched, err
	})
	if err == nil && patched.Failure != nil {
		return nil, patched.Failure
	}
	return patched, err
}

func patchInWorker(o *patchOrder, _ func(worker.None) *worker.None) *Patched {
	return PatchInWorker([]map[string]any{o.Object}, o.Settings)
}

// PatchInWorker is Patch for code that runs in a worker already.
func PatchInWorker(objects []map[string]any, settings map[string]any) *Patched {
	var stream []byte
	for i, fields := range objects {
		data, err := json.Marshal(model.Set(fields, model.PathOf("metadata", "annotations", indexAnnotation), strconv.Itoa(i)))
		if err != nil {
			return &Patched{Failure: manifest.FailureOf(err)}
		}
		stream = append(append(append(stream, "---\n"...), data...), '\n')
	}
	spec := map[string]any{}
	for _, field := range []string{listAny, listMerge, listJSON, "images"} {
		if settings[field] != nil {
			spec[field] = settings[field]
		}
	}
	j := newJob(order{Dir: ".", Spec: spec}, tree.Memory(map[string][]byte{"input.yaml": stream}), func(question) *answer { return &answer{Missing: true} })
	built, marked, failure := j.output(j.marked)
	if failure != nil {
		failure.File, failure.Line, failure.Column = "", 0, 0
		failure.Path = slices.Clone(failure.Path[min(1, len(failure.Path)):])
		return &Patched{Failure: failure}
	}
	patched := &Patched{Idle: j.idlePatches(built)}
	for i := range patched.Idle {
		patched.Idle[i].Path = patched.Idle[i].Path[1:]
	}
	for _, body := range marked {
		if !isKustomizationFile(model.RefOf(body)) {
			patched.Objects = append(patched.Objects, j.unmarked(body))
		}
	}
	return patched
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
