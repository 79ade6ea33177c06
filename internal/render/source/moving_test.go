package source

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// muchLater is a run after a version's answer has expired.
func (m *machine) muchLater() *Client {
	c := m.online()
	c.now = func() time.Time { return time.Now().Add(2 * versionFreshFor) }
	return c
}

func TestAVersionThatMovesIsAskedAgain(t *testing.T) {
	t.Parallel()
	for name, again := range map[string]func(*machine) *Client{
		"by fetch":      func(m *machine) *Client { return m.client(Options{Refresh: true}) },
		"after an hour": (*machine).muchLater,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, m := newGitHost(t), newMachine(t)
			client := m.online
			for _, text := range []string{"one", "two"} {
				tgz := sourcetest.Pack(t, "shop/", map[string]string{"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "which": text})
				charts := sourcetest.Digest(tgz)
				h.commit(text)
				h.git("tag", "--force", "v1.0.0")
				h.AddArtifact("apps", "1.0.0", layer(sourcetest.ArtifactType, text))
				h.AddChart("shop", "1.0.0", tgz)
				h.Put("/v1.0.0/file", []byte(text))

				c := client()
				wantLayer(t, c, h.Server, OCIRequest{SemVer: "1.x"}, text)
				wantLayer(t, c, h.Server, OCIRequest{Tag: "1.0.0"}, text)
				wantFile(t, c, GitRequest{URL: h.url, Tag: "v1.0.0"}, "which", text)
				wantFile(t, c, GitRequest{URL: h.url, Name: "v1.0.0"}, "which", text)
				if data, err := c.File(t.Context(), h.URL+"/v1.0.0/file"); err != nil || string(data) != text {
					t.Errorf("the file holds %q, want %q: %v", data, text, err)
				}
				if archive, err := c.Chart(t.Context(), overOCI(h.Server, "1.0.0")); err != nil || archive.Digest != charts {
					t.Errorf("the chart is %+v, want %s: %v", archive, charts, err)
				}
				client = func() *Client { return again(m) }
			}
		})
	}
}

func TestAbsenceEndsWhateverTheURLNames(t *testing.T) {
	t.Parallel()
	server, m := sourcetest.New(t), newMachine(t)
	const name = "/v1.0.0/queue.json"
	_, err := m.online().OptionalFile(t.Context(), server.URL+name)
	check(t, err)
	server.Put(name, []byte("{}"))
	if data, err := m.later(Options{}).OptionalFile(t.Context(), server.URL+name); err != nil || string(data) != "{}" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestACachedVersionOutlastsABusyHostButNotItsRemoval(t *testing.T) {
	onBothRoutes(t, func(t *testing.T, over route) {
		server, m := serveShop(t, "1.0.0"), newMachine(t)
		wantChart(t, m.online(), over(server, "1.0.0"), "1.0.0")
		server.Intercept(answer(http.StatusServiceUnavailable))
		c := m.muchLater()
		wantChart(t, c, over(server, "1.0.0"), "1.0.0")
		if len(c.Notes()) != 1 {
			t.Errorf("the notes are %q", c.Notes())
		}
		if chartError(t, m.client(Options{Refresh: true}), over(server, "1.0.0")) == nil {
			t.Error("a refresh passed without an answer")
		}
		server.Intercept(answer(http.StatusNotFound))
		if chartError(t, m.muchLater(), over(server, "1.0.0")) == nil {
			t.Error("a version that is gone was taken from the cache")
		}
	})
}

// Nothing masks a note, and any part of an address may come from a Secret.
func TestNoteOnACachedVersionHoldsNoAddress(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusServiceUnavailable} {
		server, m := sourcetest.New(t), newMachine(t)
		const name = "/" + password + "/v1.0.0/a.yaml"
		server.Put(name, []byte("{}"))
		wantText(t, m.online(), server.URL+name, "{}")
		server.Intercept(answer(status))
		c := m.muchLater()
		wantText(t, c, server.URL+name, "{}")
		notes := c.Notes()
		if len(notes) != 1 || strings.Contains(notes[0], password) || strings.Contains(notes[0], server.Host) {
			t.Errorf("status %d: the notes are %q", status, notes)
		}
	}
}
