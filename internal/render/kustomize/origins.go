package kustomize

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// origin is where an object enters a build, and its way from there.
type origin struct {
	// file is a mounted path. For a generated object it is the generator's.
	file      string
	generated bool
	declared  declaration
	// ids are what the namespaces, prefixes and suffixes on its way make of it. The current one is last.
	ids    []resid.ResId
	stages []stage
}

// stage is a kustomization that an object passes, or one of its generators.
type stage struct {
	in        *kustomization
	generator model.Path
	// before and after count the object's ids around the kustomization's renaming.
	before, after int
}

type declaration struct {
	model.Ref
	labels, annotations map[string]string
	// fragile are the values that may not reach Helm as they are written.
	fragile []model.WrittenValue
}

func idOf(ref model.Ref) resid.ResId {
	group, version := resid.ParseGroupVersion(ref.APIVersion)
	return resid.NewResIdWithNamespace(resid.NewGvk(group, version, ref.Kind), ref.Name, ref.Namespace)
}

// origins finds the origin of each object of the output. kustomize can track that, at a cost that
// grows with the cube of the patches, so it is asked only where order and names leave a doubt.
// predicted is true where no patch has deleted or renamed an object.
func (j *job) origins(bodies []manifest.Body) (found []*origin, predicted bool) {
	built := make([]resid.ResId, len(bodies))
	for i, body := range bodies {
		built[i] = idOf(model.RefOf(body))
	}
	declared, whole := j.accumulate(j.top, nil)
	// kustomize keeps the order in which it reads, and nothing but generators adds an object.
	found = declared
	if len(declared) != len(built) || j.top.SortOptions != nil {
		found = matchByName(built, declared)
	}
	if !whole || len(found) != len(built) {
		return j.tracked(bodies, declared), false
	}
	return found, slices.EqualFunc(found, built, (*origin).becomes) && len(declared) == len(built)
}

// accumulate appends a kustomization's objects in kustomize's order, as if no patch deleted any.
// whole is false where it cannot tell what a generator does.
func (j *job) accumulate(k *kustomization, all []*origin) (_ []*origin, whole bool) {
	whole = len(k.Generators) == 0
	for _, entry := range slices.Concat(k.Resources, k.Bases) { //nolint:staticcheck // Deprecated fields still work in Flux.
		name := path.Join(k.dir, entry)
		if base := j.files.kustomizations[name]; base != nil {
			own, known := j.accumulate(base, nil)
			all, whole = append(all, own...), whole && known
		}
		for _, declared := range j.declarations(name) {
			all = append(all, &origin{file: name, declared: declared, ids: []resid.ResId{idOf(declared.Ref)}})
		}
	}
	for _, g := range k.generators() {
		id := idOf(g.ref)
		at := slices.IndexFunc(all, func(o *origin) bool { return slices.ContainsFunc(o.ids, id.Equals) })
		creates := g.behavior != types.BehaviorMerge && g.behavior != types.BehaviorReplace
		if creates || at < 0 {
			all, at, whole = append(all, &origin{ids: []resid.ResId{id}}), len(all), whole && creates
		}
		o := all[at]
		o.stages = append(o.stages, stage{in: k, generator: g.field})
		if o.file == "" || g.behavior == types.BehaviorReplace {
			o.file, o.generated, o.declared.Ref = k.file, true, g.ref
		}
	}
	for _, entry := range k.Components {
		known := false
		if component := j.files.kustomizations[path.Join(k.dir, entry)]; component != nil {
			all, known = j.accumulate(component, all)
		}
		whole = whole && known
	}
	for _, o := range all {
		o.pass(k)
	}
	return all, whole
}

// pass renames as kustomize does by default. The output shows whether that was right.
func (o *origin) pass(k *kustomization) {
	before, id := len(o.ids), o.ids[len(o.ids)-1]
	if k.Namespace != "" && id.Kind == "Namespace" {
		id.Name = k.Namespace
	} else if k.Namespace != "" && !id.IsClusterScoped() {
		id.Namespace = k.Namespace
	}
	o.ids = append(o.ids, id)
	if !slices.Contains([]string{"CustomResourceDefinition", "APIService", "Namespace"}, id.Kind) {
		id.Name = k.NamePrefix + id.Name
		o.ids = append(o.ids, id)
		id.Name += k.NameSuffix
		o.ids = append(o.ids, id)
	}
	o.ids = slices.Compact(o.ids)
	o.stages = append(o.stages, stage{in: k, before: before, after: len(o.ids)})
}

func (o *origin) becomes(id resid.ResId) bool {
	const hashLength = len("-0123456789")
	expected := o.ids[len(o.ids)-1]
	if o.generated && len(id.Name) == len(expected.Name)+hashLength {
		id.Name = id.Name[:len(expected.Name)]
	}
	return expected.Equals(id)
}

// matchByName gives each object the one origin that has its name. An object that a patch has renamed
// gets the one origin of its kind that is left. It gives nil where there is not just one.
func matchByName(built []resid.ResId, declared []*origin) []*origin {
	found, left := make([]*origin, len(built)), slices.Clone(declared)
	for _, fits := range []func(*origin, resid.ResId) bool{(*origin).becomes, func(o *origin, id resid.ResId) bool { return o.declared.Kind == id.Kind }} {
		for i, id := range built {
			fitting := func(o *origin) bool { return o != nil && fits(o, id) }
			if at := slices.IndexFunc(left, fitting); found[i] == nil && at >= 0 {
				found[i], left[at] = left[at], nil
				if slices.ContainsFunc(left, fitting) {
					return nil
				}
			}
		}
	}
	if slices.Contains(found, nil) {
		return nil
	}
	return found
}

// tracked builds again with kustomize's origin annotations, which name each object's file.
func (j *job) tracked(bodies []manifest.Body, declared []*origin) []*origin {
	own := j.top.BuildMetadata
	j.top.BuildMetadata = append(slices.Clip(own), types.OriginAnnotations)
	again, err := j.run(j.markedIfRenaming)
	j.top.BuildMetadata = own
	var anyStage []stage
	for _, k := range j.files.inOrder(j.top) {
		anyStage = append(anyStage, stage{in: k})
	}
	found := make([]*origin, len(bodies))
	for i, body := range bodies {
		candidates, former := declared, []string(nil)
		found[i] = &origin{stages: anyStage}
		// The annotation itself can trip a patch, and a patch can remove it. Names must do then.
		if err == nil && again.Size() == len(bodies) {
			former = formerNames(again.GetByIndex(i))
			if tracked, err := again.GetByIndex(i).GetOrigin(); err == nil && tracked != nil &&
				!strings.HasSuffix(tracked.ConfiguredBy.Kind, "Transformer") {
				found[i].file, found[i].generated = path.Join(j.top.dir, filepath.ToSlash(cmp.Or(tracked.Path, tracked.ConfiguredIn))), tracked.Path == ""
				candidates = slices.DeleteFunc(slices.Clone(declared), func(o *origin) bool { return o.file != found[i].file })
			}
		}
		found[i] = cmp.Or(closest(model.RefOf(body), former, candidates), found[i])
	}
	return found
}

// formerNames reads the marks that markedIfRenaming has left on an object.
func formerNames(object *resource.Resource) (names []string) {
	body, err := object.Map()
	if err != nil {
		return nil
	}
	for _, fields := range []map[string]any{body, model.Map(body, "metadata", "annotations")} {
		for key, name := range fields {
			if strings.HasPrefix(key, tracePrefix) {
				names = append(names, model.Text(name))
			}
		}
	}
	return names
}

// closest picks the origin of the object's kind that had one of its former names, or else the one
// whose name is most like the object's. It is nil where none has that kind.
func closest(ref model.Ref, former []string, candidates []*origin) (best *origin) {
	const sameID, renamed = 1 << 16, 1 << 17
	highest := 0
	for _, candidate := range candidates {
		score := 1
		if candidate.becomes(idOf(ref)) {
			score = sameID
		} else if strings.Contains(ref.Name, candidate.declared.Name) {
			score += len(candidate.declared.Name)
		}
		if slices.ContainsFunc(candidate.ids, func(id resid.ResId) bool { return slices.Contains(former, id.Name) }) {
			score += renamed
		}
		if candidate.declared.Kind == ref.Kind && score > highest {
			best, highest = candidate, score
		}
	}
	return best
}

// workerDeclarations has those of each file's content, since the overlays of a fleet read the same bases.
var workerDeclarations = cache.NewLRU[cache.Key, []declaration](16 << 20)

// declarationBytes is about the room that one takes.
const declarationBytes = 512

// declarations lists the objects of a file. It gives nil for a folder.
func (j *job) declarations(file string) []declaration {
	refs, found := j.files.declared[file]
	if !found && j.files.kind(file) == tree.File {
		if data, err := j.files.read(file); err == nil {
			key := cache.KeyOfData(data)
			if refs, found = workerDeclarations.Get(key); !found {
				refs = declaredIn(string(data))
				workerDeclarations.Put(key, refs, declarationBytes*(1+len(refs))+len(data)/16)
			}
		}
		j.files.declared[file] = refs
	}
	return refs
}

// declaredIn lists the objects of a text in kustomize's order. A text that does not parse has none,
// and the build says why.
func declaredIn(text string) []declaration {
	var refs []declaration
	err := manifest.InKustomize(func() error {
		nodes, err := provider.NewDepProvider().GetResourceFactory().RNodesFromBytes([]byte(text))
		for _, node := range nodes {
			ref := model.Ref{APIVersion: node.GetApiVersion(), Kind: node.GetKind(), Namespace: node.GetNamespace(), Name: node.GetName()}
			refs = append(refs, declaration{ref, node.GetLabels(), node.GetAnnotations(), fragileValues(node)})
		}
		return err
	})
	if err != nil {
		return nil
	}
	return refs
}

var (
	versionKey = regexp.MustCompile(`^(tag|version)$|[a-z](Tag|Version)$`)
	// trailingZero matches a version that YAML reads as a number with fewer digits.
	trailingZero = regexp.MustCompile(`^\d+\.\d*0$`)
)

// fragileValues lists the nulls below spec.values, which a patch takes for itself, and the versions that lose a zero.
func fragileValues(document *yaml.RNode) []model.WrittenValue {
	var found []model.WrittenValue
	var visit func(node *yaml.Node, key []string)
	visit = func(node *yaml.Node, key []string) {
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			name, value := node.Content[i].Value, node.Content[i+1]
			switch {
			case value.Kind == yaml.MappingNode:
				visit(value, append(key, name))
			case value.Tag == yaml.NodeTagNull && value.Value != "":
				found = append(found, model.WrittenValue{Key: append(slices.Clone(key), name), Text: "null"})
			case value.Tag == yaml.NodeTagFloat && versionKey.MatchString(name) && trailingZero.MatchString(value.Value):
				found = append(found, model.WrittenValue{Key: append(slices.Clone(key), name), Text: value.Value})
			}
		}
	}
	if spec := document.Field("spec"); spec != nil && spec.Value.Field("values") != nil {
		visit(spec.Value.Field("values").Value.YNode(), nil)
	}
	return found
}

// misread lists the fragile values of a HelmRelease and its patches that the build's output lacks or has shortened.
func (j *job) misread(o *origin, body manifest.Body, selects func(target, stage) bool) []model.WrittenValue {
	if !model.RefOf(body).Is(model.HelmGroup, "HelmRelease") {
		return nil
	}
	written := slices.Clone(o.declared.fragile)
	for _, s := range o.stages {
		for _, t := range j.targets(s.in) {
			if t.fragile != nil && s.generator == nil && selects(t, s) {
				written = append(written, t.fragile...)
			}
		}
	}
	return slices.DeleteFunc(written, func(value model.WrittenValue) bool {
		built, found := model.PathOf(value.Key...).Get(model.Field(body["spec"], "values"))
		if value.Text == "null" {
			return found
		}
		_, isText := built.(string)
		return isText || fmt.Sprint(built) != strings.TrimSuffix(strings.TrimRight(value.Text, "0"), ".")
	})
}
