package memo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/parallel"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Inputs are one state of the files and the network. They answer each question once, for
// any number of computations.
type Inputs struct {
	// Tree opens the tree of a name, and Answer answers what a computation passed to Ask.
	Tree   func(name string) tree.Tree
	Answer func(ctx context.Context, question string) string

	trees   once.Map[string, tree.Tree]
	found   once.Map[fileQuestion, []string]
	digests once.Map[string, string]
	answers once.Map[string, string]
}

// Reads records what one computation reads of its Inputs.
type Reads struct {
	inputs           *Inputs
	files, downloads *Recorder
}

// latest is a result with the downloads that it rests on.
type latest[T any] struct {
	Downloads []Observation
	Value     T
}

// Latest is Do for a result that rests on thousands of files and on downloads, such as a cluster's
// findings. The key leads to the files that the last computation read, and their digests lead to the
// result. Downloads are asked about only then, so no request goes to a source that the files have
// stopped naming. compute says whether its result may be kept.
func Latest[T any](ctx context.Context, s *Store, key cache.Key, in *Inputs,
	compute func(context.Context, *Reads) (value T, keep bool, err error),
) (T, error) {
	answer := func(question string) string {
		given, _ := in.answers.Do(ctx, question, func() (string, error) { return in.Answer(ctx, question), ctx.Err() })
		return given // A result whose context has ended is neither used nor kept.
	}
	reads := &Reads{inputs: in, files: NewRecorder(in.digest), downloads: NewRecorder(answer)}
	var files []string
	var known latest[T]
	if s.disk.Load(key, &files) && s.disk.Load(in.keyFor(key, files), &known) && stillHold(ctx, known.Downloads, answer) {
		return known.Value, ctx.Err()
	}
	value, keep, err := compute(context.WithValue(ctx, readsKey{}, reads), reads)
	if err != nil || !keep {
		return value, err
	}
	files = nil
	for _, seen := range reads.files.observations() {
		files = append(files, seen.Question)
	}
	slices.Sort(files) // A state that the files return to then finds its result again.
	if err := s.disk.Save(in.keyFor(key, files), latest[T]{reads.downloads.observations(), value}); err != nil {
		return value, err
	}
	return value, s.disk.Save(key, files)
}

// stillHold asks side by side, since an answer that has expired takes a request.
func stillHold(ctx context.Context, observations []Observation, answer func(string) string) bool {
	const parallelRequests = 16
	return parallel.Limited(ctx, parallelRequests, len(observations), func(_ context.Context, i int) error {
		if seen := observations[i]; answer(seen.Question) != seen.Answer {
			return errChanged
		}
		return nil
	}) == nil
}

var errChanged = errors.New("an answer has changed")

type readsKey struct{}

// Ask notes that the computation of Latest which runs under ctx, if any, depends on a download.
func Ask(ctx context.Context, question string) {
	if reads, is := ctx.Value(readsKey{}).(*Reads); is {
		reads.downloads.Ask(question)
	}
}

// fileQuestion is one call of a tree's method.
type fileQuestion struct{ tree, method, name string }

func (q fileQuestion) String() string { return q.tree + "\x00" + q.method + "\x00" + q.name }

func (in *Inputs) keyFor(key cache.Key, questions []string) cache.Key {
	digests := make([]string, len(questions))
	_ = parallel.Each(context.Background(), len(questions), func(_ context.Context, i int) error { // No call fails.
		digests[i] = in.digest(questions[i])
		return nil
	})
	return cache.KeyOf(append(digests, key.String())...)
}

// digest stands for a fileQuestion and its answer, be that an error.
func (in *Inputs) digest(question string) string {
	digest, _ := in.digests.Get(question, func() (string, error) {
		var q fileQuestion
		q.tree, q.name, _ = strings.Cut(question, "\x00")
		q.method, q.name, _ = strings.Cut(q.name, "\x00")
		answer, err := in.call(q)
		if absent, is := errors.AsType[*tree.AbsentError](err); is {
			answer = []byte(absent.Version)
		}
		sum := cache.KeyOfFile(answer)
		if err != nil {
			question += "\x00" + err.Error()
		}
		sum = sha256.Sum256(append(sum[:], question...))
		return string(sum[:]), nil
	})
	return digest
}

func (in *Inputs) call(q fileQuestion) (answer []byte, err error) {
	switch q.method {
	case "read":
		return in.open(q.tree).Read(q.name)
	case "list":
		entries, err := in.open(q.tree).List(q.name)
		for _, entry := range entries {
			answer = append(answer, entry.Name...)
			if entry.IsDir {
				answer = append(answer, '/')
			}
			answer = append(answer, 0)
		}
		return answer, err
	default:
		names, err := in.find(q)
		return fmt.Appendf(nil, "%q", names), err
	}
}

func (in *Inputs) open(name string) tree.Tree {
	files, _ := in.trees.Get(name, func() (tree.Tree, error) { return in.Tree(name), nil })
	return files
}

func (in *Inputs) find(q fileQuestion) ([]string, error) {
	return in.found.Get(q, func() ([]string, error) { return tree.Find(in.open(q.tree), q.name) })
}

// Tree is a tree of the Inputs that records each call.
func (r *Reads) Tree(name string) tree.Tree { return recordedTree{r, name, r.inputs.open(name)} }

type recordedTree struct {
	reads *Reads
	name  string
	files tree.Tree
}

func (t recordedTree) record(method, name string) fileQuestion {
	q := fileQuestion{t.name, method, name}
	t.reads.files.Ask(q.String())
	return q
}

func (t recordedTree) Read(name string) ([]byte, error) {
	t.record("read", name)
	return t.files.Read(name)
}

func (t recordedTree) List(dir string) ([]tree.Entry, error) {
	t.record("list", dir)
	return t.files.List(dir)
}

// Find is one question, so that its caller does not come to depend on every folder.
func (t recordedTree) Find(base string) ([]string, error) {
	return t.reads.inputs.find(t.record("find", base))
}
