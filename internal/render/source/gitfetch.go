package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// submodule is a link to a commit of another repository. URL is as .gitmodules has it.
type submodule struct {
	Path   string `json:"path"`
	URL    string `json:"url"`
	Commit string `json:"commit"`
}

// inScratch calls work with an empty bare repository, which is removed afterwards.
func (c *Client) inScratch(ctx context.Context, work func(*scratchRepo) error) (err error) {
	dir, err := c.options.Cache.Scratch()
	if err != nil {
		return fmt.Errorf("no folder to fetch into: %w", err)
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	repo := &scratchRepo{client: c, dir: dir}
	if _, err := repo.output(ctx, "init", "--quiet", "--bare", "--template=", "--object-format=sha1"); err != nil {
		return err
	}
	// Flux's checkout honours no attribute, and a filter would run a program.
	attributes := "* -export-ignore -export-subst -text -filter -ident -working-tree-encoding\n"
	if err := os.Mkdir(filepath.Join(dir, "info"), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "info", "attributes"), []byte(attributes), 0o600); err != nil {
		return err
	}
	return work(repo)
}

// listRefs gives the commit of each ref that matches pattern, or else of each branch and tag.
func (c *Client) listRefs(ctx context.Context, remote gitRemote, pattern string) (map[string]string, error) {
	args := []string{"ls-remote", "--heads", "--tags", "--", remote.address}
	if pattern = strings.TrimSuffix(pattern, "^{}"); pattern != "" {
		args = []string{"ls-remote", "--", remote.address, pattern, pattern + "^{}"}
	}
	refs := map[string]string{}
	return refs, c.inScratch(ctx, func(repo *scratchRepo) error {
		listed, err := repo.overNetwork(ctx, remote, args...)
		for row := range strings.Lines(listed) {
			// An annotated tag is followed by its commit, under the same name with ^{}.
			id, name, _ := strings.Cut(strings.TrimSpace(row), "\t")
			if name == "HEAD" || strings.HasPrefix(name, "refs/") && !strings.ContainsAny(name, ":* ") {
				refs[strings.TrimSuffix(name, "^{}")] = id
			}
		}
		return err
	})
}

// fetchCommit downloads a full ref or a commit, and keeps its files as one blob.
func (c *Client) fetchCommit(ctx context.Context, remote gitRemote, ref string) (found record, err error) {
	err = c.inScratch(ctx, func(repo *scratchRepo) error {
		name, err := repo.fetch(ctx, remote, ref)
		if err != nil {
			return err
		}
		head, err := repo.output(ctx, "rev-list", "--timestamp", "--max-count=1", "--ignore-missing", name, "--")
		if err != nil {
			return err
		}
		seconds, id, exists := strings.Cut(strings.TrimSpace(head), " ")
		if !exists {
			return missing("the repository has no such commit")
		}
		found = record{Commit: id, Pinned: true}
		if found.Committed, err = strconv.ParseInt(seconds, 10, 64); err != nil {
			return fmt.Errorf("read the commit's time: %w", err)
		}
		data, hasModules, err := repo.pack(ctx, id)
		if err != nil {
			return err
		}
		found.Digest = c.keep(data)
		if hasModules {
			found.Submodules, err = repo.submodules(ctx, id)
		}
		return err
	})
	return found, err
}

// fetch returns the local name of what it got.
func (r *scratchRepo) fetch(ctx context.Context, remote gitRemote, ref string) (string, error) {
	fetch := func(args ...string) error {
		_, err := r.overNetwork(ctx, remote, append([]string{"fetch", "--progress", "--no-tags", "--no-recurse-submodules"}, args...)...)
		return err
	}
	const local = "refs/fetched"
	err := fetch("--depth=1", "--", remote.address, ref+":"+local)
	if _, unexplained := errors.AsType[*gitFailure](err); !unexplained {
		return local, err
	}
	// Some servers give neither a shallow history nor a commit by its id.
	if isCommitID(ref) {
		return ref, fetch("--", remote.address, branchPrefix+"*:"+branchPrefix+"*", tagPrefix+"*:"+tagPrefix+"*")
	}
	return local, fetch("--", remote.address, ref+":"+local)
}

func (r *scratchRepo) submodules(ctx context.Context, commit string) ([]submodule, error) {
	config, err := r.output(ctx, "config", "--null", "--no-includes", "--list", "--blob", commit+":.gitmodules")
	if _, malformed := errors.AsType[*gitFailure](err); malformed {
		config = "" // That matters only to those who want submodules; they find one without a URL.
	} else if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for setting := range strings.SplitSeq(config, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		settings[key] = value
	}
	urls := map[string]string{}
	for key, dir := range settings {
		if section, isPath := strings.CutSuffix(key, ".path"); isPath {
			urls[dir] = max(urls[dir], settings[section+".url"])
		}
	}
	listed, err := r.output(ctx, "ls-tree", "-r", "-z", commit)
	var modules []submodule
	for row := range strings.SplitSeq(listed, "\x00") {
		if link, isLink := strings.CutPrefix(row, "160000 commit "); isLink {
			if id, dir, _ := strings.Cut(link, "\t"); urls[dir] != "" || config == "" {
				modules = append(modules, submodule{Path: dir, URL: urls[dir], Commit: id})
			}
		}
	}
	return modules, err
}
