package kustomize

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	kfile "github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// remoteLike matches whatever kustomize would download or clone by itself.
var remoteLike = regexp.MustCompile(`(?i)^(git::|(https?|ssh|file):|[a-z][a-z0-9-]*@|github\.com[/:])`)

// localise gets a remote entry through the cache, mounts it, and returns its path from dir.
func (m *mounts) localise(dir string, ref kfile.Reference) (string, error) {
	name := ref.Target()
	if !remoteLike.MatchString(name) {
		return name, nil
	}
	if m.kind(path.Join(dir, name)) != tree.Missing {
		return "./" + name, nil
	}
	mount := "/remote-" + cache.KeyOf(name).String()[:12]
	var inside string
	var err error
	switch isHTTP := strings.HasPrefix(strings.ToLower(name), "http"); {
	case isHTTP && (ref.Role >= kfile.Patch || isFileURL(name)):
		inside, err = m.mountFile(mount, name)
	case isHTTP && !isGitURL(name):
		if inside, err = m.mountFile(mount, name); err != nil {
			inside, err = m.mountGit(mount, name)
		}
	default:
		inside, err = m.mountGit(mount, name)
	}
	if err != nil {
		failure := *manifest.FailureOf(err)
		failure.Message = fmt.Sprintf("remote base %s: %s", withoutLogin(name), failure.Message)
		return "", &failure
	}
	return path.Join(strings.Repeat("../", strings.Count(dir, "/")), mount[1:], inside), nil
}

func (m *mounts) mountFile(mount, address string) (string, error) {
	given := m.ask(question{Verb: askFile, Name: address})
	// A generator takes its key from the file's name.
	name := path.Base(address)
	m.remotes[mount] = tree.Memory(map[string][]byte{name: given.Data})
	return name, given.err(address)
}

func (m *mounts) mountGit(mount, address string) (string, error) {
	base, err := parseGitBase(address)
	if err != nil {
		return "", err
	}
	if err := m.ask(question{Verb: askGit, Name: address}).err(address); err != nil {
		return "", err
	}
	m.remotes[mount], m.cloned = newAskedTree(m.ask, address), append(m.cloned, address)
	return base.dir, nil
}

func isFileURL(address string) bool {
	file, query, _ := strings.Cut(address, "?")
	return !strings.Contains(query, "ref=") && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file))
}

func isGitURL(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	return slices.ContainsFunc([]string{"//", ".git/", ".git?", "_git/", "ref=", "version="}, func(mark string) bool { return strings.Contains(rest+"/", mark) }) ||
		strings.HasPrefix(rest, "github.com/") && !strings.Contains(rest, "/releases/") && !strings.Contains(rest, "/raw/")
}

var login = regexp.MustCompile(`//[^/@]*:[^/@]*@`)

func withoutLogin(address string) string { return login.ReplaceAllString(address, "//") }

type gitBase struct {
	source.GitRequest
	dir string
}

var (
	gitHost  = regexp.MustCompile(`(?i)^((?:https?|ssh)://[^/]+/|[a-z][a-z0-9-]*@[^/:]+[/:]|github\.com[/:])(.+)$`)
	commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// parseGitBase splits a remote base into repository, ref and folder. kustomize's own parser is
// internal to it.
func parseGitBase(address string) (gitBase, error) {
	location, rawQuery, _ := strings.Cut(strings.TrimPrefix(address, "git::"), "?")
	parts := gitHost.FindStringSubmatch(location)
	query, err := url.ParseQuery(rawQuery)
	if parts == nil || err != nil {
		return gitBase{}, manifest.Failuref("this is not the URL of a remote Git repository")
	}
	host := parts[1]
	switch {
	case strings.HasPrefix(strings.ToLower(host), "github.com"):
		host = "https://github.com/"
	case !strings.Contains(host, "://"):
		host = host[:len(host)-1] + ":"
	}
	repository, dir := splitRepository(parts[2])
	base := gitBase{GitRequest: source.GitRequest{URL: host + repository, Submodules: query.Get("submodules") != "false"}, dir: tree.Clean(dir)}
	if ref := cmp.Or(query.Get("ref"), query.Get("version")); commitID.MatchString(ref) {
		base.Commit = ref
	} else {
		base.Name = ref
	}
	return base, nil
}

func splitRepository(rest string) (repository, dir string) {
	if before, after, found := strings.Cut(rest, "_git/"); found {
		name, dir, _ := strings.Cut(after, "/")
		return before + "_git/" + name, dir
	}
	if repository, dir, found := strings.Cut(rest, "//"); found {
		return repository, dir
	}
	if before, dir, found := strings.Cut(rest, ".git"); found {
		return before + ".git", dir
	}
	segments := strings.SplitN(rest, "/", 3)
	if len(segments) < 3 {
		return rest, ""
	}
	return segments[0] + "/" + segments[1], segments[2]
}
