package source

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

func TestChartVersionsAreChosenAsInFlux(t *testing.T) {
	server := serveShop(t, "1.0.0", "1.2.0", "1.2.7", "1.10.0", "2.0.0-rc.1", "0.9.0+build.5", "v0.5.0", "0.04.01")
	onBothRoutes(t, func(t *testing.T, over route) {
		c := newMachine(t).online()
		for constraint, want := range map[string]string{
			"": "1.10.0", "*": "1.10.0", "1.2.0": "1.2.0", "1.2": "1.2.7", "~1.2.0": "1.2.7", "1.x": "1.10.0", ">=1.0.0 <1.2.5": "1.2.0",
			">=1.0.0-0": "2.0.0-rc.1", "2.0.0-rc.1": "2.0.0-rc.1", "0.9.0+build.5": "0.9.0+build.5", "0.9.x": "0.9.0+build.5",
			"v0.5.0": "v0.5.0", "0.04.01": "0.04.01",
		} {
			wantChart(t, c, over(server, constraint), want)
		}
		wantError(t, chartError(t, c, over(server, "3.x")), Error{Missing: true, Message: `no version matches "3.x"; the newest is 1.10.0`})
		wantError(t, chartError(t, c, over(server, "3.0.0")), Error{Missing: true, Message: "3.0.0"})
		wantError(t, chartError(t, c, over(server, "newest")), Error{Missing: true, Message: "neither a version nor a range"})
	})
	c := newMachine(t).online()
	for constraint, want := range map[string]string{"0.5.x": "v0.5.0", "0.5.0": "v0.5.0", "0.4.x": "0.04.01"} {
		wantChart(t, c, overHTTP(server, constraint), want)
		wantError(t, chartError(t, c, overOCI(server, constraint)), Error{Missing: true})
	}
}

func TestWrongRepositoryOrChart(t *testing.T) {
	server, c := serveShop(t, "1.0.0"), newMachine(t).online()
	server.Put("/portal/index.yaml", []byte("<html>Please log in</html>"))
	for request, want := range map[ChartRequest]Error{
		{URL: server.URL, Name: "shopp"}:                                         {Missing: true, Message: "did you mean shop?"},
		{URL: server.URL, OCI: true, Name: "shop"}:                               {Missing: true, Message: "type oci"},
		{URL: "oci://" + server.Host, Name: "shop"}:                              {Missing: true, Message: "type oci"},
		{URL: "oci://" + server.Host, OCI: true, Insecure: true, Name: "absent"}: {Missing: true, Message: "no such repository"},
		{URL: server.URL + "/hidden", Name: "shop"}:                              {Message: "404 Not Found for index.yaml", Help: "private"},
		{URL: server.URL + "/portal", Name: "shop"}:                              {Message: "not a Helm repository's index"},
		{URL: "file:///charts", Name: "shop"}:                                    {Message: "not an http:// or https:// URL"},
	} {
		wantError(t, chartError(t, c, request), want)
	}
}

func indexWith(link string) []byte {
	return fmt.Appendf(nil, "apiVersion: v1\nentries:\n  shop:\n  - name: shop\n    version: 1.0.0\n    urls:\n    - %s\n", link)
}

func TestLinksInAnIndex(t *testing.T) {
	server, other := sourcetest.New(t), serveShop(t, "1.0.0")
	server.Put("/stable/shop.tgz", packChart(t, "1.0.0"))
	server.Put("/stable/page", []byte("<html>"))
	request := ChartRequest{URL: server.URL + "/stable/", Name: "shop"}
	for _, link := range []string{"shop.tgz", "../stable/shop.tgz", "/stable/shop.tgz", other.URL + "/packages/shop-1.0.0.tgz"} {
		server.Put("/stable/index.yaml", indexWith(link))
		wantChart(t, newMachine(t).online(), request, "1.0.0")
	}
	for link, want := range map[string]Error{
		"gone.tgz":                          {Missing: true, Message: "404"},
		"page":                              {Message: "other than a chart archive"},
		"oci://charts.example.test/shop:1":  {Missing: true, Help: "type oci"},
		"file:///srv/charts/shop-1.0.0.tgz": {Message: "not an http://"},
	} {
		server.Put("/stable/index.yaml", indexWith(link))
		wantError(t, chartError(t, newMachine(t).online(), request), want)
	}
}

func TestRepositoryQueryReachesItsPackagesButNoMessage(t *testing.T) {
	server := serveShop(t, "1.0.0")
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Query().Get("token") != password && answer(http.StatusForbidden)(w, r)
	})
	var progress []string
	c := newMachine(t).client(Options{Progress: func(text string) { progress = append(progress, text) }})
	request := ChartRequest{URL: server.URL + "?token=" + password, Name: "shop"}
	wantChart(t, c, request, "1.0.0")
	request.Version = "9.x"
	wantError(t, chartError(t, c, request), Error{Missing: true})
	if len(progress) != 2 || strings.Contains(strings.Join(progress, ""), password) {
		t.Errorf("progress: %q", progress)
	}
}

func TestWhatTheCacheSaves(t *testing.T) {
	onBothRoutes(t, func(t *testing.T, over route) {
		server, m := serveShop(t, "1.0.0"), newMachine(t)
		wantError(t, chartError(t, m.offline(), over(server, "1.x")), Error{Cause: "offline", Message: "gitlint fetch"})
		if server.Count("") != 0 {
			t.Fatal("an offline run made a request")
		}
		wantChart(t, m.online(), over(server, "1.x"), "1.0.0")
		server.AddChart("shop", "1.1.0", packChart(t, "1.1.0"))

		before := server.Count("")
		wantChart(t, m.online(), over(server, "1.x"), "1.0.0")
		wantChart(t, m.later(Options{}), over(server, "1.0.0"), "1.0.0")
		wantChart(t, m.later(Options{Offline: true}), over(server, "1.x"), "1.0.0")
		if server.Count("") != before {
			t.Fatal("a fresh range, a pin or an offline run made a request")
		}
		wantChart(t, m.client(Options{Refresh: true}), over(server, "1.x"), "1.1.0")
		server.AddChart("shop", "1.2.0", packChart(t, "1.2.0"))
		wantChart(t, m.later(Options{}), over(server, "1.x"), "1.2.0")
	})
}

func TestEqualRequestsShareOneDownload(t *testing.T) {
	server, c := serveShop(t, "1.0.0", "1.1.0"), newMachine(t).online()
	var group sync.WaitGroup
	for _, version := range slices.Repeat([]string{"1.0.0", "1.1.0"}, 10) {
		group.Go(func() {
			if err := chartError(t, c, overHTTP(server, version)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if indexes, packages := server.Count("index.yaml"), server.Count(".tgz"); indexes != 1 || packages != 2 {
		t.Errorf("got the index %d times and %d packages", indexes, packages)
	}
}

func TestDownloadsOverlap(t *testing.T) {
	versions := []string{"1.0.0", "1.1.0", "1.2.0"}
	server, c := serveShop(t, versions...), newMachine(t).online()
	var arrived, group sync.WaitGroup
	arrived.Add(len(versions))
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if isPackage(r) {
			arrived.Done()
			arrived.Wait()
		}
		return false
	})
	for _, version := range versions {
		group.Go(func() {
			if err := chartError(t, c, overHTTP(server, version)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestDamagedBlobIsDownloadedAgain(t *testing.T) {
	onBothRoutes(t, func(t *testing.T, over route) {
		server, m := serveShop(t, "1.0.0"), newMachine(t)
		damage := func() {
			name := blobKey(sourcetest.Digest(packChart(t, "1.0.0"))).String()
			check(t, os.Truncate(filepath.Join(m.cacheDir(), string(cache.Downloads), name[:1], name), 20))
		}
		wantChart(t, m.online(), over(server, "1.0.0"), "1.0.0")
		damage()
		archive, err := m.offline().Chart(t.Context(), over(server, "1.0.0"))
		check(t, err)
		_, err = archive.Bytes(t.Context())
		wantError(t, err, Error{Cause: "offline"})
		wantChart(t, m.online(), over(server, "1.0.0"), "1.0.0")

		damage()
		check(t, chartError(t, m.client(Options{Refresh: true}), over(server, "1.0.0")))
		wantChart(t, m.offline(), over(server, "1.0.0"), "1.0.0")
	})
}

func TestChartWithoutAUsableCache(t *testing.T) {
	onBothRoutes(t, func(t *testing.T, over route) {
		m := newMachine(t)
		m.write("cache", "a file where the folder should be")
		wantChart(t, m.online(), over(serveShop(t, "1.0.0"), "1.x"), "1.0.0")
	})
}

func TestMirrored(t *testing.T) {
	c := New(Options{Mirrors: map[string]string{
		"https://a.test": "http://one.test/", "https://a.test/deep/": "http://two.test/x", "https://g.test/org/repo": "https://three.test/r",
	}})
	for address, want := range map[string]string{
		"https://a.test":                 "http://one.test",
		"https://a.test/charts":          "http://one.test/charts",
		"https://a.test/deep/er":         "http://two.test/x/er",
		"https://a.test/deeper":          "http://one.test/deeper",
		"https://u:p@a.test/charts":      "http://one.test/charts",
		"https://a.test?raw=true":        "http://one.test?raw=true",
		"https://g.test/org/repo.git":    "https://three.test/r.git",
		"https://g.test/org/repository":  "https://g.test/org/repository",
		"https://a.test.elsewhere.test/": "https://a.test.elsewhere.test/",
		"https://a.test:8443/":           "https://a.test:8443/",
	} {
		if got := c.mirrored(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestMirrorsServeIndexesLinksAndRegistries(t *testing.T) {
	server, m := serveShop(t, "1.0.0"), newMachine(t)
	server.Put("/stable/index.yaml", indexWith("https://files.example.test/shop-1.0.0.tgz"))
	mirrors := map[string]string{
		"https://charts.example.test": server.URL, "https://files.example.test": server.URL + "/packages",
		"oci://registry.example.test": server.URL,
	}
	requests := []ChartRequest{
		{URL: "https://charts.example.test/stable", Name: "shop", Version: "1.0.0"},
		{URL: "oci://registry.example.test/charts", OCI: true, Name: "shop", Version: "1.0.0"},
	}
	for _, request := range requests {
		wantChart(t, m.client(Options{Mirrors: mirrors}), request, "1.0.0")
		// What one pull request's mirror served must not pass for the original in the next run.
		wantError(t, chartError(t, m.offline(), request), Error{Cause: "offline"})
	}
	delete(mirrors, "https://files.example.test")
	wantError(t, chartError(t, m.client(Options{Mirrors: mirrors, Offline: true}), requests[0]), Error{Cause: "offline"})
	if m.proxy.Count("") != 0 {
		t.Error("an original host was asked")
	}
}

func TestFile(t *testing.T) {
	server, m := sourcetest.New(t), newMachine(t)
	read := func(c *Client, at, want string) {
		t.Helper()
		if data, err := c.File(t.Context(), server.URL+at); err != nil || string(data) != want {
			t.Fatalf("%s: got %q, %v; want %q", at, data, err, want)
		}
	}
	for _, at := range []string{"/v1.2.3/crds.yaml", "/main/crds.yaml"} {
		server.Put(at, []byte("[old]"))
		read(m.online(), at, "[old]")
		server.Put(at, []byte("[new]"))
	}
	read(m.later(Options{}), "/v1.2.3/crds.yaml", "[old]")
	read(m.later(Options{}), "/main/crds.yaml", "[new]")
	server.Put("/empty", nil)
	read(m.online(), "/empty", "")
	read(m.offline(), "/empty", "")
	_, err := m.online().File(t.Context(), server.URL+"/absent")
	wantError(t, err, Error{Missing: true, Message: "404"})
	_, err = m.online().File(t.Context(), "file://"+m.home)
	wantError(t, err, Error{Message: "not an http://"})
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"from https://u:p@a.test/x: no":       "from https://a.test/x: no",
		"from https://u:p/q@r@a.test/x: no":   "from https://a.test/x: no",
		"from https://a.test/x?sig=a%2Fb: no": "from https://a.test/x: no",
		"oci://a.test:5000/x@sha256:12":       "oci://a.test:5000/x@sha256:12",
	} {
		if got := redact(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
