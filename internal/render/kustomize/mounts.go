package kustomize

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	kfile "github.com/gitlint/gitlint/internal/syntax/kustomization"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const artifactMount = "/artifact"

// mounts is the file system that kustomize sees: the artifact, and each remote base beside it.
// Nothing else exists in it, and it notes what the build reads.
type mounts struct {
	// kustomize only reads; the embedded file system is empty and fills the interface.
	filesys.FileSystem
	artifact tree.Tree
	ask      asker
	// asked has the questions about the artifact's kinds and listings, and kinds the answers to the first.
	asked []question
	kinds map[string]tree.Kind

	remotes map[string]tree.Tree
	// cloned are the addresses of the remote Git bases, and gitBases the entries that name them.
	cloned   []string
	gitBases []*manifest.Failure
	// written has each remote entry as its author spelled it, by its local path.
	written map[string]string
	top     *kustomization
	// kustomizations are by folder.
	kustomizations map[string]*kustomization
	// listed has every path that a kustomization names.
	listed    map[string]bool
	declared  map[string][]declaration
	readFiles map[string]bool
	// ownSchema is true once a kustomization adds to kustomize's OpenAPI schema, which is a global.
	ownSchema bool

	// These belong to one run of kustomize.
	change   patchChange
	stopped  error
	lastRead string
}

func newMounts(artifact tree.Tree, ask asker) *mounts {
	return &mounts{
		FileSystem: filesys.MakeFsInMemory(), artifact: artifact, ask: ask, kinds: map[string]tree.Kind{},
		remotes: map[string]tree.Tree{}, written: map[string]string{}, kustomizations: map[string]*kustomization{},
		declared: map[string][]declaration{}, readFiles: map[string]bool{}, listed: map[string]bool{},
	}
}

// artifactName is a mounted path's name in the artifact, or "" if it lies elsewhere.
func artifactName(mounted string) string {
	if !tree.Within(mounted, artifactMount) {
		return ""
	}
	return tree.Clean(mounted[len(artifactMount):])
}

func (m *mounts) remote(mounted string) (tree.Tree, string) {
	mount, rest, _ := strings.Cut(strings.TrimPrefix(mounted, "/"), "/")
	return m.remotes["/"+mount], tree.Clean(rest)
}

func (m *mounts) kind(mounted string) tree.Kind {
	kind, known := m.kinds[mounted]
	if known {
		return kind
	}
	var err error
	if name := artifactName(mounted); name != "" {
		m.asked = append(m.asked, question{Verb: askKind, Name: name})
		kind, err = tree.Stat(m.artifact, name)
		if err == nil {
			m.kinds[mounted] = kind
		}
	} else if files, name := m.remote(mounted); files != nil {
		kind, err = tree.Stat(files, name)
	}
	if err != nil {
		m.stop(manifest.FailureOf(err))
	}
	return kind
}

func (m *mounts) list(mounted string) []tree.Entry {
	m.asked = append(m.asked, question{Verb: askList, Name: artifactName(mounted)})
	entries, err := m.artifact.List(artifactName(mounted))
	if err != nil {
		m.stop(manifest.FailureOf(err))
	}
	return entries
}

func (m *mounts) read(mounted string) ([]byte, error) {
	files, name := m.remote(mounted)
	if inArtifact := artifactName(mounted); inArtifact != "" {
		files, name = m.artifact, inArtifact
	}
	if files == nil {
		return nil, fs.ErrNotExist
	}
	data, err := files.Read(name)
	if err != nil {
		return nil, manifest.FailureOf(err)
	}
	if m.readFiles[mounted] {
		return data, nil
	}
	if problem := yamlpos.CheckLimits(data); problem != nil {
		return nil, problemIn(mounted, problem)
	}
	m.readFiles[mounted] = true
	return data, nil
}

func (m *mounts) kustomizationIn(dir string) string {
	for _, name := range kfile.Names {
		if file := path.Join(dir, name); m.kind(file) == tree.File {
			return file
		}
	}
	return ""
}

func (m *mounts) artifactFiles() []string {
	var names []string
	for _, mounted := range model.SortedKeys(m.readFiles) {
		if name := artifactName(mounted); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// stop keeps the first fault, since kustomize swallows some errors and buries the others.
func (m *mounts) stop(err error) {
	if m.stopped == nil {
		m.stopped = err
	}
}

// CleanedAbs implements filesys.FileSystem.
func (m *mounts) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	mounted := path.Clean(filepath.ToSlash(name))
	switch m.kind(mounted) {
	case tree.Folder:
		return filesys.ConfirmedDir(filepath.FromSlash(mounted)), "", nil
	case tree.File:
		return filesys.ConfirmedDir(filepath.FromSlash(path.Dir(mounted))), path.Base(mounted), nil
	default:
		return "", "", fmt.Errorf("%s: %w", mounted, fs.ErrNotExist)
	}
}

// ReadFile implements filesys.FileSystem.
func (m *mounts) ReadFile(name string) ([]byte, error) {
	if m.stopped != nil {
		return nil, m.stopped
	}
	mounted := path.Clean(filepath.ToSlash(name))
	isKustomization := kfile.IsFile(mounted)
	if mounted == m.top.file {
		return m.serve(m.top)
	}
	switch kind := m.kind(mounted); {
	case kind == tree.Folder:
		return nil, fmt.Errorf("%s is a directory", mounted)
	case kind == tree.Missing, isKustomization && m.top.generated && path.Dir(mounted) == m.top.dir:
		return nil, fmt.Errorf("%s: %w", mounted, fs.ErrNotExist)
	}
	data, err := m.read(mounted)
	if err != nil {
		m.stop(m.blame(mounted, err))
		return nil, err
	}
	m.lastRead = mounted
	if isKustomization {
		return m.serveNested(mounted, data)
	}
	return data, nil
}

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
		inside, err = m.mountFile(mount, name)
		if asFile := err; asFile != nil {
			inside, err = m.mountGit(mount, name)
			// That it is no repository says nothing about a file that its host did not serve.
			if err != nil && manifest.FailureOf(asFile).Busy {
				err = asFile
			}
		}
	default:
		inside, err = m.mountGit(mount, name)
	}
	if err != nil {
		failure := manifest.FailureOf(err)
		failure.Message = fmt.Sprintf("remote base %s: %s", withoutLogin(name), failure.Message)
		return "", failure
	}
	return path.Join(strings.Repeat("../", strings.Count(dir, "/")), mount[1:], inside), nil
}

func (m *mounts) mountFile(mount, address string) (string, error) {
	given := m.ask.one(question{Verb: askFile, Name: address})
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
	if err := m.ask.one(question{Verb: askGit, Name: address}).err(address); err != nil {
		return "", err
	}
	m.remotes[mount], m.cloned = newProxyTree(m.ask, address), append(m.cloned, address)
	return base.dir, nil
}

func isFileURL(address string) bool {
	file, query, _ := strings.Cut(address, "?")
	return !strings.Contains(query, "ref=") && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file))
}

func isGitURL(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	return model.Mentions(rest+"/", "//", ".git/", ".git?", "_git/", "ref=", "version=") ||
		strings.HasPrefix(rest, "github.com/") && !model.Mentions(rest, "/releases/", "/raw/")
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
	base := gitBase{
		GitRequest: source.GitRequest{URL: host + repository, Submodules: query.Get("submodules") != "false"},
		dir:        tree.Clean(dir),
	}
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
