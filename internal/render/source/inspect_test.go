package source

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

func damagedCharts(t *testing.T) map[string][]byte {
	chart := packChart(t, "1.0.0")
	flipped := slices.Clone(chart)
	flipped[len(flipped)-5]++
	return map[string][]byte{
		"cut short": chart[:len(chart)/2], "without its checksum": chart[:len(chart)-8], "a wrong checksum": flipped,
		"empty": nil, "a login page": []byte("<html>Log in</html>"),
	}
}

func TestChartDamagedOnItsWayIsNotKept(t *testing.T) {
	damages := damagedCharts(t)
	damages["no chart"] = sourcetest.Pack(t, "shop/", map[string]string{"README.md": ""})
	for name, data := range damages {
		t.Run(name, func(t *testing.T) {
			plain := serveShop(t, "1.0.0")
			plain.Put("/index.yaml", indexWith("packages/shop-1.0.0.tgz"))
			signed := serveShop(t, "1.0.0")
			for _, request := range []ChartRequest{overHTTP(plain, "1.0.0"), overHTTP(plain, "1.x"), overHTTP(signed, "1.0.0"), overOCI(signed, "1.0.0")} {
				m := newMachine(t)
				for _, server := range []*sourcetest.Server{plain, signed} {
					server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
						if isPackage(r) {
							_, _ = w.Write(data)
						}
						return isPackage(r)
					})
				}
				wantError(t, chartError(t, m.online(), request), Error{})
				wantError(t, chartError(t, m.offline(), request), Error{Cause: "offline"})
				plain.Intercept(nil)
				signed.Intercept(nil)
				wantChart(t, m.online(), request, "1.0.0")
			}
		})
	}
}

func TestChartPublishedDamagedIsAskedForAgain(t *testing.T) {
	onBothRoutes(t, func(t *testing.T, over route) {
		for _, data := range damagedCharts(t) {
			for _, version := range []string{"1.0.0", "1.x"} {
				server, mended, m := sourcetest.New(t), serveShop(t, "1.0.0"), newMachine(t)
				server.AddChart("shop", "1.0.0", data)
				check(t, chartError(t, m.online(), over(server, version)))
				server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
					mended.ServeHTTP(w, r)
					return true
				})
				wantChart(t, m.online(), over(server, version), "1.0.0")
			}
		}
	})
}

func TestDamageThatAnEarlierReleaseKeptIsReplaced(t *testing.T) {
	server, m := serveShop(t, "1.0.0", "1.1.0"), newMachine(t)
	earlier := m.online()
	check(t, earlier.remember(chartKey(server.URL, "shop", "1.0.0"), record{Digest: earlier.keep(damagedCharts(t)["cut short"]), Version: "1.0.0", Pinned: true}))
	check(t, earlier.remember(chartKey(server.URL, "shop", "1.1.0"), record{Digest: earlier.keep(packChart(t, "1.1.0")), Version: "1.1.0", Pinned: true}))
	check(t, earlier.remember(cache.KeyOf("file", server.URL+"/1.0.0/a.yaml"), record{Digest: earlier.keep([]byte("a: [")), Pinned: true}))
	wantChart(t, m.online(), overHTTP(server, "1.1.0"), "1.1.0")
	if server.Count("") != 0 {
		t.Error("a whole chart was asked for again")
	}
	wantChart(t, m.online(), overHTTP(server, "1.0.0"), "1.0.0")
	server.Put("/1.0.0/a.yaml", []byte("a: []"))
	wantText(t, m.online(), server.URL+"/1.0.0/a.yaml", "a: []")
}

func wantText(t *testing.T, c *Client, address, want string) {
	t.Helper()
	if data, err := c.File(t.Context(), address); err != nil || string(data) != want {
		t.Errorf("%s: got %q, %v; want %q", address, data, err, want)
	}
}

func TestDamagedFileIsAskedForAgain(t *testing.T) {
	server := sourcetest.New(t)
	for name, text := range map[string]string{
		"cut.yaml": "a: 1\n---\nb: [", "cut.json": `{"a": `, "empty.yaml": "", "portal": "<!DOCTYPE html>Log in", "words.yaml": "Too many requests",
	} {
		m, at := newMachine(t), "/v1.2.3/"+name
		for _, served := range []string{text, "{}"} {
			server.Put(at, []byte(served))
			wantText(t, m.online(), server.URL+at, served)
		}
	}
}

// Some damage cannot be seen, and only a digest rules it out.
func TestRefreshGetsAgainWhatNoDigestVouchesFor(t *testing.T) {
	server, m := sourcetest.New(t), newMachine(t)
	server.Put("/index.yaml", indexWith("shop.tgz"))
	server.Put("/shop.tgz", packChart(t, "0.0.0"))
	server.Put("/v1.2.3/a.yaml", []byte("a: 1\n"))
	check(t, chartError(t, m.online(), overHTTP(server, "1.0.0")))
	wantText(t, m.online(), server.URL+"/v1.2.3/a.yaml", "a: 1\n")

	server.Put("/shop.tgz", packChart(t, "1.0.0"))
	server.Put("/v1.2.3/a.yaml", []byte("a: 1\nb: 2\n"))
	for _, c := range []*Client{m.client(Options{Refresh: true}), m.offline()} {
		wantChart(t, c, overHTTP(server, "1.0.0"), "1.0.0")
		wantText(t, c, server.URL+"/v1.2.3/a.yaml", "a: 1\nb: 2\n")
	}
}

func TestStaleDigestInAnIndexIsANote(t *testing.T) {
	server, m := serveShop(t, "1.0.0"), newMachine(t)
	server.Put("/index.yaml", append(indexWith("packages/shop-1.0.0.tgz"), "    digest: "+strings.Repeat("a", 64)+"\n"...))
	for _, c := range []*Client{m.online(), m.later(Options{}), m.offline()} {
		wantChart(t, c, overHTTP(server, "1.x"), "1.0.0")
		var noted Notes
		_, err := c.Chart(noted.Collect(t.Context()), overHTTP(server, "1.x"))
		check(t, err)
		if notes := noted.All(); len(notes) != 1 || !strings.Contains(notes[0], "Flux does not compare") {
			t.Errorf("notes: %q", notes)
		}
	}
	if got := server.Count(".tgz"); got != 1 {
		t.Errorf("the package was downloaded %d times", got)
	}
}

func TestBytesAfterAnArchiveAreNoDamage(t *testing.T) {
	check(t, inspectChart(append(packChart(t, "1.0.0"), bytes.Repeat([]byte{0}, 512)...)))
}
