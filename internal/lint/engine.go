// Package lint wires the stages together: discover, render, admit, eval, locate and triage.
//
// An Engine lives as long as the process. A Session is one state of a repository, and is opened again to
// see another. Each call of a Session makes a plan of what to check, and reads the files through a view.
package lint

import (
	"reflect"
	"sync"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/render/source"
)

// Engine holds only results that are keyed by the content that they came from, so nothing in it goes
// stale. It is safe for concurrent use.
type Engine struct {
	getenv  func(string) string
	cache   *cache.Store
	results *memo.Store
	server  *admit.Server
}

// New makes an Engine. An empty cacheDir means the user's cache folder.
func New(cacheDir string, getenv func(string) string) *Engine {
	store := cache.OpenIn(cacheDir, getenv)
	return &Engine{getenv: getenv, cache: store, results: memo.New(store), server: admit.New(store)}
}

// Close stores what is still only in memory, drops the rest, and trims the cache.
func (e *Engine) Close() error {
	defer e.cache.Close()
	cache.ForgetShared()
	return e.server.Close()
}

// CacheError says why something could not be stored, if that happened.
func (e *Engine) CacheError() error { return e.cache.WriteError() }

// Network keeps what sources answered, failures included, for the sessions that share it. An editor then does not
// ask a host again at each keystroke. The zero Network has no answers yet.
type Network struct {
	mu      sync.Mutex
	clients []keptClient
}

type keptClient struct {
	mirrors any
	*source.Client
}

// client makes a new client unless n, which may be nil, has one for the same mirrors.
func (n *Network) client(options source.Options) *source.Client {
	if n == nil {
		return source.New(options)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, kept := range n.clients {
		if reflect.DeepEqual(kept.mirrors, options.Mirrors) {
			return kept.Client
		}
	}
	client := source.New(options)
	n.clients = append(n.clients, keptClient{options.Mirrors, client})
	return client
}
