// Package kustomization reads kustomize's own files without building them: what they refer to, and
// which of their settings can reach a field.
package kustomization

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// Names are the names that a kustomization file can have.
var Names = konfig.RecognizedKustomizationFileNames()

// IsFile goes by a file's name.
func IsFile(name string) bool { return slices.Contains(Names, path.Base(name)) }

// Parse reads as much of a file as it can, so the result is never nil. complete is false where that
// is not all; the build that reads the file says why.
func Parse(data []byte) (k *types.Kustomization, complete bool) {
	k = &types.Kustomization{}
	if yamlpos.CheckLimits(data) != nil {
		return k, false
	}
	encoded, err := yaml.YAMLToJSON(data)
	return k, err == nil && json.Unmarshal(encoded, k) == nil
}

// Reference is an entry that names a file or a folder.
type Reference struct {
	Field model.Path
	// Entry points into the kustomization, so that a build can redirect it.
	Entry *string
	Role  Role
}

// Role is what kustomize takes a reference for.
type Role int

// The roles. From Patch on, a reference is never a folder.
const (
	Resource Role = iota
	Component
	// Plugin is a generator, a transformer or a validator.
	Plugin
	Patch
	Data
)

// References lists a kustomization's references. Plugin entries may be inline YAML instead.
//
//nolint:staticcheck // Deprecated fields still work in Flux.
func References(k *types.Kustomization) []Reference {
	var all []Reference
	list := func(role Role, names []string, field ...any) {
		for i := range names {
			all = append(all, Reference{model.Path(field).With(i), &names[i], role})
		}
	}
	one := func(role Role, name *string, field ...any) {
		if *name != "" {
			all = append(all, Reference{field, name, role})
		}
	}
	generator := func(field string, i int, args *types.GeneratorArgs) {
		list(Data, args.FileSources, field, i, "files")
		list(Data, args.EnvSources, field, i, "envs")
		one(Data, &args.EnvSource, field, i, "env")
	}
	list(Resource, k.Resources, "resources")
	list(Resource, k.Bases, "bases")
	list(Component, k.Components, "components")
	list(Data, k.Crds, "crds")
	list(Data, k.Configurations, "configurations")
	list(Plugin, k.Generators, "generators")
	list(Plugin, k.Transformers, "transformers")
	list(Plugin, k.Validators, "validators")
	for i := range k.ConfigMapGenerator {
		generator("configMapGenerator", i, &k.ConfigMapGenerator[i].GeneratorArgs)
	}
	for i := range k.SecretGenerator {
		generator("secretGenerator", i, &k.SecretGenerator[i].GeneratorArgs)
	}
	for i := range k.Replacements {
		one(Data, &k.Replacements[i].Path, "replacements", i, "path")
	}
	for i, entry := range k.PatchesStrategicMerge {
		if !IsInline(string(entry)) {
			one(Patch, (*string)(&k.PatchesStrategicMerge[i]), "patchesStrategicMerge", i)
		}
	}
	for i := range k.Patches {
		one(Patch, &k.Patches[i].Path, "patches", i, "path")
	}
	for i := range k.PatchesJson6902 {
		one(Patch, &k.PatchesJson6902[i].Path, "patchesJson6902", i, "path")
	}
	return all
}

// ReferencesIn lists the references of a file, as far as it can be read.
func ReferencesIn(data []byte) []Reference {
	k, _ := Parse(data)
	return References(k)
}

// IsInline tells YAML from a path, where an entry may be either.
func IsInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

// Target is the entry without the "KEY=" of a generator's file.
func (r Reference) Target() string {
	if key, name, found := strings.Cut(*r.Entry, "="); found && r.Role == Data && !strings.ContainsAny(key, "/:") {
		return name
	}
	return *r.Entry
}

// MayHoldSecret is true for an entry of a secretGenerator that may be a literal in the wrong list, whose target is
// then a Secret's value.
func (r Reference) MayHoldSecret() bool {
	return r.Field[0] == "secretGenerator" && strings.ContainsAny(*r.Entry, "= \n")
}

// From is the target's path in the repository, given that of the kustomization file.
func (r Reference) From(file string) string { return path.Join(path.Dir(file), r.Target()) }
