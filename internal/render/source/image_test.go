package source

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

func wantImage(t *testing.T, c *Client, image, want string) {
	t.Helper()
	found, judged, err := c.HasImage(t.Context(), image)
	got := map[[2]bool]string{{true, true}: "present", {false, true}: "absent", {false, false}: "unjudged"}[[2]bool{found, judged}]
	if err != nil || got != want {
		t.Errorf("%s is %s (%v), want %s", image, got, err, want)
	}
}

func TestImagesAreAskedForWithHead(t *testing.T) {
	server, m := sourcetest.New(t), newMachine(t)
	digest := server.AddArtifact("hub/library/web", "1.0.0")
	server.AddArtifact("hub/team/app", "latest")
	server.Intercept(demandToken(server, true))
	m.registryLogin(".docker/config.json", server.Host)
	c := m.client(Options{Mirrors: map[string]string{"oci://docker.io": server.URL + "/hub"}})
	for image, want := range map[string]string{
		"web:1.0.0": "present", "index.docker.io/library/web:1.0.0": "present", "web:gone@" + digest: "present", "team/app": "present",
		server.Host + "/hub/team/app": "present",
		"web":                         "absent", "web:1.0.1": "absent", "web:1.0.0@" + sourcetest.Digest(nil): "absent", "team/ap": "absent",
	} {
		wantImage(t, c, image, want)
	}
	for _, r := range server.Requests() {
		if r.URL.Path != "/token" && r.Method != http.MethodHead {
			t.Errorf("%s %s", r.Method, r.URL)
		}
	}
}

func TestOnlyA404OfTheManifestMeansAbsent(t *testing.T) {
	server := sourcetest.New(t)
	noTokens := func(w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path != "/token" && demandToken(server, false)(w, r)
	}
	for _, intercept := range []sourcetest.Interceptor{demandLogin, demandToken(server, true), noTokens, answer(403), answer(405), answer(429), answer(503)} {
		server.Intercept(intercept)
		c := newMachine(t).online()
		wantImage(t, c, server.Host+"/web:1", "unjudged")
		var noted Notes
		_, _, err := c.HasImage(noted.Collect(t.Context()), server.Host+"/web:2")
		check(t, err)
		if notes := noted.All(); len(notes) != 1 || !strings.Contains(notes[0], server.Host) {
			t.Errorf("notes: %q", notes)
		}
	}
}

func TestOnlyFoundImagesAreCached(t *testing.T) {
	server, m := sourcetest.New(t), newMachine(t)
	image := server.Host + "/web:1"
	wantImage(t, m.online(), image, "absent")
	before := server.Count("")
	wantImage(t, m.offline(), image, "unjudged")
	server.AddArtifact("web", "1")
	wantImage(t, m.online(), image, "present")

	server.Intercept(answer(http.StatusNotFound))
	aged := func(c *Client) *Client {
		c.now = func() time.Time { return time.Now().Add(2 * imageFreshFor) }
		return c
	}
	wantImage(t, m.online(), image, "present")
	wantImage(t, aged(m.offline()), image, "present")
	if got := server.Count("") - before; got != 1 {
		t.Errorf("%d requests", got)
	}
	wantImage(t, aged(m.online()), image, "absent")
}

func TestImageUser(t *testing.T) {
	server, m := sourcetest.New(t), newMachine(t)
	server.AddArtifact("chart", "1")
	config := []byte(`{"config": {"User": "worker:staff"}}`)
	server.Put("/v2/web/blobs/"+sourcetest.Digest(config), config)
	server.Put("/v2/web/manifests/1", []byte(`{"config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": "`+
		sourcetest.Digest(config)+`"}}`))
	for _, c := range []*Client{m.online(), m.client(Options{Offline: true})} {
		for image, want := range map[string]string{"web:1": "worker:staff", "web:2": "", "chart:1": ""} {
			user, judged, err := c.ImageUser(t.Context(), server.Host+"/"+image)
			if err != nil || user != want || judged != (want != "") {
				t.Errorf("%s: got %q, judged %t (error: %v), want %q", image, user, judged, err, want)
			}
		}
	}
}
