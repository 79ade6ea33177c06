// Package render follows a cluster's Flux objects from its entry point, and collects what they apply.
//
// A walk repeats passes until the assumptions of all renders hold. A pass renders the owners in
// waves, and adds each result to a draft of its cluster. The render of one owner is a task, which
// notes each answer that it gets about the unfinished cluster as an assumption.
package render

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/resourceset"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// Options are the settings of a Renderer.
type Options struct {
	Memo    *memo.Store
	Sources *source.Client
	// Jobs bounds the builds and renders that run at once, and Timeout each of them.
	Jobs    int
	Timeout time.Duration
}

// Renderer shares equal builds and renders between clusters and revisions. It is safe for
// concurrent use.
type Renderer struct {
	sources *source.Client
	builder *kustomize.Builder
	helm    *helm.Renderer
	sets    *resourceset.Renderer
}

// New makes a Renderer.
func New(options Options) *Renderer {
	store, limits := options.Memo, manifest.Limits(options.Timeout, options.Jobs)
	return &Renderer{
		sources: options.Sources,
		builder: &kustomize.Builder{Memo: store, Limits: limits, Remote: options.Sources},
		sets:    &resourceset.Renderer{Memo: store, Limits: limits},
		helm:    helm.New(helm.Options{Memo: store, Limits: limits, File: options.Sources.File}),
	}
}

// Queue bounds the builds and renders that run at once. Other jobs that join it need no further workers.
func (r *Renderer) Queue() *semaphore.Weighted { return r.builder.Limits.Queue }

// Entry is where a cluster starts, and what Git cannot tell about it.
type Entry struct {
	Name string
	// Path is the entry point's folder, and Base the folder at which Flux paths start.
	Path, Base string
	// Declared is the root Kustomization or FluxInstance, where Path does not apply it itself.
	Declared *model.Object
	// RootName, if set, names the root until a build shows it.
	RootName string
	// Fragment marks a folder that is no cluster. Only, if set, picks files in it.
	Fragment bool
	Only     []string
	// Guessed is as in model.Cluster.
	Guessed string
	// Kube and Flux are zero where they are not stated.
	Kube, Flux model.Version
	CRDs       int
	Variables  map[string]string
	Externals  []*model.Object
	Live       *model.Snapshot
	// Bootstrapped and Tables are as in model.Cluster.
	Bootstrapped []string
	Tables       model.Tables
	// InstallOnly skips the render for an upgrade.
	InstallOnly bool
	// NeedsChart, if set, says by a release's name whether to download its chart. The others are not rendered.
	NeedsChart func(release string) bool
	// Survey skips the downloaded charts that have nothing to do with the Tenant.
	Survey bool
}

// Result is an entry's own cluster, then those that it reaches through spec.kubeConfig.
type Result struct {
	Clusters   []*model.Cluster
	Rerenderer model.Rerenderer
}

// Repository is one revision of the repository that is being linted. It must not be copied.
type Repository struct {
	Tree tree.Tree
	// Remotes lists the URLs under which Git knows it. It may be nil.
	Remotes func() ([]string, error)
	// Revision finds another revision in the clone, or gives nil. It may be nil.
	Revision func(context.Context, source.GitRequest) (*source.Checkout, error)
	// Folders take the place of sources, by "Kind/namespace/name".
	Folders map[string]Folder
	// Submodules are the folders that Flux checks out only on request.
	Submodules []string
	// Tenant is nil unless the clusters are those of a fleet. Remotes and Revision are then the fleet's.
	Tenant *Tenant

	artifacts once.Map[string, *artifact.Artifact]
	charts    once.Map[pathIn, *helm.Chart]
	includes  once.Map[include, *artifact.Artifact]
	captures  once.Map[pathIn, []*strings.Replacer]
}

// Folder is a folder of the repository, or, with Outside, one beside it.
type Folder struct {
	Path    string
	Outside tree.Tree
	// Revision, if set, finds the tree that holds Path at a GitRepository's ref, or gives nil.
	Revision func(context.Context, source.GitRequest) (*source.Checkout, error)
}

// pathIn is a path, or a pattern of paths, in an artifact.
type pathIn struct {
	from *artifact.Artifact
	path string
}

// Externals reads the objects of a file that stands in for what exists outside Git.
func Externals(name string, data []byte) ([]*model.Object, error) {
	for _, check := range []func([]byte) *yamlpos.Problem{yamlpos.CheckLimits, yamlpos.Check} {
		if problem := check(data); problem != nil {
			return nil, fmt.Errorf("%s:%d: %s", name, problem.Line, problem.Message)
		}
	}
	file, err := yamlpos.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var objects []*model.Object
	for _, document := range file.Documents() {
		value := document.Value()
		if value == nil {
			continue
		}
		items := manifest.Flatten(model.Map(value))
		if model.Map(value) == nil {
			items = []map[string]any{nil}
		}
		for _, fields := range items {
			ref := model.RefOf(fields)
			if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
				return nil, fmt.Errorf("%s:%d: an object needs apiVersion, kind and metadata.name", name, document.Span().Line)
			}
			object := &model.Object{Ref: ref, StableName: ref.Name}
			object.Manifest, object.Encrypted = manifest.Decrypt(fields)
			objects = append(objects, object)
		}
	}
	return objects, nil
}
