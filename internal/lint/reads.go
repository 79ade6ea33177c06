package lint

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// origin names a tree: the one being checked, its base, or the one that holds a path of the config.
type origin struct {
	Base       bool
	Configured string
}

// fileReads are the questions that a check put to one tree.
type fileReads struct {
	Origin    origin
	Questions []tree.Question
}

// sourceRead is a download, or with Local, a look for that Git revision in the clone.
type sourceRead struct {
	source.Question
	Local bool
}

// reads collects all that the check of one entry point reads. It is safe for concurrent use.
type reads struct {
	results *results
	mu      sync.Mutex
	files   map[origin]map[tree.Question]bool
	sources map[sourceRead]bool
}

func (r *reads) tree(from origin) tree.Tree {
	return r.results.digests(from).Observed(func(q tree.Question) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.files[from] == nil {
			r.files[from] = map[tree.Question]bool{}
		}
		r.files[from][q] = true
	})
}

func (r *reads) source(read sourceRead) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sources[read] = true
}

func (r *reads) lists() (files []fileReads, sources []sourceRead) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for from, questions := range r.files {
		files = append(files, fileReads{from, slices.SortedFunc(maps.Keys(questions), tree.Question.Compare)})
	}
	// In a fixed order, a state that the repository returns to finds its record again.
	slices.SortFunc(files, func(a, b fileReads) int { return strings.Compare(fmt.Sprint(a.Origin), fmt.Sprint(b.Origin)) })
	return files, slices.Collect(maps.Keys(r.sources))
}

// watched gives a context and a view through which nothing is read without r hearing of it. The view
// has a locator of its own, since a shared one would not read a file again, and r would not hear of it.
func (v *view) watched(ctx context.Context, r *reads) (context.Context, *view, error) {
	ctx = source.Observed(ctx, func(q source.Question) { r.source(sourceRead{Question: q}) })
	over := func(old *view, repo, work tree.Tree) (*view, error) {
		own := *old
		own.reads, own.repo, own.locator = r, repo, locate.New(repo)
		if err := own.describe(work); err != nil {
			return nil, err
		}
		own.repository.Submodules = old.repository.Submodules
		return &own, nil
	}
	work := r.tree(origin{})
	own, err := over(v, work, work)
	if err != nil || v.base == nil {
		return ctx, own, err
	}
	b := *v.base
	b.files, own.base = git.Compare(r.tree(origin{Base: true}), work), &b
	b.view, err = over(b.view, b.files.Base(), work)
	return ctx, own, err
}

// outside is Engine.locate for a check.
func (v *view) outside(name string) (files tree.Tree, inside string, isOutside bool) {
	if files, inside, isOutside = v.locate(name); v.reads != nil {
		files = v.reads.tree(origin{Configured: name})
	}
	return files, inside, isOutside
}

// localRevision is Engine.findRevision for a check.
func (v *view) localRevision(ctx context.Context, request source.GitRequest) (*source.Checkout, error) {
	if v.reads != nil {
		v.reads.source(sourceRead{Question: source.Question{Git: request}, Local: true})
	}
	return v.findRevision(ctx, request)
}

// digests answers for one tree, once for all entry points.
func (r *results) digests(from origin) *tree.Digests {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trees[from] == nil {
		files, _, _ := r.locate(from.Configured)
		r.trees[from] = tree.NewDigests(files)
	}
	return r.trees[from]
}

// filesDigest stands for the questions and today's answers.
func (r *results) filesDigest(files []fileReads) string {
	sum := sha256.New()
	for _, reads := range files {
		digests := r.digests(reads.Origin)
		sum.Write(fmt.Append(nil, reads.Origin, len(reads.Questions)))
		for _, q := range reads.Questions {
			answer := digests.Answer(q)
			sum.Write(answer[:])
		}
	}
	return string(sum.Sum(nil))
}

// sourcesDigest makes the requests again. Few reach the network: those whose answer has expired.
func (r *results) sourcesDigest(ctx context.Context, sources []sourceRead) (cache.Key, error) {
	const parallelRequests = 16
	answers := make([]string, len(sources))
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, read := range sources {
		group.Go(func() error {
			if !read.Local {
				answers[i] = r.sources.Answer(ctx, read.Question)
				return ctx.Err()
			}
			checkout, err := r.findRevision(ctx, read.Git)
			if answers[i] = fmt.Sprint(err); checkout != nil {
				answers[i] += checkout.Commit
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return cache.KeyOf(answers...), err
}
