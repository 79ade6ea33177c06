package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

const fileLoginHelp = "gitlint sends no login for single files; " +
	"keep a copy in the repository, or name a stand-in under mirrors:"

var (
	commitInPath  = regexp.MustCompile(`/[0-9a-f]{40}/`)
	versionInPath = regexp.MustCompile(`\d+\.\d+\.\d+`)
)

// File gets one file over HTTP, without credentials.
func (c *Client) File(ctx context.Context, address string) ([]byte, error) {
	return c.file(ctx, question{File: address})
}

// OptionalFile is File for one that may well be absent, which gives no bytes and is remembered too.
func (c *Client) OptionalFile(ctx context.Context, address string) ([]byte, error) {
	return c.file(ctx, question{File: address, Optional: true})
}

func (c *Client) file(ctx context.Context, q question) ([]byte, error) {
	q.record(ctx)
	address := q.File
	from := c.mirrored(address)
	name, _, _ := strings.Cut(address, "?")
	r := request{what: describe(address, from), key: cache.KeyOf("file", from), inspect: inspectFile(name)}
	r.immutable = commitInPath.MatchString(name)
	if q.Optional {
		r.key, r.inspect = cache.KeyOf("optional file", from), func(data []byte) error {
			if len(data) == 0 {
				return nil
			}
			return inspectFile(name)(data)
		}
	}
	r.download = func(ctx context.Context, _ bool) (record, error) {
		location, err := parseWebURL(from)
		if err != nil {
			return record{}, err
		}
		data, err := get(ctx, c.web(), location, nil, fileLoginHelp)
		if err != nil && (!q.Optional || !isMissing(err)) {
			return record{}, err
		}
		if len(data) > tree.MaxFileBytes {
			return record{}, tree.ErrTooLarge
		}
		pinned := r.immutable || versionInPath.MatchString(location.Path)
		return record{Digest: c.keep(data), Pinned: pinned, Condition: r.inspect.of(data)}, nil
	}
	found, err := c.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	return c.content(ctx, r, found.Digest)
}

func get(ctx context.Context, via http.RoundTripper, location *url.URL, header http.Header, loginHelp string) (
	data []byte, err error,
) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	response, err := (&http.Client{Transport: via}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, response.Body.Close()) }()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.Request.URL.Host, response.StatusCode, loginHelp)
	}
	body, ok := response.Body.(wholeBody)
	if !ok {
		return nil, fmt.Errorf("unexpected body of type %T", response.Body)
	}
	return body.Bytes(), nil
}
