package source

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

func layer(mediaType, text string) sourcetest.Layer {
	return sourcetest.Layer{MediaType: mediaType, Data: []byte(text)}
}

func getLayer(t *testing.T, c *Client, server *sourcetest.Server, request OCIRequest) (string, error) {
	request.URL, request.Insecure = "oci://"+server.Host+"/apps"+request.URL, true
	archive, err := c.OCI(t.Context(), request)
	if err != nil {
		return "", err
	}
	data, err := archive.Bytes(t.Context())
	return string(data), err
}

func wantLayer(t *testing.T, c *Client, server *sourcetest.Server, request OCIRequest, want string) {
	t.Helper()
	if got, err := getLayer(t, c, server, request); err != nil || got != want {
		t.Errorf("%+v: got %q, %v; want %q", request, got, err, want)
	}
}

func TestArtifactsAreChosenAsInFlux(t *testing.T) {
	server, m := sourcetest.New(t), newMachine(t)
	digests := map[string]string{}
	for _, tag := range []string{"latest", "1.0.0", "v1.1.0", "1.2.0-rc.1", "1.2.0-beta.9", "1.3.0_7", "9"} {
		digests[tag] = server.AddArtifact("apps", tag, layer(sourcetest.ArtifactType, tag), layer(sourcetest.ChartType, "chart "+tag))
	}
	wants := map[OCIRequest]string{
		{}:                          "latest",
		{Tag: "9"}:                  "9",
		{Tag: "1.0.0", SemVer: "*"}: "v1.1.0",
		{SemVer: ">=1.0.0-0"}:       "1.2.0-rc.1",
		{SemVer: ">=1.0.0-0", SemVerFilter: "beta"}:    "1.2.0-beta.9",
		{SemVer: "*", Digest: digests["1.0.0"]}:        "1.0.0",
		{SemVer: "*", MediaType: sourcetest.ChartType}: "chart 1.3.0_7",
	}
	for _, c := range []*Client{m.online(), m.later(Options{Offline: true})} {
		for request, want := range wants {
			wantLayer(t, c, server, request, want)
		}
	}
	archive, err := m.offline().OCI(t.Context(), OCIRequest{URL: "oci://" + server.Host + "/apps", Insecure: true, SemVer: "*"})
	if err != nil || archive.Version != "v1.1.0" || archive.ManifestDigest != digests["v1.1.0"] {
		t.Errorf("got %+v, %v", archive, err)
	}
	for request, message := range map[OCIRequest]string{
		{Tag: "2.0.0"}:                        "has no 2.0.0",
		{Tag: "../other"}:                     "neither a valid tag",
		{Digest: "sha256:12"}:                 "ref.digest must be",
		{Digest: "1.0.0"}:                     "ref.digest must be",
		{Digest: "1.0.0@" + digests["1.0.0"]}: "ref.digest must be",
		{Tag: "1.0.0@" + digests["1.0.0"]}:    "belongs in ref.digest",
		{URL: ":1.0.0"}:                       "neither a tag nor a digest",
		{URL: "/Upper"}:                       "not a valid name",
		{SemVer: "*", SemVerFilter: "("}:      "semverFilter",
		{MediaType: "text/plain"}:             "no layer of type text/plain",
	} {
		_, err := getLayer(t, m.online(), server, request)
		wantError(t, err, Error{Missing: true, Message: message})
	}
}

func TestMovingTagIsAskedAgain(t *testing.T) {
	server, m := sourcetest.New(t), newMachine(t)
	for text, c := range map[string]*Client{"one": m.client(Options{Refresh: true}), "two": m.client(Options{Refresh: true})} {
		server.AddArtifact("apps", "latest", layer(sourcetest.ArtifactType, text))
		wantLayer(t, c, server, OCIRequest{}, text)
	}
	before := server.Count("/blobs/")
	if _, err := getLayer(t, m.later(Options{}), server, OCIRequest{}); err != nil || server.Count("/manifests/") != 3 || server.Count("/blobs/") != before {
		t.Errorf("an unchanged tag should cost one manifest and no layer: %v", err)
	}
}

func TestPagedTags(t *testing.T) {
	server := serveShop(t, "1.4.0")
	pages := 5
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/tags/list") {
			return false
		}
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		if page+1 != pages {
			w.Header().Set("Link", fmt.Sprintf(`<%s?page=%d>; rel="next"`, r.URL.Path, page+1))
		}
		_, _ = fmt.Fprintf(w, `{"tags": ["1.%d.0"]}`, page)
		return true
	})
	wantChart(t, newMachine(t).online(), overOCI(server, "1.x"), "1.4.0")
	pages = -1
	wantLimit(t, chartError(t, newMachine(t).online(), overOCI(server, "1.x")), "pages of tags")
}

func sendManifest(mediaType, text string) sourcetest.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Type", mediaType)
		_, _ = fmt.Fprint(w, text)
		return true
	}
}

func TestImageIndexLeadsToItsManifest(t *testing.T) {
	server := sourcetest.New(t)
	arm, amd := server.AddArtifact("apps", "a", layer("x/y", "arm")), server.AddArtifact("apps", "b", layer("x/y", "amd"))
	index := sendManifest("application/vnd.oci.image.index.v1+json", fmt.Sprintf(`{"manifests": [
		{"digest": %q, "platform": {"os": "linux", "architecture": "arm64"}},
		{"digest": %q, "platform": {"os": "linux", "architecture": "amd64"}}]}`, arm, amd))
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/latest") && index(w, r)
	})
	wantLayer(t, newMachine(t).online(), server, OCIRequest{}, "amd")
}

func TestManifestMustMatchItsDigest(t *testing.T) {
	server := sourcetest.New(t)
	pinned := server.AddArtifact("apps", "latest", layer("x/y", "true"))
	server.Intercept(sendManifest("application/vnd.oci.image.manifest.v1+json", `{"layers": []}`))
	_, err := getLayer(t, newMachine(t).online(), server, OCIRequest{Digest: pinned})
	wantError(t, err, Error{Message: "digest"})
}
