package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// kustomization renders a Kustomization, as kustomize-controller would build and apply it.
func (r *Renderer) kustomization(ctx context.Context, in *lookup, out *result) error {
	spec, err := decodeSpec[kustomizev1.KustomizationSpec](in.object)
	if err != nil {
		return err
	}
	request := kustomize.Request{Dir: tree.Clean(spec.Path), Spec: model.Map(in.object.Manifest, "spec")}
	if in.isRoot {
		request.Dir, request.Only = in.entry.dirInBase(), in.entry.Only
	} else if err := needKnown(in.object, model.PathOf("spec", "path"), model.PathOf("spec", "components")); err != nil {
		return err
	}
	ref := referenceAt(in.object, model.PathOf("spec", "sourceRef"))
	ref.wanted = request.Dir
	request.Artifact, err = sourceReader{r.sources, in, out}.artifact(ctx, ref)
	if err != nil {
		return err
	}
	request.Borrowed = in.repo.borrows(in.object, out.owner.Source)
	substitution, err := loadVariables(in, out, spec.PostBuild)
	if err != nil {
		return err
	}
	built, err := r.builder.Build(ctx, request)
	if err != nil {
		return err
	}
	out.recipe.build, out.recipe.indexes = &request, map[*model.Object]int{}
	noteFiles(out, request, built)
	out.owner.Secrets = append(out.owner.Secrets, built.Secrets...)
	if built.Failure != nil {
		return placeInRepository(built.Failure, request.Artifact)
	}
	for i, item := range built.Objects {
		object := &model.Object{Schemas: built.Schemas, Misread: item.Misread}
		if item.File != "" {
			object.File = request.Artifact.Origin(item.File)
		}
		refusals, err := r.prepare(in, object, item, spec, substitution)
		if err != nil {
			out.owner.Objects = nil
			return err
		}
		object = out.add(object)
		out.recipe.indexes[object] = i
		for _, refusal := range refusals {
			out.refuse(object, refusal)
		}
	}
	for _, base := range built.GitBases {
		out.gitBases = append(out.gitBases, placeInRepository(base, request.Artifact))
	}
	substitution.report(out)
	notePatches(out, request.Artifact, built)
	return nil
}

func noteFiles(out *result, request kustomize.Request, built *kustomize.Result) {
	names := built.Files
	if built.Failure != nil {
		names = append([]string{request.Dir}, names...) // It would have read more of it.
	}
	for _, name := range names {
		if origin := request.Artifact.Origin(name); origin != "" {
			out.owner.Files = append(out.owner.Files, origin)
		}
	}
}

func notePatches(out *result, from *artifact.Artifact, built *kustomize.Result) {
	for _, patch := range built.Idle {
		at := out.field(patch.Path)
		if patch.File != "" {
			at = model.Place{File: from.Origin(patch.File), Path: patch.Path}
		}
		if at.File != "" || at.Object != nil && !out.owner.Synthetic {
			out.owner.IdlePatches = append(out.owner.IdlePatches, model.IdlePatch{At: at, Target: kustomize.DescribeTarget(patch.Target)})
		}
	}
	for _, patch := range built.Matched {
		if file := from.Origin(patch.File); file != "" {
			out.owner.MatchedPatches = append(out.owner.MatchedPatches, model.Place{File: file, Path: patch.Path})
		}
	}
}

// placeInRepository turns a failure's name in an artifact into a path in the repository.
func placeInRepository(failure *manifest.Failure, from *artifact.Artifact) *manifest.Failure {
	placed := *failure
	if failure.File == "" {
		return &placed
	}
	placed.File = from.Origin(failure.File)
	if placed.File == "" {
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

// prepare fills in an object as kustomize-controller does between the build and the apply. It gives
// the reasons for which Flux would refuse the object.
func (r *Renderer) prepare(
	in *lookup, object *model.Object, item kustomize.Object, spec kustomizev1.KustomizationSpec, s *substitution,
) ([]*manifest.Failure, error) {
	decrypted := item
	if decrypted.Body, object.Encrypted = manifest.Decrypt(item.Body); object.Encrypted {
		object.CipherDigest = item.Digest
	}
	made, err := s.apply(r.builder, decrypted, object.Schemas)
	if err != nil {
		return nil, err
	}
	fields, failure := map[string]any(made.Body), made.Failure
	object.Variables, object.SchemaDigest, object.Schemas = made.Uses, made.SchemaDigest, made.Schemas
	object.Manifest = withOwnerMetadata(in, fields, spec.CommonMetadata)
	object.Ref, object.LostMetadata = model.RefOf(object.Manifest), manifest.LostMetadata(fields, object.Manifest)
	object.StableName = object.Name
	if item.Generated {
		object.StableName = cluster.WithoutHash(object.Name)
	}
	if object.Encrypted {
		fillEncrypted(object, in.entry.Externals)
	} else {
		object.RenderDigest = made.Digest + cache.Digest(object.Manifest["metadata"])
	}
	switch {
	case failure != nil:
		failure = new(*failure) // Other clusters share it.
		failure.Message = object.String() + ": " + failure.Message
	case object.Name == "":
		failure = &manifest.Failure{
			Path:    model.PathOf("metadata", "name"),
			Message: "the name of a " + object.Kind + " is empty or no text once its variables are replaced",
		}
	case needsDecryption(object) && manifest.Signed(item.Body) && spec.Decryption == nil && !in.isMadeUp() &&
		model.Text(fields, "metadata", "annotations", model.KustomizeGroup+"/decrypt") != "disabled":
		failure = &manifest.Failure{
			Path:    model.PathOf("metadata", "name"),
			Message: object.String() + " is encrypted with SOPS, and the Kustomization does not decrypt",
			Help:    "set spec.decryption on " + in.object.String(),
		}
		if !object.Is("", "Secret") {
			failure.Message += "; without decryption, Flux refuses it or applies the ciphertext"
		}
	}
	refusals := []*manifest.Failure{failure, checkKind(object, in.entry.Kube.Minor), checkNamespace(in, object)}
	return slices.DeleteFunc(refusals, func(f *manifest.Failure) bool { return f == nil }), nil
}

// needsDecryption is false for a SopsSecret, which its own operator decrypts.
func needsDecryption(object *model.Object) bool {
	return object.Is("", "Secret") ||
		object.Encrypted && object.Kind != "SopsSecret" && model.Mentions(object.Manifest, manifest.Encrypted)
}

func withOwnerMetadata(in *lookup, fields map[string]any, common *kustomizev1.CommonMetadata) map[string]any {
	if in.entry.Fragment && in.isRoot {
		return fields
	}
	labels := map[string]string{model.KustomizeGroup + "/name": in.object.Name, model.KustomizeGroup + "/namespace": in.object.Namespace}
	if common == nil {
		return manifest.WithMetadata(fields, labels, nil)
	}
	maps.Copy(labels, common.Labels)
	return manifest.WithMetadata(fields, labels, common.Annotations)
}

// checkNamespace refuses a namespaced object without a namespace, to which Flux gives no default.
func checkNamespace(in *lookup, object *model.Object) (failure *manifest.Failure) {
	clusterScoped, builtIn := kube.Scope(object.Group(), object.Kind)
	isFlux := strings.HasSuffix(object.Group(), ".fluxcd.io") || object.Group() == model.OperatorGroup
	if object.Namespace != "" || clusterScoped || !builtIn && !isFlux {
		return nil
	}
	if !in.entry.Fragment {
		failure = &manifest.Failure{
			Path: model.PathOf("metadata", "name"), Message: object.String() + " has no namespace, and Flux gives it none",
			Help: "set metadata.namespace, `namespace` in " + path.Join(path.Dir(cmp.Or(object.File, ".")), "kustomization.yaml") + ", or the Kustomization's targetNamespace",
		}
	}
	object.Namespace = "default"
	if isFlux && !in.entry.Fragment {
		object.Namespace = in.object.Namespace
	}
	return failure
}
