package render

import (
	"context"
	"regexp"
	"strings"
	"sync"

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

	artifacts shared[string, *artifact.Artifact]
	charts    shared[chartKey, *helm.Chart]
}

// Folder is a folder of the repository, or, with Outside, one beside it.
type Folder struct {
	Path    string
	Outside tree.Tree
}

type chartKey struct {
	from *artifact.Artifact
	path string
}

// shared computes each value once for all clusters.
type shared[K comparable, V any] struct{ values sync.Map }

func (s *shared[K, V]) get(key K, compute func() (V, error)) (V, error) {
	entry, _ := s.values.LoadOrStore(key, sync.OnceValues(compute))
	value, _ := entry.(func() (V, error))
	return value()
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
