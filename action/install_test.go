package action_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"text/template"

	"sigs.k8s.io/yaml"
)

const program = "#!/bin/sh\necho ran \"$@\"\n"

// release serves v1.2.3 under the names that GoReleaser's config gives its files.
func release(t *testing.T, damaged bool) string {
	t.Helper()
	type named struct {
		Template string `json:"name_template"`
	}
	var config struct {
		Archives []named
		Checksum named
	}
	if err := yaml.Unmarshal([]byte(read("../.goreleaser.yaml")), &config); err != nil {
		t.Fatal(err)
	}
	var archiveName, sumsName, archive bytes.Buffer
	facts := map[string]string{"ProjectName": "gitlint", "Version": "1.2.3", "Os": runtime.GOOS, "Arch": runtime.GOARCH}
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	if err := errors.Join(
		must(template.New("").Parse(config.Archives[0].Template+".tar.gz")).Execute(&archiveName, facts),
		must(template.New("").Parse(config.Checksum.Template)).Execute(&sumsName, facts),
		files.AddFS(fstest.MapFS{"gitlint": {Data: []byte(program), Mode: 0o755}}), files.Close(), zipped.Close(),
	); err != nil {
		t.Fatal(err)
	}
	sums := fmt.Appendf(nil, "%x  other.tar.gz\n%x  %s\n", sha256.Sum256(nil), sha256.Sum256(archive.Bytes()), &archiveName)
	if damaged {
		archive.WriteByte(0)
	}
	const folder = "owner/gitlint/releases/download/v1.2.3/"
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		folder + archiveName.String(): {Data: archive.Bytes()},
		folder + sumsName.String():    {Data: sums},
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestInstallInsideAnotherAction(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "_actions/owner/gitlint/v1.2.3")
	copyScripts(t, folder)
	for _, version := range []string{"", "v1.2.3"} {
		r := job{
			workspace: t.TempDir(), lastStep: "install",
			inputs: map[string]string{"binary": "", "version": version},
			github: map[string]string{"action_ref": "v9", "action_repository": "team/wrapper"},
			env:    map[string]string{"GITHUB_SERVER_URL": release(t, false), "GITHUB_ACTION_PATH": folder},
		}.run(t)
		if r.expect(t, false); read(r.values["steps.install.outputs.binary"]) != program {
			t.Errorf("got %v", r.values)
		}
	}
}

func copyScripts(t *testing.T, to string) {
	t.Helper()
	if err := os.CopyFS(filepath.Join(to, "action"), os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
}

func TestInstall(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		ref, version string
		damaged      bool
		// want is "release", "source" or a part of the error.
		want string
	}{
		"the action's tag":       {ref: "v1.2.3", want: "release"},
		"a chosen version":       {ref: "main", version: "1.2.3", want: "release"},
		"a branch":               {ref: "main", want: "source"},
		"a commit":               {ref: strings.Repeat("a", 40), want: "source"},
		"a tag without binaries": {ref: "v1.2.4", want: "source"},
		"source by choice":       {ref: "v1.2.3", version: "source", want: "source"},
		"a version that is not":  {ref: "v1.2.3", version: "v9.9.9", want: "there is no release v9.9.9"},
		"a damaged download":     {ref: "v1.2.3", damaged: true, want: "does not match its checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			r := job{
				workspace: t.TempDir(), lastStep: "install",
				inputs: map[string]string{"binary": "", "version": c.version},
				github: map[string]string{"action_ref": c.ref, "action_repository": "owner/gitlint"},
				env:    map[string]string{"GITHUB_SERVER_URL": release(t, c.damaged)},
			}.run(t)
			source := r.values["steps.install.outputs.source"]
			switch c.want {
			case "release":
				if r.expect(t, false); source != "" || read(r.values["steps.install.outputs.binary"]) != program {
					t.Errorf("got %v", r.values)
				}
			case "source":
				if r.expect(t, false); len(source) != 64 {
					t.Errorf("the build's key is %q", source)
				}
			default:
				r.expect(t, true, c.want)
			}
		})
	}
}
