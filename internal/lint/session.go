package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/worker"
)

// DefaultRenderTimeout bounds one build or render.
const DefaultRenderTimeout = time.Minute

// Options say which repository a Session opens, and in which state. Paths are relative to Dir; the other
// file names are absolute.
type Options struct {
	Dir string
	// Paths lie in the repository to open.
	Paths []string

	// Head, if set, is a revision that stands in for the work tree, with its config and policies.
	// Staged does the same with the next commit.
	Head   string
	Staged bool
	// LeftOut names files and folders of the work tree, from the root, that count as ignored by Git.
	LeftOut []string
	// Unsaved is laid over the work tree's files, by their names from the root.
	Unsaved map[string][]byte

	// Fleet replaces the config's. OnlyRules is for a session that checks nothing, and so needs no fleet.
	Fleet     string
	OnlyRules bool
	// ChecksChange says that the session will check a change, whose outcome is seldom in the cache.
	ChecksChange bool

	ConfigFile               string
	Policies                 []string
	KubeVersion, FluxVersion string
	// Refresh asks again about everything that can move.
	Offline, Refresh bool
	// Network, if set, has the answers that earlier sessions got, and takes those of this one.
	Network       *Network
	RenderTimeout time.Duration
	Jobs          int
	Progress      func(string)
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
	// Merging is true while a merge is under way. What its other parent already had is then not new either.
	Merging bool
	// Accept has the findings that this change may have, each as RULE or RULE=OBJECT.
	Accept []string
	// Committing is true in the hook of a commit, whose message does not exist yet.
	Committing bool
	// baseTree, if set, is the base in place of a revision.
	baseTree tree.Tree
	// CheckImages lets the rules ask registries whether images exist.
	CheckImages bool
	// AsJudged has Render give whole clusters, as the rules see them: with both phases, and past admission.
	AsJudged bool
	// Baseline and Live are absolute file names.
	Baseline, Live string
	// NoBaseline sets nothing aside, whatever baseline the selection or the config names.
	NoBaseline bool
	// Now is the time by which waivers expire and snapshots age.
	Now time.Time
}

// Session is one state of a repository: its files, each read once, its config and policies, and what the
// network answered. Failed downloads and time-outs end with it. It is safe for concurrent use.
type Session struct {
	*Engine
	options Options
	// root is the repository's folder, and paths are the PATHs as names in it.
	root  string
	paths []string
	// git is nil outside a work tree.
	git *git.Repo
	// remotes lists the URLs under which Git knows the repository.
	remotes func() ([]string, error)

	// work is what is checked: the work tree without what Git ignores, or the revision in its place.
	work       tree.Tree
	submodules []string
	// disk has every file below the root, ignored ones too, and siblings those of the folder above.
	disk, siblings tree.Tree
	ignored        []string
	scans          *discover.Scans

	clones    once.Map[string, clone]
	revisions once.Map[localRevision, *source.Checkout]
	// closers has each *git.Repo of clones.
	closers sync.Map
	// started has the work of ahead.
	started sync.WaitGroup

	// fleet is nil for a repository that has its own clusters.
	fleet *fleet

	config   *config.Config
	policies []eval.Policy
	rules    *eval.Engine
	memo     *memo.Store
	sources  *source.Client
	renderer *render.Renderer
}

// Open finds the repository and reads its config and policies. It renders nothing.
func (e *Engine) Open(ctx context.Context, options Options) (*Session, error) {
	options.Jobs = cmp.Or(options.Jobs, runtime.GOMAXPROCS(0))
	options.RenderTimeout = cmp.Or(options.RenderTimeout, DefaultRenderTimeout)
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	s := &Session{Engine: e, options: options, memo: e.results.Session()}
	s.ahead(eval.ReadCatalogue) // A core is idle while Git answers.
	if options.ChecksChange {
		s.ahead(func() error { return eval.Prepare(e.cache) })
	}
	for _, step := range []func(context.Context) error{s.findRoot, s.openFiles, s.readSettings} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	s.connect()
	if err := s.openFleet(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// connect sets up downloads and renders, with the config's mirrors.
func (s *Session) connect() {
	options := s.options
	s.sources = options.Network.client(source.Options{
		Cache: s.cache, Getenv: s.getenv, Mirrors: s.config.Mirrors,
		Offline: options.Offline, Refresh: options.Refresh, Progress: options.Progress,
	})
	s.renderer = render.New(render.Options{Memo: s.memo, Sources: s.sources, Jobs: options.Jobs, Timeout: options.RenderTimeout})
}

// ahead starts work whose result is kept, so that a core is not idle. Whoever needs the result later gets its error.
func (s *Session) ahead(work func() error) {
	s.started.Go(func() { _ = work() })
}

// Close ends the session's git processes. The Engine stays open.
func (s *Session) Close() error {
	s.started.Wait()
	err := s.git.Close()
	if s.scans != nil {
		err = errors.Join(err, s.scans.Save())
	}
	if s.fleet != nil {
		err = errors.Join(err, s.fleet.Close())
	}
	for key := range s.closers.Range {
		repo, _ := key.(*git.Repo)
		err = errors.Join(err, repo.Close())
	}
	return err
}

// Rules is the catalogue, with the user's own rules.
func (s *Session) Rules() []model.Rule { return s.rules.Rules() }

// Policies are the user's policy files.
func (s *Session) Policies() []eval.Policy { return slices.Clone(s.policies) }

// isRevision reports whether a commit, or the next one, stands in for the work tree.
func (s *Session) isRevision() bool { return s.options.Head != "" || s.options.Staged }

func (s *Session) openFiles(ctx context.Context) error {
	s.disk, s.siblings, s.scans = tree.Dir(s.root), tree.Dir(filepath.Dir(s.root)), discover.NewScans(s.cache, s.root)
	if !s.scans.IsNew() { // The cache knows the repository.
		worker.ExpectShortRun()
	}
	if len(s.options.Unsaved) > 0 {
		s.disk = tree.Overlay(s.disk, tree.Memory(s.options.Unsaved))
	}
	if s.git == nil {
		if s.isRevision() {
			return errors.New("a revision needs a Git work tree")
		}
		s.work, s.remotes = s.disk, func() ([]string, error) { return nil, nil }
		return nil
	}
	s.remotes = sync.OnceValues(func() ([]string, error) { return s.git.Remotes(ctx) })
	s.ahead(func() error { _, err := s.remotes(); return err })
	s.git.Disk = s.disk
	var files git.Files
	var group errgroup.Group
	group.Go(func() (err error) { files, err = s.gitFiles(ctx); return err })
	group.Go(func() (err error) { s.ignored, err = s.git.Ignored(ctx); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	s.work, s.submodules = files, files.Submodules()
	if s.isRevision() {
		return nil
	}
	// Flux never sees what Git ignores. A PATH that is itself ignored is linted all the same.
	var hidden []string
	for _, name := range slices.Concat(s.ignored, s.options.LeftOut) {
		name = path.Clean(name)
		if !slices.ContainsFunc(s.paths, func(given string) bool { return tree.Within(given, name) }) {
			hidden = append(hidden, name)
		}
	}
	s.work = tree.Without(files, hidden)
	return nil
}

func (s *Session) gitFiles(ctx context.Context) (git.Files, error) {
	switch {
	case s.options.Staged:
		return s.git.StagedTree(ctx)
	case s.options.Head == "":
		return s.git.Checkout(ctx, s.disk)
	}
	commit, found, err := s.git.Resolve(ctx, s.options.Head)
	if !found {
		return nil, cmp.Or(err, fmt.Errorf("the clone has no revision %s", s.options.Head))
	}
	s.git.Head = commit
	return s.git.Tree(ctx, commit)
}

// locate resolves a path of the config, which may lead into a sibling of the root. A check calls view.outside.
func (s *Session) locate(name string) (files tree.Tree, inside string, isOutside bool) {
	if sibling, found := strings.CutPrefix(name, "../"); found {
		return s.siblings, path.Clean(sibling), true
	}
	if model.InFleet(name) {
		return s.work, name, false
	}
	if !s.isRevision() {
		return s.disk, name, false
	}
	// No revision holds what Git ignores, such as a snapshot, or another repository's checkout.
	neverCommitted := slices.ContainsFunc(s.ignored, func(ignored string) bool { return tree.Within(name, ignored) }) ||
		s.config != nil && slices.Contains(slices.Collect(maps.Values(s.config.Sources)), name)
	if kind, err := tree.Stat(s.work, name); neverCommitted && err == nil && kind == tree.Missing {
		return s.disk, name, false
	}
	return s.work, name, false
}
