package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

const gitLoginHelp = "let git read the repository without a prompt (a credential helper, or an SSH key and known host), " +
	"or name a checkout of it under sources: in .gitlint.yaml"

// overNetwork runs a git command that talks to remote. A failure that it cannot explain stays a
// *gitFailure.
func (r *scratchRepo) overNetwork(ctx context.Context, remote gitRemote, args ...string) (output string, err error) {
	var final error
	err = r.client.persist(ctx, remote.origin, func() (passing *fault) {
		call := gitCall{args: args, remote: &remote}
		output, final = r.capture(ctx, call)
		if failure, ok := errors.AsType[*gitFailure](final); ok && failure.status()/100 == 3 && !r.followRedirects {
			r.followRedirects = true
			output, final = r.capture(ctx, call)
		}
		if errors.Is(final, errGitStalled) {
			reason := fmt.Sprintf("the download stalled for %s", 2*r.client.timing.stall)
			return &fault{err: unreachable(remote.host, reason), attempts: 1, silent: true}
		}
		if failure, ok := errors.AsType[*gitFailure](final); ok {
			passing, final = failure.explain(remote.host)
		}
		return passing
	})
	if err != nil {
		return "", err
	}
	return output, final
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

// explain sorts git's words into a fault that may pass, or an error that will not.
func (f *gitFailure) explain(host string) (*fault, error) {
	text := strings.ToLower(f.stderr)
	says := func(phrases ...string) string {
		for _, phrase := range phrases {
			if strings.Contains(text, phrase) {
				return phrase
			}
		}
		return ""
	}
	silence := says("could not resolve", "connection refused", "couldn't connect", "could not connect", "failed to connect",
		"timed out", "network is unreachable", "no route to host")
	switch status := f.status(); {
	case says("no space left", "disk quota", "file too large", "out of diskspace") != "":
		return nil, &Error{Message: "the disk is full", Cause: "disk", Help: "make room, or pass another --cache-dir"}
	case isPassing(status):
		return &fault{err: statusError(host, status, ""), attempts: attemptsIfBusy}, nil
	case status == http.StatusUnauthorized || status == http.StatusForbidden ||
		says("terminal prompts disabled", "authentication failed", "permission denied (", "could not read username", "could not read password") != "":
		return nil, refusedLogin(host, gitLoginHelp)
	case says("host key verification failed") != "":
		return nil, &Error{Message: "ssh does not know the host key of " + host, Cause: "login:" + host, Help: gitLoginHelp}
	case regexp.MustCompile(`repository.* not found|does not appear to be a git repository|could not be found`).MatchString(text):
		// Hosts hide private repositories this way, and Flux may have a login.
		return nil, &Error{
			Message: host + " has no such repository, or hides it without a login", lasting: true,
			Cause: "login:" + host, Help: "check the URL; if it is right, " + gitLoginHelp,
		}
	case silence != "":
		return &fault{err: unreachable(host, "git could not connect"), attempts: attemptsIfSilent, silent: true}, nil
	case says("not our ref", "unadvertised object", "does not support shallow", "couldn't find remote ref") != "":
		return nil, f
	case says("early eof", "unexpected disconnect", "connection reset", "empty reply", "transfer closed", "hung up unexpectedly") != "":
		return &fault{err: unreachable(host, "the download broke off"), attempts: attemptsIfBusy}, nil
	default:
		return nil, f
	}
}
