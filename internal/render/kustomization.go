package render

import (
	"context"
	"encoding/base64"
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

// renderKustomization renders a Kustomization, as kustomize-controller would build and apply it.
func (t *task) renderKustomization(ctx context.Context) error {
	spec, err := decodeSpec[kustomizev1.KustomizationSpec](t.object)
	if err != nil {
		return err
	}
	request := kustomize.Request{Dir: tree.Clean(spec.Path), Spec: model.Map(t.object.Manifest, "spec")}
	if t.isRoot() {
		request.Dir, request.Only = t.entry.dirInBase(), t.entry.Only
	} else if err := needKnown(t.object, model.PathOf("spec", "path"), model.PathOf("spec", "components")); err != nil {
		return err
	}
	ref := sourceRefOf(t.object)
	ref.wanted = request.Dir
	request.Artifact, err = t.artifact(ctx, ref)
	if err != nil {
		return err
	}
	request.Borrowed = t.repo.borrows(t.object, t.owner.Source)
	substitution, err := t.loadVariables(spec.PostBuild)
	if err != nil {
		return err
	}
	built, err := t.builder.Build(ctx, request)
	if err != nil {
		return err
	}
	t.recipe.build, t.recipe.indexes = &request, map[*model.Object]int{}
	for _, name := range built.Files {
		t.noteFiles(request.Artifact.Origin(name))
	}
	t.owner.Secrets = append(t.owner.Secrets, built.Secrets...)
	if built.Failure != nil {
		t.noteFiles(request.Artifact.Origin(request.Dir)) // It would have read more of it.
		return placeInRepository(built.Failure, request.Artifact)
	}
	for i, item := range built.Objects {
		object := &model.Object{Schemas: built.Schemas, Misread: item.Misread}
		if item.File != "" {
			object.File = request.Artifact.Origin(item.File)
		}
		failure, err := t.prepare(object, item, spec, substitution)
		if err != nil {
			t.owner.Objects = nil
			return err
		}
		refusals := []*manifest.Failure{failure, checkKind(object, t.apis.builtIn), t.checkNamespace(object)}
		object = t.add(object)
		t.recipe.indexes[object] = i
		for _, refusal := range refusals {
			t.refuse(object, refusal)
		}
	}
	for _, base := range built.GitBases {
		t.gitBases = append(t.gitBases, placeInRepository(base, request.Artifact))
	}
	substitution.report(t.result)
	t.notePatches(request.Artifact, built)
	return nil
}

func (t *task) notePatches(from *artifact.Artifact, built *kustomize.Result) {
	for _, patch := range built.Idle {
		at := t.field(patch.Path)
		if patch.File != "" {
			at = model.Place{File: from.Origin(patch.File), Path: patch.Path}
		}
		if at.File != "" || at.Object != nil && !t.owner.Synthetic {
			idle := model.IdlePatch{At: at, Target: kustomize.DescribeTarget(patch.Target)}
			t.owner.IdlePatches = append(t.owner.IdlePatches, idle)
		}
	}
	for _, patch := range built.Matched {
		if file := from.Origin(patch.File); file != "" {
			t.owner.MatchedPatches = append(t.owner.MatchedPatches, model.Place{File: file, Path: patch.Path})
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
// the reason for which Flux would refuse the object, or nil.
func (t *task) prepare(
	object *model.Object, item kustomize.Object, spec kustomizev1.KustomizationSpec, s *substitution,
) (*manifest.Failure, error) {
	decrypted := item
	decrypted.Body, object.Encrypted = manifest.Decrypt(item.Body)
	made, err := s.apply(t.builder, decrypted, object.Schemas)
	if err != nil {
		return nil, err
	}
	fields, failure := map[string]any(made.Body), made.Failure
	object.Variables, object.SchemaDigest, object.Schemas = made.Uses, made.SchemaDigest, made.Schemas
	object.Manifest = t.withOwnerMetadata(fields, model.KustomizeGroup, spec.CommonMetadata)
	object.Ref, object.LostMetadata = model.RefOf(object.Manifest), manifest.LostMetadata(fields, object.Manifest)
	object.StableName = object.Name
	if item.Generated {
		object.StableName = cluster.WithoutHash(object.Name)
	}
	if object.Encrypted {
		object.CipherDigest = manifest.CipherDigest(item.Body)
		fillEncrypted(object, t.entry.Externals)
	} else {
		object.RenderDigest = made.Digest + cache.Digest(object.Manifest["metadata"])
	}
	switch name := model.PathOf("metadata", "name"); {
	case failure != nil:
		failure = new(*failure) // Other clusters share it.
		failure.Message = object.String() + ": " + failure.Message
	case object.Name == "":
		failure = failAt(name, "the name of a "+object.Kind+" is empty or no text once its variables are replaced", "")
	case needsDecryption(object) && manifest.Signed(item.Body) && spec.Decryption == nil && !t.owner.Synthetic &&
		model.Text(fields, "metadata", "annotations", model.KustomizeGroup+"/decrypt") != "disabled":
		failure = failAt(name, object.String()+" is encrypted with SOPS, and the Kustomization does not decrypt",
			"set spec.decryption on "+t.object.String())
		if !object.Is("", "Secret") {
			failure.Message += "; without decryption, Flux refuses it or applies the ciphertext"
		}
	}
	return failure, nil
}

// needsDecryption is false for a SopsSecret, which its own operator decrypts.
func needsDecryption(object *model.Object) bool {
	return object.Is("", "Secret") ||
		object.Encrypted && object.Kind != "SopsSecret" && model.Mentions(object.Manifest, manifest.Encrypted)
}

// fillEncrypted gives an object's encrypted values those of an external of the same name. What Git
// holds in the clear stays.
func fillEncrypted(object *model.Object, externals []*model.Object) {
	at := slices.IndexFunc(externals, func(external *model.Object) bool {
		return external.Is(object.Group(), object.Kind) && external.Namespace == object.Namespace &&
			(external.Name == object.Name || external.Name == object.StableName)
	})
	if at < 0 {
		return
	}
	standIn := externals[at].Manifest
	own, stored := cluster.Data(object.Manifest), cluster.Data(standIn)
	object.Manifest = model.Map(manifest.MapLeaves(object.Manifest, func(path model.Path, leaf any) any {
		if !object.Is("", "Secret") {
			if value, found := path.Get(standIn); found && model.IsUnknown(leaf) {
				return value
			}
			return leaf
		}
		// Either may have a key under data or under stringData.
		key := model.Text(path[len(path)-1])
		given, found := stored[key]
		switch {
		case !found || !slices.Equal(path, own[key].Path) || !model.IsUnknown(own[key].Text):
			return leaf
		case path[0] == "data":
			return base64.StdEncoding.EncodeToString([]byte(given.Text))
		}
		return given.Text
	}))
}

// withOwnerMetadata adds the labels by which the controller of a group names the owner, and commonMetadata.
func (t *task) withOwnerMetadata(
	fields map[string]any, group string, common *kustomizev1.CommonMetadata,
) map[string]any {
	if t.entry.Fragment && t.isRoot() {
		return fields
	}
	labels := map[string]string{group + "/name": t.object.Name, group + "/namespace": t.object.Namespace}
	if common == nil {
		return manifest.WithMetadata(fields, labels, nil)
	}
	maps.Copy(labels, common.Labels)
	return manifest.WithMetadata(fields, labels, common.Annotations)
}

// checkNamespace refuses a namespaced object without a namespace, to which Flux gives no default.
func (t *task) checkNamespace(object *model.Object) *manifest.Failure {
	clusterScoped, builtIn := kube.Scope(object.Group(), object.Kind)
	isFlux := cluster.IsFluxGroup(object.Group())
	if object.Namespace != "" || clusterScoped || !builtIn && !isFlux {
		return nil
	}
	shown := object.String()
	object.Namespace = "default"
	if t.entry.Fragment {
		return nil
	}
	if isFlux {
		object.Namespace = t.object.Namespace
	}
	file := path.Join(path.Dir(object.File), "kustomization.yaml")
	return failAt(model.PathOf("metadata", "name"), shown+" has no namespace, and Flux gives it none",
		"set metadata.namespace, `namespace` in "+file+", or the Kustomization's targetNamespace")
}

var fluxKinds = map[string][]string{
	model.KustomizeGroup: {"Kustomization"},
	model.HelmGroup:      {"HelmRelease"},
	model.SourceGroup:    {"Bucket", "ExternalArtifact", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository"},
}

// checkKind refuses a misspelt workload or Flux object. Admission finds the other unknown kinds.
func checkKind(object *model.Object, builtInAPIs []string) *manifest.Failure {
	group := object.Group()
	kinds := fluxKinds[group]
	if _, builtIn := kube.Scope(group, object.Kind); builtIn || slices.Contains(kinds, object.Kind) {
		return nil
	}
	// A CRD's group always has a dot.
	if !strings.Contains(group, ".") {
		for _, api := range builtInAPIs {
			if kind, found := strings.CutPrefix(api, object.APIVersion+"/"); found {
				kinds = append(kinds, kind)
			}
		}
	}
	field, meant := "kind", model.Nearest(object.Kind, kinds)
	for fluxGroup, its := range fluxKinds {
		if slices.Contains(its, object.Kind) && model.Nearest(group, model.SortedKeys(fluxKinds)) == fluxGroup {
			field, meant = "apiVersion", fluxGroup
		}
	}
	if meant == "" {
		return nil
	}
	message := fmt.Sprintf("no cluster has the kind %s in %s", object.Kind, object.APIVersion)
	return failAt(model.PathOf(field), message, "did you mean "+meant+"?")
}
