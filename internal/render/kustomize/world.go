package kustomize

import (
	"context"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/tree"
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
	ctx      context.Context //nolint:containedctx // kustomize's file system interface passes none.
	artifact *artifact.Artifact
	remote   Remote
}

func (w *world) answer(question string) string {
	verb, subject, _ := strings.Cut(question, " ")
	answer, err := w.observe(verb+" ", subject)
	if err != nil {
		return "error: " + err.Error()
	}
	return answer
}

func (w *world) observe(verb, subject string) (string, error) {
	switch verb {
	case askKind:
		kind, err := tree.Stat(w.artifact, subject)
		return string(kind), err
	case askIgnored:
		if w.artifact.Unfiltered == nil {
			return "", nil
		}
		kind, err := tree.Stat(w.artifact.Unfiltered, subject)
		return string(kind), err
	case askList:
		entries, err := w.artifact.List(subject)
		var names []string
		for _, entry := range entries {
			if names = append(names, entry.Name); entry.IsDir {
				names = append(names, "/")
			}
		}
		return cache.KeyOf(names...).String(), err
	case askContent:
		data, err := w.artifact.Read(subject)
		return cache.KeyOf(string(data)).String(), err
	case askFile:
		data, err := w.remote.File(w.ctx, subject)
		return cache.KeyOf(string(data)).String(), err
	default:
		base, err := parseGitBase(subject)
		if err != nil {
			return "", err
		}
		checkout, err := w.remote.Git(w.ctx, base.GitRequest)
		if err != nil {
			return "", err
		}
		return checkout.Commit, nil
	}
}
