package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// scratchRepo is a bare repository that lives for one download from remote.
type scratchRepo struct {
	client *Client
	dir    string
	remote gitRemote
	// followRedirects is set once the remote has asked for it.
	followRedirects bool
}

// gitFailure is what git said before it gave up.
type gitFailure struct{ stderr string }

// Error is git's own last word. The lines that a server wrote may echo a credential.
func (f *gitFailure) Error() string {
	lines := strings.FieldsFunc(f.stderr, func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range lines {
		if strings.HasPrefix(line, "fatal: ") || strings.HasPrefix(line, "error: ") {
			cause, _, _ := strings.Cut(line[len("fatal: "):], "remote error")
			return "git failed: " + cmp.Or(cause, "the server reported an error")
		}
	}
	return "git failed"
}

// output is run for a command whose output fits in memory.
func (r *scratchRepo) output(ctx context.Context, args ...string) (string, error) {
	var text strings.Builder
	err := r.run(ctx, args, func(stdout io.Reader) error {
		_, err := io.Copy(&text, bounded(stdout, maxGitOutputBytes))
		if isAboveLimit(err) {
			return tooLarge("the size of the repository's list of refs or files", maxGitOutputBytes)
		}
		return err
	})
	return text.String(), err
}

// run runs git, and hands its output to read.
func (r *scratchRepo) run(ctx context.Context, args []string, read func(stdout io.Reader) error) error {
	limit, usesNetwork := r.client.timing.whole, args[0] == "fetch" || args[0] == "ls-remote"
	ctx, stop := context.WithTimeoutCause(ctx, limit, failed("git took more than %s", limit))
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	var stderr tail
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir, command.Env, command.Stderr, command.WaitDelay = r.dir, r.environment(), &stderr, time.Second
	detach(command)
	stdout, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); errors.Is(err, exec.ErrNotFound) {
		return &Error{
			Message: "the git program is not installed", Cause: "git",
			Help: "install git, or name the source's folder under sources: in .gitlint.yaml",
		}
	} else if err != nil {
		return err
	}
	if usesNetwork {
		go r.watch(ctx, cancel, &stderr.total)
	}
	// A program that git started may keep the pipe open after git is killed.
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()
	readErr := read(stdout)
	if readErr == nil {
		_, readErr = io.Copy(io.Discard, stdout)
	}
	if readErr != nil {
		cancel(readErr)
	}
	// ErrWaitDelay means success, with an ssh master connection still holding stderr.
	if err := command.Wait(); err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return readErr
	}
	if ctx.Err() != nil && (usesNetwork || !strings.Contains(string(stderr.data), "fatal: ")) {
		return context.Cause(ctx)
	}
	return &gitFailure{stderr: string(stderr.data)}
}

// watch ends a download that neither says nor stores anything, or that stores too much.
func (r *scratchRepo) watch(ctx context.Context, cancel context.CancelCauseFunc, said *atomic.Int64) {
	patience := 2 * r.client.timing.stall
	ticker := time.NewTicker(patience / 40)
	defer ticker.Stop()
	seen, since := int64(0), time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		stored := sizeOf(r.dir)
		switch total := stored + said.Load(); {
		case stored > maxGitBytes:
			cancel(tooLarge("the download's size", maxGitBytes))
		case total != seen:
			seen, since = total, time.Now()
		case time.Since(since) > patience:
			stalled := unreachable(r.remote.host, fmt.Sprintf("the download stalled for %s", patience))
			cancel(&retry{error: stalled, attempts: 1, silent: true})
		}
	}
}

// sizeOf passes over the files that git renames or removes meanwhile.
func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// tail keeps the end of what is written to it.
type tail struct {
	data  []byte
	total atomic.Int64
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 8 << 10
	t.total.Add(int64(len(p)))
	if t.data = append(t.data, p...); len(t.data) > keep {
		t.data = t.data[len(t.data)-keep:]
	}
	return len(p), nil
}

const gitLoginHelp = "let git read the repository without a prompt (a credential helper, or an SSH key and known host), " +
	"or name a checkout of it under sources: in .gitlint.yaml"

// overNetwork is output for a command that talks to the remote. A failure that it cannot explain stays a
// *gitFailure.
func (r *scratchRepo) overNetwork(ctx context.Context, args ...string) (output string, err error) {
	err = r.client.persist(ctx, r.remote.origin, func() (err error) {
		output, err = r.output(ctx, args...)
		if failure, ok := errors.AsType[*gitFailure](err); ok && failure.status()/100 == 3 && !r.followRedirects {
			r.followRedirects = true
			output, err = r.output(ctx, args...)
		}
		if failure, ok := errors.AsType[*gitFailure](err); ok {
			return failure.explain(r.remote.host)
		}
		return err
	})
	return output, err
}

// status is the HTTP status that git failed on, or 0.
func (f *gitFailure) status() int {
	if match := regexp.MustCompile(`returned error: (\d{3})`).FindStringSubmatch(f.stderr); match != nil {
		if status, err := strconv.Atoi(match[1]); err == nil {
			return status
		}
	}
	return 0
}

// explain puts git's words into plain ones. A failure that is worth another attempt becomes a *retry.
func (f *gitFailure) explain(host string) error {
	text := strings.ToLower(f.stderr)
	says := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	switch status := f.status(); {
	case says("no space left|disk quota|file too large|out of diskspace"):
		return &Error{Message: "the disk is full", Cause: "disk", Help: "make room, or pass another --cache-dir"}
	case isBusy(status):
		return busy(host, status, 0)
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		says(`terminal prompts disabled|authentication failed|permission denied \(|could not read (username|password)`):
		return refusedLogin(host, gitLoginHelp)
	case says("host key verification failed"):
		return &Error{Message: "ssh does not know the host key of " + host, Cause: "login:" + host, Help: gitLoginHelp}
	case says("repository.* not found|does not appear to be a git repository|could not be found"):
		// Hosts hide private repositories this way, and Flux may have a login.
		return &Error{
			Message: host + " has no such repository, or hides it without a login", lasting: true,
			Cause: "login:" + host, Help: "check the URL; if it is right, " + gitLoginHelp,
		}
	case says("could not resolve|connection refused|(couldn't|could not|failed to) connect"),
		says("timed out|network is unreachable|no route to host"):
		return noAnswer(host, "git could not connect")
	case says("not our ref|unadvertised object|does not support shallow|couldn't find remote ref"):
		return f
	case says("early eof|unexpected disconnect|connection reset|empty reply|transfer closed|hung up unexpectedly"):
		return brokeOff(host, "the download broke off")
	default:
		return f
	}
}

// environment is the user's, so that git finds their credentials and proxies, without what would
// point it at their repository or make it prompt. Of two entries with one name, the later counts.
func (r *scratchRepo) environment() (env []string) {
	getenv := r.client.options.Getenv
	for _, name := range inheritedNames() {
		if value := getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	env = append(env,
		"GIT_DIR="+r.dir,
		"LC_ALL=C",
		"GIT_TERMINAL_PROMPT=0",
		"GCM_INTERACTIVE=never",
		// An askpass program prompts, or else answers every host with the same password.
		"GIT_ASKPASS=",
		"SSH_ASKPASS_REQUIRE=never",
		// No URL from a repository is a file: only the user's own insteadOf can make one.
		"GIT_ALLOW_PROTOCOL=https:http:ssh:file",
		"GIT_NO_REPLACE_OBJECTS=1",
	)
	if runtime.GOOS == "windows" && getenv("GIT_SSH_COMMAND") == "" && getenv("GIT_SSH") == "" {
		env = append(env, "GIT_SSH_COMMAND=ssh -o BatchMode=yes") // Elsewhere, detach takes the terminal away.
	}
	settings := append(userSettings(getenv), r.settings()...)
	for at, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", at, setting[0]))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", at, setting[1]))
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
}

// inheritedNames lists the variables to pass on. Of git's own, those are only the ones about logins
// and connections: in a hook, the others describe the user's repository.
func inheritedNames() []string {
	names := []string{
		"PATH", "HOME", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
		"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH",
		"GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_SSL_NO_VERIFY",
	}
	// A credential helper may read a token from a variable such as GIT_TOKEN.
	gits := []string{
		"GIT_WORK_TREE", "GIT_INDEX_", "GIT_OBJECT_", "GIT_ALTERNATE_", "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_PREFIX",
		"GIT_CONFIG", "GIT_GRAFT_", "GIT_SHALLOW_", "GIT_REPLACE_", "GIT_IMPLICIT_", "GIT_INTERNAL_", "GIT_QUARANTINE_",
		"GIT_TRACE", "GIT_CURL_VERBOSE", "GIT_ATTR_", "GIT_DEFAULT_", "GIT_REDIRECT_",
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if name != "" && !slices.ContainsFunc(gits, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			names = append(names, name)
		}
	}
	return names
}

// userSettings reads GIT_CONFIG_COUNT, the usual way to give git a token in CI.
func userSettings(getenv func(string) string) (settings [][2]string) {
	count, err := strconv.ParseUint(getenv("GIT_CONFIG_COUNT"), 10, 12)
	if err != nil {
		return nil
	}
	for at := range count {
		settings = append(settings, [2]string{getenv(fmt.Sprint("GIT_CONFIG_KEY_", at)), getenv(fmt.Sprint("GIT_CONFIG_VALUE_", at))})
	}
	return settings
}

func (r *scratchRepo) settings() [][2]string {
	settings := [][2]string{
		{"core.hooksPath", os.DevNull}, {"core.autocrlf", "false"}, {"credential.interactive", "false"},
		{"gc.auto", "0"}, {"maintenance.auto", "false"}, {"fetch.writeCommitGraph", "false"}, {"fetch.unpackLimit", "1"},
		// Nothing is written under the names in a tree, so none is unsafe.
		{"core.protectNTFS", "false"},
	}
	if !strings.HasPrefix(r.remote.origin, "http") {
		return settings
	}
	// After a redirect git asks anew for a password, but keeps sending the first host's extra
	// headers, where CI systems put tokens. So a redirect is followed only without them.
	section := "http." + r.remote.address
	if r.followRedirects {
		return append(settings, [2]string{section + ".followRedirects", "initial"}, [2]string{section + ".extraHeader", ""})
	}
	return append(settings, [2]string{section + ".followRedirects", "false"})
}
