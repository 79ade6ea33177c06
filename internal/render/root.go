package render

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/tree"
)

const (
	fluxNamespace = "flux-system"
	// A root's patches can change the root itself, which then applies itself anew.
	maxRootRounds = 4
)

// renderRoot starts from a made-up Kustomization, and goes on with the one in its output that has
// the entry's path, as a bootstrapped cluster does.
func (p *pass) renderRoot(ctx context.Context) error {
	hub := p.sites[0]
	if earlier := p.previous; earlier != nil && p.sound[earlier.root.Object] != nil {
		p.root, p.homes, p.assumedInstance, p.recipes = earlier.root, earlier.homes, earlier.assumedInstance, earlier.recipes
		p.accept(p.reuse(p.root.Object, hub))
		return nil
	}
	object, synthetic, patchFailure := p.firstRoot(ctx)
	previous := p.previous
	var t *task
	var adopted *model.Object
	for range maxRootRounds {
		p.homes = []objectKey{sourceKey(object, model.PathOf("spec", "sourceRef"))}
		p.root = &model.Owner{Synthetic: synthetic}
		var err error
		if t, err = (&task{pass: p, object: object, home: hub}).attempt(ctx, waitForNothing); err != nil {
			return err
		}
		adopted = p.selfAmong(t.owner.Objects, object, synthetic)
		if adopted == nil || manifest.Digest(adopted.Manifest["spec"]) == manifest.Digest(object.Manifest["spec"]) && !synthetic {
			break
		}
		// The owner that applied it is replaced, and its next render with it.
		object, synthetic, adopted.Key = adopted, false, adopted.ID()
		if previous == nil {
			p.previous = p.provisional(t)
		}
		p.recipes[t.owner] = t.recipe
	}
	if p.previous = previous; adopted != nil {
		// Its own output stands for the root, so that findings point at the file that declares it.
		declared := t.object
		t.replaceObjects(func(o *model.Object) *model.Object {
			if o == declared {
				return adopted
			}
			return o
		})
	}
	if patchFailure != nil {
		t.fail(patchFailure)
	}
	p.root = t.owner
	p.accept(t)
	if synthetic {
		p.guessHomes(t.owner.Objects)
	}
	return nil
}

// provisional is a pass that knows the root's first output, where its own source and variables lie.
func (p *pass) provisional(root *task) *pass {
	earlier := &pass{walk: p.walk}
	hub := earlier.newSite(p.Name, nil)
	for _, object := range slices.Concat(p.Externals, root.owner.Objects) {
		hub.remember(object, root)
	}
	return earlier
}

// selfAmong finds the Kustomization that applies the entry's own path.
func (p *pass) selfAmong(objects []*model.Object, current *model.Object, synthetic bool) *model.Object {
	if p.Fragment {
		return nil
	}
	for _, object := range objects {
		if !isKustomization(object.Ref) {
			continue
		}
		if !synthetic && keyOf(object.Ref) == keyOf(current.Ref) {
			return object
		}
		ownPath := path.Join(p.Base, tree.Clean(withOwnVariables(object)))
		if synthetic && model.IsUnknown(ownPath) && keyOf(object.Ref) == keyOf(current.Ref) {
			return object
		}
		// Any tenant's Kustomization may have the path "./".
		if synthetic && ownPath == p.Path && model.Text(object.Manifest, "spec", "sourceRef", "kind") != "ExternalArtifact" && (p.Path != p.Base || object.Name == object.Namespace) {
			return object
		}
	}
	return nil
}

// withOwnVariables is a root's path once it has substituted its inline variables into itself.
func withOwnVariables(root *model.Object) string {
	values := map[string]string{}
	for name, value := range model.Map(root.Manifest, "spec", "postBuild", "substitute") {
		values[name] = model.Text(value)
	}
	fields, _, _ := kustomize.Substitute(map[string]any{"path": model.Text(root.Manifest, "spec", "path")}, kustomize.Variables{Values: values, Open: true})
	return model.Text(fields, "path")
}

// firstRoot is the declared root, the one that a FluxInstance makes, or else a made-up one.
func (p *pass) firstRoot(ctx context.Context) (root *model.Object, synthetic bool, failure *manifest.Failure) {
	if p.Declared != nil && isKustomization(p.Declared.Ref) {
		return p.Declared, false, nil
	}
	if p.assumedInstance = p.instance(); p.previous != nil {
		p.assumedInstance = p.previous.instance()
	}
	instance := manifestOf(p.assumedInstance)
	namespace := cmp.Or(model.Text(instance, "metadata", "namespace"), fluxNamespace)
	name := cmp.Or(model.Text(instance, "spec", "sync", "name"), namespace)
	fields := map[string]any{
		"apiVersion": model.KustomizeGroup + "/v1", "kind": "Kustomization", "metadata": map[string]any{"name": name, "namespace": namespace},
		"spec": map[string]any{
			"interval": "10m", "prune": true, "path": "./" + p.dirInBase(),
			"sourceRef": map[string]any{"kind": cmp.Or(model.Text(instance, "spec", "sync", "kind"), "GitRepository"), "name": name},
		},
	}
	// Only the patches for this kind can apply, and the cluster has the objects that the others need.
	patches := slices.DeleteFunc(slices.Clone(model.List(instance, "spec", "kustomize", "patches")), func(patch any) bool {
		return model.Text(patch, "target", "kind") != "Kustomization"
	})
	if len(patches) > 0 {
		patched, refusal := kustomize.Patch(ctx, []map[string]any{fields}, map[string]any{"patches": patches}, p.builder.Timeout)
		if refusal != nil {
			refusal.Path = model.PathOf("spec", "kustomize", "patches")
			failure = refusal.At(p.assumedInstance)
		} else if len(patched.Objects) == 1 {
			fields = patched.Objects[0].Fields
		}
	}
	ref := model.RefOf(fields)
	return &model.Object{Ref: ref, Key: ref.ID(), Manifest: fields, File: p.anchor()}, true, failure
}

// dirInBase is the entry's folder as a Flux path.
func (e Entry) dirInBase() string {
	if e.Path == e.Base {
		return "."
	}
	return strings.TrimPrefix(e.Path, e.Base+"/")
}

// anchor is the file that findings about a made-up root point at.
func (p *pass) anchor() string {
	if p.Declared != nil {
		return p.Declared.File
	}
	if len(p.Only) > 0 {
		return path.Join(p.Path, p.Only[0])
	}
	anchor := ""
	err := tree.Walk(p.repo.Tree, p.Path, func(name string, isDir bool) error {
		if !isDir && (anchor == "" || path.Dir(name) == p.Path && strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization")) {
			anchor = name
		}
		return nil
	})
	if err != nil || anchor == "" {
		return p.Path
	}
	return anchor
}

// instance is the cluster's FluxInstance, or nil.
func (p *pass) instance() *model.Object {
	if found := p.sites[0].byKind["FluxInstance"]; len(found) > 0 {
		return found[0]
	}
	if p.Declared != nil && p.Declared.Kind == "FluxInstance" {
		return p.Declared
	}
	return nil
}

// guessHomes finds the source of a root that Git does not hold, where it is not called flux-system:
// the one whose paths lie in this repository.
func (p *pass) guessHomes(objects []*model.Object) {
	votes := map[objectKey]int{}
	for _, object := range objects {
		if !isKustomization(object.Ref) {
			continue
		}
		key, dir := sourceKey(object, model.PathOf("spec", "sourceRef")), tree.Clean(model.Text(object.Manifest, "spec", "path"))
		if key.name == fluxNamespace || key == p.homes[0] {
			p.homes = append(p.homes, key)
			return
		}
		if dir != "." && key.kind != "ExternalArtifact" && !isPinned(p.sites[0].index[key]) {
			if p.inRepository(dir) {
				votes[key]++
			} else {
				votes[key]--
			}
		}
	}
	for key := range maps.Keys(votes) {
		if votes[key] > 0 {
			p.homes = append(p.homes, key)
		}
	}
}

func (p *pass) inRepository(fluxPath string) bool {
	kind, err := tree.Stat(p.repo.Tree, path.Join(p.Base, fluxPath))
	return err == nil && kind != tree.Missing
}

func isPinned(source *model.Object) bool {
	ref := model.Map(manifestOf(source), "spec", "ref")
	tag := model.Text(ref, "tag")
	return tag != "" && tag != "latest" || ref["commit"] != nil || ref["semver"] != nil || ref["digest"] != nil ||
		strings.HasPrefix(model.Text(ref, "name"), "refs/tags/")
}
