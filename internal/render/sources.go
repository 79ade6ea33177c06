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

// sourceReader gets the files of the sources that one owner names.
type sourceReader struct {
	client *source.Client
	in     *lookup
	out    *result
}

// reference is a field that names a source.
type reference struct {
	key    cluster.ID
	holder *model.Object
	path   model.Path
	// wanted is the path that will be read from the source, if there is one.
	wanted string
	depth  int
}

func sourceKey(holder *model.Object, at model.Path) cluster.ID {
	fields, _ := at.Get(holder.Manifest)
	return cluster.ID{
		Group: model.SourceGroup, Kind: model.Text(fields, "kind"),
		Namespace: cmp.Or(model.Text(fields, "namespace"), holder.Namespace), Name: model.Text(fields, "name"),
	}
}

func referenceAt(holder *model.Object, at model.Path) reference {
	return reference{key: sourceKey(holder, at), holder: holder, path: at}
}

// declaration finds a source, and gives nil where Git does not hold it.
func (s sourceReader) declaration(ref reference) (*model.Object, error) {
	if ref.key.Name == "" || ref.key.Kind == "" {
		failure := &manifest.Failure{Unchecked: s.in.entry.Fragment, Message: ref.path.String() + " needs a kind and a name"}
		return nil, failure.At(ref.holder, ref.path...)
	}
	patience := waitForSource
	if s.isMapped(ref) || s.in.root.isHome(ref.key) {
		patience = neverWait // It is known without its declaration.
	}
	object, err := s.in.find(patience, ref.key)
	// A placeholder may be part of the source's own name as well.
	if unknown := needKnown(ref.holder, ref.path); unknown != nil && object == nil && err == nil && !s.isMapped(ref) {
		return nil, unknown
	}
	if ref.depth == 0 && s.out.owner.Source == nil {
		s.out.owner.Source = object
	}
	if object != nil {
		s.out.inherit(object)
	}
	return object, err
}

// required is declaration for a source that must be in Git.
func (s sourceReader) required(ref reference) (*model.Object, error) {
	object, err := s.declaration(ref)
	if err == nil && object == nil {
		return nil, ref.missing()
	}
	return object, err
}

// isMapped reports whether the config gives a folder for the source.
func (s sourceReader) isMapped(ref reference) bool {
	_, mapped := s.in.repo.Folders[ref.key.Ref().ID()]
	return mapped
}

func (ref reference) missing() error {
	return &missingSource{key: ref.key, holder: ref.holder, path: ref.path.With("name")}
}

func (s sourceReader) artifact(ctx context.Context, ref reference) (*artifact.Artifact, error) {
	if ref.depth > maxSourceDepth {
		return nil, (&manifest.Failure{Message: "its sources include each other in a cycle"}).At(ref.holder, ref.path...)
	}
	s.out.sourcesRead++
	if s.out.sourcesRead > maxSourcesRead {
		return nil, &model.LimitError{What: "the number of sources that its source is made of", Limit: "1,000"}
	}
	folder, mapped := s.in.repo.Folders[ref.key.Ref().ID()]
	if ref.key.Kind == "ExternalArtifact" && !mapped {
		return s.generated(ctx, ref)
	}
	object, err := s.declaration(ref)
	if err != nil {
		return nil, err
	}
	if err := s.sourceFails(ref, checkRef(object)); err != nil {
		return nil, err
	}
	var files *artifact.Artifact
	var id string
	switch {
	case s.in.repo.hasTenantsURL(object) && !s.in.repo.isTenants(folder) && ref.key != s.in.root.homes[0]:
		files, id = s.in.repo.folder(".")
	case mapped && folder.Revision != nil:
		files, id, err = mappedRevision(ctx, folder, object)
		if err != nil {
			return nil, manifest.FailureOf(err).At(ref.holder, ref.path.With("name")...)
		}
	case mapped && folder.Outside != nil:
		files, id = artifact.Foreign(artifact.InRepository(folder.Outside, folder.Path)), "beside "+ref.key.Ref().ID()
	case mapped:
		files, id = s.in.repo.folder(folder.Path)
	case s.in.root.isHome(ref.key) || object == nil && s.isUndeclaredHome(ref):
		files, id = s.workTree()
	case object == nil:
		return nil, ref.missing()
	default:
		files, id, err = s.download(ctx, object)
		if err != nil {
			return nil, sourceFailure(err, object, ref)
		}
	}
	files, err = s.packaged(ctx, files, id, object, ref)
	if err != nil {
		return nil, err
	}
	return s.withoutSubmodules(files, object, ref)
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
	request := source.GitRequest{URL: spec.URL, Submodules: spec.RecurseSubmodules}
	if ref := spec.Reference; ref != nil {
		request.Branch, request.Tag, request.SemVer, request.Name, request.Commit = ref.Branch, ref.Tag, ref.SemVer, ref.Name, ref.Commit
	}
	if request == (source.GitRequest{URL: spec.URL, Submodules: spec.RecurseSubmodules}) {
		request.Branch = defaultBranch
	}
	return request
}

func (s sourceReader) workTree() (files *artifact.Artifact, id string) {
	return s.in.repo.folder(s.in.entry.Base)
}

// isUndeclaredHome recognises the source that Terraform or an operator made for this repository.
func (s sourceReader) isUndeclaredHome(ref reference) bool {
	if !s.in.root.synthetic || ref.key.Kind != "GitRepository" && ref.key.Kind != "OCIRepository" {
		return false
	}
	return ref.key.Name == fluxNamespace && (ref.key.Namespace == fluxNamespace || s.in.entry.Fragment) ||
		ref.key.Kind == "GitRepository" && ref.wanted != "" && ref.wanted != "." &&
			inRepository(s.in.repo, s.in.entry, ref.wanted) &&
			len(s.in.now.named(s.in.home).OfKind(model.SourceGroup, "GitRepository")) == 0
}

// sourceFailure points at the source where that is at fault, and else at the reference to it.
func sourceFailure(err error, object *model.Object, ref reference) error {
	failure := *manifest.FailureOf(err)
	if failure.Holder() != nil {
		return &failure
	}
	failure.Message = object.String() + ": " + failure.Message
	if failure.Unchecked || object.Owner == nil {
		return failure.At(ref.holder, ref.path.With("name")...)
	}
	return failure.At(object, "spec", "ref")
}

// download gets a source's files, and an ID that is equal for equal files.
func (s sourceReader) download(ctx context.Context, object *model.Object) (files *artifact.Artifact, id string, err error) {
	if err := needKnown(object, model.PathOf("spec", "url"), model.PathOf("spec", "ref")); err != nil {
		return nil, "", err
	}
	switch object.Kind {
	case "GitRepository":
		return s.checkOut(ctx, object)
	case "OCIRepository":
		archive, err := s.pull(ctx, object, model.PathOf("spec"))
		if err != nil {
			return nil, "", err
		}
		files, err := s.in.repo.artifacts.Get(archive.Digest, func() (*artifact.Artifact, error) {
			data, err := archive.Bytes(ctx)
			if err != nil {
				return nil, err
			}
			content, err := source.Unpack(data)
			return artifact.Foreign(content), err
		})
		return files, archive.Digest, err
	case "Bucket":
		return nil, "", &manifest.Failure{
			Unchecked: true, Cause: "source " + object.ID(), Message: "gitlint does not read buckets",
			Help: fmt.Sprintf("map it to a folder in .gitlint.yaml: sources: {%s: FOLDER}", object.ID()),
		}
	default:
		return nil, "", (&manifest.Failure{
			Message: "a " + object.Kind + " has no files to build from",
		}).At(s.in.object, "spec", "sourceRef", "kind")
	}
}

// pull downloads what an OCIRepository's spec picks, or a HelmRelease's template for one.
func (s sourceReader) pull(ctx context.Context, holder *model.Object, at model.Path) (*source.Archive, error) {
	spec, err := decodeSpecAt[sourcev1.OCIRepositorySpec](holder, at)
	if err != nil {
		return nil, err
	}
	request := source.OCIRequest{URL: spec.URL, Insecure: spec.Insecure}
	if ref := spec.Reference; ref != nil {
		request.Tag, request.SemVer, request.SemVerFilter, request.Digest = ref.Tag, ref.SemVer, ref.SemverFilter, ref.Digest
	}
	if spec.LayerSelector != nil {
		request.MediaType = spec.LayerSelector.MediaType
	} else if holder.Kind == "HelmRelease" {
		request.MediaType = chartLayer
	}
	return s.client.OCI(ctx, request)
}

func (s sourceReader) checkOut(ctx context.Context, object *model.Object) (files *artifact.Artifact, id string, err error) {
	spec, err := decodeSpec[sourcev1.GitRepositorySpec](object)
	if err != nil {
		return nil, "", err
	}
	request := gitRequest(spec)
	own, homeBranch, err := s.isThisRepository(spec.URL)
	if err != nil {
		return nil, "", err
	}
	branch := branchOf(model.Map(object.Manifest, "spec", "ref"))
	if own && !isPinned(object) && (branch == homeBranch || homeBranch == "" && (branch == "main" || branch == "master")) {
		files, id = s.workTree()
		return files, id, nil
	}
	if scheme, _, _ := strings.Cut(spec.URL, "://"); !own && !slices.Contains([]string{"http", "https", "ssh"}, scheme) {
		failure := &manifest.Failure{
			Message: "the API server refuses " + object.String() + ": its URL must start with https://, http:// or ssh://",
		}
		return nil, "", failure.At(object, "spec", "url")
	}
	var checkout *source.Checkout
	if own && s.in.repo.Revision != nil {
		checkout, err = s.in.repo.Revision(ctx, request)
	}
	if checkout == nil && err == nil {
		checkout, err = s.client.Git(ctx, request)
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
func (s sourceReader) isThisRepository(url string) (own bool, homeBranch string, err error) {
	var urls []string
	if s.in.repo.Remotes != nil {
		urls, err = s.in.repo.Remotes()
		if err != nil {
			return false, "", err
		}
	}
	root := s.in.root
	if root.syncURL != "" {
		urls, homeBranch = append(slices.Clip(urls), root.syncURL), root.syncBranch
	}
	for _, key := range root.homes {
		for _, home := range s.in.assume(s.in.entry.Name, func(d *draft) []*model.Object { return d.find(key) }) {
			if key.Kind == "GitRepository" {
				urls, homeBranch = append(slices.Clip(urls),
					model.Text(home.Manifest, "spec", "url")), branchOf(model.Map(home.Manifest, "spec", "ref"))
			}
		}
	}
	return slices.ContainsFunc(urls, func(known string) bool { return git.RepositoryID(known) == git.RepositoryID(url) }), homeBranch, nil
}
