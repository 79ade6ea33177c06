package kustomize

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
	kfile "github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// patch is one entry of patches, patchesStrategicMerge or patchesJson6902.
type patch struct {
	in *kustomization
	// field is the list and the index.
	field model.Path
	types.Patch
}

const (
	listMerge = "patchesStrategicMerge"
	listAny   = "patches"
	listJSON  = "patchesJson6902"
)

func (p patch) id() string { return fmt.Sprint(p.in.dir, p.field) }

// positions has the index of each patch, by its id.
func positions(patches []patch) map[string]int {
	position := map[string]int{}
	for i, p := range patches {
		position[p.id()] = i
	}
	return position
}

func (p patch) textField() model.Path {
	if p.field[0] == listMerge {
		return p.field
	}
	return p.field.With("patch")
}

// patches are in the order in which kustomize applies them.
//
//nolint:staticcheck // Deprecated fields still work in Flux.
func (k *kustomization) patches() []patch {
	var all []patch
	for i, entry := range k.PatchesStrategicMerge {
		p := patch{in: k, field: model.Path{listMerge, i}}
		if text := string(entry); kfile.IsInline(text) {
			p.Patch.Patch = text
		} else {
			p.Path = text
		}
		all = append(all, p)
	}
	add := func(list string, entries []types.Patch) {
		for i, entry := range entries {
			all = append(all, patch{in: k, field: model.Path{list, i}, Patch: entry})
		}
	}
	add(listAny, k.Patches)
	add(listJSON, k.PatchesJson6902)
	return all
}

// patchChange gives the patches that take one patch's place in a further run.
type patchChange func(patch) []types.Patch

//nolint:staticcheck // Deprecated fields still work in Flux.
func (k *kustomization) withPatches(change patchChange) types.Kustomization {
	changed := k.Kustomization
	changed.PatchesStrategicMerge, changed.Patches, changed.PatchesJson6902 = nil, nil, nil
	for _, p := range k.patches() {
		for _, entry := range change(p) {
			switch p.field[0] {
			case listMerge:
				changed.PatchesStrategicMerge = append(changed.PatchesStrategicMerge, types.PatchStrategicMerge(entry.Path+entry.Patch))
			case listAny:
				changed.Patches = append(changed.Patches, entry)
			default:
				changed.PatchesJson6902 = append(changed.PatchesJson6902, entry)
			}
		}
	}
	return changed
}

func (j *job) allPatches() []patch {
	var all []patch
	for _, k := range j.files.inOrder(j.top) {
		all = append(all, k.patches()...)
	}
	return all
}

// IdlePatch is a patch whose target selects nothing. Without File, Path is in the Flux object.
type IdlePatch struct {
	File   string
	Path   model.Path
	Target types.Selector
}

const maxIdleProbes = 6

var probeMark = regexp.MustCompile(`gitlint-probe-(\d+)`)

// idlePatches finds the patches whose targets select nothing. A target that selects nothing in the
// output is only a suspect, since objects are renamed, labelled and deleted on the way. Unless no object
// ever fits it (outOfReach), the build runs again with each suspect replaced by a patch that fails on
// any object. A failure clears one suspect, and if the build passes, all that are left are idle.
func (j *job) idlePatches(built resmap.ResMap, outOfReach func(patch) bool) []IdlePatch {
	renames := slices.ContainsFunc(j.files.inOrder(j.top), func(k *kustomization) bool { return k.NamePrefix+k.NameSuffix != "" })
	suspects := slices.DeleteFunc(j.allPatches(), func(p patch) bool {
		return p.Target == nil || artifactName(p.in.file) == "" || selects(built, *p.Target, renames)
	})
	for range maxIdleProbes {
		if !slices.ContainsFunc(suspects, func(p patch) bool { return !outOfReach(p) }) {
			return describeIdle(suspects)
		}
		position := positions(suspects)
		_, err := j.run(func(p patch) []types.Patch {
			if at, isSuspect := position[p.id()]; isSuspect {
				return []types.Patch{{Target: p.Target, Patch: fmt.Sprintf(`[{"op":"remove","path":"/gitlint-probe-%d/x"}]`, at)}}
			}
			return []types.Patch{p.Patch}
		})
		if err == nil {
			return describeIdle(suspects)
		}
		mark := probeMark.FindStringSubmatch(err.Error())
		if mark == nil {
			break
		}
		at, err := strconv.Atoi(mark[1])
		if err != nil || at >= len(suspects) {
			break
		}
		suspects = slices.Delete(suspects, at, at+1)
	}
	return describeIdle(slices.DeleteFunc(suspects, func(p patch) bool { return !outOfReach(p) }))
}

func (j *job) matchedPatches(idle []IdlePatch) []IdlePatch {
	targeted := slices.DeleteFunc(j.allPatches(), func(p patch) bool { return p.Target == nil })
	isIdle := map[string]bool{}
	for _, p := range idle {
		isIdle[p.File+p.Path.String()] = true
	}
	return slices.DeleteFunc(describeIdle(targeted), func(p IdlePatch) bool { return p.File == "" || isIdle[p.File+p.Path.String()] })
}

func selects(built resmap.ResMap, target types.Selector, renames bool) bool {
	if renames && target.Name != "" {
		target.Name = ".*(?:" + target.Name + ").*"
	}
	selected, err := built.Select(target)
	return err != nil || len(selected) > 0
}

func describeIdle(patches []patch) []IdlePatch {
	var idle []IdlePatch
	for _, p := range patches {
		field, inFlux := p.in.inFlux(p.field.With("target"))
		if p.Target.Name != "" {
			field = field.With("name")
		}
		found := IdlePatch{Path: field, Target: *p.Target}
		if !inFlux {
			found.File = artifactName(p.in.file)
		}
		idle = append(idle, found)
	}
	return idle
}

// DescribeTarget spells a selector as "kind=Job name=sync".
func DescribeTarget(target types.Selector) string {
	var parts []string
	for _, field := range [][2]string{
		{"group", target.Group}, {"version", target.Version}, {"kind", target.Kind}, {"namespace", target.Namespace},
		{"name", target.Name}, {"labelSelector", target.LabelSelector}, {"annotationSelector", target.AnnotationSelector},
	} {
		if field[1] != "" {
			parts = append(parts, field[0]+"="+field[1])
		}
	}
	return strings.Join(parts, " ")
}

// Patched is the output of PatchInWorker.
type Patched struct {
	Objects []PatchedObject
	// Idle has paths from the settings' top.
	Idle []IdlePatch
	// Failure has such a Path too.
	Failure *manifest.Failure
}

// PatchedObject is an object that survived the patches.
type PatchedObject struct {
	Fields manifest.Body
	// Index is its place in the input.
	Index int
	// Patches leads from the settings' top to each patch that selected it.
	Patches []model.Path
}

// PatchInWorker applies the patches and images of a post-renderer's settings to objects. Only a worker may call it.
func PatchInWorker(objects []map[string]any, settings map[string]any) *Patched {
	// Each object gets a file that is named by its index.
	o, files := workerRequest{Dir: ".", Spec: map[string]any{}, Only: []string{}}, map[string][]byte{}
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
		o.Only, files[name] = append(o.Only, name), data
		declared[path.Join(artifactMount, name)] = []declaration{{model.RefOf(fields), object.GetLabels(), object.GetAnnotations(), nil}}
	}
	j := newJob(o, tree.Memory(files), func([]question) *[]*reply { return &[]*reply{{Missing: true}} })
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
			return &Patched{
				Failure: &manifest.Failure{Unchecked: true, Message: "cannot tell which object the patches made into " + model.RefOf(object.Body).String()},
			}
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
