package discover

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/model"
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
	links        []link
	// syncs are the paths that values give to Flux Operator's chart for a FluxInstance.
	syncs []link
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
	isManifest    bool
	isUnreadable  bool
	declarations  []declaration
	links, syncs  []link
	hasGitSource  bool
	kustomization *types.Kustomization
}

func scanTree(repo tree.Tree, paths []string) (*scan, error) {
	s := &scan{
		folders: map[string]bool{}, subfolders: map[string][]string{}, referrers: map[string][]string{},
		kustomizations: map[string]string{}, kustomizationFiles: map[string]string{}, patches: map[string]bool{},
	}
	var files []string
	if err := s.list(repo, ".", paths, &files); err != nil {
		return nil, err
	}
	scans := make([]fileScan, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range files {
		group.Go(func() error {
			data, err := repo.Read(name)
			if errors.Is(err, tree.ErrTooLarge) || errors.Is(err, fs.ErrPermission) {
				scans[i].isManifest, scans[i].isUnreadable = true, errors.Is(err, fs.ErrPermission)
				return nil
			}
			scans[i] = scanFile(name, data)
			return err
		})
	}
	err := group.Wait()
	for i, found := range scans {
		s.add(files[i], found)
	}
	return s, err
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
	s.declarations = append(s.declarations, found.declarations...)
	s.links, s.syncs = append(s.links, found.links...), append(s.syncs, found.syncs...)
	if found.hasGitSource {
		s.gitSources = append(s.gitSources, name)
	}
	if found.isManifest {
		s.manifests = append(s.manifests, name)
	}
	k, dir := found.kustomization, path.Dir(name)
	if found.isUnreadable {
		s.unreadable = append(s.unreadable, dir)
	}
	if k == nil {
		return
	}
	s.kustomizations[dir], s.kustomizationFiles[dir] = k.Kind, name
	for _, ref := range kustomization.References(k) {
		switch target := ref.From(name); ref.Role {
		case kustomization.Resource, kustomization.Component:
			s.referrers[target] = append(s.referrers[target], dir)
		case kustomization.Patch:
			s.patches[target] = true
		default:
		}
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
	found := fileScan{hasGitSource: has("\nkind: GitRepository")}
	found.isManifest = has("apiVersion") && (has("\nkind:") || kindField.Match(data)) &&
		(has("\nmetadata:") || objectField.Match(data))
	declares := has(model.KustomizeGroup+"/v") || has("FluxInstance") || has("ArtifactGenerator") || has("ResourceSet")
	// A Flux Kustomization is often saved under kustomize's file name, where no folder is built.
	if kustomization.IsFile(name) && (!declares || !fluxKind.Match(data)) {
		k, complete := kustomization.Parse(data)
		if !complete {
			k.Kind = broken
		}
		found.isManifest, found.kustomization = false, k
		found.readPatches(name, k)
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

// broken is the kind of a kustomization file that does not parse.
const broken = "broken"
