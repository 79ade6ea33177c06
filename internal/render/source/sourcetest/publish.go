package sourcetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// The media types of layers.
const (
	ChartType    = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	ArtifactType = "application/vnd.cncf.flux.content.v1.tar+gzip"

	manifestType = "application/vnd.oci.image.manifest.v1+json"
)

// Layer is a part of an OCI artifact.
type Layer struct {
	MediaType string
	Data      []byte
}

type indexEntry struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	URLs    []string `json:"urls"`
	Digest  string   `json:"digest"`
}

type descriptor struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
}

// Digest is "sha256:…" of data.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Pack makes a gzipped tar of files, with prefix before each name. Equal files give equal bytes.
func Pack(t testing.TB, prefix string, files map[string]string) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, archive.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := archive.Write([]byte(files[name]))
		must(t, err)
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	return packed.Bytes()
}

// AddChart publishes a packaged chart in the index, and at oci://Host/charts/NAME.
func (s *Server) AddChart(name, version string, tgz []byte) {
	link := fmt.Sprintf("packages/%s-%s.tgz", name, version)
	s.Put("/"+link, tgz)
	s.mu.Lock()
	entry := indexEntry{Name: name, Version: version, URLs: []string{link}, Digest: strings.TrimPrefix(Digest(tgz), "sha256:")}
	s.index[name] = append(s.index[name], entry)
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": s.index})
	s.mu.Unlock()
	must(s.t, err)
	s.Put("/index.yaml", index)
	s.AddArtifact("charts/"+name, strings.ReplaceAll(version, "+", "_"), Layer{MediaType: ChartType, Data: tgz})
}

// AddArtifact publishes layers at oci://Host/repository, and returns the manifest's digest.
func (s *Server) AddArtifact(repository, tag string, layers ...Layer) string {
	base := "/v2/" + repository
	describe := func(layer Layer) descriptor {
		s.Put(base+"/blobs/"+Digest(layer.Data), layer.Data)
		return descriptor{MediaType: layer.MediaType, Digest: Digest(layer.Data), Size: len(layer.Data)}
	}
	manifest := struct {
		SchemaVersion int          `json:"schemaVersion"`
		MediaType     string       `json:"mediaType"`
		Config        descriptor   `json:"config"`
		Layers        []descriptor `json:"layers"`
	}{SchemaVersion: 2, MediaType: manifestType, Config: describe(Layer{MediaType: "application/vnd.oci.empty.v1+json", Data: []byte("{}")})}
	for _, layer := range layers {
		manifest.Layers = append(manifest.Layers, describe(layer))
	}
	data, err := json.Marshal(manifest)
	must(s.t, err)
	s.put(base+"/manifests/"+tag, manifestType, data)
	s.put(base+"/manifests/"+Digest(data), manifestType, data)

	s.mu.Lock()
	s.tags[repository] = append(s.tags[repository], tag)
	list, err := json.Marshal(map[string][]string{"tags": s.tags[repository]})
	s.mu.Unlock()
	must(s.t, err)
	s.put(base+"/tags/list", "application/json", list)
	return Digest(data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
