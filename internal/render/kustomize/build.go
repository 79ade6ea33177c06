// Package kustomize builds a Flux Kustomization's path with kustomize's library.
package kustomize

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/worker"
)

// specFields are the fields of a Flux Kustomization that take part in the build.
var specFields = []string{
	"targetNamespace", "namePrefix", "nameSuffix", "patches", "patchesStrategicMerge", "patchesJson6902",
	"images", "components", "ignoreMissingComponents", "buildMetadata",
}

// Remote gets remote bases.
type Remote interface {
	Git(context.Context, source.GitRequest) (*source.Checkout, error)
	File(ctx context.Context, url string) ([]byte, error)
}

// Builder has workers build, and remembers. It is safe for concurrent use.
type Builder struct {
	Memo   *memo.Store
	Limits worker.Limits
	Remote Remote
}

// Request is one build.
type Request struct {
	Artifact *artifact.Artifact
	Dir      string
	// Spec is the Flux Kustomization's, or nil.
	Spec map[string]any
	// Only, if set, builds these files of Dir and ignores its kustomization file.
	Only []string
}

// Result is a build's output before substitution. Names are those in the artifact.
type Result struct {
	Objects []Object
	// Files were read by the build.
	Files []string
	// Secrets are the values that replacements and vars copy out of Secrets.
	Secrets []string
	Idle    []IdlePatch
	// Matched are the other targets in kustomization files.
	Matched []IdlePatch
	// GitBases are the places that name a remote Git base, each with its address as Message.
	GitBases []*manifest.Failure
	Failure  *manifest.Failure
	// Stopped marks a failure that may not happen again, and keeps it out of the disk cache.
	Stopped bool
	// Parts are the CRDs' schemas until they are stored. Schemas loads them.
	Parts   memo.Parts
	Schemas model.SchemaLoader `json:"-"`
}

// TakeParts implements memo.Divisible.
func (r *Result) TakeParts() (parts memo.Parts) {
	parts, r.Parts = r.Parts, nil
	return parts
}

// Transient implements memo.Transient.
func (r *Result) Transient() bool { return r.Stopped }

// Object is one built manifest.
type Object struct {
	Body         manifest.Body
	SchemaDigest string
	// These say what substitution would meet in the schemas.
	SchemasHaveDollar, SchemasHaveExpression bool
	// File declared the object. For a generated one it is the kustomization file.
	File      string
	Generated bool
	// Writers may be nil, except from Trace.
	Writers []Writer
}

// Build runs kustomize as kustomize-controller does. A failure of the build is part of the result.
func (b *Builder) Build(ctx context.Context, request Request) (*Result, error) {
	return b.remembered(ctx, request, false)
}

func (b *Builder) remembered(ctx context.Context, request Request, trace bool) (*Result, error) {
	spec := map[string]any{}
	for _, field := range specFields {
		if value := request.Spec[field]; value != nil {
			spec[field] = value
		}
	}
	o := order{Dir: request.Dir, Spec: spec, Only: request.Only, Trace: trace}
	key := cache.KeyOf("kustomize", strconv.FormatBool(trace), request.Artifact.Origin("."), request.Dir, cache.Digest(spec),
		strings.Join(request.Only, "\x00"))
	build := b.computation(ctx, request.Artifact, o)
	shared, err := memo.Do(b.Memo, key, build.Answer, build.Compute)
	if err != nil {
		return nil, err
	}
	result := *shared
	// Schemas may be loaded after ctx has ended.
	result.Schemas = manifest.SchemasOf(b.Memo, b.computation(context.WithoutCancel(ctx), request.Artifact, o))
	return &result, nil
}

func (b *Builder) computation(ctx context.Context, from *artifact.Artifact, o order) memo.Computation[Result] {
	w := world{artifact: from, remote: b.Remote}
	return memo.Computation[Result]{
		Answer: func(question string) string { return w.observe(ctx, question) },
		Compute: func(recorder *memo.Recorder) (*Result, error) {
			return (&session{world: w, recorder: recorder, bases: map[string]tree.Tree{"": from}}).build(ctx, o, b.Limits)
		},
	}
}

// job is one build, with the further runs that explain it.
type job struct {
	order
	files *mounts
	// top is the kustomization file that Flux would write.
	top       *kustomization
	noScratch bool
}

func (j *job) build() *Result {
	built, bodies, failure := j.output(nil)
	if failure != nil {
		return &Result{Failure: failure}
	}
	result := &Result{GitBases: slices.Clone(j.files.gitBases)}
	origins, foreseen := j.origins(bodies)
	f := &forecast{holds: foreseen, reached: map[string]bool{}}
	for i, body := range bodies {
		object := Object{Body: body, File: artifactName(origins[i].file), Generated: origins[i].generated}
		if foreseen {
			object.Writers = j.writers(origins[i], f.selection(origins[i], body))
		}
		if !isKustomizationFile(body) {
			result.Objects = append(result.Objects, object)
		}
	}
	for i := range result.Objects {
		if !f.holds {
			result.Objects[i].Writers = nil
		}
	}
	result.Idle = j.idlePatches(built, func(p patch) bool { return foreseen && !f.reached[p.id()] })
	result.Matched = j.matchedPatches(result.Idle)
	return result
}

func (j *job) output(change patchChange) (resmap.ResMap, []manifest.Body, *manifest.Failure) {
	if failure := j.prepare(); failure != nil {
		return nil, nil, failure
	}
	built, err := j.run(change)
	if err != nil {
		return nil, nil, j.diagnose(err)
	}
	bodies := make([]manifest.Body, built.Size())
	for i, res := range built.Resources() {
		if bodies[i], err = manifest.FromNode(&res.RNode); err != nil {
			return nil, nil, j.diagnose(err)
		}
	}
	return built, bodies, nil
}

// isKustomizationFile recognises what Flux drops from the output.
func isKustomizationFile(body manifest.Body) bool {
	return model.RefOf(body).Is("kustomize.config.k8s.io", "Kustomization")
}

func (j *job) run(change patchChange) (built resmap.ResMap, err error) {
	j.files.begin(change)
	err = manifest.InKustomize(func() (err error) {
		options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
		built, err = krusty.MakeKustomizer(options).Run(j.files, filepath.FromSlash(j.top.dir))
		return err
	})
	return built, err
}
