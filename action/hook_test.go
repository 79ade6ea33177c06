package action_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

type hook struct {
	ID, Entry string
	Verbose   bool
}

func readHooks(t *testing.T) map[string]hook {
	t.Helper()
	var list []hook
	if err := yaml.Unmarshal([]byte(read("../.pre-commit-hooks.yaml")), &list); err != nil {
		t.Fatal(err)
	}
	hooks := map[string]hook{}
	for _, h := range list {
		hooks[h.ID] = h
	}
	return hooks
}

// pre-commit hides the output of a hook that passes, unless it is verbose.
func TestEachHookShowsWarnings(t *testing.T) {
	t.Parallel()
	hooks := readHooks(t)
	for _, id := range []string{"gitlint-flux", "gitlint-flux-system", "gitlint-flux-release"} {
		if !hooks[id].Verbose {
			t.Errorf("%s is missing, or not verbose", id)
		}
	}
}

func TestReleaseHook(t *testing.T) {
	t.Parallel()
	need(t, "bash", "curl", "tar")
	origin, user := t.TempDir(), repository(t, "clean")
	copyScripts(t, origin)
	git(t, origin, "init")
	git(t, origin, "config", "uploadpack.allowAnySHA1InWant", "true")
	released := commit(t, origin)
	git(t, origin, "tag", "v1")
	git(t, origin, "tag", "--annotate", "--message=release", "v1.2.3")
	unreleased := commit(t, origin)
	for name, c := range map[string]struct {
		rev     string
		damaged bool
		want    string
	}{
		"a tag":              {rev: "v1.2.3", want: "ran pre-commit clusters"},
		"a release's commit": {rev: released, want: "ran pre-commit clusters"},
		"another commit":     {rev: unreleased, want: "this rev has no release"},
		"a damaged download": {rev: "v1.2.3", damaged: true, want: "does not match its checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			clone, address := checkout(t, origin, c.rev), release(t, c.damaged)+"/owner/gitlint.git"
			git(t, clone, "remote", "set-url", "origin", address)
			git(t, clone, "config", "url."+origin+".insteadOf", address)
			succeeds := strings.HasPrefix(c.want, "ran")
			for range 2 {
				command := exec.CommandContext(t.Context(), filepath.Join(clone, readHooks(t)["gitlint-flux-release"].Entry), "clusters")
				command.Dir, command.Env = user, []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + filepath.Join(user, ".git")}
				if out, err := command.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), c.want) {
					t.Fatalf("%v: %s", err, out)
				}
				if succeeds { // The second run must need no network.
					git(t, clone, "remote", "remove", "origin")
					git(t, clone, "remote", "add", "origin", filepath.Join(user, "absent"))
				}
			}
		})
	}
}
