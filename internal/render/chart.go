package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Flux shortens digests and revisions to this length in a chart's version.
const suffixLength = 12

// remoteChartName is what source-controller takes from a HelmRepository.
var remoteChartName = regexp.MustCompile(`^([-a-z0-9]+/?\.?)+$`)

// pickChart fills in the request's chart, its values files and the suffix of its version.
func (r *releaseTask) pickChart(ctx context.Context) error {
	spec, chart, ref := r.declared.Spec, &r.release.Chart, referenceAt(r.object, model.PathOf("spec", "chartRef"))
	chart.PickedAt = model.Place{Object: r.object, Path: ref.path.With("name")}
	var err error
	switch {
	case (spec.Chart == nil) == (spec.ChartRef == nil):
		return &manifest.Failure{
			Path: model.PathOf("spec"), Unchecked: r.entry.Fragment,
			Message: "it needs either spec.chart or spec.chartRef",
		}
	case model.Text(r.object.Manifest, "spec", "chart", "kind") == "OCIRepository":
		err = r.fromOCITemplate(ctx)
	case spec.Chart != nil:
		err = r.fromSpec(ctx, r.object, model.PathOf("spec", "chart", "spec"))
	case ref.key.Kind == "HelmChart":
		err = r.fromHelmChart(ctx, ref)
	default:
		err = r.fromChartRef(ctx, ref)
	}
	if err != nil {
		return err
	}
	parts := []string{r.request.Chart.Digest}
	for _, file := range r.request.ValuesFiles {
		parts = append(parts, file.Name, string(file.Data))
	}
	chart.Digest, chart.Dir = cache.KeyOf(parts...).String(), r.request.Chart.Folders[""]
	r.noteFiles(r.request.Chart.Files...)
	return nil
}

// blameChart places an error at the field that picks the chart, unless it has a place already.
func (r *releaseTask) blameChart(err error) *manifest.Failure {
	at := r.release.Chart.PickedAt
	return manifest.FailureOf(err).At(at.Object, at.Path...)
}

func (r *releaseTask) fromHelmChart(ctx context.Context, ref reference) error {
	helmChart, err := r.required(ref)
	if err != nil {
		return err
	}
	if _, err := decodeSpec[sourcev1.HelmChartSpec](helmChart); err != nil {
		return err
	}
	r.owner.Source = nil
	return r.fromSpec(ctx, helmChart, model.PathOf("spec"))
}

// fromSpec reads a HelmChart's spec, or the template for one in a HelmRelease.
func (r *releaseTask) fromSpec(ctx context.Context, holder *model.Object, at model.Path) error {
	spec, _ := at.Get(holder.Manifest)
	name, chart, ref := model.Text(spec, "chart"), &r.release.Chart, referenceAt(holder, at.With("sourceRef"))
	r.chartSpec = model.Place{Object: holder, Path: at}
	chart.Name, chart.PickedAt = name, model.Place{Object: holder, Path: at.With("chart")}
	if err := needKnown(holder, at.With("chart"), at.With("version"), at.With("valuesFiles")); err != nil {
		return err
	}
	r.request.ValuesFiles = valuesFiles(spec)
	if len(r.request.ValuesFiles) > 0 {
		r.request.VersionSuffix = "1" // Flux appends the HelmChart's generation, which Git cannot tell.
	}
	dir, isFolder := name, true
	if ref.key.Kind == "HelmRepository" {
		var err error
		if dir, isFolder, err = r.mappedChart(ref, name); err != nil {
			return err
		}
	}
	if !isFolder {
		chart.Wanted = cmp.Or(model.Text(spec, "version"), "*")
		if model.Field(spec, "version") != nil {
			chart.PickedAt.Path = at.With("version")
		}
		if !remoteChartName.MatchString(name) {
			failure := &manifest.Failure{
				Message:   fmt.Sprintf("source-controller refuses the chart name %q", name),
				Unchecked: name == "" && r.entry.Fragment,
				Help:      "from a HelmRepository, a name may have only lower-case letters, digits, dashes, dots and slashes",
			}
			return failure.At(holder, at.With("chart")...)
		}
		chart.Floating = !isExactVersion(chart.Wanted)
		return r.fromRepository(ctx, ref)
	}
	if strings.HasPrefix(name, "/") && ref.key.Kind != "HelmRepository" {
		return r.blameChart(failAt(nil,
			"source-controller refuses a chart's path that starts with a slash", "write ."+name))
	}
	chart.Name, ref.wanted = path.Base(name), tree.Clean(dir)
	chart.Revisioned = model.Text(spec, "reconcileStrategy") == sourcev1.ReconcileStrategyRevision
	chart.StrategyAt = model.Place{Object: holder, Path: at.With("reconcileStrategy")}
	files, err := r.artifact(ctx, ref)
	if err != nil {
		return err
	}
	if err := r.loadChart(ctx, files, ref.wanted, r.sources.Chart); err != nil {
		return err
	}
	if chart.Revisioned {
		// The revision is that of a commit to come. This takes its place, and changes with the chart.
		revision := r.request.Chart.Digest[:suffixLength]
		r.request.VersionSuffix = strings.TrimSuffix(revision+"."+r.request.VersionSuffix, ".")
	}
	if ref.key.Kind == "HelmRepository" {
		return nil
	}
	return r.readValuesFiles(files)
}

func isExactVersion(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(strings.TrimPrefix(version, "="), "v"))
	return err == nil
}

func valuesFiles(spec any) []helm.ValuesFile {
	var files []helm.ValuesFile
	optional := model.Field(spec, "ignoreMissingValuesFiles") == true
	if beta := model.Text(spec, "valuesFile"); beta != "" {
		files = append(files, helm.ValuesFile{Name: beta, Optional: optional})
	}
	for _, name := range model.List(spec, "valuesFiles") {
		files = append(files, helm.ValuesFile{Name: model.Text(name), Optional: optional})
	}
	return files
}

// readValuesFiles reads the entries of valuesFiles that start at the source's root.
func (r *releaseTask) readValuesFiles(from *artifact.Artifact) error {
	files := r.request.ValuesFiles
	var layers []model.ValuesLayer
	for i := range files {
		name := tree.Clean(files[i].Name)
		data, err := from.Read(name)
		if missing := errors.Is(err, fs.ErrNotExist); err != nil && (!missing || !files[i].Optional) {
			failure := manifest.FailureOf(err)
			if missing {
				failure.Message = "the values file " + name + " does not exist"
				failure.Help = "with a Git or Bucket source, the path starts at the source's root"
			}
			return failure.At(r.chartSpec.Object, r.chartSpec.Path.With("valuesFiles", i)...)
		}
		files[i].Outside, files[i].Data = true, data
		if origin := from.Origin(name); err == nil && origin != "" {
			r.noteFiles(origin)
			values, failure := helm.ReadValues(data)
			if failure != nil {
				failure.File, failure.Message = origin, "the values file is not valid: "+failure.Message
				return failure
			}
			layers = append(layers, model.ValuesLayer{File: origin, Text: string(data), Values: values})
		}
	}
	r.release.Layers = append(layers, r.release.Layers...)
	return nil
}

func (r *releaseTask) loadChart(
	ctx context.Context, files *artifact.Artifact, name string, download helm.Downloader,
) error {
	chart, err := r.repo.charts.Get(pathIn{files, name}, func() (*helm.Chart, error) {
		return helm.FromSource(ctx, files, name, download)
	})
	if err != nil {
		r.noteFiles(files.Origin(name))
		return r.blameChart(err)
	}
	r.request.Chart = chart
	return nil
}

var (
	errNotSurveyed = &manifest.Failure{Unchecked: true, Message: "the survey of the fleet leaves it out"}
	errNotNeeded   = &manifest.Failure{Unchecked: true, Message: "the question does not need its chart"}
)

// mayDownload stands before the download of a chart. A survey gets only those whose release names the tenant, since
// no other is likely to make a source for it.
func (r *releaseTask) mayDownload() error {
	if r.entry.Survey {
		text := strings.ToLower(fmt.Sprint(r.object.Name, r.release.Values))
		if !model.Mentions(text, r.repo.Tenant.Names...) {
			return errNotSurveyed
		}
	}
	if needs := r.entry.NeedsChart; needs != nil && !needs(r.object.Name) {
		return errNotNeeded
	}
	return nil
}

func (r *releaseTask) fromRepository(ctx context.Context, ref reference) error {
	repository, err := r.required(ref)
	if err := cmp.Or(err, r.mayDownload()); err != nil {
		return err
	}
	spec, err := decodeSpec[sourcev1.HelmRepositorySpec](repository)
	if err == nil {
		err = needKnown(repository, model.PathOf("spec", "url"))
	}
	if err != nil {
		return err
	}
	chart, isOCI := &r.release.Chart, spec.Type == sourcev1.HelmRepositoryTypeOCI
	if strings.HasPrefix(spec.URL, "oci://") != isOCI && !r.entry.Fragment {
		message := repository.String() + " must have both `type: oci` and an oci:// URL, or neither"
		return failAt(model.PathOf("spec", "url"), message, "").At(repository)
	}
	archive, err := r.sources.Chart(ctx, source.ChartRequest{
		URL: spec.URL, OCI: isOCI, Insecure: spec.Insecure, Name: chart.Name, Version: chart.Wanted,
	})
	if err != nil {
		return r.blameChart(err)
	}
	chart.Version, r.request.Chart = archive.Version, helm.FromArchive(archive.Digest, archive.Bytes)
	return nil
}

// fromOCITemplate is for a spec.chart from which helm-controller makes an OCIRepository.
func (r *releaseTask) fromOCITemplate(ctx context.Context) error {
	release, at := r.object, model.PathOf("spec", "chart", "spec")
	if r.flux.Origin != model.Assumed && !fluxapi.Has(r.flux.Version, fluxapi.OCIChartTemplate) {
		return failAt(model.PathOf("spec", "chart", "kind"),
			"spec.chart.kind comes with Flux 2.10, and the cluster runs "+r.flux.Text,
			"upgrade Flux first, or declare the OCIRepository and name it in spec.chartRef")
	}
	r.release.Chart.PickedAt.Path = at.With("url")
	if model.Text(release.Manifest, "spec", "chart", "spec", "url") == "" {
		return &manifest.Failure{
			Path: at.With("url"), Unchecked: r.entry.Fragment, Message: "a chart of kind OCIRepository needs a url",
		}
	}
	made := reference{holder: release, path: at, key: cluster.ID{
		Group: model.SourceGroup, Kind: "OCIRepository",
		Namespace: release.Namespace, Name: release.Namespace + "-" + release.Name,
	}}
	if r.isMapped(made) {
		return r.fromArtifact(ctx, made)
	}
	return r.fromRegistry(ctx, release, at)
}

// fromChartRef is for an OCIRepository or an ExternalArtifact.
func (r *releaseTask) fromChartRef(ctx context.Context, ref reference) error {
	if ref.key.Kind != "OCIRepository" || r.isMapped(ref) {
		return r.fromArtifact(ctx, ref)
	}
	repository, err := r.required(ref)
	if err != nil {
		return err
	}
	return r.fromRegistry(ctx, repository, model.PathOf("spec"))
}

// trackDigest appends an artifact's digest to the chart's version, as helm-controller does.
func (r *releaseTask) trackDigest(digest string) {
	if !r.flux.Gates["DisableChartDigestTracking"] {
		r.request.VersionSuffix = digest[:min(suffixLength, len(digest))]
	}
}

// fromRegistry reads an OCIRepository's spec, or the template for one in a HelmRelease.
func (r *releaseTask) fromRegistry(ctx context.Context, holder *model.Object, at model.Path) error {
	spec, _ := at.Get(holder.Manifest)
	chart, picks := &r.release.Chart, model.Map(spec, "ref")
	chart.Name, chart.Wanted = path.Base(model.Text(spec, "url")), "latest"
	for _, field := range []string{"tag", "semver", "digest"} {
		if wanted := model.Text(picks, field); wanted != "" {
			chart.Wanted = wanted
			if holder.Owner != nil {
				chart.PickedAt = model.Place{Object: holder, Path: at.With("ref", field)}
			}
		}
	}
	chart.Floating = picks["digest"] == nil && !isExactVersion(strings.Replace(chart.Wanted, "_", "+", 1))
	if err := cmp.Or(needKnown(holder, at.With("url"), at.With("ref")), r.mayDownload()); err != nil {
		return err
	}
	archive, err := r.pull(ctx, holder, at)
	if err != nil {
		return r.blameChart(err)
	}
	r.request.Chart, r.request.Tag = helm.FromArchive(archive.Digest, archive.Bytes), archive.Version
	copiesByDefault := holder == r.object && model.Field(spec, "layerSelector") == nil
	if !copiesByDefault && model.Text(spec, "layerSelector", "operation") != sourcev1.OCILayerCopy {
		r.request.Chart = helm.FromLayer(archive.Digest, archive.Bytes, model.Text(spec, "ignore"))
	}
	r.trackDigest(strings.TrimPrefix(archive.ManifestDigest, "sha256:"))
	return nil
}

// fromArtifact finds the chart of an artifact that holds nothing else.
func (r *releaseTask) fromArtifact(ctx context.Context, ref reference) error {
	files, err := r.artifact(ctx, ref)
	if err != nil {
		return err
	}
	top, err := files.List(".")
	// A folder of the config stands for the packaged chart, so it may be the chart or hold it.
	switch {
	case err != nil:
	case !r.isMapped(ref):
		err = r.loadPackage(ctx, ref, files, top)
	case len(top) == 1 && (top[0].IsDir || path.Ext(top[0].Name) == ".tgz"):
		err = r.loadChart(ctx, files, top[0].Name, r.sources.Chart)
	default:
		err = r.loadChart(ctx, files, ".", r.sources.Chart)
	}
	if err == nil {
		r.trackDigest(r.request.Chart.Digest)
	}
	return err
}

// loadPackage reads an artifact as helm-controller does: as a packaged chart. Helm drops the first
// folder of each name, and nothing downloads dependencies.
func (r *releaseTask) loadPackage(
	ctx context.Context, ref reference, files *artifact.Artifact, top []tree.Entry,
) error {
	if at := slices.IndexFunc(top, func(entry tree.Entry) bool { return !entry.IsDir }); at >= 0 {
		return ref.blame(failAt(nil,
			fmt.Sprintf("helm-controller loads %s as a packaged chart, which may not have %s at its top",
				ref.key, top[at].Name),
			"put the chart's files in one folder of the artifact, as with `to: \"@artifact/chart/\"`"))
	}
	if len(top) == 1 {
		return r.loadChart(ctx, files, top[0].Name, nil)
	}
	var copies []artifact.Copy
	for _, folder := range top {
		copies = append(copies, artifact.Copy{From: "@package/" + folder.Name + "/**", To: "@artifact/"})
	}
	merged, err := artifact.Generate(copies, func(string) (*artifact.Artifact, error) { return files, nil })
	if err != nil {
		return err
	}
	return r.loadChart(ctx, merged, ".", nil)
}
