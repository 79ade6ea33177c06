package render

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

const (
	fluxNamespace = "flux-system"
	// A root's patches can change the root itself, which then applies itself anew.
	maxRootRounds = 8
)

// rootFacts are what the root tells every other owner about this repository.
type rootFacts struct {
	// synthetic is true where Git does not hold the root, and gitlint has made it up.
	synthetic bool
	// homes are the sources that mean the work tree, whatever they say.
	homes []cluster.ID
	// syncURL and syncBranch are those of a FluxInstance that follows a Git repository.
	syncURL, syncBranch string
}

func (r rootFacts) isHome(key cluster.ID) bool { return slices.Contains(r.homes, key) }

// renderRoot renders the entry's own folder, and returns the owners in it.
func (p *pass) renderRoot(ctx context.Context) ([]job, error) {
	if last := p.rootIdentity.last; last != nil && last.holds {
		p.root = p.previous.root
		return p.accept(last.job, last), nil
	}
	result, err := p.bootstrap(ctx)
	if err != nil {
		return nil, err
	}
	jobs := p.accept(result.job, result)
	if p.root.synthetic {
		p.guessHomes(result.owner.Objects)
	}
	return jobs, nil
}

// bootstrap starts from the declared root or a made-up one, and goes on with the Kustomization in
// its output that has the entry's path, until that applies itself unchanged.
func (p *pass) bootstrap(ctx context.Context) (*result, error) {
	object, earlier := p.entry.Declared, p.previous
	var instance *model.Object
	var patchFailure *manifest.Failure
	madeUp := object == nil || !isKustomization(object.Ref)
	if madeUp {
		instance = cmp.Or(p.previous, p).instance()
		object, patchFailure = p.makeUpRoot(ctx, instance)
	}
	if sync := model.Map(manifestOf(instance), "spec", "sync"); model.Text(sync, "kind") == "GitRepository" {
		p.root.syncURL = model.Text(sync, "url")
		p.root.syncBranch = strings.TrimPrefix(model.Text(sync, "ref"), "refs/heads/")
	}
	var last *result
	synthetic, settled := madeUp, false
	for range maxRootRounds {
		p.root.synthetic, p.root.homes = synthetic, []cluster.ID{sourceRefOf(object).key}
		next, err := p.render(ctx, job{identity: p.rootIdentity, object: object}, earlier, waitForNothing)
		if err != nil {
			return nil, err
		}
		if last != nil && !next.owner.Rendered {
			next.recipe = last.recipe // Only that build can tell where the failed root was written.
		}
		last = next
		self := p.entry.selfAmong(last.publish().Objects, object, synthetic)
		settled = self == nil || self == object
		if settled {
			break
		}
		object, synthetic = self, false
		if p.previous == nil {
			// The root's own source and variables may lie in its output.
			earlier = p.newPass()
			for _, made := range last.owner.Objects {
				earlier.add(earlier.hub(), made)
			}
		}
	}
	if !settled {
		last.owner.Rendered, last.failures = false, []ownerFailure{{err: errUnsettled}}
	}
	if patchFailure != nil {
		last.fail("", patchFailure)
	}
	if failure := checkSyncRef(instance); failure != nil {
		last.fail("sync.ref", failure)
	}
	if madeUp {
		last.assumptions = append(last.assumptions, func(final *pass) bool { return final.instance() == instance })
	}
	return last, nil
}

// selfAmong finds the Kustomization that applies the entry's own path.
func (e *Entry) selfAmong(objects []*model.Object, current *model.Object, synthetic bool) *model.Object {
	if e.Fragment {
		return nil
	}
	for _, object := range objects {
		if !isKustomization(object.Ref) {
			continue
		}
		isCurrent := cluster.IDOf(object.Ref) == cluster.IDOf(current.Ref)
		ownPath := path.Join(e.Base, tree.Clean(withOwnVariables(object)))
		if isCurrent && (!synthetic || model.IsUnknown(ownPath)) {
			return object
		}
		// Any tenant's Kustomization may have the path "./".
		isOwn := ownPath == e.Path && (e.Path != e.Base || object.Name == object.Namespace)
		if synthetic && isOwn && !followsAnotherSource(object, current, objects) {
			return object
		}
	}
	return nil
}

// followsAnotherSource recognises a Kustomization that has the entry's path in other files: those of a
// generator, or of a second repository while most of its neighbours use the made-up root's source.
func followsAnotherSource(object, madeUp *model.Object, objects []*model.Object) bool {
	uses := map[cluster.ID]int{}
	for _, other := range objects {
		if isKustomization(other.Ref) && other != object {
			uses[sourceRefOf(other).key]++
		}
	}
	isDeclared := func(key cluster.ID) bool {
		return slices.ContainsFunc(objects, func(other *model.Object) bool { return cluster.IDOf(other.Ref) == key })
	}
	own, home := sourceRefOf(object).key, sourceRefOf(madeUp).key
	return own.Kind == "ExternalArtifact" ||
		object.Name != fluxNamespace && own.Name != home.Name && !isDeclared(home) && uses[home] > uses[own]
}

// withOwnVariables is a root's path once it has substituted its inline variables into itself.
func withOwnVariables(root *model.Object) string {
	values := map[string]string{}
	for name, value := range model.Map(root.Manifest, "spec", "postBuild", "substitute") {
		values[name] = model.Text(value)
	}
	written := map[string]any{"path": model.Text(root.Manifest, "spec", "path")}
	fields, _, _ := kustomize.Substitute(written, kustomize.Variables{Values: values, Open: true})
	return model.Text(fields, "path")
}

// makeUpRoot gives the Kustomization that a FluxInstance makes, or else the one of flux bootstrap.
func (w *walk) makeUpRoot(ctx context.Context, fluxInstance *model.Object) (*model.Object, *manifest.Failure) {
	instance := manifestOf(fluxInstance)
	namespace := cmp.Or(model.Text(instance, "metadata", "namespace"), fluxNamespace)
	name := cmp.Or(model.Text(instance, "spec", "sync", "name"), namespace)
	kind := cmp.Or(model.Text(instance, "spec", "sync", "kind"), "GitRepository")
	fields := map[string]any{
		"apiVersion": model.KustomizeGroup + "/v1", "kind": "Kustomization",
		"metadata": map[string]any{"name": cmp.Or(w.entry.RootName, name), "namespace": namespace},
		"spec": map[string]any{
			"interval": "10m", "prune": true, "path": "./" + w.entry.dirInBase(),
			"sourceRef": map[string]any{"kind": kind, "name": name},
		},
	}
	// Only the patches for this kind can apply, and the cluster has the objects that the others need.
	patches := slices.DeleteFunc(slices.Clone(model.List(instance, "spec", "kustomize", "patches")), func(patch any) bool {
		return model.Text(patch, "target", "kind") != "Kustomization"
	})
	var failure *manifest.Failure
	if len(patches) > 0 {
		if patched, err := w.builder.Patch(ctx, fields, patches); err != nil {
			failure = manifest.FailureOf(err)
			failure.Path = model.PathOf("spec", "kustomize", "patches")
			failure = failure.At(fluxInstance)
		} else if len(patched) == 1 {
			fields = patched[0].Body
		}
	}
	ref := model.RefOf(fields)
	return &model.Object{Ref: ref, Key: ref.ID(), Manifest: fields, File: w.entry.anchor(w.repo.Tree)}, failure
}

// dirInBase is the entry's folder as a Flux path.
func (e *Entry) dirInBase() string {
	if e.Path == e.Base {
		return "."
	}
	return strings.TrimPrefix(e.Path, e.Base+"/")
}

// anchor is the file that findings about a made-up root point at.
func (e *Entry) anchor(repo tree.Tree) string {
	if e.Declared != nil {
		return e.Declared.File
	}
	if len(e.Only) > 0 {
		return path.Join(e.Path, e.Only[0])
	}
	anchor := ""
	err := tree.Walk(repo, e.Path, func(name string, isDir bool) error {
		isTop := path.Dir(name) == e.Path && strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization")
		if !isDir && (anchor == "" || isTop) {
			anchor = name
		}
		return nil
	})
	if err != nil || anchor == "" {
		return e.Path
	}
	return anchor
}

// guessHomes finds the source of a root that Git does not hold, where it is not called flux-system:
// the one whose paths lie in this repository.
func (p *pass) guessHomes(objects []*model.Object) {
	votes := map[cluster.ID]int{}
	for _, object := range objects {
		if !isKustomization(object.Ref) {
			continue
		}
		key, dir := sourceRefOf(object).key, tree.Clean(model.Text(object.Manifest, "spec", "path"))
		if key.Name == fluxNamespace || key == p.root.homes[0] {
			p.root.homes = append(p.root.homes, key)
			return
		}
		if dir != "." && key.Kind != "ExternalArtifact" && !isPinned(p.hub().Get(key)) {
			if p.inRepository(dir) {
				votes[key]++
			} else {
				votes[key]--
			}
		}
	}
	byID := func(a, b cluster.ID) int { return strings.Compare(a.Ref().ID(), b.Ref().ID()) }
	for _, key := range slices.SortedFunc(maps.Keys(votes), byID) {
		if votes[key] > 0 {
			p.root.homes = append(p.root.homes, key)
		}
	}
}

func (w *walk) inRepository(fluxPath string) bool {
	kind, err := tree.Stat(w.repo.Tree, path.Join(w.entry.Base, fluxPath))
	return err == nil && kind != tree.Missing
}

func isPinned(source *model.Object) bool {
	ref := model.Map(manifestOf(source), "spec", "ref")
	tag := model.Text(ref, "tag")
	return tag != "" && tag != "latest" || ref["commit"] != nil || ref["semver"] != nil || ref["digest"] != nil ||
		strings.HasPrefix(model.Text(ref, "name"), "refs/tags/")
}
