package source

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// transport reads each response whole before it returns it. So one place bounds the size and the
// time of a download, and tries again when it breaks off.
type transport struct {
	client *Client
	base   *http.Transport
}

func (c *Client) newTransport(config *tls.Config) *transport {
	getenv := c.options.Getenv
	proxy := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(getenv("HTTP_PROXY"), getenv("http_proxy")),
		HTTPSProxy: cmp.Or(getenv("HTTPS_PROXY"), getenv("https_proxy")),
		NoProxy:    cmp.Or(getenv("NO_PROXY"), getenv("no_proxy")),
	}).ProxyFunc()
	return &transport{client: c, base: &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		TLSClientConfig:     config,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: maxParallel,
		IdleConnTimeout:     c.timing.stall,
		TLSHandshakeTimeout: 2 * c.timing.stall,
		// Some servers call a .tgz gzip-encoded; unpacking it would change its digest.
		DisableCompression: true,
	}}
}

func (t *transport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if scheme := request.URL.Scheme; scheme != "http" && scheme != "https" {
		return nil, lasting("the scheme %q is not supported here", scheme)
	}
	err = t.client.persist(request.Context(), origin(request.URL), func() (err error) {
		response, err = t.attempt(request) //nolint:bodyclose // The body is in memory, and is the caller's.
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// attempt sends a request once. A failure that is worth another attempt is a *retry.
func (t *transport) attempt(original *http.Request) (*http.Response, error) {
	timing, host := t.client.timing, original.URL.Host
	tooSlow := fmt.Errorf("the download took more than %s", timing.whole)
	ctx, stop := context.WithTimeoutCause(original.Context(), timing.whole, tooSlow)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(timing.stall, func() { cancel(fmt.Errorf("the download stalled for %s", timing.stall)) })
	defer watchdog.Stop()

	request, err := renew(ctx, original)
	if err != nil {
		return nil, err
	}
	response, err := t.base.RoundTrip(request)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, unreachable(host, untrusted.Err.Error()).
			withHelp("to trust another authority, name its certificate in SSL_CERT_FILE")
	}
	if err != nil && (ctx.Err() != nil || neverConnected(err)) {
		return nil, noAnswer(host, reason(cmp.Or(context.Cause(ctx), err)))
	}
	if err != nil {
		return nil, brokeOff(host, reason(err))
	}
	data, err := readBody(response, func() { watchdog.Reset(timing.stall) })
	switch {
	case isBusy(response.StatusCode):
		return nil, busy(host, response.StatusCode, retryAfter(response.Header, t.client.now()))
	case isAboveLimit(err):
		return nil, tooLarge("the download's size", maxDownloadBytes)
	case err != nil && ctx.Err() != nil:
		return nil, &retry{error: unreachable(host, context.Cause(ctx).Error()), attempts: attemptsIfSilent}
	case err != nil:
		return nil, brokeOff(host, "the download broke off: "+reason(err))
	}
	response.Request, response.Body = original, wholeBody{bytes.NewBuffer(data)}
	return response, nil
}

func renew(ctx context.Context, original *http.Request) (request *http.Request, err error) {
	request = original.Clone(ctx)
	request.Header.Set("User-Agent", "gitlint")
	request.Header.Del("Referer") // It would tell the target of a redirect the original's query.
	if original.GetBody != nil {
		request.Body, err = original.GetBody()
	}
	return request, err
}

type wholeBody struct{ *bytes.Buffer }

func (wholeBody) Close() error { return nil }

func readBody(response *http.Response, headway func()) (data []byte, err error) {
	defer func() { err = cmp.Or(err, response.Body.Close()) }()
	if response.Request.Method == http.MethodHead {
		return nil, nil
	}
	if response.ContentLength > maxDownloadBytes {
		return nil, &http.MaxBytesError{Limit: maxDownloadBytes}
	}
	var body io.Reader = &headwayReader{reader: response.Body, headway: headway}
	if response.Request.Header.Get("Accept-Encoding") == "gzip" && response.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	} else if response.ContentLength >= 0 {
		data = make([]byte, response.ContentLength)
		_, err = io.ReadFull(body, data)
		return data, err
	}
	return io.ReadAll(bounded(body, maxDownloadBytes))
}

// headwayReader reports every few kilobytes, so that a trickle counts as a stall.
type headwayReader struct {
	reader  io.Reader
	headway func()
	since   int
}

func (r *headwayReader) Read(p []byte) (int, error) {
	n, err := r.reader.Read(p)
	if r.since += n; r.since >= 4<<10 {
		r.since = 0
		r.headway()
	}
	return n, err
}

// isBusy reports whether a status asks for another attempt.
func isBusy(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(value); err == nil {
		return min(when.Sub(now), 24*time.Hour)
	}
	return 0
}

func neverConnected(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	return ok && (operation.Op == "dial" || operation.Op == "proxyconnect")
}

// reason is the innermost cause. The outer ones hold port numbers that differ from run to run.
func reason(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return "no such host"
		}
		return "its name could not be looked up"
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the connection was closed early"
	}
	return err.Error()
}

// retry is a failure that another attempt may mend.
type retry struct {
	error
	// attempts is how many a failure of this kind is worth.
	attempts int
	// after is the pause that the server asked for.
	after time.Duration
	// silent means that nothing at all came back.
	silent bool
}

const (
	attemptsIfBusy   = 5
	attemptsIfSilent = 2
)

func busy(host string, status int, after time.Duration) *retry {
	return &retry{error: statusError(host, status, ""), attempts: attemptsIfBusy, after: after}
}

func brokeOff(host, reason string) *retry {
	return &retry{error: unreachable(host, reason), attempts: attemptsIfBusy}
}

func noAnswer(host, reason string) *retry {
	return &retry{error: unreachable(host, reason), attempts: attemptsIfSilent, silent: true}
}

// hostState is how an origin has fared in this run, so that a dead one costs its time only once.
type hostState struct {
	answered bool
	// A failing host used up a request's attempts. It gets one for each request until it recovers.
	failing bool
	// dead is why a host that never answered is not asked again.
	dead error
}

func (c *Client) stateOf(origin string) hostState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hosts[origin]
}

// report records how a request ended. last is nil unless it used up its attempts.
func (c *Client) report(origin string, last *retry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last != nil && last.silent && !c.hosts[origin].answered {
		c.hosts[origin] = hostState{dead: last.error}
	} else {
		c.hosts[origin] = hostState{answered: true, failing: last != nil}
	}
}

// persist calls attempt until it gives something other than a *retry, or has used up its attempts.
func (c *Client) persist(ctx context.Context, origin string, attempt func() error) error {
	if c.options.Offline {
		return notCached(origin)
	}
	failing := c.stateOf(origin).failing
	var paused time.Duration
	for count := 1; ; count++ {
		if err := c.slots.Acquire(ctx, 1); err != nil {
			return err
		}
		if dead := c.stateOf(origin).dead; dead != nil {
			c.slots.Release(1)
			return dead
		}
		err := attempt()
		c.slots.Release(1)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		last, again := errors.AsType[*retry](err)
		if !again {
			c.report(origin, nil)
			return err
		}
		pause := max(last.after, c.timing.backoff<<(count-1))
		paused += pause
		if count >= last.attempts || failing || paused > c.timing.pauses {
			c.report(origin, last)
			return last.error
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
