package acceptance

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cli"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// trial is a case laid out on disk, with its server.
type trial struct {
	*testing.T
	testCase
	root, repo string
	server     *sourcetest.Server
	serves     bool
}

type outcome struct {
	exit           int
	stdout, stderr string
}

func newTrial(t *testing.T, c testCase, root string) *trial {
	tr := &trial{T: t, testCase: c, root: root, repo: filepath.Join(root, "repo"), server: sourcetest.New(t)}
	if c.directives["base"] != nil {
		tr.write(c.edited(t, "base"))
		sourcetest.Commit(t, tr.repo, nil)
		tr.git("tag", "base")
	}
	tr.write(c.files)
	sourcetest.Commit(t, tr.repo, nil)
	tr.git("remote", "add", "origin", "git@git.example.test:platform/fleet.git")
	tr.publish(tr.withAddress(c.files))
	return tr
}

func (tr *trial) git(args ...string) string { return sourcetest.Git(tr, tr.repo, args...) }

func (tr *trial) withAddress(files map[string]string) map[string]string {
	files = maps.Clone(files)
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, "@SERVER@", tr.server.Host)
	}
	return files
}

// write makes the work tree hold exactly these files.
func (tr *trial) write(files map[string]string) {
	if _, err := os.Stat(tr.repo); err == nil {
		tr.git("rm", "-rqf", "--ignore-unmatch", ".")
	}
	placed := map[string]string{}
	for name, text := range tr.withAddress(files) {
		if beside, found := strings.CutPrefix(name, "@"); found {
			placed[beside] = text
		} else {
			placed["repo/"+name] = text
		}
	}
	sourcetest.Write(tr, tr.root, placed)
}

func (tr *trial) publish(files map[string]string) {
	charts, artifacts, repositories := folders(files, "@charts/", 1), folders(files, "@artifacts/", 2), folders(files, "@git/", 1)
	tr.serves = len(charts)+len(artifacts)+len(repositories) > 0
	for _, folder := range slices.Sorted(maps.Keys(charts)) {
		var chart struct{ Name, Version string }
		if err := yaml.Unmarshal([]byte(charts[folder]["Chart.yaml"]), &chart); err != nil {
			tr.Fatalf("@charts/%s: %v", folder, err)
		}
		tr.server.AddChart(chart.Name, chart.Version, sourcetest.Pack(tr, chart.Name+"/", charts[folder]))
	}
	for _, folder := range slices.Sorted(maps.Keys(artifacts)) {
		layer := sourcetest.Layer{MediaType: sourcetest.ArtifactType, Data: sourcetest.Pack(tr, "", artifacts[folder])}
		tr.server.AddArtifact("artifacts/"+path.Dir(folder), path.Base(folder), layer)
	}
	for name := range repositories {
		dir := filepath.Join(tr.root, "git", name)
		sourcetest.Commit(tr, dir, nil)
		sourcetest.Git(tr, dir, "tag", "v1.0.0")
	}
	for name, text := range files {
		if at, found := strings.CutPrefix(name, "@web"); found {
			tr.server.Put(at, []byte(text))
			tr.serves = true
		}
	}
	tr.server.ServeGit(filepath.Join(tr.root, "git"))
}

// lint gives the case's command line, followed by more.
func (tr *trial) lint(more ...string) []string {
	return append(words(tr.one("args", "./clusters")), more...)
}

func (tr *trial) env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(tr.root, "home"), "XDG_CACHE_HOME=" + filepath.Join(tr.root, "cache"),
		// The proxies keep a stray request on loopback.
		"HTTP_PROXY=" + tr.server.URL, "http_proxy=" + tr.server.URL, "HTTPS_PROXY=" + tr.server.URL, "NO_PROXY=127.0.0.1",
	}
}

func (tr *trial) run(args []string) outcome {
	args = append(args, "-C", filepath.Join(tr.repo, tr.one("cwd", ".")))
	if !tr.serves {
		args = append(args, "--offline")
	}
	ctx, cancel := context.WithTimeout(tr.Context(), 3*time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	exit := cli.Run(ctx, args, tr.env(), &stdout, &stderr)
	if ctx.Err() != nil {
		tr.Fatalf("no answer from gitlint %s", strings.Join(args, " "))
	}
	if strings.Contains(stdout.String()+stderr.String(), "<undefined>") {
		tr.Errorf("gitlint %s prints a fact that is missing:\n%s%s", strings.Join(args, " "), &stdout, &stderr)
	}
	return outcome{exit: exit, stdout: stdout.String(), stderr: stderr.String()}
}

func (tr *trial) runJSON(args []string, into any) (exit int) {
	done := tr.run(append(args, "--format", "json"))
	if err := json.Unmarshal([]byte(done.stdout), into); err != nil {
		tr.Fatalf("exit %d and no JSON (%v): %s", done.exit, err, done.stderr)
	}
	return done.exit
}
