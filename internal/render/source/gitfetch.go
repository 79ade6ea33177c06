package source

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

// submodule is a link to a commit of another repository. URL is as .gitmodules has it.
type submodule struct {
	Path   string `json:"path"`
	URL    string `json:"url"`
	Commit string `json:"commit"`
}

// inScratch calls work with an empty bare repository, which is removed afterwards.
func (c *Client) inScratch(ctx context.Context, remote gitRemote, work func(*scratchRepo) error) (err error) {
	dir, err := c.options.Cache.Scratch()
	if err != nil {
		return fmt.Errorf("no folder to fetch into: %w", err)
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	repo := &scratchRepo{client: c, dir: dir, remote: remote}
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
	return refs, c.inScratch(ctx, remote, func(repo *scratchRepo) error {
		listed, err := repo.overNetwork(ctx, args...)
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
	err = c.inScratch(ctx, remote, func(repo *scratchRepo) error {
		name, err := repo.fetch(ctx, ref)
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
func (r *scratchRepo) fetch(ctx context.Context, ref string) (string, error) {
	const local = "refs/fetched"
	command := []string{"fetch", "--progress", "--no-tags", "--no-recurse-submodules"}
	_, err := r.overNetwork(ctx, append(command, "--depth=1", "--", r.remote.address, ref+":"+local)...)
	if _, unexplained := errors.AsType[*gitFailure](err); !unexplained {
		return local, err
	}
	// Some servers give neither a shallow history nor a commit by its id.
	name, refspecs := local, []string{ref + ":" + local}
	if isCommitID(ref) {
		name, refspecs = ref, []string{"refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"}
	}
	_, err = r.overNetwork(ctx, slices.Concat(command, []string{"--", r.remote.address}, refspecs)...)
	return name, err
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

// A checkout is cached as a zip file, so that a run inflates only the files that it reads. A file
// above tree.MaxFileBytes is stored empty, with this comment.
const leftOut = "too large"

type checkoutFiles map[string]*zip.File

func openCheckout(data []byte) (checkoutFiles, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("open a cached checkout: %w", err)
	}
	files := make(checkoutFiles, len(archive.File))
	for _, file := range archive.File {
		files[file.Name] = file
	}
	return files, nil
}

func (f checkoutFiles) tree() tree.Tree {
	return tree.Index(slices.Collect(maps.Keys(f)), func(name string) ([]byte, error) {
		if f[name].Comment == leftOut || f[name].UncompressedSize64 > tree.MaxFileBytes {
			return nil, fileTooLarge(name)
		}
		content, err := f[name].Open()
		if err != nil {
			return nil, err
		}
		data := make([]byte, f[name].UncompressedSize64)
		_, err = io.ReadFull(content, data)
		return data, cmp.Or(err, content.Close())
	})
}

// pack makes the cached form of a commit.
func (r *scratchRepo) pack(ctx context.Context, commit string) (data []byte, hasModules bool, err error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	compressor, err := flate.NewWriter(io.Discard, flate.BestSpeed)
	if err != nil {
		return nil, false, err
	}
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		compressor.Reset(w)
		return compressor, nil
	})
	add := func(name string, size int64, content io.Reader) error {
		hasModules = hasModules || name == ".gitmodules"
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if size > tree.MaxFileBytes {
			header.Comment, content = leftOut, bytes.NewReader(nil)
		}
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err = io.Copy(file, content); err == nil && packed.Len() > maxCheckoutBytes {
			return tooLarge("the checkout's compressed size", maxCheckoutBytes)
		}
		return err
	}
	err = r.run(ctx, []string{"archive", "--format=tar", commit}, func(stream io.Reader) error {
		return eachFile(stream, maxGitBytes, add)
	})
	if err = cmp.Or(err, archive.Close()); err != nil {
		return nil, false, err
	}
	return packed.Bytes(), hasModules, nil
}
