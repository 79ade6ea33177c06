package acceptance

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var record = flag.String("record", "", "have this released `gitlint` write the files of the release that -run names")

// corrected has the wrong results of a release, with the right ones.
var corrected = map[string]string{
	// The change writes another limit than the base did, so the base does not excuse it.
	"base suppresses live-resources-reverted 12d422224e06d08ccfdfce387ecf7a0a": "base reports live-resources-reverted 12d422224e06d08ccfdfce387ecf7a0a",
}

// TestReleases holds today's gitlint to what each release wrote and said about one repository.
func TestReleases(t *testing.T) {
	names, err := filepath.Glob(filepath.Join("testdata", "releases", "*", "repository.txtar"))
	if err != nil || len(names) == 0 {
		t.Fatalf("no releases: %v", err)
	}
	for _, name := range names {
		dir := filepath.Dir(name)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, loadCase(t, name), rootFor(t, dir))
			kept := filepath.Join(tr.root, "kept")
			if err := os.CopyFS(kept, os.DirFS(dir)); err != nil {
				t.Fatal(err)
			}
			if *record != "" {
				tr.record(dir)
				return
			}
			said := tr.promises(tr.run, kept)
			for promise := range strings.Lines(readFile(t, filepath.Join(kept, "promises.txt"))) {
				if promise = strings.TrimSpace(promise); !said[cmp.Or(corrected[promise], promise)] {
					t.Errorf("broken: %s", promise)
				}
			}
			if requests := tr.server.Count(""); requests > 0 {
				t.Errorf("made %d requests", requests)
			}
		})
	}
}

// promises lists what a script or a policy can see of a gitlint that uses the files in kept.
func (tr *trial) promises(run func(args []string) outcome, kept string) map[string]bool {
	said := map[string]bool{}
	for mode, flags := range map[string][]string{
		"whole": nil, "base": {"--base=base"}, "baseline": {"--baseline", filepath.Join(kept, "baseline.json")},
	} {
		sarif := filepath.Join(tr.root, "report.sarif")
		done := run(append(flags, "./clusters", "--offline", "--cache-dir", filepath.Join(kept, "cache"), "--format=json", "--output=sarif="+sarif))
		var result struct {
			report
			Suppressed []finding
		}
		if err := json.Unmarshal([]byte(done.stdout), &result); err != nil || !isComplete(result.Coverage) {
			tr.Fatalf("%s: not all was rendered (%v): %v %s", mode, err, result.Findings, done.stderr)
		}
		for list, findings := range map[string][]finding{"reports": result.Findings, "suppresses": result.Suppressed} {
			for _, f := range findings {
				if f.Rule == "reader" {
					said["input."+f.Message] = true
				} else {
					said[fmt.Sprint(mode, " ", list, " ", f.Rule, " ", f.Fingerprint)] = true
				}
			}
		}
		for format, text := range map[string]string{"json": done.stdout, "sarif": readFile(tr.T, sarif)} {
			var value any
			if err := json.Unmarshal([]byte(text), &value); err != nil {
				tr.Fatal(err)
			}
			addKeys(said, format+" ", value)
		}
	}
	return said
}

func addKeys(keys map[string]bool, at string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			addKeys(keys, at+"."+key, inner)
		}
	case []any:
		for _, inner := range value {
			addKeys(keys, at+"[]", inner)
		}
	default:
		keys[fmt.Sprintf("%s %T", at, value)] = true
	}
}

// record writes the cache, the baseline and the promises into dir. The snapshot must be there already.
func (tr *trial) record(dir string) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		tr.Fatal(err)
	}
	run := func(args []string) outcome {
		var stdout, stderr strings.Builder
		command := exec.CommandContext(tr.Context(), *record, append(args, "--fail-on=never")...)
		command.Dir, command.Env, command.Stdout, command.Stderr = tr.repo, tr.env(), &stdout, &stderr
		if err := command.Run(); err != nil {
			tr.Fatalf("%v: %v: %s", args, err, &stderr)
		}
		return outcome{stdout: stdout.String(), stderr: stderr.String()}
	}
	cache := filepath.Join(dir, "cache")
	run([]string{"fetch", "--base=base", "--cache-dir", cache})
	run([]string{"--cache-dir", cache, "--write-baseline", filepath.Join(dir, "baseline.json")})
	promises := strings.Join(slices.Sorted(maps.Keys(tr.promises(run, dir))), "\n") + "\n"
	// Results belong to one build.
	results, err := filepath.Glob(filepath.Join(cache, "results*"))
	for _, name := range results {
		err = errors.Join(err, os.RemoveAll(name))
	}
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "promises.txt"), []byte(promises), 0o644)); err != nil {
		tr.Fatal(err)
	}
}
