package source

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// firstPackages lets misbehave answer the first count requests for a package.
func firstPackages(count int64, misbehave sourcetest.Interceptor) sourcetest.Interceptor {
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) bool {
		return isPackage(r) && seen.Add(1) <= count && misbehave(w, r)
	}
}

func beginBody(w http.ResponseWriter) {
	w.Header().Set("Content-Length", "1000")
	_, _ = w.Write([]byte{0x1f, 0x8b})
	_ = http.NewResponseController(w).Flush()
}

func drop(w http.ResponseWriter, _ *http.Request) bool {
	beginBody(w)
	panic(http.ErrAbortHandler)
}

func hang(_ http.ResponseWriter, r *http.Request) bool {
	<-r.Context().Done()
	return true
}

func stall(w http.ResponseWriter, r *http.Request) bool {
	beginBody(w)
	return hang(w, r)
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, misbehave := range map[string]sourcetest.Interceptor{
		"429": answer(http.StatusTooManyRequests), "500": answer(http.StatusInternalServerError), "503": answer(http.StatusServiceUnavailable), "drop": drop,
	} {
		t.Run(name, func(t *testing.T) {
			onBothRoutes(t, func(t *testing.T, over route) {
				server, m := serveShop(t, "1.0.0"), newMachine(t)
				server.Intercept(firstPackages(2*attemptsIfBusy-1, misbehave))
				wantError(t, chartError(t, m.online(), over(server, "1.0.0")), Error{Cause: "unreachable:" + server.Host})
				wantError(t, chartError(t, m.offline(), over(server, "1.0.0")), Error{Cause: "offline"})
				wantChart(t, m.online(), over(server, "1.0.0"), "1.0.0")
			})
		})
	}
}

func TestLastingRefusalsAreNotRetried(t *testing.T) {
	for status, want := range map[int]Error{
		http.StatusUnauthorized: {Cause: "login:"}, http.StatusForbidden: {Cause: "login:"},
		http.StatusNotFound: {Missing: true}, http.StatusBadRequest: {Message: "400"},
	} {
		onBothRoutes(t, func(t *testing.T, over route) {
			server := serveShop(t, "1.0.0")
			server.Intercept(firstPackages(1, answer(status)))
			wantError(t, chartError(t, newMachine(t).online(), over(server, "1.0.0")), want)
		})
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{"7": 7 * time.Second, "Thu, 01 Jan 2026 00:01:00 GMT": time.Minute, "soon": 0, "-1": 0} {
		if got := retryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("%q: got %s, want %s", value, got, want)
		}
	}
	server := sourcetest.New(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Retry-After", "3600")
		return answer(http.StatusTooManyRequests)(w, r)
	})
	wantError(t, chartError(t, newMachine(t).online(), overHTTP(server, "")), Error{Cause: "unreachable:", Message: "429"})
	if server.Count("") != 1 {
		t.Errorf("asked %d times, though the pause is longer than gitlint waits", server.Count(""))
	}
}

func TestStalledDownloadEnds(t *testing.T) {
	for name, misbehave := range map[string]sourcetest.Interceptor{"no answer": hang, "half a body": stall} {
		t.Run(name, func(t *testing.T) {
			server, c := sourcetest.New(t), newMachine(t).online()
			c.timing.stall = 100 * time.Millisecond
			server.Intercept(misbehave)
			wantError(t, chartError(t, c, overHTTP(server, "")), Error{Cause: "unreachable:", Message: "stalled"})
		})
	}
}

func TestSilentHostCostsItsTimeOnce(t *testing.T) {
	server, c := sourcetest.New(t), newMachine(t).online()
	c.timing.stall = 50 * time.Millisecond
	server.Intercept(hang)
	for number := range 5 {
		wantError(t, chartError(t, c, overOCI(server, fmt.Sprint("1.0.", number))), Error{Cause: "unreachable:" + server.Host})
	}
	if server.Count("") > attemptsIfSilent {
		t.Errorf("asked %d times", server.Count(""))
	}
}

func TestClosedPort(t *testing.T) {
	// Nothing listens at the near end of a connection, and nothing else can take its port.
	held, err := net.Dial("tcp", sourcetest.New(t).Host)
	check(t, err)
	defer func() { check(t, held.Close()) }()
	wantError(t, chartError(t, newMachine(t).online(), ChartRequest{URL: "http://" + held.LocalAddr().String(), Name: "shop"}), Error{Cause: "unreachable:", Help: "--offline"})
}

func TestInterruptedDownloadLeavesNothingBehind(t *testing.T) {
	server, m := serveShop(t, "1.0.0"), newMachine(t)
	c := m.online()
	ctx, interrupt := context.WithCancel(t.Context())
	server.Intercept(firstPackages(1, func(w http.ResponseWriter, r *http.Request) bool {
		interrupt()
		return stall(w, r)
	}))
	if _, err := c.Chart(ctx, overHTTP(server, "1.0.0")); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	wantError(t, chartError(t, m.offline(), overHTTP(server, "1.0.0")), Error{Cause: "offline"})
	wantChart(t, c, overHTTP(server, "1.0.0"), "1.0.0")
}

func gzipped(t testing.TB, data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(data)
	check(t, errors.Join(err, writer.Close()))
	return packed.Bytes()
}

func sendEncoded(data []byte) sourcetest.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(data)
		return true
	}
}

func TestEncodingIsUndoneForAnIndexOnly(t *testing.T) {
	server := sourcetest.New(t)
	index, chart := sendEncoded(gzipped(t, indexWith("packages/shop.tgz"))), sendEncoded(packChart(t, "1.0.0"))
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool { return isPackage(r) && chart(w, r) || index(w, r) })
	wantChart(t, newMachine(t).online(), overHTTP(server, ""), "1.0.0")
}

func TestDownloadSizeIsBounded(t *testing.T) {
	for name, misbehave := range map[string]sourcetest.Interceptor{
		"announced": func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Content-Length", strconv.Itoa(maxDownloadBytes+1))
			return true
		},
		"inflated": sendEncoded(bytes.Repeat(gzipped(t, make([]byte, 1<<20)), 10*maxDownloadBytes>>20)),
	} {
		t.Run(name, func(t *testing.T) {
			server := sourcetest.New(t)
			server.Intercept(misbehave)
			wantLimit(t, chartError(t, newMachine(t).online(), overHTTP(server, "")), "the download's size")
		})
	}
}

func TestLimitShowsNeitherLoginNorQuery(t *testing.T) {
	server := sourcetest.New(t)
	server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Length", strconv.Itoa(maxDownloadBytes+1))
		return true
	})
	address := "http://" + user + ":" + password + "@" + server.Host + "?token=" + password
	err := chartError(t, newMachine(t).online(), ChartRequest{URL: address, Name: "shop"})
	wantLimit(t, err, "the download's size")
	if strings.Contains(err.Error(), password) {
		t.Errorf("the password is in %q", err)
	}
}

func TestRedirectsInACircle(t *testing.T) {
	server := sourcetest.New(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, "/again?token="+password, http.StatusFound)
		return true
	})
	wantError(t, chartError(t, newMachine(t).online(), overHTTP(server, "")), Error{Message: "redirects"})
}

func TestOwnTransportAndProxy(t *testing.T) {
	usual := http.DefaultTransport
	http.DefaultTransport = http.NewFileTransport(http.Dir(t.TempDir())) // The main package replaces it too.
	defer func() { http.DefaultTransport = usual }()
	m := newMachine(t)
	m.proxy.AddChart("shop", "1.0.0", packChart(t, "1.0.0"))
	wantChart(t, m.online(), ChartRequest{URL: "http://charts.example.test", Name: "shop"}, "1.0.0")
	wantChart(t, m.online(), ChartRequest{URL: "oci://registry.example.test/charts", OCI: true, Insecure: true, Name: "shop"}, "1.0.0")
}

func TestOnlyWhatIsGoneForGoodIsNotTemporary(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]bool{401: true, 403: true, 404: false, 408: true, 410: false, 429: true, 500: true, 503: true} {
		failure, _ := errors.AsType[*Error](about("a chart", statusError("host", status, "")))
		if failure.Temporary() != want {
			t.Errorf("status %d: temporary is %v, want %v", status, failure.Temporary(), want)
		}
	}
	if !notCached("a chart").Temporary() || noMatch("1.0.0", nil).Temporary() {
		t.Error("an offline run must be temporary, and an unknown version must not")
	}
}
