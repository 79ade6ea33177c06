package source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gitlint/gitlint/internal/cache"
)

// record is the cached answer to a request; the bytes are a blob under their digest. Records, blobs
// and their keys are the format of cache.Downloads: fields may be added, but none may change.
//
// A key holds the URL after mirrors were applied, so what a mirror served never passes for the
// original's.
type record struct {
	Digest         string `json:"digest"`
	Version        string `json:"version,omitempty"`
	ManifestDigest string `json:"manifestDigest,omitempty"`
	// Pinned marks the answer for a full version, a digest or a commit, which seldom or never changes.
	Pinned  bool      `json:"pinned,omitempty"`
	Checked time.Time `json:"checked"`
	// Link is an index's absolute URL for a chart, and Via is what the mirrors made of it.
	Link string `json:"link,omitempty"`
	Via  string `json:"via,omitempty"`
	// Announced is the digest that an index gave for a chart. Flux never compares it.
	Announced string `json:"announced,omitempty"`
	// Condition is empty where the blob has not been inspected.
	Condition condition `json:"condition,omitempty"`

	Commit     string      `json:"commit,omitempty"`
	Committed  int64       `json:"committed,omitempty"`
	Submodules []submodule `json:"submodules,omitempty"`
}

// condition is the outcome of an inspection.
type condition string

const (
	whole condition = "whole"
	// A damaged blob serves the run that got it, so that its reader names the fault, and offline
	// runs. Any other run asks again.
	damaged condition = "damaged"
)

func (i inspection) of(data []byte) condition {
	if i(data) != nil {
		return damaged
	}
	return whole
}

// isProven reports whether a digest from the source vouches for the blob.
func (r record) isProven() bool {
	return r.ManifestDigest != "" || r.Commit != "" || r.Announced == r.Digest
}

// request is one thing to get.
type request struct {
	// what names it in messages.
	what string
	key  cache.Key
	// immutable is true for a digest or a commit. Anything else can move, also a tag that looks like a version.
	immutable bool
	// inspect is nil for a Git commit, which git has checked.
	inspect inspection
	// download asks the source, and keeps the blob. With reuse, a blob that the cache has will do.
	download func(ctx context.Context, reuse bool) (record, error)
}

// Archive is a packaged chart or a layer of an OCI artifact.
type Archive struct {
	// Version is the chart's version or the artifact's tag.
	Version string
	// Digest is "sha256:…" of the bytes.
	Digest string
	// ManifestDigest is set for what comes from a registry.
	ManifestDigest string

	client  *Client
	request request
}

// Bytes reads the archive. If the cache has lost it meanwhile, it is downloaded again.
func (a *Archive) Bytes(ctx context.Context) ([]byte, error) {
	return a.client.content(ctx, a.request, a.Digest)
}

func (c *Client) archive(ctx context.Context, r request) (*Archive, error) {
	found, err := c.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	if found.Announced != "" && found.Announced != found.Digest {
		published, _, _ := strings.Cut(r.what, " from ")
		noteForCaller(ctx, published+": the package does not have the digest that index.yaml gives; "+
			"Flux does not compare them, and installs it")
	}
	return &Archive{found.Version, found.Digest, found.ManifestDigest, c, r}, nil
}

// resolve answers from the cache if it may, without reading the blob.
func (c *Client) resolve(ctx context.Context, r request) (record, error) {
	return c.records.Do(ctx, r.key, func() (record, error) {
		stored, known := c.recall(r.key, r.inspect)
		if known && c.isFresh(stored, r.immutable) {
			return stored, nil
		}
		found, err := c.download(ctx, r, true)
		// A version seldom moves, so a host that is down does not take away what the cache has of it.
		failure, is := errors.AsType[*Error](err)
		if is && failure.Temporary() && known && stored.isPinned() && !c.options.Refresh && ctx.Err() == nil {
			c.notes.add("versions were taken from the cache, since their host could not say whether they have moved; " +
				"`gitlint fetch` says which and why")
			return stored, nil
		}
		return found, err
	})
}

func (c *Client) download(ctx context.Context, r request, reuse bool) (record, error) {
	if c.options.Offline {
		return record{}, notCached(redact(r.what))
	}
	c.options.Progress("fetching sources")
	found, err := r.download(ctx, reuse)
	if err != nil {
		return record{}, about(r.what, err)
	}
	return found, c.remember(r.key, found)
}

func (c *Client) content(ctx context.Context, r request, digest string) ([]byte, error) {
	if data, ok := c.blob(digest); ok {
		return data, nil
	}
	c.lostContent.Store(true)
	_, err := c.repairs.Do(ctx, r.key, func() (record, error) { return c.download(ctx, r, false) })
	if err != nil {
		return nil, err
	}
	if data, ok := c.blob(digest); ok {
		return data, nil
	}
	return nil, about(r.what, failed("it changed, or left the cache, during this run").withHelp("run gitlint again"))
}

// isPinned leaves out a catalogue's 404, which can end whatever its URL names.
func (r record) isPinned() bool { return r.Pinned && r.Digest != digestOf(nil) }

// isFresh reports whether a stored answer serves without asking the source.
func (c *Client) isFresh(r record, immutable bool) bool {
	limit := freshFor
	switch {
	case c.options.Offline:
		return true
	case c.options.Refresh:
		return immutable && r.isProven()
	case r.isPinned() && immutable:
		return true
	case r.isPinned():
		limit = versionFreshFor
	}
	age := c.now().Sub(r.Checked)
	return age >= 0 && age < limit
}

// recall finds a record whose blob is at hand, and came by the way that today's mirrors lead.
func (c *Client) recall(key cache.Key, inspect inspection) (record, bool) {
	var found record
	data, ok := c.options.Cache.Get(cache.Downloads, key)
	if !ok || json.Unmarshal(data, &found) != nil {
		return record{}, false
	}
	if c.mirrored(found.Link) != found.Via || !c.hasBlob(found.Digest) {
		return record{}, false
	}
	if c.options.Offline || inspect == nil {
		return found, true
	}
	if found.Condition == "" {
		if data, ok = c.blob(found.Digest); !ok {
			return record{}, false
		}
		found.Condition = inspect.of(data)
		if c.store(key, found) != nil {
			return record{}, false
		}
	}
	return found, found.Condition == whole
}

func (c *Client) remember(key cache.Key, r record) error {
	r.Checked = c.now().UTC()
	return c.store(key, r)
}

func (c *Client) store(key cache.Key, r record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return fmt.Errorf("encode a cache record: %w", err)
	}
	c.options.Cache.Put(cache.Downloads, key, data)
	return nil
}

func blobKey(digest string) cache.Key { return cache.KeyOf("blob", digest) }

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// keep stores a blob and returns its digest.
func (c *Client) keep(data []byte) string {
	digest := digestOf(data)
	store := c.options.Cache
	store.Put(cache.Downloads, blobKey(digest), data)
	if store.WriteError() != nil || !store.Has(cache.Downloads, blobKey(digest)) {
		c.unstored.Store(digest, data)
	}
	return digest
}

func (c *Client) blob(digest string) ([]byte, bool) {
	if held, ok := c.unstored.Load(digest); ok {
		data, ok := held.([]byte)
		return data, ok
	}
	return c.options.Cache.Get(cache.Downloads, blobKey(digest))
}

func (c *Client) hasBlob(digest string) bool {
	// A refresh prepares for offline runs, which could not repair a damaged blob.
	if _, held := c.unstored.Load(digest); held || c.options.Refresh {
		_, intact := c.blob(digest)
		return intact
	}
	return c.options.Cache.Has(cache.Downloads, blobKey(digest))
}
