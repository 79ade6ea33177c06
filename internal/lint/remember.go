package lint

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// outcomeCache keeps each entry point's outcome for as long as all that it read stays the same. A
// cluster that a change cannot reach is then neither rendered nor judged.
type outcomeCache struct {
	inputs *memo.Inputs
	// settings digests what holds for every entry point.
	settings cache.Key
	// onMiss is called before an outcome is computed.
	onMiss func()
}

// The names of the trees that a check reads. The tree of a path in the config has that path after its prefix.
const workTree, baseTree, configTree = "work", "base", "config "

// newOutcomeCache gives nil where an outcome depends on the time, or the caller wants more than outcomes.
func (v *view) newOutcomeCache(onMiss func()) (*outcomeCache, error) {
	if v.selection.Live != "" || v.observe != nil || !v.rules.Repeatable() {
		return nil, nil //nolint:nilnil // The cache is optional.
	}
	remotes, err := v.remotes()
	if err != nil {
		return nil, err
	}
	settings := []any{
		v.config, v.policies, v.options.KubeVersion, v.options.FluxVersion, v.selection.CheckImages,
		v.all, v.parts, v.submodules, v.git != nil, remotes,
	}
	if v.fleet != nil {
		urls, err := v.fleet.remotes()
		if err != nil {
			return nil, err
		}
		settings = append(settings, urls)
	}
	if b := v.base; b != nil {
		settings = append(settings, b.all, b.parts, b.selection.Paths, b.submodules, b.former)
	}
	open := func(name string) tree.Tree {
		if inConfig, found := strings.CutPrefix(name, configTree); found {
			files, _, _ := v.locate(inConfig)
			return files
		}
		if name == baseTree && v.base != nil {
			return v.base.commit
		}
		return v.repo
	}
	key, err := keyOf(settings...)
	return &outcomeCache{inputs: &memo.Inputs{Tree: open, Answer: v.answer}, settings: key, onMiss: onMiss}, err
}

func keyOf(values ...any) (cache.Key, error) {
	data, err := json.Marshal(values)
	if err != nil {
		return cache.Key{}, fmt.Errorf("make a cache key: %w", err)
	}
	return cache.KeyOf(string(data)), nil
}

// remembered is take, or its result of an earlier run.
func remembered[T any](ctx context.Context, v *view, entry model.EntryPoint, beside []string,
	take func(context.Context, *view, model.EntryPoint) (step[T], error),
) (step[T], error) {
	kept := v.outcomes
	if kept == nil {
		return take(ctx, v, entry)
	}
	if v.stated(entry).Live != "" { // A snapshot ages.
		kept.onMiss()
		return take(ctx, v, entry)
	}
	key, err := keyOf("outcome", kept.settings, entry, v.base.counterpart(entry), v.isWhole(entry), v.inShard(entry),
		v.strays, beside, v.thorough)
	if err != nil {
		return step[T]{}, err
	}
	return memo.Latest(ctx, v.memo, key, kept.inputs, func(ctx context.Context, reads *memo.Reads) (step[T], bool, error) {
		kept.onMiss()
		recording, err := v.recordingIn(ctx, reads)
		if err != nil {
			return step[T]{}, false, err
		}
		s, err := take(ctx, recording, entry)
		outcomes, _ := any(s.Value).([]outcome)
		temporary := slices.ContainsFunc(outcomes, func(o outcome) bool { return o.Temporary })
		return s, !temporary && v.memo.Settled() && !v.sources.LostContent(), err
	})
}

// recordingIn opens the view's plan again, on trees that record what is read. The new view reads each
// file itself, since what another has read would not be recorded.
func (v *view) recordingIn(ctx context.Context, reads *memo.Reads) (*view, error) {
	work := reads.Tree(workTree)
	recording, err := v.open(ctx, work, work, reads)
	if err != nil || v.base == nil {
		return recording, err
	}
	recording.base, err = v.base.open(ctx, reads.Tree(baseTree), recording)
	return recording, err
}

// outside is Session.locate for a check, which may have to record what it reads.
func (v *view) outside(name string) (files tree.Tree, inside string, isOutside bool) {
	files, inside, isOutside = v.locate(name)
	if v.reads != nil {
		files = v.reads.Tree(configTree + name)
	}
	return files, inside, isOutside
}

// answer repeats a request that an outcome rests on: to a clone on this machine, or to a source.
func (s *Session) answer(ctx context.Context, question string) string {
	text, isLocal := strings.CutPrefix(question, askClone)
	if !isLocal {
		return s.sources.Answer(ctx, question)
	}
	var wanted localRevision
	if err := json.Unmarshal([]byte(text), &wanted); err != nil {
		return err.Error()
	}
	checkout, err := s.findRevision(ctx, wanted)
	if checkout == nil {
		return fmt.Sprint(err)
	}
	return checkout.Commit
}
