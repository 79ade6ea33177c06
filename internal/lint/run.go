// Package lint wires the stages together: discover, render, evaluate, locate and triage.
package lint

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/git"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/source"
	"github.com/gitlint/gitlint/internal/tree"
)

// DefaultRenderTimeout bounds one build or render.
const DefaultRenderTimeout = time.Minute

// Options are a run's settings. Paths are relative to Dir; the other file names are absolute.
type Options struct {
	Dir   string
	Paths []string
	// LeftOut names files and folders, from the root, that count as ignored by Git.
	LeftOut []string

	ConfigFile, CacheDir, Baseline, Live string
	Policies                             []string
	Cluster                              string
	// Shard counts from 1. Shards is 0 for the whole.
	Shard, Shards            int
	KubeVersion, FluxVersion string
	Base                     string
	// Refresh asks again about every version range and branch.
	Offline, Refresh, Fix bool
	RenderTimeout         time.Duration
	Jobs                  int

	Now      time.Time
	Getenv   func(string) string
	Progress func(string)
}

// Run is an opened repository.
type Run struct {
	options Options
	// root is the repository's folder, and paths are the PATHs as names in it.
	root  string
	paths []string
	// git is nil outside a work tree.
	git *git.Repo
	// disk has every file below the root, ignored ones too.
	disk     tree.Tree
	config   *config.Config
	policies []eval.Policy
	engine   *eval.Engine
	cache    *cache.Store
	sources  *source.Client

	workTree func() (tree.Tree, error)
	renderer *render.Renderer
	// observe, if set, sees each cluster that is checked.
	observe func(*model.Cluster)
}

// ConfineLibraries keeps the libraries from downloading by themselves. It changes the whole process.
func ConfineLibraries() { render.ConfineLibraries() }

// Open finds the repository and reads its config and policies. It renders nothing.
func Open(ctx context.Context, options Options) (*Run, error) {
	options.Jobs, options.RenderTimeout = cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)), cmp.Or(options.RenderTimeout, DefaultRenderTimeout)
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	r := &Run{options: options, cache: cache.OpenIn(options.CacheDir, options.Getenv)}
	if err := r.findRoot(ctx); err != nil {
		return nil, err
	}
	r.disk = tree.Dir(r.root)
	if err := r.readSettings(); err != nil {
		return nil, cmp.Or(err, r.Close())
	}
	r.sources = source.New(source.Options{
		Cache: r.cache, Offline: options.Offline, Refresh: options.Refresh, Mirrors: r.config.Mirrors, Getenv: options.Getenv, Progress: options.Progress,
	})
	r.workTree = sync.OnceValues(func() (tree.Tree, error) { return r.withoutIgnored(ctx) })
	r.renderer = render.New(render.Options{Cache: r.cache, Sources: r.sources, Jobs: options.Jobs, Timeout: options.RenderTimeout})
	return r, nil
}

// Close ends the run's helpers and trims the cache.
func (r *Run) Close() error {
	r.cache.Close()
	return r.git.Close()
}

// CacheError says why something could not be stored, if that happened.
func (r *Run) CacheError() error { return r.cache.WriteError() }

// Rules is the catalogue, with the user's own rules.
func (r *Run) Rules() []model.Rule { return r.engine.Rules() }

// Policies are the user's policy files.
func (r *Run) Policies() []eval.Policy { return slices.Clone(r.policies) }
