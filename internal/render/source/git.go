package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
)

// GitRequest names a revision of a Git repository. As in Flux, the first that is set counts of
// Commit, Name, Tag, SemVer and Branch. With none, it is the remote's HEAD.
type GitRequest struct {
	URL, Branch, Tag, SemVer string
	// Name is a full ref, or anything that kustomize takes after ?ref=.
	Name, Commit string
	Submodules   bool
}

// Checkout is the files of a commit.
type Checkout struct {
	Commit string
	Tree   tree.Tree
}

// revision is the one field of a GitRequest that counts.
type revision struct{ kind, value string }

func (r GitRequest) revision() revision {
	switch {
	case r.Commit != "":
		return revision{"commit", strings.ToLower(r.Commit)}
	case isCommitID(r.Name):
		return revision{"commit", strings.ToLower(r.Name)}
	case r.Name != "":
		return revision{"ref", r.Name}
	case r.Tag != "":
		return revision{"tag", r.Tag}
	case r.SemVer != "":
		return revision{"range", r.SemVer}
	case r.Branch != "":
		return revision{"branch", r.Branch}
	default:
		return revision{"ref", "HEAD"}
	}
}

// Git gets the revision that Flux would check out.
func (c *Client) Git(ctx context.Context, repository GitRequest) (*Checkout, error) {
	question{Git: repository}.record(ctx)
	files := checkoutFiles{}
	budget := maxSubmodules
	commit, err := c.addCheckout(ctx, files, "", repository, &budget)
	if err != nil {
		return nil, err
	}
	return &Checkout{Commit: commit, Tree: files.tree()}, nil
}

func (c *Client) addCheckout(ctx context.Context, files checkoutFiles, prefix string, repository GitRequest, budget *int) (string, error) {
	r, err := c.gitRequest(repository)
	if err != nil {
		return "", err
	}
	found, err := c.resolve(ctx, r)
	if err != nil {
		return "", err
	}
	own, err := c.checkouts.Do(ctx, found.Digest, func() (checkoutFiles, error) {
		data, err := c.content(ctx, r, found.Digest)
		if err != nil {
			return nil, err
		}
		return openCheckout(data)
	})
	if err != nil {
		return "", err
	}
	for name, file := range own {
		files[prefix+name] = file
	}
	if !repository.Submodules {
		return found.Commit, nil
	}
	for _, module := range found.Submodules {
		if *budget--; *budget < 0 {
			return "", about(r.what, tooMany("submodules", maxSubmodules))
		}
		nested := GitRequest{URL: submoduleURL(repository.URL, module.URL), Commit: module.Commit, Submodules: true}
		if _, err := c.addCheckout(ctx, files, prefix+module.Path+"/", nested, budget); err != nil {
			return "", err
		}
	}
	return found.Commit, nil
}

func (c *Client) gitRequest(repository GitRequest) (request, error) {
	wanted, from := repository.revision(), c.mirrored(repository.URL)
	what := fmt.Sprintf("%s %s of %s", wanted.kind, wanted.value, describe(repository.URL, from))
	remote, err := parseGitURL(from)
	if err != nil {
		return request{}, about(what, err)
	}
	if wanted.kind == "commit" && !isCommitID(wanted.value) {
		return request{}, about(what, missing("Flux needs all 40 digits of a commit"))
	}
	r := request{what: what, key: gitKey(remote, wanted), immutable: wanted.kind == "commit"}
	r.download = func(ctx context.Context, reuse bool) (record, error) {
		if r.immutable {
			return c.commit(ctx, remote, wanted.value, wanted.value, reuse)
		}
		found, err := c.downloadRef(ctx, remote, wanted, reuse)
		if isMissing(err) && wanted.kind == "tag" && repository.SemVer != "" {
			err = missing("%v; Flux takes ref.tag before ref.semver, though its manual says otherwise", err)
		}
		return found, err
	}
	return r, nil
}

func gitKey(remote gitRemote, wanted revision) cache.Key {
	return cache.KeyOf("git", remote.address, wanted.kind, wanted.value)
}

func (c *Client) downloadRef(ctx context.Context, remote gitRemote, wanted revision, reuse bool) (record, error) {
	pattern := ""
	if name := wanted.value; wanted.kind == "ref" && (name == "HEAD" || strings.HasPrefix(name, "refs/")) {
		pattern = name
	}
	refs, err := c.refs.Do(ctx, [2]string{remote.address, pattern}, func() (map[string]string, error) {
		return c.listRefs(ctx, remote, pattern)
	})
	if err != nil {
		return record{}, err
	}
	names, err := wanted.among(refs)
	if err != nil {
		return record{}, err
	}
	var newest record
	for _, name := range names {
		found, err := c.commit(ctx, remote, name, refs[name], reuse)
		if err != nil {
			return record{}, err
		}
		if newest.Commit == "" || found.Committed >= newest.Committed {
			newest = found
		}
	}
	tag, isTag := strings.CutPrefix(names[0], tagPrefix)
	newest.Pinned = wanted.kind != "range" && isTag && isFullVersion(tag[strings.LastIndex(tag, "/")+1:])
	return newest, nil
}

// among finds the revision's ref. A range gives several if their versions rank the same; Flux then
// takes the newest commit.
func (r revision) among(refs map[string]string) ([]string, error) {
	var spellings []string
	switch r.kind {
	case "branch":
		spellings = []string{branchPrefix + r.value}
	case "tag":
		spellings = []string{tagPrefix + r.value}
	case "ref":
		spellings = []string{strings.TrimSuffix(r.value, "^{}"), "refs/" + r.value, tagPrefix + r.value, branchPrefix + r.value}
	default:
		var tags []string
		for _, name := range slices.Sorted(maps.Keys(refs)) {
			if tag, isTag := strings.CutPrefix(name, tagPrefix); isTag {
				tags = append(tags, tag)
			}
		}
		best, err := highest(r.value, tags)
		for at := range best {
			best[at] = tagPrefix + best[at]
		}
		return best, err
	}
	for _, name := range spellings {
		if refs[name] != "" {
			return []string{name}, nil
		}
	}
	return nil, missing("the repository has no such %s", r.kind)
}

// commit gets the commit id, by the name ref, unless the cache has it already.
func (c *Client) commit(ctx context.Context, remote gitRemote, ref, id string, reuse bool) (record, error) {
	if !reuse {
		return c.fetchCommit(ctx, remote, ref)
	}
	key := gitKey(remote, revision{"commit", id})
	return c.commits.Do(ctx, key, func() (record, error) {
		if found, known := c.recall(key, nil); known {
			return found, nil
		}
		found, err := c.fetchCommit(ctx, remote, ref)
		if err != nil {
			return record{}, err
		}
		// The ref may have moved since it was listed.
		return found, c.remember(gitKey(remote, revision{"commit", found.Commit}), found)
	})
}
