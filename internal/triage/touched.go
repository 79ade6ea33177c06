package triage

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// Change is what becomes of one cluster, and of the repository's files, between the base and the head.
type Change struct {
	*cluster.Change
	Files *git.Changes
}

// IsIdle reports whether the cluster is rendered from the same files to the same objects as in the
// base, so that one evaluation serves for both.
func (c Change) IsIdle() (bool, error) {
	sameOwner := func(a, b *model.Owner) bool {
		return a.Ref == b.Ref && a.Rendered == b.Rendered && slices.Equal(a.Files, b.Files) && sameContent(a.Object, b.Object)
	}
	sameOutput := func(a, b *model.Object) bool { return cluster.Pair{Before: a, After: b}.Unchanged() }
	if c.Head.Remote || len(c.Base.Gaps) != len(c.Head.Gaps) ||
		!slices.EqualFunc(c.Base.Owners, c.Head.Owners, sameOwner) ||
		!slices.EqualFunc(c.Base.Objects, c.Head.Objects, sameOutput) {
		return false, nil
	}
	for _, owner := range c.Head.Owners {
		if touched, err := c.touchesFiles(owner.Files, false); touched || err != nil {
			return false, err
		}
	}
	return true, nil
}

// TouchedGaps has the objects of the head's unrendered Kustomizations and ResourceSets that the change touches.
// Anything may have moved into one.
func (c Change) TouchedGaps() (map[*model.Object]bool, error) {
	touched := map[*model.Object]bool{}
	for _, owner := range c.Head.Owners {
		if !owner.Rendered && owner.Release == nil {
			var err error
			if touched[owner.Object], err = c.touches(owner.ID()); err != nil {
				return nil, err
			}
		}
	}
	return touched, nil
}

// touches reports whether the change alters anything that an owner is rendered from. It errs
// towards yes, since the owner itself could not be rendered.
func (c Change) touches(id string) (bool, error) {
	before, after := c.BaseOwner(id), c.HeadOwner(id)
	if before == nil || after == nil || !slices.EqualFunc(inputsOf(before, c.Before), inputsOf(after, c.After), sameContent) {
		return true, nil
	}
	roots := slices.Concat(before.Files, after.Files)
	// An artifact or a bucket is often filled from this very repository.
	spec := model.Map(after.Object.Manifest, "spec")
	if dir := tree.Clean(model.Text(spec, "path")); dir != "." && model.Text(spec, "sourceRef", "kind") != "GitRepository" {
		roots = append(roots, dir)
	}
	return c.touchesFiles(roots, after.Release == nil)
}

// mayReachUnrendered reports whether the change could break an unrendered object, or be broken by one:
// it removes an object or a field, alters an object that governs others, such as a Namespace or a quota,
// or alters one that could not be fully checked.
func (c Change) mayReachUnrendered(unchecked []*model.Object) bool {
	isUnchecked := make(map[*model.Object]bool, len(unchecked))
	for _, object := range unchecked {
		isUnchecked[object] = true
	}
	return slices.ContainsFunc(c.Pairs(), func(pair cluster.Pair) bool {
		if pair.Hidden || pair.Unchanged() {
			return false
		}
		now := pair.After
		if now == nil || isUnchecked[now] || now.Namespace == "" || now.Kind == "ResourceQuota" || now.Kind == "LimitRange" {
			return true
		}
		if _, builtIn := kube.Scope(now.Group(), now.Kind); !builtIn && !cluster.IsFluxGroup(now.Group()) {
			return true // A policy, or an object whose CRD or operator may be unrendered.
		}
		if pair.Before == nil {
			return false
		}
		isRemoval := func(d model.Difference) bool { return d.After == nil }
		differences := model.Comparison{Leaves: true, AlignLists: true}.Differences(pair.Before.Manifest, now.Manifest)
		return now.Kind == "Service" || slices.ContainsFunc(differences, isRemoval)
	})
}

// inputsOf lists the objects that an owner reads; one that Git does not hold is nil.
func inputsOf(owner *model.Owner, find func(*model.Object) *model.Object) []*model.Object {
	inputs := []*model.Object{owner.Object, owner.Source}
	if owner.Release != nil {
		inputs = append(inputs, owner.Release.Chart.PickedAt.Object)
	}
	spec := model.Map(owner.Object.Manifest, "spec")
	for _, entry := range slices.Concat(model.List(spec, "valuesFrom"), model.List(spec, "postBuild", "substituteFrom")) {
		ref := model.Ref{Kind: model.Text(entry, "kind"), Namespace: owner.Namespace, Name: model.Text(entry, "name")}
		inputs = append(inputs, find(&model.Object{Ref: ref}))
	}
	return inputs
}

func sameContent(a, b *model.Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	// Labels name the owner, which a move changes.
	content := func(o *model.Object) []any {
		return []any{o.CipherDigest, o.Manifest["spec"], o.Manifest["data"], o.Manifest["stringData"], o.Manifest["binaryData"]}
	}
	return model.Equal(content(a), content(b))
}

// touchesFiles looks for a change in or below the roots. A build stops at its first failure, so
// follow also looks at what their files refer to.
func (c Change) touchesFiles(roots []string, follow bool) (bool, error) {
	var seen []string
	for ; len(roots) > 0; roots = roots[1:] {
		root := roots[0]
		if slices.ContainsFunc(seen, func(dir string) bool { return tree.Within(root, dir) }) {
			continue
		}
		seen = append(seen, root)
		if changed, err := c.Files.Under(root); len(changed) > 0 || err != nil {
			return true, err
		}
		if follow {
			referred, err := referencesUnder(c.Files.Work(), root)
			if err != nil {
				return false, err
			}
			roots = append(roots, referred...)
		}
	}
	return false, nil
}

var fluxPath = regexp.MustCompile(`\b(?:path|chart):\s*["']?([\w.][\w./@+-]*)`)

// referencesUnder lists the existing paths that kustomizations and Flux objects name, in or below root.
func referencesUnder(repo tree.Tree, root string) ([]string, error) {
	var found []string
	scan := func(name string) error {
		if ext := path.Ext(name); ext != ".yaml" && ext != ".yml" && !kustomization.IsFile(name) {
			return nil
		}
		data, err := repo.Read(name)
		if errors.Is(err, tree.ErrTooLarge) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		var targets []string
		for _, match := range fluxPath.FindAllSubmatch(data, -1) {
			targets = append(targets, tree.Clean(string(match[1])))
		}
		if kustomization.IsFile(name) {
			for _, ref := range kustomization.ReferencesIn(data) {
				targets = append(targets, ref.From(name))
			}
		}
		for _, target := range targets {
			kind, statErr := tree.Stat(repo, target)
			if !errors.Is(statErr, fs.ErrPermission) {
				err = errors.Join(err, statErr)
			}
			if (kind != tree.Missing || statErr != nil) && target != "." {
				found = append(found, target)
			}
		}
		return err
	}
	names, err := tree.Files(repo, root)
	if errors.Is(err, fs.ErrNotExist) {
		names, err = []string{root}, nil
	}
	for _, name := range names {
		err = errors.Join(err, scan(name))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	return found, err
}
