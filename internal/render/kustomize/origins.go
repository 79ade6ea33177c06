package kustomize

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/tree"
)

// origin is where an object enters a build.
type origin struct {
	// file is a mounted path. For a generated object it is the generator's.
	file      string
	generated bool
	declared  model.Ref
	// expected has the namespace, prefixes and suffixes of the kustomizations above.
	expected model.Ref
}

// origins finds the origin of each object of the output. kustomize can track that, at a cost that
// grows with the cube of the patches, so it is asked only where order and names leave a doubt.
func (j *job) origins(built []model.Ref) []origin {
	declared, whole := j.accumulate(j.top, nil)
	// kustomize keeps the order in which it reads, and nothing but generators adds an object.
	if whole && len(declared) == len(built) && j.top.SortOptions == nil {
		return declared
	}
	if found, certain := matchByName(built, declared); whole && certain {
		return found
	}
	return j.tracked(built, declared)
}

// accumulate appends a kustomization's objects in kustomize's order, as if no patch deleted any.
// whole is false where it cannot tell what a generator does.
func (j *job) accumulate(k *kustomization, all []origin) (_ []origin, whole bool) {
	whole = len(k.Generators) == 0
	for _, entry := range slices.Concat(k.Resources, k.Bases) { //nolint:staticcheck // Deprecated fields still work in Flux.
		name := path.Join(k.dir, entry)
		if path.IsAbs(entry) {
			name = path.Clean(entry)
		}
		if base := j.files.kustomizations[name]; base != nil {
			own, known := j.accumulate(base, nil)
			all, whole = append(all, own...), whole && known
		}
		for _, ref := range j.declarations(name) {
			all = append(all, origin{file: name, declared: ref, expected: ref})
		}
	}
	for _, g := range k.generators() {
		made := origin{file: k.file, generated: true, declared: g.ref, expected: g.ref}
		switch g.behavior {
		case types.BehaviorMerge:
		case types.BehaviorReplace:
			named := indexesOf(all, func(o origin) bool {
				return o.declared.Kind == g.ref.Kind && (o.declared.Name == g.ref.Name || o.expected.Name == g.ref.Name)
			})
			if whole = whole && len(named) == 1; whole {
				made.expected = all[named[0]].expected
				all[named[0]] = made
			}
		default:
			all = append(all, made)
		}
	}
	for _, entry := range k.Components {
		known := false
		if component := j.files.kustomizations[path.Join(k.dir, entry)]; component != nil {
			all, known = j.accumulate(component, all)
		}
		whole = whole && known
	}
	for i := range all {
		ref := &all[i].expected
		ref.Namespace, ref.Name = cmp.Or(k.Namespace, ref.Namespace), k.NamePrefix+ref.Name+k.NameSuffix
	}
	return all, whole
}

func indexesOf(origins []origin, test func(origin) bool) []int {
	var indexes []int
	for i, o := range origins {
		if test(o) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// matchByName gives each object the one origin that has its name. An object that a patch has renamed
// gets the one origin of its kind that is left.
func matchByName(built []model.Ref, declared []origin) (found []origin, certain bool) {
	found, left := make([]origin, len(built)), slices.Clone(declared)
	for _, fits := range []func(origin, model.Ref) bool{origin.names, func(origin, model.Ref) bool { return true }} {
		for i, ref := range built {
			if found[i].file != "" {
				continue
			}
			switch fitting := indexesOf(left, func(o origin) bool { return o.declared.Kind == ref.Kind && fits(o, ref) }); len(fitting) {
			case 0:
			case 1:
				found[i], left[fitting[0]] = left[fitting[0]], origin{}
			default:
				return nil, false
			}
		}
	}
	return found, !slices.Contains(found, origin{})
}

func (o origin) names(ref model.Ref) bool {
	const hashLength = len("-0123456789")
	rest, starts := strings.CutPrefix(ref.Name, o.expected.Name)
	return starts && (rest == "" || o.generated && len(rest) == hashLength) && ref.Group() == o.expected.Group() &&
		(ref.Namespace == "" || ref.Namespace == o.expected.Namespace)
}

// tracked builds again with kustomize's origin annotations.
func (j *job) tracked(built []model.Ref, declared []origin) []origin {
	own := j.top.BuildMetadata
	j.top.BuildMetadata = append(slices.Clip(own), types.OriginAnnotations)
	again, err := j.run(nil)
	j.top.BuildMetadata = own
	found := make([]origin, len(built))
	for i, ref := range built {
		candidates := declared
		// The annotation itself can trip a patch, and a patch can remove it. Names must do then.
		if err == nil && again.Size() == len(built) {
			if tracked, err := again.GetByIndex(i).GetOrigin(); err == nil && tracked != nil && !strings.HasSuffix(tracked.ConfiguredBy.Kind, "Transformer") {
				file := path.Join(j.top.dir, filepath.ToSlash(cmp.Or(tracked.Path, tracked.ConfiguredIn)))
				found[i] = origin{file: file, generated: tracked.Path == ""}
				candidates = slices.DeleteFunc(slices.Clone(declared), func(o origin) bool { return o.file != file })
			}
		}
		refs := make([]model.Ref, len(candidates))
		for k, o := range candidates {
			refs[k] = o.declared
		}
		if at := closest(ref, refs); at >= 0 {
			found[i] = candidates[at]
		}
	}
	return found
}

// declarations lists the objects of a file. It gives nil for a folder.
func (j *job) declarations(file string) []model.Ref {
	refs, found := j.files.declared[file]
	if !found && j.files.kind(file) == tree.File {
		if data, err := j.files.read(file); err == nil {
			refs = declaredIn(string(data))
		}
		j.files.declared[file] = refs
	}
	return refs
}

// A worker keeps these from one build to the next, since overlays share most of their files.
var workerDeclarations = memo.NewLRU[cache.Key, []model.Ref](4 << 20)

// declaredIn lists the objects of a text in kustomize's order. A text that does not parse has none,
// and the build says why.
func declaredIn(text string) []model.Ref {
	key := cache.KeyOf(text)
	refs, known := workerDeclarations.Get(key)
	if known {
		return refs
	}
	if manifest.InKustomize(func() error {
		nodes, err := provider.NewDepProvider().GetResourceFactory().RNodesFromBytes([]byte(text))
		for _, node := range nodes {
			refs = append(refs, model.Ref{APIVersion: node.GetApiVersion(), Kind: node.GetKind(), Namespace: node.GetNamespace(), Name: node.GetName()})
		}
		return err
	}) != nil {
		refs = nil
	}
	workerDeclarations.Put(key, refs, 200*(len(refs)+1))
	return refs
}

// closest picks the declaration that became ref, which may have gained a prefix, a suffix or
// another namespace on the way. It gives -1 if none has the kind.
func closest(ref model.Ref, declared []model.Ref) int {
	scores := make([]int, len(declared))
	for i, candidate := range declared {
		if candidate.Kind != ref.Kind {
			continue
		}
		scores[i] = 1
		if strings.Contains(ref.Name, candidate.Name) {
			scores[i] += 4 * len(candidate.Name)
		}
		if candidate.Namespace == ref.Namespace {
			scores[i]++
		}
		if candidate.Group() == ref.Group() {
			scores[i]++
		}
	}
	if len(scores) == 0 || slices.Max(scores) == 0 {
		return -1
	}
	return slices.Index(scores, slices.Max(scores))
}
