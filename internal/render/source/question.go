package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gitlint/gitlint/internal/cache/memo"
)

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
	answer, err := c.answer(ctx, q)
	if failure, is := errors.AsType[*Error](err); is {
		return fmt.Sprint("error ", failure.Message, failure.Help, failure.Cause, failure.Missing)
	} else if err != nil {
		return "error " + err.Error()
	}
	return answer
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
