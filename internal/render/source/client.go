// Package source gets charts, OCI artifacts, Git checkouts and single files. It makes gitlint's only
// downloads, chooses versions as Flux's source-controller does, and keeps what it got in the cache.
package source

import (
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/once"
)

// Options configure a Client.
type Options struct {
	Cache *cache.Store
	// Offline makes no connection, and takes what the cache has however old it is.
	Offline bool
	// Refresh asks again about everything but a digest or a commit.
	Refresh bool
	// Mirrors maps URL prefixes to the prefixes that stand in for them.
	Mirrors map[string]string
	// Getenv finds credentials and proxies. It defaults to os.Getenv.
	Getenv func(string) string
	// Progress is told of each download, but not of its address, which may hold a Secret's value. It may be
	// called from several goroutines.
	Progress func(string)
}

// Client gets sources. It is safe for concurrent use, and does equal requests once.
type Client struct {
	options Options
	timing  timing
	now     func() time.Time
	slots   chan struct{}
	hosts   hosts

	records   once.Map[cache.Key, record]
	repairs   once.Map[cache.Key, record]
	indexes   once.Map[string, *index]
	tags      once.Map[string, []string]
	refs      once.Map[[2]string, map[string]string]
	commits   once.Map[cache.Key, record]
	images    once.Map[string, imageAnswer]
	probes    once.Map[string, security]
	checkouts once.Map[string, checkoutFiles]
	// unstored holds, by digest, the blobs that the cache did not take.
	unstored    sync.Map
	lostContent atomic.Bool
	// notes has each note as a key.
	notes sync.Map

	web        func() http.RoundTripper
	helmLogins func() ([]*helmLogin, error)
	// registries has a client for each security, so that they share no token.
	registries [plainHTTP + 1]func() *auth.Client
	// brokenLogins names a registry login file that could not be used.
	brokenLogins atomic.Pointer[string]
}

// New makes a Client. It reads no file and opens no connection.
func New(options Options) *Client {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	c := &Client{options: options, timing: defaultTiming(), now: time.Now, slots: make(chan struct{}, maxParallel)}
	c.web = sync.OnceValue(func() http.RoundTripper { return c.newTransport(nil) })
	c.helmLogins = sync.OnceValues(c.readHelmLogins)
	for i := range c.registries {
		c.registries[i] = sync.OnceValue(func() *auth.Client { return c.newRegistryClient(security(i)) })
	}
	return c
}

// Notes tells of oddities in the sources that are no fault of the repository.
func (c *Client) Notes() []string {
	var notes []string
	for note := range c.notes.Range {
		if text, ok := note.(string); ok {
			notes = append(notes, text)
		}
	}
	slices.Sort(notes)
	return notes
}
