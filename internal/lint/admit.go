package lint

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// admit asks the API server about a cluster's objects, with the session's limits and catalogues.
func (v *view) admit(ctx context.Context, in admit.Input) (model.Answers, error) {
	in.Timeout, in.Queue, in.Audits = v.options.RenderTimeout, v.renderer.Queue(), v.base != nil
	in.Catalogues = admit.Catalogues{Locations: v.config.Schemas, Read: v.readSchema, Offline: v.options.Offline}
	return v.server.Check(ctx, in)
}

// admitChange asks about the head, and gives the objects of both revisions what mutators make of them. Otherwise a
// mutation would look like a part of the change.
func (v *view) admitChange(ctx context.Context, masks *secret.Masks, request eval.Request, o *outcome) (model.Answers, error) {
	ofBase := func() (model.Answers, error) { return model.Answers{}, nil }
	if base := request.Base; base != nil {
		ofBase = sync.OnceValues(func() (model.Answers, error) { // Most of the head's objects are updates, so these are too.
			return v.admit(ctx, admit.Input{Head: base, Base: base, OnlyMutations: true})
		})
		v.ahead(func() error { // Admission often leaves a core idle.
			answers, err := ofBase()
			if len(answers.Mutated) == 0 {
				eval.PrepareBase(base)
			}
			masks.Prepare()
			return err
		})
	}
	answers, err := v.admit(ctx, admit.Input{Head: request.Cluster, Base: request.Base, Change: request.Change})
	before, baseErr := ofBase()
	cluster.Mutate(request.Cluster, answers.Mutated)
	cluster.Mutate(request.Base, before.Mutated)
	if len(before.Mutated) > 0 {
		v.ahead(func() error { eval.PrepareBase(request.Base); return nil })
	}
	o.Temporary = len(answers.Gaps)+len(before.Gaps) > 0
	return answers, cmp.Or(err, baseErr)
}

// mutate runs a cluster's mutators, and validates nothing.
func (v *view) mutate(ctx context.Context, rendered *model.Cluster) error {
	answers, err := v.admit(ctx, admit.Input{Head: rendered, OnlyMutations: true})
	cluster.Mutate(rendered, answers.Mutated)
	return secret.Of(rendered).Error(err)
}

// addGenerated puts what Kyverno generates among the objects that exist outside Git.
func (v *view) addGenerated(ctx context.Context, clusters []*model.Cluster) error {
	for _, rendered := range clusters {
		in := admit.Input{Head: rendered, Timeout: v.options.RenderTimeout, Queue: v.renderer.Queue()}
		made, gaps, err := v.server.Generate(ctx, in)
		if err != nil {
			return secret.Of(rendered).Error(err)
		}
		rendered.Gaps = append(rendered.Gaps, gaps...)
		if len(made) > 0 {
			rendered.Externals = slices.Concat(rendered.Externals, made)
			rendered.Index = cluster.New(rendered)
		}
	}
	return nil
}

func isPolicyLimit(gap model.Verdict) bool { return gap.Cause == admit.PolicyLimit }

// addAnswers notes what the API server could not check within a scope.
func (o *outcome) addAnswers(answers model.Answers, within *scope) {
	for _, object := range answers.Unvalidated {
		if within.has(object) {
			o.Coverage.Unvalidated++
			o.UnvalidatedKinds = append(o.UnvalidatedKinds, secret.Flowed(object.Owner).Ref(object.Ref).Kind)
		}
	}
	o.UnvalidatedKinds = model.Sorted(o.UnvalidatedKinds)
	for _, denial := range answers.Denials {
		if denial.Message == "" && within.has(denial.Object) {
			o.UnjudgedPolicies = append(o.UnjudgedPolicies, secret.Flowed(denial.Policy.Owner).Ref(denial.Policy.Ref).Name)
		}
	}
	o.UnjudgedPolicies = model.Sorted(o.UnjudgedPolicies)
	o.Notes = append(o.Notes, answers.Notes...)
}

func (v *view) readSchema(ctx context.Context, location string) ([]byte, error) {
	if !config.IsURL(location) {
		files, inside, _ := v.outside(location)
		return files.Read(inside)
	}
	data, err := v.sources.OptionalFile(ctx, location)
	if failure, is := errors.AsType[*source.Error](err); is && failure.Cause != "" { // One message serves all kinds.
		return nil, errors.New("a catalogue could not be read (" + failure.Cause + "); " + failure.Help)
	}
	if err == nil && len(data) == 0 {
		return nil, fs.ErrNotExist
	}
	return data, err
}

// FetchSchemas puts into the cache what clusters need of the config's catalogues, and says what it could not get.
func (s *Session) FetchSchemas(ctx context.Context, clusters []secret.Sealed) (notes []string, err error) {
	if !slices.ContainsFunc(s.config.Schemas, config.IsURL) {
		return nil, nil
	}
	for _, sealed := range clusters {
		rendered := sealed.Unmasked()
		answers, err := (&view{plan: &plan{Session: s}}).admit(ctx, admit.Input{Head: rendered})
		masks := secret.Of(rendered)
		if err != nil {
			return nil, masks.Error(err)
		}
		for _, gap := range answers.Gaps {
			answers.Notes = append(answers.Notes, gap.Message)
		}
		notes = append(notes, masks.Notes(answers.Notes)...)
	}
	return model.Sorted(notes), nil
}

// checkSchemas refuses a catalogue whose folder is not there, which would validate nothing.
func (s *Session) checkSchemas() error {
	for _, location := range slices.DeleteFunc(slices.Clone(s.config.Schemas), config.IsURL) {
		dir, _, isTemplate := strings.Cut(location, "{{")
		if isTemplate {
			dir = dir[:max(strings.LastIndexByte(dir, '/'), 0)]
		}
		if dir == "" {
			continue
		}
		files, inside, _ := s.locate(dir)
		if kind, err := tree.Stat(files, inside); err != nil {
			return s.configError(location, err)
		} else if kind != tree.Folder {
			return s.configError(location, errors.New("there is no folder "+dir))
		}
	}
	return nil
}
