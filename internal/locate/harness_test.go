package locate_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// files is a repository. What lies under vendor/ is another one.
type files map[string]string

const cluster = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: "ssh://git@example.test/fleet"}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: vendor, namespace: flux-system}
spec: {url: "ssh://git@example.test/vendor"}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {path: ./prod, sourceRef: {kind: GitRepository, name: flux-system}}
`

// apps is the Kustomization of apps/, open for more of its spec.
const apps = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
`

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// scene is a rendered repository.
type scene struct {
	t     *testing.T
	files files
	flux  string
	repo  tree.Tree
	*render.Result
}

func stage(t *testing.T, f files, flux string) *scene {
	t.Helper()
	f = files{"prod/flux.yaml": cluster, "prod/apps.yaml": apps}.with(f)
	own, vendor := map[string][]byte{}, map[string][]byte{"README": nil}
	for name, text := range f {
		if inside, isVendor := strings.CutPrefix(name, "vendor/"); isVendor {
			vendor[inside] = []byte(text)
		} else {
			own[name] = []byte(text)
		}
	}
	store := cache.OpenIn(t.TempDir(), nil)
	t.Cleanup(store.Close)
	renderer := render.New(render.Options{Memo: memo.New(store), Sources: source.New(source.Options{Cache: store, Offline: true}), Jobs: 2, Timeout: time.Minute})
	repository := &render.Repository{Tree: tree.Memory(own), Folders: map[string]render.Folder{
		"GitRepository/flux-system/vendor": {Path: ".", Outside: tree.Memory(vendor)},
	}}
	result, err := renderer.Cluster(t.Context(), repository, render.Entry{Name: "prod", Path: "prod", Base: ".", Flux: render.ParseFluxVersion(flux, model.FromFlag)})
	if err != nil {
		t.Fatal(err)
	}
	return &scene{t, f, flux, repository.Tree, result}
}

func (s *scene) object(kind string) *model.Object {
	s.t.Helper()
	for _, object := range s.Clusters[0].Objects {
		if object.Kind == kind {
			return object
		}
	}
	s.t.Fatalf("there is no %s; gaps: %+v", kind, s.Clusters[0].Gaps)
	return nil
}

func (s *scene) revision() locate.Revision {
	return locate.Revision{Locator: locate.New(s.repo), Cluster: s.Clusters[0], Rerenderer: s.Rerenderer}
}

func (s *scene) locate(verdict model.Verdict) model.Finding {
	s.t.Helper()
	findings, err := (&locate.Change{Head: s.revision()}).Locate(s.t.Context(), []model.Verdict{verdict}, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return findings[0]
}

// marked is "FILE: TEXT", with the text that a position marks.
func (s *scene) marked(at model.Position) string {
	line := []rune(yamlpos.Lines([]byte(s.files[at.File]))[at.Line-1])
	if at.EndColumn < at.Column || at.EndColumn > len(line)+1 {
		return fmt.Sprintf("%+v", at)
	}
	return at.File + ": " + string(line[at.Column-1:at.EndColumn-1])
}

// fixed renders again with a finding's edits made, or its suggestion accepted.
func (s *scene) fixed(finding model.Finding) *scene {
	s.t.Helper()
	edited, edits := maps.Clone(s.files), finding.Fix.Edits
	if finding.Fix.Suggestion != nil {
		edits = finding.Fix.Suggestion.Edits
	}
	for name, text := range s.files {
		data, err := yamlpos.Apply([]byte(text), slices.DeleteFunc(slices.Clone(edits), func(e model.Edit) bool { return e.File != name }))
		if err != nil {
			s.t.Fatal(err)
		}
		edited[name] = string(data)
	}
	return stage(s.t, edited, s.flux)
}

// example is a finding about a field of a Deployment, or of another kind.
type example struct {
	files      files
	flux, kind string
	// field is the first container's memory limit unless it is set. value is the remedy's, if there is one.
	field model.Path
	value any
	// at is what the finding marks.
	at, key, says string
	// manual expects no edit.
	manual bool
}

var (
	container = model.Path{"spec", "template", "spec", "containers", 0}
	limit     = container.With("resources", "limits", "memory")
)

func run(t *testing.T, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			if e.kind == "" {
				e.kind = "Deployment"
			}
			if e.field == nil {
				e.field, e.value = limit, "1Gi"
			}
			s := stage(t, e.files, e.flux)
			verdict := model.Verdict{Help: "help", At: model.Place{Object: s.object(e.kind), Path: e.field}}
			if e.value != nil {
				verdict.Remedy = &model.Remedy{Kind: model.LiteralText, Set: []model.Setting{{Path: e.field, Value: e.value}}}
			}
			e.check(s, s.locate(verdict))
		})
	}
}

func (e example) check(s *scene, finding model.Finding) {
	t := s.t
	if got := s.marked(finding.Location); got != e.at {
		t.Errorf("points at %q, want %q", got, e.at)
	}
	if finding.Fix.ValuesKey != e.key || !strings.Contains(finding.Fix.Description, e.says) {
		t.Errorf("got the key %q and %q, want %q and %q", finding.Fix.ValuesKey, finding.Fix.Description, e.key, e.says)
	}
	if edits := len(finding.Fix.Edits) > 0; edits != (e.value != nil && !e.manual) {
		t.Fatalf("got the edits %+v", finding.Fix.Edits)
	} else if !edits {
		return
	}
	after := s.fixed(finding)
	want := model.Set(s.object(e.kind).Manifest, e.field, e.value)
	if changed := model.Differences(want["spec"], after.object(e.kind).Manifest["spec"]); changed != nil {
		t.Errorf("after %+v, the spec is wrong in %v", finding.Fix.Preview, changed)
	}
}
