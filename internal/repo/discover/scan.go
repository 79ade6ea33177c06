package discover

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/parallel"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// scan is the repository's YAML as far as discovery needs it. What does not parse is passed over:
// the build that reads it says why.
type scan struct {
	folders    map[string]bool
	subfolders map[string][]string
	// manifests are the files that look like Kubernetes objects.
	manifests    []string
	declarations []declaration
	links        []Link
	// syncs are the paths that values give to Flux Operator's chart for a FluxInstance.
	syncs []Link
	// gitSources are the files that declare a GitRepository.
	gitSources []string
	// unreadable are the folders that cannot be listed, or whose files the clone lacks.
	unreadable []string
	// kustomizations has the kind of each folder's kustomization file.
	kustomizations map[string]string
	// kustomizationFiles has its name.
	kustomizationFiles map[string]string
	// referrers has, for a file or folder, the kustomization folders that list it as a resource.
	referrers map[string][]string
	patches   map[string]bool
}

// fileScan is one file's part of a scan.
type fileScan struct {
	IsManifest, IsUnreadable, HasGitSource bool
	Declarations                           []declaration
	Links, Syncs                           []Link
	// A kustomization file has a Kind, and the paths of what it lists.
	IsKustomization    bool
	Kind               string
	Resources, Patches []string
}

// Scans keeps what each file of a repository shows, by its name and content.
type Scans = cache.Pack[fileScan]

// NewScans reads what earlier runs have kept for the repository in a folder. The store may be nil.
func NewScans(store *cache.Store, root string) *Scans {
	const mostFiles = 10_000
	return cache.NewPack[fileScan](store, cache.KeyOf("scans", root), mostFiles)
}

func scanTree(repo tree.Tree, paths []string, known *Scans) (*scan, error) {
	s := &scan{
		folders: map[string]bool{}, subfolders: map[string][]string{}, referrers: map[string][]string{},
		kustomizations: map[string]string{}, kustomizationFiles: map[string]string{}, patches: map[string]bool{},
	}
	var files []string
	if err := s.list(repo, ".", paths, &files); err != nil {
		return nil, err
	}
	scans := make([]fileScan, len(files))
	err := parallel.Each(context.Background(), len(files), func(_ context.Context, i int) (err error) {
		scans[i], err = readAndScan(repo, files[i], known)
		return err
	})
	for i, found := range scans {
		s.add(files[i], found)
	}
	return s, err
}

func readAndScan(repo tree.Tree, name string, known *Scans) (fileScan, error) {
	data, err := repo.Read(name)
	if errors.Is(err, tree.ErrTooLarge) || errors.Is(err, fs.ErrPermission) {
		return fileScan{IsManifest: true, IsUnreadable: errors.Is(err, fs.ErrPermission)}, nil
	}
	if err != nil {
		return fileScan{}, err
	}
	key := cache.KeyOf(name, cache.KeyOfFile(data).String())
	return known.Get(context.Background(), key, func() (fileScan, error) { return scanFile(name, data), nil })
}

// list leaves out charts, whose templates are no manifests.
func (s *scan) list(repo tree.Tree, dir string, paths []string, files *[]string) error {
	entries, err := repo.List(dir)
	if errors.Is(err, fs.ErrPermission) {
		s.folders[dir], s.unreadable = true, append(s.unreadable, dir)
		return nil
	}
	s.folders[dir] = true
	isChart := slices.Contains(entries, tree.Entry{Name: "Chart.yaml"})
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		named := func(p string) bool { return tree.Within(p, name) }
		switch extension := path.Ext(name); {
		case err != nil, (strings.HasPrefix(entry.Name, ".") || entry.Name == "testdata") && !slices.ContainsFunc(paths, named):
		case isChart && slices.Contains([]string{"templates", "charts", "crds", "Chart.yaml"}, entry.Name):
		case entry.IsDir:
			s.subfolders[dir] = append(s.subfolders[dir], name)
			err = s.list(repo, name, paths, files)
		case extension == ".yaml", extension == ".yml", kustomization.IsFile(name):
			*files = append(*files, name)
		}
	}
	return err
}

func (s *scan) add(name string, found fileScan) {
	s.declarations = append(s.declarations, found.Declarations...)
	s.links, s.syncs = append(s.links, found.Links...), append(s.syncs, found.Syncs...)
	if found.HasGitSource {
		s.gitSources = append(s.gitSources, name)
	}
	if found.IsManifest {
		s.manifests = append(s.manifests, name)
	}
	dir := path.Dir(name)
	if found.IsUnreadable {
		s.unreadable = append(s.unreadable, dir)
	}
	if found.IsKustomization {
		s.kustomizations[dir], s.kustomizationFiles[dir] = found.Kind, name
	}
	for _, target := range found.Resources {
		s.referrers[target] = append(s.referrers[target], dir)
	}
	for _, target := range found.Patches {
		s.patches[target] = true
	}
}

var (
	kindField = regexp.MustCompile(`(?m)(^|[{,] *)"?kind"?:`)
	// Other tools' files have an apiVersion and a kind too, such as a node's config, but none of these.
	objectField = regexp.MustCompile(`(?m)(^|[{,] *)"?(metadata|spec|data|items)"?:`)
	fluxKind    = regexp.MustCompile(`(?m)^apiVersion: *["']?` + model.KustomizeGroup)
)

func scanFile(name string, data []byte) fileScan {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		data = []byte(strings.Join(yamlpos.Lines(data), "\n"))
	}
	has := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	found := fileScan{HasGitSource: has("\nkind: GitRepository")}
	found.IsManifest = has("apiVersion") && (has("\nkind:") || kindField.Match(data)) &&
		(has("\nmetadata:") || objectField.Match(data))
	declares := has(model.KustomizeGroup+"/v") || has("FluxInstance") || has("ArtifactGenerator") || has("ResourceSet")
	// A Flux Kustomization is often saved under kustomize's file name, where no folder is built.
	if kustomization.IsFile(name) && (!declares || !fluxKind.Match(data)) {
		found.readKustomization(name, data)
		return found
	}
	if declares {
		found.readDeclarations(name, data)
	}
	if has(" sync:") && has("instance:") {
		found.readSyncs(name, data)
	}
	return found
}

func (f *fileScan) readKustomization(name string, data []byte) {
	k, complete := kustomization.Parse(data)
	if f.IsManifest, f.IsKustomization, f.Kind = false, true, k.Kind; !complete {
		f.Kind = broken
	}
	for _, ref := range kustomization.References(k) {
		switch ref.Role {
		case kustomization.Resource, kustomization.Component:
			f.Resources = append(f.Resources, ref.From(name))
		case kustomization.Patch:
			f.Patches = append(f.Patches, ref.From(name))
		default:
		}
	}
	f.readPatches(name, k)
}

// broken is the kind of a kustomization file that does not parse.
const broken = "broken"
