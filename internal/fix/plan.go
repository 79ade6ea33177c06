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
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// maxRounds bounds the passes, of which a further one is needed where two edits compete for a field.
const maxRounds = 5

// maxRefusals is how many edits of one object are refused one by one. Each costs a check of the whole object, so
// its further edits pass or fail in groups.
const maxRefusals = 8

// Check lints a tree.
type Check func(ctx context.Context, repo tree.Tree) (*State, error)

// Changes are edits that a check has passed.
type Changes struct {
	// Files has the new content of each changed file.
	Files map[string][]byte
	// Report is that of the tree with the changes. It lists what they fixed, and a finding whose
	// edit was not made says why.
	Report *model.Report

	original tree.Tree
}

// Plan tries the edits that a tree's findings propose, and keeps those after which the finding is
// gone, no new one has come, also by the rules about changes, and nothing else renders differently.
// It writes nothing.
func Plan(ctx context.Context, repo tree.Tree, check Check) (*Changes, error) {
	first, err := check(ctx, repo)
	if err != nil {
		return nil, err
	}
	files, r := map[string][]byte{}, &round{state: first}
	for range maxRounds {
		// Refusals are tried again after any progress, or else a second run could change more.
		r = &round{
			check: check, repo: tree.Overlay(repo, tree.Memory(maps.Clone(files))), state: r.state,
			refused: map[occurrence]string{}, refusals: map[model.Ref]int{},
		}
		if err := r.try(ctx, slices.DeleteFunc(slices.Clone(r.state.Report.Findings), func(f model.Finding) bool { return !hasEdits(f) })); err != nil {
			return nil, err
		}
		if len(r.files) == 0 {
			break
		}
		maps.Copy(files, r.files)
	}
	return &Changes{Files: files, Report: r.report(first.Report), original: repo}, nil
}

func (r *round) report(first *model.Report) *model.Report {
	report := *r.state.Report
	report.Fixed, report.Findings = gone(first.Findings, &report), slices.Clone(report.Findings)
	for i, f := range report.Findings {
		if reason := r.refused[occurrencesOf(f)[0]]; reason != "" && hasEdits(f) {
			refused := *f.Fix
			refused.Description, refused.Edits = refused.Description+"; --fix left it, because "+reason, nil
			report.Findings[i].Fix = &refused
		}
	}
	return &report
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
	refused  map[occurrence]string
	refusals map[model.Ref]int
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
		r.refused[occurrencesOf(candidates[0])[0]] = objections[0].reason
		if object := candidates[0].Object; object != nil {
			r.refusals[*object]++
		}
		return nil
	}
	isHopeful := func(f model.Finding) bool { return f.Object == nil || r.refusals[*f.Object] < maxRefusals }
	if !slices.ContainsFunc(candidates, isHopeful) {
		for _, f := range candidates {
			r.refused[occurrencesOf(f)[0]] = "many edits of this object fail their check; mend those first"
		}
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
	edits, seen := map[string][]model.Edit{}, map[string]bool{}
	for _, f := range findings {
		for _, edit := range f.Fix.Edits {
			key := fmt.Sprintf("%#v", edit)
			if !seen[key] {
				seen[key], edits[edit.File] = true, append(edits[edit.File], edit)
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
