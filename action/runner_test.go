// Package action_test runs the steps of action.yml as GitHub's runner would.
package action_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cli"
)

// TestMain lets the test binary stand in for gitlint, which saves a build.
func TestMain(m *testing.M) {
	if os.Getenv("BE_GITLINT") != "" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], os.Environ(), os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

type definition struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

type step struct {
	ID, Name, If, Run string
	Env               map[string]string
}

// job is one use of the action.
type job struct {
	workspace, event string
	payload          map[string]any
	inputs, env      map[string]string
	// github holds values of the github context, such as "action_ref".
	github map[string]string
	// lastStep is the ID of the step to stop after, if any.
	lastStep string
}

type result struct {
	failed       bool
	log, summary string
	// values has "steps.ID.outputs.NAME" and the action's own "outputs.NAME".
	values map[string]string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func read(name string) string { return string(must(os.ReadFile(name))) }

func readDefinition(t *testing.T) definition {
	t.Helper()
	var d definition
	if err := yaml.Unmarshal([]byte(read("../action.yml")), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

var expression = regexp.MustCompile(`\$\{\{ *(.*?) *\}\}`)

func (r *result) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string { return r.values[expression.FindStringSubmatch(match)[1]] })
}

// holds knows the conditions that action.yml uses: comparisons with text and !cancelled(), joined by &&.
func (r *result) holds(condition string) bool {
	if r.failed && !strings.Contains(condition, "!cancelled()") {
		return false
	}
	for term := range strings.SplitSeq(expression.ReplaceAllString(condition, "$1"), " && ") {
		if words := strings.Fields(term); len(words) == 3 && (r.values[words[0]] == strings.Trim(words[2], "'")) != (words[1] == "==") {
			return false
		}
	}
	return true
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("this needs %s", program)
		}
	}
}

func (j job) run(t *testing.T) *result {
	t.Helper()
	need(t, "bash", "curl", "jq", "tar")
	d, temp := readDefinition(t), t.TempDir()
	r := &result{values: map[string]string{"github.token": "job-token"}}
	for name, value := range j.github {
		r.values["github."+name] = value
	}
	for name, input := range d.Inputs {
		r.values["inputs."+name] = r.expand(input.Default)
	}
	r.values["inputs.binary"] = must(os.Executable())
	for name, value := range j.inputs {
		if _, declared := d.Inputs[name]; !declared {
			t.Fatalf("the action has no input %s", name)
		}
		r.values["inputs."+name] = value
	}
	env := map[string]string{
		"BE_GITLINT": "1", "PATH": os.Getenv("PATH"), "HOME": temp, "GITLINT_FLUX_OFFLINE": "true",
		"RUNNER_TEMP": temp, "RUNNER_OS": map[string]string{"linux": "Linux", "darwin": "macOS", "windows": "Windows"}[runtime.GOOS],
		"RUNNER_ARCH":    map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH],
		"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": must(filepath.Abs("..")), "GITHUB_REPOSITORY": "team/fleet",
		"GITHUB_EVENT_NAME": j.event, "GITHUB_EVENT_PATH": filepath.Join(temp, "event.json"),
		"GITHUB_OUTPUT": filepath.Join(temp, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(temp, "summary"),
	}
	// In a new home, Go's telemetry starts a process that outlives the step and writes during the cleanup.
	env["TEST_TELEMETRY_DIR"] = t.TempDir()
	write(t, filepath.Join(env["TEST_TELEMETRY_DIR"], "mode"), "off")
	maps.Copy(env, j.env)
	write(t, env["GITHUB_EVENT_PATH"], string(must(json.Marshal(j.payload))))
	write(t, env["GITHUB_STEP_SUMMARY"], "")
	for _, s := range d.Runs.Steps {
		if s.Run != "" && r.holds(s.If) {
			r.runStep(t, s, j.workspace, env)
		}
		if j.lastStep != "" && s.ID == j.lastStep {
			break
		}
	}
	for name, output := range d.Outputs {
		r.values["outputs."+name] = r.expand(output.Value)
	}
	r.summary = read(env["GITHUB_STEP_SUMMARY"])
	return r
}

func (r *result) runStep(t *testing.T, s step, workspace string, env map[string]string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", s.Run)
	command.Dir = workspace
	for name, value := range env {
		command.Env = append(command.Env, name+"="+value)
	}
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+r.expand(value))
	}
	write(t, env["GITHUB_OUTPUT"], "")
	out, err := command.CombinedOutput()
	r.log, r.failed = r.log+string(out), r.failed || err != nil
	for line := range strings.Lines(read(env["GITHUB_OUTPUT"])) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		r.values["steps."+s.ID+".outputs."+name] = value
	}
}

func (r *result) expect(t *testing.T, failed bool, inLog ...string) {
	t.Helper()
	if r.failed != failed {
		t.Fatalf("failed is %v:\n%s", r.failed, r.log)
	}
	for _, text := range inLog {
		if !strings.Contains(r.log, text) {
			t.Errorf("the log lacks %q:\n%s", text, r.log)
		}
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...)
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func commit(t *testing.T, dir string) string {
	t.Helper()
	git(t, dir, "add", "--all")
	git(t, dir, "commit", "--allow-empty", "--message", "change")
	return git(t, dir, "rev-parse", "HEAD")
}

// repository has an example as the first commit of main.
func repository(t *testing.T, example string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../examples/"+example)); err != nil {
		t.Fatal(err)
	}
	git(t, dir, "init", "--initial-branch", "main")
	git(t, dir, "config", "uploadpack.allowAnySHA1InWant", "true")
	git(t, dir, "config", "uploadpack.allowFilter", "true")
	commit(t, dir)
	return dir
}

// checkout gets one commit and no history, as actions/checkout does.
func checkout(t *testing.T, origin, revision string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	git(t, dir, "init")
	git(t, dir, "remote", "add", "origin", "file://"+filepath.ToSlash(origin))
	git(t, dir, append([]string{"fetch", "--depth=1", "--no-tags", "origin", revision}, flags...)...)
	git(t, dir, "checkout", "--detach", "FETCH_HEAD")
	return dir
}
