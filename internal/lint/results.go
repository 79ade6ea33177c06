package lint

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// results keeps each entry point's outcome for as long as all that it read stays the same. A cluster
// that a change cannot reach is then neither rendered nor judged.
//
// An entry point's key leads to the files that its last check read. With their digests added, it
// leads to a record.
type results struct {
	*Engine
	// settings digests what holds for every entry point.
	settings string
	// onMiss is called before an outcome is computed.
	onMiss func()

	mu    sync.Mutex
	trees map[origin]*tree.Digests
}

// record is an outcome with the sources that it rests on. Those are asked only where the files are
// the same, so that no request goes to a source that the repository has stopped naming.
type record[T any] struct {
	Sources []sourceRead
	Answers cache.Key
	Step    step[T]
}

// newResults gives nil where an outcome depends on the time, or the caller wants more than outcomes.
func (v *view) newResults(onMiss func()) (*results, error) {
	if v.selection.Live != "" || v.observe != nil || !v.rules.Repeatable() {
		return nil, nil //nolint:nilnil // The cache is optional.
	}
	r := &results{Engine: v.Engine, onMiss: onMiss, trees: map[origin]*tree.Digests{{}: tree.NewDigests(v.repo)}}
	settings := []any{v.config, v.policies, v.options.KubeVersion, v.options.FluxVersion, v.all, v.parts, v.repository.Submodules, v.git != nil, v.selection.CheckImages}
	if v.git != nil {
		remotes, err := v.remotes()
		if err != nil {
			return nil, err
		}
		settings = append(settings, remotes)
	}
	if b := v.base; b != nil {
		r.trees[origin{Base: true}] = tree.NewDigests(b.commit)
		settings = append(settings, b.all, b.parts, b.selection.Paths, b.repository.Submodules)
	}
	var err error
	r.settings, err = digestOf(settings...)
	return r, err
}

func digestOf(values ...any) (string, error) {
	data, err := json.Marshal(values)
	if err != nil {
		return "", fmt.Errorf("make a cache key: %w", err)
	}
	return cache.KeyOf(string(data)).String(), nil
}

// remembered is take, or its result of an earlier run.
func remembered[T any](ctx context.Context, v *view, entry model.EntryPoint, beside []string,
	take func(context.Context, *view, model.EntryPoint) (step[T], error),
) (s step[T], err error) {
	r := v.results
	if r == nil {
		return take(ctx, v, entry)
	}
	// A snapshot ages.
	if slices.ContainsFunc(v.config.Clusters, func(c config.Cluster) bool { return c.Name == entry.Name && c.Live != "" }) {
		r.onMiss()
		return take(ctx, v, entry)
	}
	name, err := digestOf("outcome", r.settings, entry, v.base.counterpart(entry), v.isWhole(entry), v.inShard(entry), v.strays, beside)
	if err != nil {
		return s, err
	}
	var files []fileReads
	var known record[T]
	if r.cache.Load(cache.KeyOf(name), &files) && r.cache.Load(cache.KeyOf(name, r.filesDigest(files)), &known) {
		if answers, err := r.sourcesDigest(ctx, known.Sources); err != nil || answers == known.Answers {
			return known.Step, err
		}
	}
	r.onMiss()
	heard := &reads{results: r, files: map[origin]map[tree.Question]bool{}, sources: map[sourceRead]bool{}}
	watchedCtx, own, err := v.watched(ctx, heard)
	if err != nil {
		return s, err
	}
	if s, err = take(watchedCtx, own, entry); err != nil || !r.renderer.Settled() || r.sources.LostContent() {
		return s, err
	}
	if outcomes, _ := any(s.Value).([]outcome); slices.ContainsFunc(outcomes, func(o outcome) bool { return o.Temporary }) {
		return s, nil
	}
	made := record[T]{Step: s}
	files, made.Sources = heard.lists()
	if made.Answers, err = r.sourcesDigest(ctx, made.Sources); err != nil {
		return s, err
	}
	if err := r.cache.Save(cache.KeyOf(name, r.filesDigest(files)), made); err != nil {
		return s, err
	}
	return s, r.cache.Save(cache.KeyOf(name), files)
}
