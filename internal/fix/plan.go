// Package fix makes the edits that findings propose, once a render has shown that they do no harm.
package fix

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/tree"
	"github.com/gitlint/gitlint/internal/yamlpos"
)

// maxRounds bounds the passes, of which a further one is needed where two edits compete for a field.
const maxRounds = 5

// Check lints a tree: every cluster that may read a file which the edits change.
type Check func(ctx context.Context, repo tree.Tree) (*State, error)

// Changes are edits that a check has passed.
type Changes struct {
	// Files has the new content of each changed file.
	Files map[string][]byte
	// Refused says, by fingerprint, why a finding's edit was not made.
	Refused map[string]string

	original tree.Tree
}

// Plan tries the edits of the wanted findings, and keeps those after which the finding is gone and
// no new one has come. It writes nothing.
func Plan(ctx context.Context, repo tree.Tree, wanted []model.Finding, check Check) (*Changes, error) {
	changes := &Changes{Files: map[string][]byte{}, Refused: map[string]string{}, original: repo}
	if !slices.ContainsFunc(wanted, hasEdits) {
		return changes, nil
	}
	state, err := check(ctx, repo)
	if err != nil {
		return nil, err
	}
	asked := severities(wanted)
	for range maxRounds {
		r := &round{check: check, repo: changes.Tree(), state: state, refused: changes.Refused}
		candidates := slices.DeleteFunc(slices.Clone(state.Report.Findings), func(f model.Finding) bool {
			return !hasEdits(f) || !asked.hasAny(f) || changes.Refused[f.Fingerprint] != ""
		})
		if err := r.try(ctx, candidates); err != nil {
			return nil, err
		}
		if len(r.files) == 0 {
			break
		}
		maps.Copy(changes.Files, r.files)
		state = r.state
	}
	return changes, nil
}

// Tree is the repository with the changes.
func (c *Changes) Tree() tree.Tree {
	return tree.Overlay(c.original, tree.Memory(maps.Clone(c.Files)))
}

func hasEdits(f model.Finding) bool { return f.Fix != nil && len(f.Fix.Edits) > 0 }

// round applies edits that were all worked out on one state of the files.
type round struct {
	check Check
	repo  tree.Tree
	// accepted have passed together, and give files and state.
	accepted []model.Finding
	files    map[string][]byte
	state    *State
	refused  map[string]string
}

// try checks all candidates in one run, and parts them only where that fails.
func (r *round) try(ctx context.Context, candidates []model.Finding) error {
	open := severities(r.state.Report.Findings)
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(f model.Finding) bool { return !open.hasAny(f) })
	if len(candidates) == 0 {
		return nil
	}
	all := slices.Concat(r.accepted, candidates)
	var objections []objection
	files, err := apply(r.repo, all)
	if err != nil {
		objections = []objection{{reason: err.Error()}}
	} else {
		state, err := r.check(ctx, tree.Overlay(r.repo, tree.Memory(files)))
		if err != nil {
			return err
		}
		if objections = state.objections(r.state, all); len(objections) == 0 {
			r.accepted, r.files, r.state = all, files, state
			return nil
		}
	}
	return r.part(ctx, candidates, objections)
}

// part first tries the candidates that no objection is about, and then the others, owner by owner.
func (r *round) part(ctx context.Context, candidates []model.Finding, objections []objection) error {
	if len(candidates) == 1 {
		r.refused[candidates[0].Fingerprint] = objections[0].reason
		return nil
	}
	var first, second []model.Finding
	for _, candidate := range candidates {
		if slices.ContainsFunc(objections, func(o objection) bool { return o.isAbout(candidate) }) {
			second = append(second, candidate)
		} else {
			first = append(first, candidate)
		}
	}
	if len(first) == 0 || len(second) == 0 {
		first, second = candidates[:len(candidates)/2], candidates[len(candidates)/2:]
	}
	if err := r.try(ctx, first); err != nil {
		return err
	}
	return r.try(ctx, second)
}

var errSigned = errors.New("SOPS has signed it")

// apply returns the files that the findings' edits change.
func apply(repo tree.Tree, findings []model.Finding) (map[string][]byte, error) {
	edits := map[string][]model.Edit{}
	for _, f := range findings {
		for _, edit := range f.Fix.Edits {
			if !slices.ContainsFunc(edits[edit.File], edit.Equal) {
				edits[edit.File] = append(edits[edit.File], edit)
			}
		}
	}
	files := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		before, err := repo.Read(name)
		if err == nil && yamlpos.Signed(before) {
			err = errSigned
		}
		var after []byte
		if err == nil {
			after, err = yamlpos.Apply(before, edits[name])
		}
		if err != nil {
			return nil, fmt.Errorf("%s cannot be edited: %w", name, err)
		}
		if !bytes.Equal(before, after) {
			files[name] = after
		}
	}
	return files, nil
}
