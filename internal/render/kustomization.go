package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/gitlint/gitlint/internal/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/tree"
)

func (t *task) renderKustomization(ctx context.Context) error {
	isRoot := t.depth == 0
	t.owner.Synthetic = isRoot && t.root.Synthetic
	spec, err := decodeSpec[kustomizev1.KustomizationSpec](t.object)
	if err != nil {
		return err
	}
	request := kustomize.Request{Dir: tree.Clean(spec.Path), Spec: model.Map(t.object.Manifest, "spec")}
	if isRoot {
		request.Dir, request.Only = t.dirInBase(), t.Only
	} else if err := needKnown(t.object, model.PathOf("spec", "path"), model.PathOf("spec", "components")); err != nil {
		return err
	}
	if request.Artifact, err = t.open(ctx, t.object, model.PathOf("spec", "sourceRef"), request.Dir); err != nil {
		return err
	}
	substitution, err := t.loadVariables(spec.PostBuild)
	if err != nil {
		return err
	}
	built, err := t.builder.Build(ctx, request)
	if err != nil {
		return err
	}
	t.recipe.build, t.recipe.indexes = &request, map[*model.Object]int{}
	t.noteFiles(request, built)
	if built.Failure != nil {
		return inRepository(built.Failure, request.Artifact)
	}
	for i, item := range built.Objects {
		object, err := t.applied(item, built.Schemas, request.Artifact, spec, substitution)
		if err != nil {
			return err
		}
		t.owner.Objects, t.recipe.indexes[object] = append(t.owner.Objects, object), i
	}
	substitution.report(t)
	t.notePatches(request.Artifact, built)
	return nil
}

func (t *task) noteFiles(request kustomize.Request, built *kustomize.Result) {
	names := built.Files
	if built.Failure != nil {
		names = append([]string{request.Dir}, names...) // It would have read more of it.
	}
	for _, name := range names {
		if origin := request.Artifact.Origin(name); origin != "" {
			t.owner.Files = append(t.owner.Files, origin)
		}
	}
}

func (t *task) notePatches(from *artifact.Artifact, built *kustomize.Result) {
	for _, patch := range built.Idle {
		at := model.Place{Object: t.object, Path: patch.Path}
		if patch.File != "" {
			at = model.Place{File: from.Origin(patch.File), Path: patch.Path}
		}
		if at.File != "" || at.Object != nil && !t.owner.Synthetic {
			t.owner.IdlePatches = append(t.owner.IdlePatches, model.IdlePatch{At: at, Target: kustomize.DescribeTarget(patch.Target)})
		}
	}
	for _, patch := range built.Matched {
		if file := from.Origin(patch.File); file != "" {
			t.owner.MatchedPatches = append(t.owner.MatchedPatches, model.Place{File: file, Path: patch.Path})
		}
	}
}

// inRepository turns a failure's name in an artifact into a path in the repository.
func inRepository(failure *manifest.Failure, from *artifact.Artifact) *manifest.Failure {
	placed := *failure
	if failure.File == "" {
		return &placed
	}
	if placed.File = from.Origin(failure.File); placed.File == "" {
		placed.Line, placed.Column, placed.Path = 0, 0, model.PathOf("spec", "path")
		placed.Message = fmt.Sprintf("%s in its source: %s", fileAndLine(failure), failure.Message)
	}
	return &placed
}

func fileAndLine(failure *manifest.Failure) string {
	if failure.Line > 0 {
		return fmt.Sprintf("%s:%d", failure.File, failure.Line)
	}
	return failure.File
}

// applied does what kustomize-controller does to an object between the build and the apply.
func (t *task) applied(item kustomize.Object, schemas model.SchemaLoader, from *artifact.Artifact, spec kustomizev1.KustomizationSpec, s *substitution) (*model.Object, error) {
	object := &model.Object{Owner: t.owner, SchemaDigest: item.SchemaDigest, Schemas: schemas}
	if item.File != "" {
		object.File = from.Origin(item.File)
	}
	fields := map[string]any(item.Body)
	if fields, object.Encrypted = manifest.Decrypt(fields); object.Encrypted {
		object.CipherDigest = manifest.Digest(map[string]any(item.Body))
	}
	substituted, uses, failure := s.apply(fields)
	if failure == nil {
		fields, object.Variables = substituted, uses
	}
	if failure == nil && s.enabled && !s.guessed {
		var err error
		if failure, err = kustomize.SubstituteSchemas(object, item, s.Variables); err != nil {
			return nil, err
		}
	}
	object.Manifest = t.withOwnerMetadata(fields, spec.CommonMetadata)
	object.Ref = model.RefOf(object.Manifest)
	if object.StableName = object.Name; item.Generated {
		object.StableName = generatorHash.ReplaceAllString(object.Name, "")
	}
	switch {
	case failure != nil:
		failure.Message = object.String() + ": " + failure.Message
		t.refuse(object, failure)
	case object.Name == "":
		t.refuse(object, &manifest.Failure{Path: model.PathOf("metadata", "name"), Message: "the name of a " + object.Kind + " is empty or no text once its variables are replaced"})
	case object.Is("", "Secret") && manifest.Signed(item.Body) && spec.Decryption == nil && !t.owner.Synthetic &&
		model.Text(fields, "metadata", "annotations", model.KustomizeGroup+"/decrypt") != "disabled":
		t.refuse(object, &manifest.Failure{
			Path: model.PathOf("metadata", "name"), Message: object.String() + " is encrypted with SOPS, and the Kustomization does not decrypt",
			Help: "set spec.decryption on " + t.object.String(),
		})
	}
	t.checkKind(object)
	t.checkNamespace(object)
	return object, nil
}

// refuse notes an object for which Flux fails the Kustomization. The others are still checked.
func (t *task) refuse(object *model.Object, failure *manifest.Failure) {
	t.fail(failure.At(object))
	t.gaps[len(t.gaps)-1].Key = object.Kind + "/" + object.StableName
}

func (t *task) withOwnerMetadata(fields map[string]any, common *kustomizev1.CommonMetadata) map[string]any {
	if t.Fragment && t.depth == 0 {
		return fields
	}
	labels := map[string]string{model.KustomizeGroup + "/name": t.object.Name, model.KustomizeGroup + "/namespace": t.object.Namespace}
	if common == nil {
		return manifest.WithMetadata(fields, labels, nil)
	}
	maps.Copy(labels, common.Labels)
	return manifest.WithMetadata(fields, labels, common.Annotations)
}

// checkNamespace refuses a namespaced object without a namespace, to which Flux gives no default.
func (t *task) checkNamespace(object *model.Object) {
	clusterScoped, builtIn := kube.Scope(object.Group(), object.Kind)
	isFlux := strings.HasSuffix(object.Group(), ".fluxcd.io") || object.Group() == model.OperatorGroup
	if object.Namespace != "" || clusterScoped || !builtIn && !isFlux {
		return
	}
	if !t.Fragment {
		t.refuse(object, &manifest.Failure{
			Path: model.PathOf("metadata", "name"), Message: object.String() + " has no namespace, and Flux gives it none",
			Help: "set metadata.namespace, `namespace` in " + path.Join(path.Dir(cmp.Or(object.File, ".")), "kustomization.yaml") + ", or the Kustomization's targetNamespace",
		})
	}
	if object.Namespace = "default"; isFlux && !t.Fragment {
		object.Namespace = t.object.Namespace
	}
}
