package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// workspace is a copy of an example, committed to Git, with a cache of its own.
type workspace struct {
	t   *testing.T
	dir string
	env []string
}

type outcome struct {
	t              *testing.T
	code           int
	stdout, stderr string
}

func newWorkspace(t *testing.T, example string) *workspace {
	t.Helper()
	w := &workspace{t: t, dir: t.TempDir()}
	w.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "XDG_CACHE_HOME=" + t.TempDir(), "GITLINT_FLUX_OFFLINE=true"}
	if err := os.CopyFS(w.dir, os.DirFS("../../examples/"+example)); err != nil {
		t.Fatal(err)
	}
	w.git("init", "--initial-branch", "main")
	w.git("add", "--all")
	w.git("commit", "--message", "first")
	return w
}

func (w *workspace) git(args ...string) {
	w.t.Helper()
	command := exec.CommandContext(w.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...)
	command.Dir, command.Env = w.dir, w.env
	if out, err := command.CombinedOutput(); err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (w *workspace) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.dir, name))
	if err != nil {
		w.t.Fatal(err)
	}
	return string(data)
}

func (w *workspace) write(name, text string) {
	w.t.Helper()
	name = filepath.Join(w.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *workspace) edit(name, old, replacement string) {
	w.t.Helper()
	if !strings.Contains(w.read(name), old) {
		w.t.Fatalf("%s lacks %q", name, old)
	}
	w.write(name, strings.Replace(w.read(name), old, replacement, 1))
}

// run takes a command line as a shell would: variables first.
func (w *workspace) run(line string) outcome {
	env, args := append([]string{}, w.env...), strings.Fields(line)
	for len(args) > 0 && strings.Contains(args[0], "=") && args[0][0] != '-' {
		env, args = append(env, args[0]), args[1:]
	}
	var stdout, stderr strings.Builder
	code := Run(w.t.Context(), append([]string{"-C", w.dir}, args...), env, &stdout, &stderr)
	return outcome{w.t, code, stdout.String(), stderr.String()}
}

// exits checks the exit code, and that either stream has each text.
func (o outcome) exits(code int, texts ...string) outcome {
	o.t.Helper()
	if o.code != code {
		o.t.Errorf("exit %d, want %d:\n%s%s", o.code, code, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			o.t.Errorf("no %q in:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

func (o outcome) lacks(text string) {
	o.t.Helper()
	if strings.Contains(o.stdout+o.stderr, text) {
		o.t.Errorf("%q in:\n%s%s", text, o.stdout, o.stderr)
	}
}

func (o outcome) decode(into any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), into); err != nil {
		o.t.Fatalf("%v in:\n%s%s", err, o.stdout, o.stderr)
	}
}

func TestMisuseIsExit2AndSaysWhy(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	for line, want := range map[string]string{
		"--ofline":                          "did you mean --offline?",
		"--show-secrets":                    "--show-secrets is a flag of render, not of lint",
		"-x":                                "unknown shorthand flag",
		"--format":                          "needs an argument",
		"--format html":                     "use one of text, json,",
		"render --format sarif":             "use one of yaml, json",
		"--fail-on errors":                  "use one of error, warning, info, never",
		"--output sarif":                    "write FORMAT=FILE",
		"-o json=a -o sarif=./a":            "another --output writes that file",
		"-o json=-":                         "--format chooses",
		"--base=":                           "--base is empty",
		"--cluster staging --cluster prod":  "only once",
		"--shard 0/2":                       "write I/N",
		"--shard 3/2":                       "write I/N",
		"--kube-version latest":             "write MAJOR.MINOR",
		"--jobs -1":                         "cannot be negative",
		"--markdown-limit 1":                "at least 1000",
		"--base HEAD --write-baseline b":    "cannot go with --base",
		"--baseline missing.json":           "missing.json",
		"--config missing.yaml":             "missing.yaml",
		"--cluster nowhere":                 "nowhere",
		"--base origin/main":                "fetch",
		"-C missing":                        "there is no folder missing",
		"--base __names":                    "__names",
		"lint __names":                      "__names",
		"clustres":                          "clustres",
		"rendr":                             "Did you mean the command 'gitlint render'?",
		"list":                              "list needs one of clusters, releases, images",
		"list pods":                         `list does not know "pods"`,
		"explain":                           "explain needs a rule",
		"explain hook-undersize":            `did you mean "hook-undersized"?`,
		"rules all":                         `unexpected argument "all"`,
		"completion csh":                    "use one of bash, zsh, fish, powershell",
		"help nothing":                      `there is no command "nothing"`,
		"test":                              "there are no policies to test",
		"GITLINT_FLUX_FAIL_ON=sometimes":    "GITLINT_FLUX_FAIL_ON=sometimes: use one of",
		"--output json=clusters/prod/x/../": "write clusters/prod/x/../",
	} {
		if o := w.run(line); o.code != ExitTrouble || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: exit %d, and no %q in:\n%s", line, o.code, want, o.stderr)
		}
	}
}

func TestCommandIsTheFirstWordThatIsNoValue(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"": "lint", "clusters": "lint", "./render": "lint", "clusters render": "lint", "-- render": "lint",
		"--cluster test": "lint", "-C test render": "render", "--cluster test render": "render", "--cluster=a render": "render",
		"--offline render": "render", "-f json list clusters": "list", "-j2 test": "test",
	} {
		if got, _ := findCommand(strings.Fields(line)); got.name != want {
			t.Errorf("%q runs %s", line, got.name)
		}
	}
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	for _, c := range commands() {
		w.run("--help").exits(ExitClean, "  "+c.name+" ")
		if byFlag := w.run(c.name+" -h").exits(ExitClean, c.summary); byFlag.stdout != w.run("help "+c.name).stdout {
			t.Errorf("%s has two helps", c.name)
		}
	}
	w.run("version").exits(ExitClean, "gitlint ", "for Flux")
	w.run("--version").exits(ExitClean, "for Flux")
}

func TestManualHasEveryCommandFlagAndVariable(t *testing.T) {
	t.Parallel()
	manual := (&workspace{t: t, dir: "../../docs"}).read("commands.md")
	var wanted []string
	for _, c := range commands() {
		wanted = append(wanted, "`gitlint "+c.name)
		flagsOf(c).VisitAll(func(flag *pflag.Flag) { wanted = append(wanted, "`--"+flag.Name) })
	}
	for _, name := range fromEnvironment {
		wanted = append(wanted, "`"+strings.TrimPrefix(variableFor(name), variablePrefix)+"`")
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		if !strings.Contains(manual, text) {
			t.Errorf("docs/commands.md lacks %s", text)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputIsNoPass(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	for _, command := range []string{"lint", "render", "rules", "version"} {
		var stderr strings.Builder
		if code := Run(t.Context(), []string{"-C", w.dir, command}, w.env, fullDisk{}, &stderr); code != ExitTrouble || !strings.Contains(stderr.String(), "no space left") {
			t.Errorf("%s: exit %d: %s", command, code, &stderr)
		}
	}
}

func TestInterruptIsNoPass(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stderr strings.Builder
	if code := Run(ctx, []string{"-C", w.dir}, w.env, io.Discard, &stderr); code != ExitTrouble || stderr.String() != "gitlint: interrupted\n" {
		t.Errorf("exit %d: %s", code, &stderr)
	}
}

func TestProgressIsOneLineThatOutputErases(t *testing.T) {
	t.Parallel()
	var terminal strings.Builder
	p := &progress{out: &terminal, width: 8}
	p.show("fetch\na long name")
	(&stream{out: &terminal, progress: p}).printf("result")
	p.show("late")
	if want := eraseLine + `fetch\n` + eraseLine + "result"; terminal.String() != want {
		t.Errorf("got %q", &terminal)
	}
}
