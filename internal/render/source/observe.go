package source

import (
	"context"
	"errors"
	"fmt"
)

// Question is one request to a Client. Exactly one field is set.
type Question struct {
	Chart ChartRequest
	OCI   OCIRequest
	Git   GitRequest
	File  string
	// Optional goes with File.
	Optional bool
	Image    string
}

type observerKey struct{}

// Observed returns a context under which observe hears of each request, so that a result that rests
// on downloads can be checked again. It may be called from several goroutines.
func Observed(ctx context.Context, observe func(Question)) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

func (q Question) announce(ctx context.Context) {
	if observe, is := ctx.Value(observerKey{}).(func(Question)); is {
		observe(q)
	}
}

// Answer makes a request, and returns text that differs whenever its outcome does.
func (c *Client) Answer(ctx context.Context, q Question) string {
	answer, err := c.answer(ctx, q)
	if failure, is := errors.AsType[*Error](err); is {
		return fmt.Sprint("error ", failure.Message, failure.Help, failure.Cause, failure.Missing)
	} else if err != nil {
		return "error " + err.Error()
	}
	return answer
}

func (c *Client) answer(ctx context.Context, q Question) (string, error) {
	var archive *Archive
	var err error
	switch {
	case q.File != "":
		data, err := c.file(ctx, q)
		return digestOf(data), err
	case q.Image != "":
		found, judged, err := c.HasImage(ctx, q.Image)
		return fmt.Sprint(found, judged), err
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
