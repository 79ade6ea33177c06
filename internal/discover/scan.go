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

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/tree"
	"github.com/gitlint/gitlint/internal/yamlpos"
)

// scan is the repository's YAML as far as discovery needs it. What does not parse is passed over:
// the build that reads it says why.
type scan struct {
	folders map[string]bool
	// manifests are the files that look like Kubernetes objects.
	manifests    []string
	declarations []declaration
	// copied are the folders that ArtifactGenerators copy from, from some base.
	copied []string
	// kustomizations has the kind of each folder's kustomization file.
	kustomizations map[string]string
	// referrers has, for a file or folder, the kustomization folders that list it as a resource.
	referrers map[string][]string
	patches   map[string]bool
}

// fileScan is one file's part of a scan.
type fileScan struct {
	isManifest    bool
	declarations  []declaration
	copied        []string
	kustomization *kustomizationFile
}

type kustomizationFile struct {
	Kind                  string
	Resources             []string
	Bases                 []string
	Components            []string
	PatchesStrategicMerge []string                `yaml:"patchesStrategicMerge"`
	Patches               []struct{ Path string } `yaml:"patches"`
}

func isKustomizationFile(name string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, path.Base(name))
}

func scanTree(repo tree.Tree, paths []string) (*scan, error) {
	s := &scan{folders: map[string]bool{}, kustomizations: map[string]string{}, referrers: map[string][]string{}, patches: map[string]bool{}}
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
				scans[i].isManifest = true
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
			err = s.list(repo, name, paths, files)
		case extension == ".yaml", extension == ".yml", isKustomizationFile(name):
			*files = append(*files, name)
		}
	}
	return err
}

func (s *scan) add(name string, found fileScan) {
	s.declarations, s.copied = append(s.declarations, found.declarations...), append(s.copied, found.copied...)
	if found.isManifest {
		s.manifests = append(s.manifests, name)
	}
	k, dir := found.kustomization, path.Dir(name)
	if k == nil {
		return
	}
	s.kustomizations[dir] = k.Kind
	for _, entry := range slices.Concat(k.Resources, k.Bases, k.Components) {
		s.referrers[path.Join(dir, entry)] = append(s.referrers[path.Join(dir, entry)], dir)
	}
	for _, entry := range k.PatchesStrategicMerge {
		s.patches[path.Join(dir, entry)] = true
	}
	for _, entry := range k.Patches {
		s.patches[path.Join(dir, entry.Path)] = true
	}
}

var (
	kindField = regexp.MustCompile(`(?m)(^|[{,] *)"?kind"?:`)
	fluxKind  = regexp.MustCompile(`(?m)^apiVersion: *["']?` + model.KustomizeGroup)
)

func scanFile(name string, data []byte) fileScan {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		data = []byte(strings.Join(yamlpos.Lines(data), "\n"))
	}
	has := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	found := fileScan{isManifest: has("apiVersion") && (has("\nkind:") || kindField.Match(data))}
	declares := has(model.KustomizeGroup+"/v") || has("FluxInstance") || has("ArtifactGenerator") || has("ResourceSet")
	// A Flux Kustomization is often saved under kustomize's file name, where no folder is built.
	if isKustomizationFile(name) && !fluxKind.Match(data) {
		found.isManifest, found.kustomization = false, &kustomizationFile{}
		if yamlpos.CheckLimits(data) != nil || yaml.Unmarshal(data, found.kustomization) != nil {
			found.kustomization.Kind = broken
		}
		return found
	}
	if declares {
		found.readDeclarations(name, data)
	}
	return found
}

// broken is the kind of a kustomization file that does not parse.
const broken = "broken"
