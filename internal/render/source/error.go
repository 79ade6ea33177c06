package source

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"

	"github.com/gitlint/gitlint/internal/model"
)

// Error says why a source could not be had. It never holds a credential.
type Error struct {
	// Missing means that Flux would fail too: there is no such chart, version or ref.
	Missing bool
	Message string
	// Busy means that the host answered 429 or 5xx.
	Busy bool
	// lasting means that asking again will not help, although Flux may do better.
	lasting bool
	// Cause is equal for errors with one remedy: "offline", "login:HOST", "unreachable:HOST".
	Cause string
	Help  string
}

func (e *Error) Error() string { return e.Message }

// Temporary reports whether another run may succeed: the host was busy, out of reach or wanted a login,
// or the run is offline. It is false only for what is known to last, such as a 404 or an unknown version.
func (e *Error) Temporary() bool { return !e.Missing && !e.lasting }

func missing(format string, args ...any) *Error {
	return &Error{Missing: true, Message: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...)}
}

// lasting is for a failure that another run would meet too, and that Flux may not have.
func lasting(format string, args ...any) *Error {
	return &Error{lasting: true, Message: fmt.Sprintf(format, args...)}
}

// isMissing reports whether err says that the source has no such thing.
func isMissing(err error) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Missing
}

func (e *Error) withHelp(help string) *Error {
	e.Help = help
	return e
}

func notCached(what string) *Error {
	return &Error{
		Message: what + " is not in the cache, and --offline is set; run `gitlint fetch` first",
		Cause:   "offline",
		Help:    "run `gitlint fetch` with a network and the same cache folder, or drop --offline",
	}
}

func unreachable(host, reason string) *Error {
	return &Error{
		Message: fmt.Sprintf("cannot reach %s: %s", host, reason),
		Cause:   "unreachable:" + host,
		Help:    "try again, name a stand-in under mirrors: in .gitlint.yaml, or pass --offline to use what is cached",
	}
}

func refusedLogin(host, help string) *Error {
	return &Error{Message: host + " wants a login, or refused the one at hand", Cause: "login:" + host, Help: help}
}

// statusError explains an HTTP status other than success.
func statusError(host string, status int, loginHelp string) *Error {
	answer := fmt.Sprintf("%d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		err := refusedLogin(host, loginHelp)
		err.Message += " (" + answer + ")"
		return err
	case status == http.StatusNotFound || status == http.StatusGone:
		return missing("%s answers %s", host, answer)
	case isBusy(status):
		err := unreachable(host, "it keeps answering "+answer)
		err.Busy = true
		return err
	default:
		return failed("%s answers %s", host, answer)
	}
}

// about names the source in an error. It copies, since many requests may share one error.
func about(what string, err error) error {
	if limit, ok := errors.AsType[*model.LimitError](err); ok {
		return &model.LimitError{What: redact(what + ": " + limit.What), Limit: limit.Limit}
	}
	named := Error{Message: err.Error()}
	if known, ok := errors.AsType[*Error](err); ok {
		named = *known
	} else if urlErr, ok := errors.AsType[*url.Error](err); ok {
		named.Message = urlErr.Err.Error()
	}
	named.Message = redact(what + ": " + named.Message)
	return &named
}

// redact removes the login and the query, where tokens travel, from each URL in text.
func redact(text string) string {
	text = regexp.MustCompile(`://[^\s]*@`).ReplaceAllStringFunc(text, func(match string) string {
		if regexp.MustCompile(`^://[^/:@]+(:\d+)?/[^@]*@$`).MatchString(match) {
			return match // The @ is in the path, as before a digest.
		}
		return "://"
	})
	return regexp.MustCompile(`(://[^\s?]*)\?[^\s"']*[^\s"':]`).ReplaceAllString(text, "$1")
}

func tooLarge(what string, limit int64) error {
	return &model.LimitError{What: what, Limit: fmt.Sprintf("%d MiB", limit>>20)}
}

func tooMany(what string, limit int) error {
	return &model.LimitError{What: "the number of " + what, Limit: fmt.Sprint(limit)}
}

// bounded fails where io.LimitReader would pretend that the input ends.
func bounded(reader io.Reader, limit int64) io.Reader {
	return http.MaxBytesReader(nil, io.NopCloser(reader), limit)
}

func isAboveLimit(err error) bool {
	_, is := errors.AsType[*http.MaxBytesError](err)
	return is
}
