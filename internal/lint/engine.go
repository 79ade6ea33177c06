// Package lint wires the stages together: discover, render, evaluate, gate, locate and triage.
package lint

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// DefaultRenderTimeout bounds one build or render.
const DefaultRenderTimeout = time.Minute

// Options hold for as long as an Engine lives. Paths are relative to Dir; the other file names are absolute.
type Options struct {
	Dir string
	// Paths lie in the repository to open.
	Paths []string
	// LeftOut names files and folders, from the root, that count as ignored by Git.
	LeftOut []string
	// Head, if set, is a revision that stands in for the work tree, with its config and policies.
	Head string

	ConfigFile, CacheDir     string
	Policies                 []string
	KubeVersion, FluxVersion string
	// Refresh asks again about every version range and branch.
	Offline, Refresh bool
	RenderTimeout    time.Duration
	Jobs             int

	Getenv   func(string) string
	Progress func(string)
}

// Selection is what one call looks at in a tree, and what it compares that with.
type Selection struct {
	// Paths are names in the tree. Without any, they are the Paths of the Options.
	Paths   []string
	Cluster string
	// Shard counts from 1. Shards is 0 for the whole.
	Shard, Shards int
	// Base is a revision of the clone.
	Base string
	// baseTree, if set, is the base in place of a revision.
	baseTree tree.Tree
	// CheckImages lets the rules ask registries whether images exist.
	CheckImages bool
	// Baseline and Live are absolute file names.
	Baseline, Live string
	// NoBaseline sets nothing aside, whatever baseline the selection or the config names.
	NoBaseline bool
	// Now is the time by which waivers expire and snapshots age.
	Now time.Time
}

// Engine is an opened repository with its config, rules and caches. It checks any number of trees,
// and is safe for concurrent use.
type Engine struct {
	options Options
	// root is the repository's folder, and paths are the PATHs as names in it.
	root  string
	paths []string
	// git is nil outside a work tree.
	git *git.Repo
	// disk has every file below the root, ignored ones too.
	disk tree.Tree
	// checkout is disk with what Git knows of submodules and sparse checkouts. It is nil without Git.
	checkout func() (git.Files, error)
	// remotes lists the URLs under which Git knows the repository. It is nil without Git.
	remotes  func() ([]string, error)
	config   *config.Config
	policies []eval.Policy
	rules    *eval.Engine
	cache    *cache.Store
	sources  *source.Client
	renderer *render.Renderer
	server   *admit.Server
}

// Open finds the repository and reads its config and policies. It renders nothing.
func Open(ctx context.Context, options Options) (*Engine, error) {
	options.Jobs, options.RenderTimeout = cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)), cmp.Or(options.RenderTimeout, DefaultRenderTimeout)
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	e := &Engine{options: options, cache: cache.OpenIn(options.CacheDir, options.Getenv)}
	e.server = admit.New(e.cache)
	if err := e.findRoot(ctx); err != nil {
		return nil, err
	}
	e.disk = tree.Dir(e.root)
	if err := e.openHead(ctx); err != nil {
		return nil, cmp.Or(err, e.Close())
	}
	if e.git != nil {
		e.remotes = sync.OnceValues(func() ([]string, error) { return e.git.Remotes(ctx) })
		e.checkout = sync.OnceValues(func() (git.Files, error) {
			if commit, is := e.disk.(git.Files); is {
				return commit, nil
			}
			return e.git.Checkout(ctx, e.disk)
		})
	}
	if err := e.readSettings(); err != nil {
		return nil, cmp.Or(err, e.Close())
	}
	e.sources = source.New(source.Options{
		Cache: e.cache, Offline: options.Offline, Refresh: options.Refresh, Mirrors: e.config.Mirrors, Getenv: options.Getenv, Progress: options.Progress,
	})
	e.renderer = render.New(render.Options{Cache: e.cache, Sources: e.sources, Jobs: options.Jobs, Timeout: options.RenderTimeout})
	return e, nil
}

// Close ends the engine's helpers and trims the cache.
func (e *Engine) Close() error {
	err := e.server.Close()
	e.cache.Close()
	return cmp.Or(err, e.git.Close())
}

// CacheError says why something could not be stored, if that happened.
func (e *Engine) CacheError() error { return e.cache.WriteError() }

// Rules is the catalogue, with the user's own rules.
func (e *Engine) Rules() []model.Rule { return e.rules.Rules() }

// Policies are the user's policy files.
func (e *Engine) Policies() []eval.Policy { return slices.Clone(e.policies) }
