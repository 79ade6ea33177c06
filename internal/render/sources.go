package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/git"
)

// Sources can be made of each other, and each level can multiply the work.
const (
	maxSourceDepth = 10
	maxSourcesRead = 1_000
)

// defaultBranch is what source-controller checks out without a ref, whatever the remote's HEAD is.
const defaultBranch = "master"

// chartLayer is the layer that a HelmRelease's template copies, unless it selects another.
const chartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// reference is a field that names a source.
type reference struct {
	key    cluster.ID
	holder *model.Object
	path   model.Path
	// wanted is the path that will be read from the source, if there is one.
	wanted string
	depth  int
}

func referenceAt(holder *model.Object, at model.Path) reference {
	fields, _ := at.Get(holder.Manifest)
	return reference{holder: holder, path: at, key: cluster.ID{
		Group: model.SourceGroup, Kind: model.Text(fields, "kind"),
		Namespace: cmp.Or(model.Text(fields, "namespace"), holder.Namespace), Name: model.Text(fields, "name"),
	}}
}

// sourceRefOf is a Kustomization's reference.
func sourceRefOf(holder *model.Object) reference {
	return referenceAt(holder, model.PathOf("spec", "sourceRef"))
}

// blame places an error at the reference's name, unless it has a place already.
func (ref reference) blame(err error) *manifest.Failure {
	return manifest.FailureOf(err).At(ref.holder, ref.path.With("name")...)
}

// needsMapping describes a source whose files only the config can supply.
func needsMapping(source *model.Object, why string) *manifest.Failure {
	return &manifest.Failure{
		Unchecked: true, Cause: "source " + source.ID(), Message: why,
		Help: fmt.Sprintf("map it to a folder in .gitlint.yaml: sources: {%s: FOLDER}", source.ID()),
	}
}

// declaration finds a source, and gives nil where Git does not hold it.
func (t *task) declaration(ref reference) (*model.Object, error) {
	if ref.key.Name == "" || ref.key.Kind == "" {
		failure := &manifest.Failure{Unchecked: t.entry.Fragment, Message: ref.path.String() + " needs a kind and a name"}
		return nil, failure.At(ref.holder, ref.path...)
	}
	patience := waitForSource
	if t.isMapped(ref) || t.now.root.isHome(ref.key) {
		patience = neverWait // It is known without its declaration.
	}
	object, err := t.find(patience, ref.key)
	// A placeholder may be part of the source's own name as well.
	if unknown := needKnown(ref.holder, ref.path); unknown != nil && object == nil && err == nil && !t.isMapped(ref) {
		return nil, unknown
	}
	if ref.depth == 0 && t.owner.Source == nil {
		t.owner.Source = object
	}
	if object != nil {
		t.inherit(object)
	}
	return object, err
}

// required is declaration for a source that must be in Git.
func (t *task) required(ref reference) (*model.Object, error) {
	object, err := t.declaration(ref)
	if err == nil && object == nil {
		return nil, &missingSource{ref}
	}
	return object, err
}

// isMapped reports whether the config gives a folder for the source.
func (t *task) isMapped(ref reference) bool {
	_, mapped := t.repo.Folders[ref.key.Ref().ID()]
	return mapped
}

func (t *task) artifact(ctx context.Context, ref reference) (*artifact.Artifact, error) {
	if ref.depth > maxSourceDepth {
		return nil, failAt(ref.path, "its sources include each other in a cycle", "").At(ref.holder)
	}
	t.sourcesRead++
	if t.sourcesRead > maxSourcesRead {
		return nil, &model.LimitError{What: "the number of sources that its source is made of", Limit: "1,000"}
	}
	folder, mapped := t.repo.Folders[ref.key.Ref().ID()]
	if ref.key.Kind == "ExternalArtifact" && !mapped {
		return t.generated(ctx, ref)
	}
	object, err := t.declaration(ref)
	if err != nil {
		return nil, err
	}
	if err := t.sourceFails(ref, checkRef(object)); err != nil {
		return nil, err
	}
	var files *artifact.Artifact
	var id string
	switch {
	case t.repo.hasTenantsURL(object) && !t.repo.isTenants(folder) && ref.key != t.now.root.homes[0]:
		files, id = t.repo.folder(".")
	case mapped && folder.Revision != nil:
		files, id, err = mappedRevision(ctx, folder, object)
		if err != nil {
			return nil, ref.blame(err)
		}
	case mapped && folder.Outside != nil:
		files, id = artifact.Foreign(artifact.InRepository(folder.Outside, folder.Path)), "beside "+ref.key.Ref().ID()
	case mapped:
		files, id = t.repo.folder(folder.Path)
	case t.now.root.isHome(ref.key) || object == nil && t.isUndeclaredHome(ref):
		files, id = t.repo.folder(t.entry.Base)
	case object == nil:
		return nil, &missingSource{ref}
	default:
		files, id, err = t.download(ctx, object)
		if err != nil {
			return nil, sourceFailure(err, object, ref)
		}
	}
	files, err = t.packaged(ctx, files, id, object, ref)
	if err != nil {
		return nil, err
	}
	return t.withoutSubmodules(files, object, ref)
}

// mappedRevision is a mapped folder as it is at its source's ref. object may be nil.
func mappedRevision(ctx context.Context, folder Folder, object *model.Object) (files *artifact.Artifact, id string, err error) {
	var checkout *source.Checkout
	if object != nil && object.Kind == "GitRepository" {
		spec, err := decodeSpec[sourcev1.GitRepositorySpec](object)
		if err != nil {
			return nil, "", err
		}
		checkout, err = folder.Revision(ctx, gitRequest(spec))
		if err != nil {
			return nil, "", err
		}
	}
	if checkout == nil {
		return nil, "", &manifest.Failure{
			Unchecked: true, Message: "its source is mapped to a folder whose earlier content gitlint cannot know",
			Help: "map a GitRepository to a clone that has its branch, tag or commit",
		}
	}
	return artifact.Foreign(artifact.InRepository(checkout.Tree, folder.Path)), checkout.Commit + " " + folder.Path, nil
}

func gitRequest(spec sourcev1.GitRepositorySpec) source.GitRequest {
	ref := spec.Reference
	if ref == nil || *ref == (sourcev1.GitRepositoryRef{}) {
		ref = &sourcev1.GitRepositoryRef{Branch: defaultBranch}
	}
	return source.GitRequest{
		URL: spec.URL, Submodules: spec.RecurseSubmodules,
		Branch: ref.Branch, Tag: ref.Tag, SemVer: ref.SemVer, Name: ref.Name, Commit: ref.Commit,
	}
}

// isUndeclaredHome recognises the source that Terraform or an operator made for this repository.
func (t *task) isUndeclaredHome(ref reference) bool {
	if !t.now.root.synthetic || ref.key.Kind != "GitRepository" && ref.key.Kind != "OCIRepository" {
		return false
	}
	return ref.key.Name == fluxNamespace && (ref.key.Namespace == fluxNamespace || t.entry.Fragment) ||
		ref.key.Kind == "GitRepository" && ref.wanted != "" && ref.wanted != "." && t.inRepository(ref.wanted) &&
			len(t.now.named(t.home).OfKind(model.SourceGroup, "GitRepository")) == 0
}

// sourceFailure points at the source where that is at fault, and else at the reference to it.
func sourceFailure(err error, object *model.Object, ref reference) error {
	failure := manifest.FailureOf(err)
	if failure.Holder() != nil {
		return failure
	}
	failure.Message = object.String() + ": " + failure.Message
	if failure.Unchecked || object.Owner == nil {
		return ref.blame(failure)
	}
	return failure.At(object, "spec", "ref")
}

// download gets a source's files, and an ID that is equal for equal files.
func (t *task) download(ctx context.Context, object *model.Object) (files *artifact.Artifact, id string, err error) {
	if err := needKnown(object, model.PathOf("spec", "url"), model.PathOf("spec", "ref")); err != nil {
		return nil, "", err
	}
	switch object.Kind {
	case "GitRepository":
		return t.checkOut(ctx, object)
	case "OCIRepository":
		archive, err := t.pull(ctx, object, model.PathOf("spec"))
		if err != nil {
			return nil, "", err
		}
		files, err := t.repo.artifacts.Get(archive.Digest, func() (*artifact.Artifact, error) {
			data, err := archive.Bytes(ctx)
			if err != nil {
				return nil, err
			}
			content, err := source.Unpack(data)
			return artifact.Foreign(content), err
		})
		return files, archive.Digest, err
	case "Bucket":
		return nil, "", needsMapping(object, "gitlint does not read buckets")
	default:
		at := model.PathOf("spec", "sourceRef", "kind")
		return nil, "", failAt(at, "a "+object.Kind+" has no files to build from", "").At(t.object)
	}
}

// pull downloads what an OCIRepository's spec picks, or a HelmRelease's template for one.
func (t *task) pull(ctx context.Context, holder *model.Object, at model.Path) (*source.Archive, error) {
	spec, err := decodeSpecAt[sourcev1.OCIRepositorySpec](holder, at)
	if err != nil {
		return nil, err
	}
	request := source.OCIRequest{URL: spec.URL, Insecure: spec.Insecure}
	if ref := spec.Reference; ref != nil {
		request.Tag, request.Digest = ref.Tag, ref.Digest
		request.SemVer, request.SemVerFilter = ref.SemVer, ref.SemverFilter
	}
	if spec.LayerSelector != nil {
		request.MediaType = spec.LayerSelector.MediaType
	} else if holder.Kind == "HelmRelease" {
		request.MediaType = chartLayer
	}
	return t.sources.OCI(ctx, request)
}

func (t *task) checkOut(ctx context.Context, object *model.Object) (files *artifact.Artifact, id string, err error) {
	spec, err := decodeSpec[sourcev1.GitRepositorySpec](object)
	if err != nil {
		return nil, "", err
	}
	request := gitRequest(spec)
	own, homeBranch, err := t.isThisRepository(spec.URL)
	if err != nil {
		return nil, "", err
	}
	branch := branchOf(model.Map(object.Manifest, "spec", "ref"))
	if own && !isPinned(object) && (branch == homeBranch || homeBranch == "" && (branch == "main" || branch == "master")) {
		files, id = t.repo.folder(t.entry.Base)
		return files, id, nil
	}
	if scheme, _, _ := strings.Cut(spec.URL, "://"); !own && !slices.Contains([]string{"http", "https", "ssh"}, scheme) {
		message := "the API server refuses " + object.String() + ": its URL must start with https://, http:// or ssh://"
		return nil, "", failAt(model.PathOf("spec", "url"), message, "").At(object)
	}
	var checkout *source.Checkout
	if own && t.repo.Revision != nil {
		checkout, err = t.repo.Revision(ctx, request)
	}
	if checkout == nil && err == nil {
		checkout, err = t.sources.Git(ctx, request)
	}
	if err != nil {
		return nil, "", err
	}
	return artifact.Foreign(checkout.Tree), fmt.Sprint(checkout.Commit, spec.RecurseSubmodules), nil
}

func branchOf(ref map[string]any) string {
	return strings.TrimPrefix(cmp.Or(model.Text(ref, "name"), model.Text(ref, "branch"), defaultBranch), "refs/heads/")
}

// isThisRepository also gives the branch that the entry point follows, if that is known.
func (t *task) isThisRepository(url string) (own bool, homeBranch string, err error) {
	var urls []string
	if t.repo.Remotes != nil {
		urls, err = t.repo.Remotes()
		if err != nil {
			return false, "", err
		}
	}
	root := t.now.root
	if root.syncURL != "" {
		urls, homeBranch = append(slices.Clip(urls), root.syncURL), root.syncBranch
	}
	for _, key := range root.homes {
		for _, home := range t.assume(t.entry.Name, func(d *draft) []*model.Object { return d.find(key) }) {
			if key.Kind == "GitRepository" {
				urls = append(slices.Clip(urls), model.Text(home.Manifest, "spec", "url"))
				homeBranch = branchOf(model.Map(home.Manifest, "spec", "ref"))
			}
		}
	}
	own = slices.ContainsFunc(urls, func(known string) bool { return git.RepositoryID(known) == git.RepositoryID(url) })
	return own, homeBranch, nil
}
