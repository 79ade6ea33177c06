package kustomize

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const artifactMount = "/artifact"

// mounts is the file system that kustomize sees: the artifact, and each remote base beside it.
// Nothing else exists in it, and it notes what the build reads.
type mounts struct {
	// kustomize only reads; the embedded file system is empty and fills the interface.
	filesys.FileSystem
	artifact tree.Tree
	ask      func(question) *answer
	// asked has the questions about kinds and listings. The kinds have their answers.
	asked []string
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
	// awaited has every path that a kustomization names.
	awaited   map[string]bool
	declared  map[string][]declaration
	readFiles map[string]bool
	ownSchema bool

	// These belong to one run of kustomize.
	change   patchChange
	stopped  error
	lastRead string
}

func newMounts(artifact tree.Tree, ask func(question) *answer) *mounts {
	return &mounts{
		FileSystem: filesys.MakeFsInMemory(), artifact: artifact, ask: ask, kinds: map[string]tree.Kind{},
		remotes: map[string]tree.Tree{}, written: map[string]string{}, kustomizations: map[string]*kustomization{},
		declared: map[string][]declaration{}, readFiles: map[string]bool{}, awaited: map[string]bool{},
	}
}

func (m *mounts) begin(change patchChange) {
	m.change, m.stopped, m.lastRead = change, nil, ""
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
		m.asked = append(m.asked, askKind+name)
		if kind, err = tree.Stat(m.artifact, name); err == nil {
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
	m.asked = append(m.asked, askList+artifactName(mounted))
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
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file := path.Join(dir, name); m.kind(file) == tree.File {
			return file
		}
	}
	return ""
}

func (m *mounts) artifactFiles() []string {
	var names []string
	for _, mounted := range slices.Sorted(maps.Keys(m.readFiles)) {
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
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(mounted))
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
