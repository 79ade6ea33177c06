package source

import (
	"flag"
	"os"
	"testing"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

var writeSample = flag.Bool("write-sample", false, "add the current format of cached downloads to testdata/cache")

// A cache that an earlier release filled must still serve an offline run.
func TestCommittedCacheStillOpens(t *testing.T) {
	const sample = "testdata/cache"
	m := newMachine(t)
	c := m.later(Options{Offline: true})
	if *writeSample {
		h := newGitHost(t)
		h.git("tag", "v1.0.0")
		h.AddChart("shop", "1.0.0", packChart(t, "1.0.0"))
		h.AddArtifact("apps", "1.0.0", layer(sourcetest.ArtifactType, "layer"))
		h.Put("/crds.yaml", []byte("file"))
		m.env["http_proxy"] = h.URL
		c = m.client(Options{Cache: cache.OpenIn(sample, m.getenv)})
	} else {
		check(t, os.CopyFS(m.cacheDir(), os.DirFS(sample)))
	}
	host := &sourcetest.Server{URL: "http://sample.example.test", Host: "sample.example.test"}
	for _, version := range []string{"1.x", "1.0.0"} {
		for _, over := range []route{overHTTP, overOCI} {
			archive, err := c.Chart(t.Context(), over(host, version))
			check(t, err)
			data, err := archive.Bytes(t.Context())
			if err != nil || archive.Version != "1.0.0" || archive.Digest != sourcetest.Digest(data) {
				t.Errorf("got %+v, %v", archive, err)
			}
		}
		wantLayer(t, c, host, OCIRequest{SemVer: version}, "layer")
		wantFile(t, c, GitRequest{URL: host.URL + "/git/app", SemVer: version}, "which", "first")
	}
	if data, err := c.File(t.Context(), host.URL+"/crds.yaml"); err != nil || string(data) != "file" {
		t.Errorf("got %q, %v", data, err)
	}
}
