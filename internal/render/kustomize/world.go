package kustomize

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/worker"
)

// The questions on which a build depends. Each is followed by a name or a URL.
const (
	askKind    = "kind "
	askIgnored = "ignored "
	askList    = "list "
	askContent = "content "
	askFile    = "url "
	askGit     = "git "
)

// world is all that a build can see.
type world struct {
	artifact *artifact.Artifact
	remote   Remote
}

// observe gives an answer as memo compares it.
func (w world) observe(ctx context.Context, question string) string {
	verb, subject, _ := strings.Cut(question, " ")
	switch verb + " " {
	case askKind:
		kind, err := tree.Stat(w.artifact, subject)
		return observed(string(kind), err)
	case askIgnored:
		if w.artifact.Unfiltered == nil {
			return ""
		}
		kind, err := tree.Stat(w.artifact.Unfiltered, subject)
		return observed(string(kind), err)
	case askList:
		entries, err := w.artifact.List(subject)
		var names []string
		for _, entry := range entries {
			if names = append(names, entry.Name); entry.IsDir {
				names = append(names, "/")
			}
		}
		return observed(cache.KeyOf(names...).String(), err)
	case askContent:
		return observedData(w.artifact.Read(subject))
	case askFile:
		return observedData(w.remote.File(ctx, subject))
	default:
		checkout, err := w.checkout(ctx, subject)
		if err != nil {
			return observed("", err)
		}
		return checkout.Commit
	}
}

func observed(answer string, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return answer
}

func observedData(data []byte, err error) string {
	return observed(cache.KeyOf(string(data)).String(), err)
}

func (w world) checkout(ctx context.Context, address string) (*source.Checkout, error) {
	base, err := parseGitBase(address)
	if err != nil {
		return nil, err
	}
	return w.remote.Git(ctx, base.GitRequest)
}

// session answers a worker during one build.
type session struct {
	world
	recorder *memo.Recorder
	// bases are the remote ones, by their addresses.
	bases map[string]tree.Tree
	// listed and read are names in the artifact.
	listed, read []string
}

func (s *session) build(ctx context.Context, o order, limits worker.Limits) (*Result, error) {
	done, err := buildJob.Run(ctx, limits, &o, func(q question) (*answer, error) {
		given, err := s.answer(ctx, q)
		if given.Missing = errors.Is(err, fs.ErrNotExist); err != nil && !given.Missing {
			given.Failure = manifest.FailureOf(err)
		}
		return &given, ctx.Err()
	})
	if failure := manifest.Stopped("the build", err); failure != nil {
		// Nobody knows any more which entries it needed.
		for _, dir := range s.listed {
			s.recorder.Ask(askList + dir)
		}
		return &Result{Failure: failure, Files: slices.Sorted(slices.Values(s.read)), Stopped: true}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, question := range done.Asked {
		s.recorder.Ask(question)
	}
	return &done.Result, nil
}

func (s *session) answer(ctx context.Context, q question) (given answer, err error) {
	files := s.bases[q.Base]
	switch q.Verb {
	case askList:
		if given.Entries, err = files.List(q.Name); q.Base == "" {
			s.listed = append(s.listed, q.Name)
		}
	case askContent:
		if given.Data, err = files.Read(q.Name); q.Base == "" {
			s.read = append(s.read, q.Name)
			s.recorder.Note(askContent+q.Name, observedData(given.Data, err))
		}
	case askFile:
		given.Data, err = s.remote.File(ctx, q.Name)
		s.recorder.Note(askFile+q.Name, observedData(given.Data, err))
	case askIgnored:
		given.Data = []byte(s.recorder.Ask(askIgnored + q.Name))
	case askGit:
		s.recorder.Ask(askGit + q.Name)
		checkout, err := s.checkout(ctx, q.Name)
		if err != nil {
			return given, err
		}
		s.bases[q.Name] = checkout.Tree
	}
	return given, err
}
