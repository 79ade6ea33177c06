package kustomize

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/worker"
)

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
	patched, err := memo.Do(b.Memo, cache.KeyOf("patch", cache.Digest(object), cache.Digest(settings)), nil, func(*memo.Recorder) (*Patched, error) {
		patched, err := patchJob.Run(ctx, b.Limits, &patchOrder{object, settings}, nil)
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
	// Each object gets a file that is named by its index.
	o, inputs := order{Dir: ".", Spec: map[string]any{}, Only: []string{}}, map[string][]byte{}
	for _, field := range []string{listAny, listMerge, listJSON, "images"} {
		if settings[field] != nil {
			o.Spec[field] = settings[field]
		}
	}
	declared := map[string][]declaration{}
	for i, fields := range objects {
		name, object := strconv.Itoa(i), unstructured.Unstructured{Object: fields}
		data, err := json.Marshal(fields)
		if err != nil {
			return &Patched{Failure: manifest.FailureOf(err)}
		}
		o.Only, inputs[name] = append(o.Only, name), data
		declared[path.Join(artifactMount, name)] = []declaration{{model.RefOf(fields), object.GetLabels(), object.GetAnnotations()}}
	}
	j := newJob(o, tree.Memory(inputs), func(question) *answer { return &answer{Missing: true} })
	j.files.declared = declared
	built := j.build()
	if failure := built.Failure; failure != nil {
		failure.File, failure.Line, failure.Column = "", 0, 0
		failure.Path = slices.Clone(failure.Path[min(1, len(failure.Path)):])
		return &Patched{Failure: failure}
	}
	patched, traced := &Patched{Idle: built.Idle}, built
	for i := range patched.Idle {
		patched.Idle[i].Path = patched.Idle[i].Path[1:]
	}
	if !built.hasWriters() {
		traced = j.trace()
	}
	for i, object := range built.Objects {
		index, err := strconv.Atoi(object.File)
		if err != nil {
			return &Patched{Failure: &manifest.Failure{Unchecked: true, Message: "cannot tell which object the patches made into " + model.RefOf(object.Body).String()}}
		}
		patched.Objects = append(patched.Objects, PatchedObject{Fields: object.Body, Index: index})
		if len(traced.Objects) == len(built.Objects) {
			patched.Objects[i].Patches = patchesAmong(traced.Objects[i].Writers)
		}
	}
	return patched
}

func patchesAmong(writers []Writer) []model.Path {
	var fields []model.Path
	for _, writer := range writers {
		if writer.Kind == model.WriterPatch && writer.InFlux {
			fields = append(fields, writer.Path[1:])
		}
	}
	return slices.CompactFunc(fields, slices.Equal) // A patch may have several documents.
}
