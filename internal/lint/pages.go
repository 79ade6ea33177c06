package lint

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// PageOf gives the web page of a line, or "".
type PageOf = func(model.Position) (string, error)

// Pages links to the commit that is checked out. A file that differs from it has no page, since its lines have moved.
func (s *Session) Pages(ctx context.Context) PageOf {
	var home, commit string
	open := sync.OnceValues(func() (_ *git.Changes, err error) {
		if home, err = s.homePage(); home == "" || s.git == nil {
			return nil, err
		}
		if commit, _, err = s.git.Resolve(ctx, cmp.Or(s.git.Head, "HEAD")); commit == "" {
			return nil, err
		}
		files, err := s.git.Tree(ctx, commit)
		return git.Compare(files, s.work), err
	})
	return func(at model.Position) (string, error) {
		changes, err := open()
		if changes == nil || err != nil {
			return "", err
		}
		if kind, err := tree.Stat(s.work, at.File); kind != tree.File {
			return "", err
		}
		if change, err := changes.File(at.File); change != nil || err != nil {
			return "", err
		}
		return git.LinePage(home, commit, at.File, at.Line), nil
	}
}

// homePage is the repository's web address: the one that CI states, unless the job has checked out another
// repository, and else that of the first remote.
func (s *Session) homePage() (string, error) {
	remotes, err := s.remotes()
	stated := s.getenv("CI_PROJECT_URL")
	if server, name := s.getenv("GITHUB_SERVER_URL"), s.getenv("GITHUB_REPOSITORY"); name != "" {
		stated = cmp.Or(server, "https://github.com") + "/" + name
	}
	isStated := func(remote string) bool { return git.RepositoryID(remote) == git.RepositoryID(stated) }
	if stated != "" && (len(remotes) == 0 || slices.ContainsFunc(remotes, isStated)) {
		return stated, err
	}
	return git.WebAddress(cmp.Or(remotes...)), err
}
