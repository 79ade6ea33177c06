package kustomize

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	kfile "github.com/gitlint/gitlint/internal/syntax/kustomization"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// kustomization is one kustomization file of a build. Paths are mounted ones.
type kustomization struct {
	types.Kustomization
	dir, file string
	// own is what the file itself says; the top one also has Flux's fields after that.
	own       types.Kustomization
	generated bool
	localised bool
	// targets are made on first use.
	targets []target
}

func (k *kustomization) references() []kfile.Reference {
	// kustomize takes a plugin entry that does not parse for a path, and may then clone it.
	return slices.DeleteFunc(kfile.References(&k.Kustomization), func(ref kfile.Reference) bool {
		return ref.Role == kfile.Plugin && kfile.IsInline(*ref.Entry) && !remoteLike.MatchString(*ref.Entry)
	})
}

// generator is an entry of configMapGenerator or secretGenerator.
type generator struct {
	field    model.Path
	ref      model.Ref
	behavior types.GenerationBehavior
}

// generators are in the order in which kustomize runs them.
func (k *kustomization) generators() []generator {
	var all []generator
	add := func(kind string, field model.Path, args types.GeneratorArgs) {
		ref := model.Ref{APIVersion: "v1", Kind: kind, Namespace: args.Namespace, Name: args.Name}
		all = append(all, generator{field, ref, types.NewGenerationBehavior(args.Behavior)})
	}
	for i, entry := range k.ConfigMapGenerator {
		add("ConfigMap", model.Path{"configMapGenerator", i}, entry.GeneratorArgs)
	}
	for i, entry := range k.SecretGenerator {
		add("Secret", model.Path{"secretGenerator", i}, entry.GeneratorArgs)
	}
	return all
}

// inFlux reports whether an entry comes from the Flux Kustomization, and gives its field there or
// in the file.
func (k *kustomization) inFlux(field model.Path) (model.Path, bool) {
	//nolint:staticcheck // Deprecated fields still work in Flux.
	own, isAppended := map[any]int{
		"components": len(k.own.Components), "patches": len(k.own.Patches),
		"patchesStrategicMerge": len(k.own.PatchesStrategicMerge), "patchesJson6902": len(k.own.PatchesJson6902),
	}[field[0]]
	if index, _ := field[1].(int); isAppended && index >= own {
		return model.Path{"spec", field[0], index - own}.With(field[2:]...), true
	}
	return field, false
}

// placeAt puts a new failure at an entry of the kustomization.
func (k *kustomization) placeAt(failure *manifest.Failure, field model.Path) *manifest.Failure {
	field, inFlux := k.inFlux(field)
	switch {
	case inFlux:
		failure.Path = field
	case !k.generated && artifactName(k.file) != "":
		failure.File, failure.Path = artifactName(k.file), field
	}
	return failure
}

func (m *mounts) serveNested(file string, data []byte) ([]byte, error) {
	dir := path.Dir(file)
	if !m.listed[dir] {
		return data, nil // It is listed as a resource or as a generator's file, and is plain data.
	}
	k := m.kustomizations[dir]
	if k == nil || k.file != file {
		k = &kustomization{dir: dir, file: file}
		if err := k.Unmarshal(data); err != nil {
			m.stop(m.blame(file, err))
			return nil, err
		}
		k.own = k.Kustomization
	}
	return m.serve(k)
}

// serve gives kustomize a kustomization in which nothing is remote.
func (m *mounts) serve(k *kustomization) ([]byte, error) {
	m.kustomizations[k.dir] = k
	if len(k.OpenAPI) > 0 && !m.ownSchema {
		m.ownSchema = true
		openapi.Schema() // The built-in one must be loaded first.
	}
	if !k.localised {
		if failure := m.redirect(k); failure != nil {
			m.stop(failure)
		}
	}
	if m.stopped != nil {
		return nil, m.stopped
	}
	k.localised = true
	served := k.Kustomization
	if m.change != nil {
		served = k.withPatches(m.change)
	}
	// kustomize refuses an empty file, but not "resources: []", which JSON would leave out.
	if k.CheckEmpty() == nil && served.MetaData == nil {
		served.MetaData = &types.ObjectMeta{}
	}
	return json.Marshal(served)
}

// expect has a worker fetch the files and folders that a kustomization lists, ahead of their reads.
func (m *mounts) expect(dir string, references []kfile.Reference) {
	artifact, isProxy := m.artifact.(*proxyTree)
	if !isProxy {
		return
	}
	var names []string
	for _, ref := range references {
		if name := artifactName(path.Join(dir, ref.Target())); name != "" && !remoteLike.MatchString(ref.Target()) {
			names = append(names, name)
		}
	}
	artifact.expect(names)
}

// redirect points the remote entries at their mounts, and checks inline YAML against the limits.
func (m *mounts) redirect(k *kustomization) *manifest.Failure {
	references := k.references()
	m.expect(k.dir, references)
	for _, ref := range references {
		local, err := m.localise(k.dir, ref)
		if err != nil {
			failure := manifest.FailureOf(err)
			if ref.MayHoldSecret() { // The address may be the value, such as a webhook's.
				failure.Message, failure.Cause = "the address in this entry could not be downloaded", ""
				failure.Help = misplacedLiteral
			}
			return k.placeAt(failure, ref.Field)
		}
		if slices.Contains(m.cloned, ref.Target()) && artifactName(k.file) != "" {
			m.gitBases = append(m.gitBases, k.placeAt(&manifest.Failure{Message: withoutLogin(ref.Target())}, ref.Field))
		}
		if local != ref.Target() {
			m.written[local] = withoutLogin(ref.Target())
		}
		*ref.Entry = strings.TrimSuffix(*ref.Entry, ref.Target()) + local
		m.listed[path.Join(k.dir, local)] = true
	}
	if name := k.OpenAPI["path"]; name != "" {
		local, err := m.localise(k.dir, kfile.Reference{Entry: &name, Role: kfile.Data})
		if err != nil {
			return k.placeAt(manifest.FailureOf(err), model.Path{"openapi", "path"})
		}
		k.OpenAPI["path"] = local
	}
	for _, p := range k.patches() {
		if problem := yamlpos.CheckLimits([]byte(p.Patch.Patch)); problem != nil {
			return k.placeAt(&manifest.Failure{Message: problem.Message, Unchecked: true}, p.field)
		}
	}
	for _, ref := range kfile.References(&k.Kustomization) {
		if ref.Role != kfile.Plugin {
			continue
		}
		m.listed[path.Join(k.dir, *ref.Entry)] = true // A folder may have any name.
		if problem := yamlpos.CheckLimits([]byte(*ref.Entry)); problem != nil {
			return k.placeAt(&manifest.Failure{Message: problem.Message, Unchecked: true}, ref.Field)
		}
	}
	return nil
}

// inOrder lists k and the kustomizations below it, in the order in which kustomize first applies them.
func (m *mounts) inOrder(k *kustomization) []*kustomization {
	var order []*kustomization
	seen := map[*kustomization]bool{}
	var visit func(k *kustomization)
	visit = func(k *kustomization) {
		if k == nil || seen[k] {
			return
		}
		seen[k] = true
		for _, entry := range slices.Concat(k.Resources, k.Bases, k.Components) { //nolint:staticcheck // Deprecated fields still work in Flux.
			visit(m.kustomizations[path.Join(k.dir, entry)])
		}
		order = append(order, k)
	}
	visit(k)
	return order
}
