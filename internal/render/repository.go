package render

import (
	"context"
	"regexp"
	"strings"

	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Repository is one revision of the repository that is being linted. It must not be copied.
type Repository struct {
	Tree tree.Tree
	// Remotes lists the URLs under which Git knows it. It may be nil.
	Remotes func() ([]string, error)
	// Revision finds another revision in the clone, or gives nil. It may be nil.
	Revision func(context.Context, source.GitRequest) (*source.Checkout, error)
	// Folders stand in for sources, by "Kind/namespace/name".
	Folders map[string]Folder
	// Submodules are the folders that Flux checks out only on request.
	Submodules []string

	artifacts once.Map[string, *artifact.Artifact]
	charts    once.Map[chartKey, *helm.Chart]
}

// Folder is a folder of the repository, or, with Outside, one beside it.
type Folder struct {
	Path    string
	Outside tree.Tree
	// Revision, if set, finds the tree that holds Path at a GitRepository's ref, or gives nil.
	Revision func(context.Context, source.GitRequest) (*source.Checkout, error)
}

type chartKey struct {
	from *artifact.Artifact
	path string
}

var gitURL = regexp.MustCompile(`^(?:[a-z+]+://)?(?:[^@/]*@)?(?:ssh\.|altssh\.|www\.)?([^:/]+)(?::\d+/|[:/])/*(.*?)(?:\.git)?/*$`)

// repositoryID is equal for the spellings of one repository's URL.
func repositoryID(url string) string {
	parts := gitURL.FindStringSubmatch(strings.ToLower(url))
	if parts == nil {
		return url
	}
	// Azure DevOps and Bitbucket Server add a segment for one protocol only.
	path := strings.TrimPrefix(strings.TrimPrefix(strings.Replace(parts[2], "/_git/", "/", 1), "v3/"), "scm/")
	return parts[1] + "/" + path
}
