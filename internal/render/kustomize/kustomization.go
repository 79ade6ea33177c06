package kustomize

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/tree"
	"github.com/gitlint/gitlint/internal/yamlpos"
)

// kustomization is one kustomization file of a build. Paths are mounted ones.
type kustomization struct {
	types.Kustomization
	dir, file string
	// own is what the file itself says; the top one also has Flux's fields after that.
	own       types.Kustomization
	generated bool
	localised bool
}

// reference is an entry of a kustomization that names a file or a folder.
type reference struct {
	field model.Path
	name  *string
	role  role
}

type role int

const (
	roleResource role = iota
	roleComponent
	// rolePlugin is a file, a folder or inline YAML.
	rolePlugin
	rolePatch
	roleData
)

func (k *kustomization) references() []reference {
	var all []reference
	list := func(role role, names []string, field ...any) {
		for i := range names {
			// kustomize takes a plugin entry that does not parse for a path, and may then clone it.
			if role != rolePlugin || !isInline(names[i]) || remoteLike.MatchString(names[i]) {
				all = append(all, reference{model.Path(field).With(i), &names[i], role})
			}
		}
	}
	one := func(role role, name *string, field ...any) {
		if *name != "" {
			all = append(all, reference{field, name, role})
		}
	}
	generator := func(field string, i int, args *types.GeneratorArgs) {
		list(roleData, args.FileSources, field, i, "files")
		list(roleData, args.EnvSources, field, i, "envs")
		one(roleData, &args.EnvSource, field, i, "env")
	}
	list(roleResource, k.Resources, "resources")
	list(roleResource, k.Bases, "bases") //nolint:staticcheck // Deprecated fields still work in Flux.
	list(roleComponent, k.Components, "components")
	list(roleData, k.Crds, "crds")
	list(roleData, k.Configurations, "configurations")
	list(rolePlugin, k.Generators, "generators")
	list(rolePlugin, k.Transformers, "transformers")
	list(rolePlugin, k.Validators, "validators")
	for i := range k.ConfigMapGenerator {
		generator("configMapGenerator", i, &k.ConfigMapGenerator[i].GeneratorArgs)
	}
	for i := range k.SecretGenerator {
		generator("secretGenerator", i, &k.SecretGenerator[i].GeneratorArgs)
	}
	for i := range k.Replacements {
		one(roleData, &k.Replacements[i].Path, "replacements", i, "path")
	}
	for _, p := range k.patches() {
		if p.path != nil {
			one(rolePatch, p.path, p.pathField()...)
		}
	}
	return all
}

func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

// target is the name without the "KEY=" of a generator's file.
func (r reference) target() string {
	if key, name, found := strings.Cut(*r.name, "="); found && r.role == roleData && !strings.ContainsAny(key, "/:") {
		return name
	}
	return *r.name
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

// placeAt puts a failure at an entry of the kustomization.
func (k *kustomization) placeAt(failure *manifest.Failure, field model.Path) *manifest.Failure {
	placed := *failure
	field, inFlux := k.inFlux(field)
	switch {
	case inFlux:
		placed.Path = field
	case !k.generated && artifactName(k.file) != "":
		placed.File, placed.Path = artifactName(k.file), field
	}
	return &placed
}

func (m *mounts) serveNested(file string, data []byte) ([]byte, error) {
	dir := path.Dir(file)
	if !m.awaited[dir] {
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
		m.stop(errOwnSchema)
	}
	if !k.localised {
		if failure := m.vet(k); failure != nil {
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

func (m *mounts) vet(k *kustomization) *manifest.Failure {
	for _, ref := range k.references() {
		local, err := m.localise(k.dir, ref)
		if err != nil {
			return k.placeAt(manifest.FailureOf(err), ref.field)
		}
		if local != ref.target() {
			m.written[local] = withoutLogin(ref.target())
		}
		*ref.name = strings.TrimSuffix(*ref.name, ref.target()) + local
		m.awaited[path.Join(k.dir, local)] = true
	}
	if name := k.OpenAPI["path"]; name != "" {
		local, err := m.localise(k.dir, reference{name: &name, role: roleData})
		if err != nil {
			return k.placeAt(manifest.FailureOf(err), model.Path{"openapi", "path"})
		}
		k.OpenAPI["path"] = local
	}
	for _, p := range k.patches() {
		if problem := yamlpos.CheckLimits([]byte(p.text)); problem != nil {
			return k.placeAt(&manifest.Failure{Message: problem.Message, Unchecked: true}, p.field)
		}
	}
	for i, inline := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
		m.awaited[path.Join(k.dir, inline)] = true // A folder may have any name.
		if problem := yamlpos.CheckLimits([]byte(inline)); problem != nil {
			return k.placeAt(&manifest.Failure{Message: problem.Message, Unchecked: true}, model.Path{"transformers", i})
		}
	}
	return nil
}

// inOrder lists the kustomizations below k in the order in which kustomize applies them. With
// holds, it leaves out the bases that do not lead to a file that holds accepts.
func (m *mounts) inOrder(k *kustomization, holds func(file string) bool) []*kustomization {
	var order []*kustomization
	done := map[*kustomization]bool{}
	var visit func(k *kustomization, always bool) bool
	visit = func(k *kustomization, always bool) bool {
		if leads, seen := done[k]; seen && (leads || !always) {
			return leads
		}
		done[k] = always
		leads := holds == nil || holds(k.file)
		for _, ref := range k.references() {
			name := path.Join(k.dir, *ref.name)
			switch child := m.kustomizations[name]; {
			case ref.role == roleComponent && child != nil:
				leads = visit(child, leads || always) || leads
			case ref.role == roleResource && child != nil:
				leads = visit(child, false) || leads
			case ref.role == roleResource && m.kind(name) == tree.File:
				leads = leads || holds(name)
			}
		}
		if done[k] = leads || always; done[k] {
			order = append(order, k)
		}
		return leads
	}
	visit(k, false)
	return order
}
