package kustomize

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/model"
	kfile "github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// patch is one entry of patches, patchesStrategicMerge or patchesJson6902.
type patch struct {
	in *kustomization
	// field is the list and the index.
	field model.Path
	types.Patch
	// path points at the entry's file name, and text is its inline text.
	path *string
	text string
}

const (
	listMerge = "patchesStrategicMerge"
	listAny   = "patches"
	listJSON  = "patchesJson6902"
)

func (p patch) id() string { return fmt.Sprint(p.in.dir, p.field) }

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
			p.text, p.Patch.Patch = text, text
		} else {
			p.path, p.Path = (*string)(&k.PatchesStrategicMerge[i]), text
		}
		all = append(all, p)
	}
	add := func(list string, entries []types.Patch) {
		for i, entry := range entries {
			p := patch{in: k, field: model.Path{list, i}, Patch: entry, text: entry.Patch}
			if entry.Path != "" {
				p.path = &entries[i].Path
			}
			all = append(all, p)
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

// idlePatches takes as suspects the targets that select nothing in the output. Those that are out of
// reach are idle. Since objects are renamed, labelled and deleted on the way, it then builds with each
// other suspect replaced by a patch that fails on any object: those of a build that passes are idle.
func (j *job) idlePatches(built resmap.ResMap, outOfReach func(patch) bool) []IdlePatch {
	renames := slices.ContainsFunc(j.files.inOrder(j.top), func(k *kustomization) bool { return k.NamePrefix+k.NameSuffix != "" })
	suspects := slices.DeleteFunc(j.allPatches(), func(p patch) bool {
		return p.Target == nil || artifactName(p.in.file) == "" || selects(built, *p.Target, renames)
	})
	for range maxIdleProbes {
		if !slices.ContainsFunc(suspects, func(p patch) bool { return !outOfReach(p) }) {
			return describeIdle(suspects)
		}
		_, err := j.run(func(p patch) []types.Patch {
			if at := slices.IndexFunc(suspects, func(s patch) bool { return s.id() == p.id() }); at >= 0 {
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
	return slices.DeleteFunc(describeIdle(targeted), func(p IdlePatch) bool {
		return p.File == "" || slices.ContainsFunc(idle, func(other IdlePatch) bool { return other.File == p.File && slices.Equal(other.Path, p.Path) })
	})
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
