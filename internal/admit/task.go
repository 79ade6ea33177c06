package admit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/worker"
)

// task is one question to the server's code. It is plain data, so that a worker can answer it.
// With a Review it asks a policy. With Ratchet it lists the problems that an update from Old may keep.
// Otherwise it validates the update from Old, or else the creation.
type task struct {
	Minor      int
	Source     source
	Object     sent
	Old        *sent
	ClientSide bool
	Ratchet    bool
	Review     *review
	// CacheDir tells a worker where the cache is, if there is one.
	CacheDir string
}

// verdict is what the server's code made of one request. Most are empty.
type verdict struct {
	Problems []model.Problem
	Answer   engine.Answer
	NoSchema bool
	// Note says why a catalogue's schema is of no use.
	Note string
}

func keyOf(parts ...any) cache.Key { return cache.KeyOfValue(parts) }

// compiled holds the kinds and policies of one process, each compiled once for each content.
type compiled struct {
	kinds    once.Map[string, kind]
	policies once.Map[string, *engine.CEL]
	engines  once.Map[string, engine.Reviewer]
	// converter is that of the built-in kinds.
	converter func() (managedfields.TypeConverter, error)
}

func newCompiled(store *cache.Store) *compiled {
	return &compiled{converter: sync.OnceValues(func() (managedfields.TypeConverter, error) { return loadConverter(store) })}
}

func (c *compiled) kind(from source) (kind, error) {
	return c.kinds.Get(from.Key, func() (kind, error) { return c.compile(from) })
}

func (c *compiled) builtIn(gvk schema.GroupVersionKind) (*builtIn, error) {
	k, err := c.kind(builtInSource(gvk))
	typed, _ := k.(*builtIn)
	return typed, err
}

// answer does a task in this process.
func (c *compiled) answer(ctx context.Context, t task) (v verdict, err error) {
	if t.Review != nil {
		v.Answer, err = c.review(ctx, t)
		return v, err
	}
	k, err := c.kind(t.Source)
	if bad, is := errors.AsType[badSchema](err); is {
		return verdict{NoSchema: true, Note: bad.Error()}, nil
	}
	if errors.Is(err, errNoSchema) {
		return verdict{NoSchema: true}, nil
	}
	if err != nil {
		return v, err
	}
	err = emulate(t.Minor, func() (err error) {
		switch {
		case t.Ratchet:
			v.Problems, err = judgeRatchet(ctx, k, *t.Old, t.Object)
			return unlessUndecodable(err)
		case t.Old != nil:
			v.Problems, err = judgeUpdate(ctx, k, *t.Old, t.Object, t.ClientSide)
			return unlessUndecodable(err)
		}
		v.Problems, err = judge(ctx, k, t.Object)
		return err
	})
	if misfit, is := errors.AsType[undecodable](err); is {
		v.Problems, err = []model.Problem{{Kind: model.WrongType, Detail: plainReason(misfit.Error())}}, nil
	}
	if len(v.Problems) == 0 {
		v.Problems = nil // The cache keeps a zero verdict in less room.
	}
	return v, errors.Join(err, ctx.Err())
}

// keyWith is the key of a task's verdict. The parts stand for its objects, and for what is asked about them.
func (t task) keyWith(parts []any) cache.Key { return keyOf(parts, t.Source.Key, t.Minor) }

// ask returns the verdict that is known for a key, or else has the task done that complete fills in.
func (c *check) ask(ctx context.Context, t task, key []any, complete func(*task) error) (verdict, error) {
	return c.verdicts.Get(ctx, t.keyWith(key), func() (verdict, error) {
		if err := complete(&t); err != nil {
			return verdict{}, err
		}
		return c.do(ctx, t)
	})
}

// do does a task, in a worker if it runs the cluster's CEL. It gives a *worker.Error, which no cache keeps, where
// that passes a limit.
func (c *check) do(ctx context.Context, t task) (verdict, error) {
	switch {
	case c.hasRules(t.Source):
		return c.inWorker(ctx, t, t.Source.Key)
	case t.Source.Origin == fromKubernetes && holdsCEL(t.Source.GVK, t.Object.Manifest):
		return c.inWorker(ctx, t, t.Source.GVK.Kind+model.Text(t.Object.Manifest, "metadata", "name"))
	}
	return c.compiled.answer(ctx, t)
}

// holdsCEL reports whether validating an object compiles CEL that it holds.
func holdsCEL(gvk schema.GroupVersionKind, manifest map[string]any) bool {
	if gvk.Group == admissionGroup {
		return model.Mentions(manifest, "expression")
	}
	return gvk.Group == cluster.CRDGroup && model.Mentions(manifest["spec"], rulesKeyword)
}

// budget is the time that one policy, or the rules of one CRD, have spent on a cluster.
type budget struct {
	sync.Mutex
	spent time.Duration
	// passed is set once a task has passed a limit.
	passed error
}

const workerMemory = 1 << 30

// inWorker does a task that runs CEL from the repository. CEL's cost limits allow seconds for each
// object, and a single call such as quantity("1e-999999999") cannot be interrupted.
func (c *check) inWorker(ctx context.Context, t task, author string) (verdict, error) {
	b, _ := c.budgets.Get(author, func() (*budget, error) { return &budget{}, nil })
	limits := worker.Limits{Memory: workerMemory, Queue: c.Queue}
	b.Lock()
	passed, left := b.passed, c.Timeout-b.spent
	b.Unlock()
	if passed != nil {
		return verdict{}, passed
	}
	if c.Timeout > 0 {
		limits.Time = max(left, 1)
	}
	t.CacheDir = c.cacheDir
	data, err := json.Marshal(t)
	if err != nil {
		return verdict{}, err
	}
	result, err := taskJob.Run(ctx, limits, &data, func(worker.None) (*[]byte, error) {
		content, err := t.Source.read()
		return new(cache.Encode(content)), err
	})
	b.Lock()
	defer b.Unlock()
	if stopped, is := errors.AsType[*worker.Error](err); is {
		stopped.Limits.Time = c.Timeout
		b.passed = stopped
	}
	if err != nil {
		return verdict{}, err
	}
	b.spent += result.Took
	if result.Error != "" {
		return verdict{}, errors.New(result.Error)
	}
	return result.Verdict, nil
}

// limitGap says that CEL passed a limit. What completes "the object was not checked, because".
func limitGap(what string, stopped *worker.Error) model.Verdict {
	return model.Verdict{
		Message: fmt.Sprintf("the object was not checked, because %s %v", what, stopped),
		Cause:   "CEL passed a limit", Help: "make its expressions cheaper, or raise --render-timeout",
	}
}

type taskResult struct {
	Verdict verdict
	Error   string
	Took    time.Duration
}

// taskJob takes a task as JSON. It asks for the content of its source where the worker has not compiled it yet.
var taskJob = worker.Job[[]byte, worker.None, []byte, taskResult]{Name: "admit"}

func init() { //nolint:gochecknoinits // A worker serves before main begins.
	var kept *compiled
	taskJob.Handle(func(data *[]byte, ask func(worker.None) *[]byte) *taskResult {
		began, result := time.Now(), &taskResult{}
		var t task
		err := kjson.Unmarshal(*data, &t)
		if kept == nil {
			var store *cache.Store
			if t.CacheDir != "" {
				store = cache.Open(t.CacheDir)
			}
			kept = newCompiled(store)
		}
		if err == nil {
			t.Source.read = func() (map[string]any, error) {
				content, err := cache.Decode(*ask(true))
				return model.Map(content), err
			}
			result.Verdict, err = kept.answer(context.Background(), t)
		}
		if err != nil {
			result.Error = err.Error()
		}
		result.Took = time.Since(began)
		return result
	})
}

// Kubernetes' feature gates hold for the whole process, so clusters of different versions take turns.
var emulation struct {
	sync.RWMutex
	minor int
}

// emulate runs the server's code with the default feature gates of Kubernetes 1.minor.
func emulate(minor int, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // The server would answer with an internal error.
			err = fmt.Errorf("the API server's code fails: %v", cause)
		}
	}()
	minor = min(minor, kube.NewestMinor)
	emulation.RLock()
	if emulation.minor == minor {
		defer emulation.RUnlock()
		return work()
	}
	emulation.RUnlock()
	emulation.Lock()
	defer emulation.Unlock()
	gates, _ := feature.DefaultMutableFeatureGate.(featuregate.MutableVersionedFeatureGateWithLogger)
	if err := gates.SetEmulationVersionWithLogger(logr.Discard(), version.MajorMinor(1, uint(minor))); err != nil {
		return err
	}
	emulation.minor = minor
	return work()
}
