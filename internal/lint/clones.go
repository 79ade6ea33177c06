package lint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// mappedFolders are the folders that the config's `sources` name. work is the tree that is being checked.
func (v *view) mappedFolders(ctx context.Context, work tree.Tree) (map[string]render.Folder, error) {
	names := map[string]string{}
	maps.Copy(names, v.config.Sources)
	if v.former != nil {
		maps.Copy(names, v.former.Sources)
	}
	folders := map[string]render.Folder{}
	for id, name := range names {
		var err error
		switch {
		case isFolder(v.repo, name) || isFolder(work, name) && v.former != nil && v.former.Sources[id] == name:
			folders[id] = render.Folder{Path: name}
		case v.former != nil && (v.fleet == nil || !strings.HasPrefix(name, "../")): // Both sides see one fleet.
			folders[id], err = v.formerFolder(ctx, name)
		default: // It lies beside the repository, or Git ignores it.
			files, inside, _ := v.outside(name)
			if kind, err := tree.Stat(files, inside); err != nil || kind != tree.Folder {
				return nil, v.configError(name, cmp.Or(err, fmt.Errorf("there is no folder %s", name)))
			}
			folders[id] = render.Folder{Path: inside, Outside: files}
		}
		if err != nil {
			return nil, err
		}
	}
	return folders, nil
}

func isFolder(files tree.Tree, name string) bool {
	kind, err := tree.Stat(files, name)
	return kind == tree.Folder || errors.Is(err, fs.ErrPermission)
}

// formerFolder is the base's version of a mapped folder that is in no revision of this repository. What
// lies on the disk may be the change itself, so only the folder's own clone can say what Flux has applied.
func (v *view) formerFolder(ctx context.Context, name string) (render.Folder, error) {
	found, err := v.cloneAt(ctx, name)
	return render.Folder{Path: found.inside, Revision: v.revisionsOf(name)}, err
}

// clone is another repository's checkout, and a folder's name in it. repo is nil where there is none.
type clone struct {
	repo   *git.Repo
	inside string
}

// cloneAt opens the clone that holds a path of the config.
func (s *Session) cloneAt(ctx context.Context, name string) (clone, error) {
	return s.clones.Do(ctx, name, func() (clone, error) {
		if files, inside, _ := s.locate(name); !isFolder(files, inside) {
			return clone{}, nil
		}
		dir := filepath.Join(s.root, filepath.FromSlash(name))
		repo, err := git.Open(ctx, dir)
		if repo == nil || repo.Root == s.root {
			return clone{}, err
		}
		s.closers.Store(repo, true)
		inside, _ := nameIn(repo.Root, dir)
		return clone{repo, inside}, nil
	})
}

// localRevision is a revision of this repository, or with Folder, of the clone that holds a mapped folder.
type localRevision struct {
	Folder  string
	Request source.GitRequest
}

// askClone starts a recorded question that is a localRevision in JSON.
const askClone = "clone "

// revisionsOf looks revisions up on this machine. It gives nil for one that is not there.
func (s *Session) revisionsOf(folder string) func(context.Context, source.GitRequest) (*source.Checkout, error) {
	return func(ctx context.Context, request source.GitRequest) (*source.Checkout, error) {
		wanted := localRevision{folder, request}
		question, err := json.Marshal(wanted)
		if err != nil {
			return nil, err
		}
		memo.Ask(ctx, askClone+string(question))
		return s.findRevision(ctx, wanted)
	}
}

func (s *Session) findRevision(ctx context.Context, wanted localRevision) (*source.Checkout, error) {
	return s.revisions.Do(ctx, wanted, func() (*source.Checkout, error) {
		repo := s.git
		if wanted.Folder != "" {
			found, err := s.cloneAt(ctx, wanted.Folder)
			if err != nil {
				return nil, err
			}
			repo = found.repo
		}
		commit, isBranch, err := commitIn(ctx, repo, wanted.Request)
		if commit == "" {
			return nil, err
		}
		if isBranch && wanted.Folder != "" { // What the branch has gained since the checkout left it is no part of the change.
			fork, err := repo.ForkPoint(ctx, commit, "HEAD")
			if err != nil {
				return nil, err
			}
			commit = cmp.Or(fork, commit)
		}
		files, err := repo.Tree(ctx, commit)
		return &source.Checkout{Commit: commit, Tree: files}, err
	})
}

// commitIn finds in a clone, which may be nil, the commit that a GitRepository picks. It is empty where there is none.
func commitIn(ctx context.Context, repo *git.Repo, request source.GitRequest) (commit string, isBranch bool, err error) {
	branch, namesBranch := strings.CutPrefix(request.Name, "refs/heads/")
	var candidates []string
	switch {
	case repo == nil:
	case request.Commit != "":
		candidates = []string{request.Commit}
	case request.Name != "" && !namesBranch:
		candidates = []string{request.Name}
	case request.Name == "" && request.Tag != "":
		candidates = []string{"refs/tags/" + request.Tag}
	case request.Name == "" && request.SemVer != "":
		tags, err := repo.Tags(ctx)
		if err != nil {
			return "", false, err
		}
		if tag, err := source.PickVersion(request.SemVer, tags); err == nil {
			candidates = []string{"refs/tags/" + tag}
		}
	default:
		branch, isBranch = cmp.Or(branch, request.Branch), true
		candidates = []string{"refs/remotes/origin/" + branch, "refs/heads/" + branch}
	}
	for _, candidate := range candidates {
		if commit, found, err := repo.Resolve(ctx, candidate); found || err != nil {
			return commit, isBranch, err
		}
	}
	return "", false, nil
}
