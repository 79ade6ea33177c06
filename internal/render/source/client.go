// Package source gets charts, OCI artifacts, Git checkouts and single files. It makes gitlint's only
// downloads, chooses versions as Flux's source-controller does, and keeps what it got in the cache.
package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"

	"golang.org/x/sync/semaphore"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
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

// docs/sources.md states these limits.
const (
	maxParallel = 8

	maxDownloadBytes = 100 << 20
	// The general YAML parser needs some thirty times its input in memory.
	maxIrregularIndexBytes = 16 << 20
	maxManifestBytes       = 4 << 20
	maxTags                = 200_000
	maxTagPages            = 2_000

	maxUnpackedBytes = 256 << 20
	maxArchiveFiles  = 100_000
	maxNameBytes     = 1024

	maxGitBytes       = 1 << 30
	maxCheckoutBytes  = 256 << 20
	maxGitOutputBytes = 64 << 20
	maxSubmodules     = 100
)

// How long an answer is taken from the cache: for a range, a branch or a tag such as latest, and for a full version.
const (
	freshFor        = 5 * time.Minute
	versionFreshFor = time.Hour
)

// timing says how patient a Client is.
type timing struct {
	// stall is how long a transfer may make no headway; whole bounds one that does.
	stall, whole time.Duration
	// backoff is the first pause between attempts, and doubles; pauses bounds their sum.
	backoff, pauses time.Duration
}

// Client gets sources. It is safe for concurrent use, and does equal requests once.
type Client struct {
	options Options
	timing  timing
	now     func() time.Time
	// slots bounds the transfers that run at once.
	slots *semaphore.Weighted

	// mu guards hosts.
	mu    sync.Mutex
	hosts map[string]hostState
	notes Notes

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

	web        func() http.RoundTripper
	helmLogins func() ([]helmLogin, error)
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
	c := &Client{
		options: options, now: time.Now, slots: semaphore.NewWeighted(maxParallel),
		timing: timing{
			stall: 20 * time.Second, whole: 10 * time.Minute, backoff: 200 * time.Millisecond, pauses: 45 * time.Second,
		},
		hosts: map[string]hostState{},
	}
	c.web = sync.OnceValue(func() http.RoundTripper { return c.newTransport(nil) })
	c.helmLogins = sync.OnceValues(c.readHelmLogins)
	for i := range c.registries {
		c.registries[i] = sync.OnceValue(func() *auth.Client { return c.newRegistryClient(security(i)) })
	}
	return c
}

// Notes has the notes that name nothing of a repository. Notes.Collect gets the others.
func (c *Client) Notes() []string { return c.notes.All() }

// question is one request to a Client, as memo records it. Exactly one field is set.
type question struct {
	Chart ChartRequest `json:",omitzero"`
	OCI   OCIRequest   `json:",omitzero"`
	Git   GitRequest   `json:",omitzero"`
	File  string       `json:",omitzero"`
	// Optional goes with File.
	Optional bool   `json:",omitzero"`
	Image    string `json:",omitzero"`
	// User goes with Image.
	User bool `json:",omitzero"`
}

func (q question) record(ctx context.Context) {
	text, _ := json.Marshal(q) //nolint:errchkjson // It holds only text, numbers and switches.
	memo.Ask(ctx, string(text))
}

// Answer repeats a recorded request, and returns text that differs whenever its outcome does.
func (c *Client) Answer(ctx context.Context, recorded string) string {
	var q question
	if err := json.Unmarshal([]byte(recorded), &q); err != nil {
		return "error " + err.Error()
	}
	var noted Notes
	answer, err := c.answer(noted.Collect(ctx), q)
	if failure, is := errors.AsType[*Error](err); is {
		return fmt.Sprint("error ", failure.Message, failure.Help, failure.Cause, failure.Missing)
	} else if err != nil {
		return "error " + err.Error()
	}
	return fmt.Sprint(answer, noted.All())
}

func (c *Client) answer(ctx context.Context, q question) (string, error) {
	var archive *Archive
	var err error
	switch {
	case q.File != "":
		data, err := c.file(ctx, q)
		return digestOf(data), err
	case q.Image != "":
		answer, judged, err := c.aboutImage(ctx, q)
		return fmt.Sprint(answer, judged), err
	case q.Git != GitRequest{}:
		checkout, err := c.Git(ctx, q.Git)
		if err != nil {
			return "", err
		}
		return checkout.Commit, nil
	case q.OCI != OCIRequest{}:
		archive, err = c.OCI(ctx, q.OCI)
	default:
		archive, err = c.Chart(ctx, q.Chart)
	}
	if err != nil {
		return "", err
	}
	return archive.Version + " " + archive.Digest + " " + archive.ManifestDigest, nil
}

// LostContent reports whether a download that was answered for had left the cache when it was read.
// Answer does not show that.
func (c *Client) LostContent() bool { return c.lostContent.Load() }
