package render

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/source"
	"github.com/gitlint/gitlint/internal/tree"
)

// Flux shortens digests and revisions to this length in a chart's version.
const suffixLength = 12

// pickChart fills in the request's chart, its values files and the suffix of its version.
func (t *task) pickChart(ctx context.Context, spec helmv2.HelmReleaseSpec, request *helm.Request) error {
	chart, ref := &t.owner.Release.Chart, referenceAt(t.object, model.PathOf("spec", "chartRef"))
	chart.PickedAt = model.Place{Object: t.object, Path: ref.path.With("name")}
	var err error
	switch {
	case (spec.Chart == nil) == (spec.ChartRef == nil):
		return &manifest.Failure{Path: model.PathOf("spec"), Unchecked: t.Fragment, Message: "it needs either spec.chart or spec.chartRef"}
	case spec.Chart != nil:
		err = t.chartFromSpec(ctx, t.object, model.PathOf("spec", "chart", "spec"), request)
	case ref.key.kind == "HelmChart":
		err = t.chartFromHelmChart(ctx, ref, request)
	default:
		err = t.chartFromArtifact(ctx, ref, request)
	}
	if err != nil {
		return err
	}
	parts := []string{request.Chart.Digest}
	for _, file := range request.ValuesFiles {
		parts = append(parts, file.Name, string(file.Data))
	}
	chart.Digest, chart.Dir = cache.KeyOf(parts...).String(), request.Chart.Folders[""]
	t.owner.Files = append(t.owner.Files, request.Chart.Files...)
	return nil
}

func (t *task) chartFromHelmChart(ctx context.Context, ref reference, request *helm.Request) error {
	helmChart, err := t.declaration(ref)
	if err != nil {
		return err
	}
	if helmChart == nil {
		return ref.missing()
	}
	if _, err := decodeSpec[sourcev1.HelmChartSpec](helmChart); err != nil {
		return err
	}
	t.owner.Source = nil
	return t.chartFromSpec(ctx, helmChart, model.PathOf("spec"), request)
}

// chartFromSpec reads a HelmChart's spec, or the template for one in a HelmRelease.
func (t *task) chartFromSpec(ctx context.Context, holder *model.Object, at model.Path, request *helm.Request) error {
	spec, _ := at.Get(holder.Manifest)
	name, chart, ref := model.Text(spec, "chart"), &t.owner.Release.Chart, referenceAt(holder, at.With("sourceRef"))
	t.recipe.chartSpec = model.Place{Object: holder, Path: at}
	chart.Name, chart.PickedAt = name, model.Place{Object: holder, Path: at.With("chart")}
	if err := needKnown(holder, at.With("chart"), at.With("version"), at.With("valuesFiles")); err != nil {
		return err
	}
	request.ValuesFiles = valuesFiles(spec)
	if len(request.ValuesFiles) > 0 {
		request.VersionSuffix = "1" // Flux appends the HelmChart's generation, which Git cannot tell.
	}
	if _, mapped := t.repo.Folders[ref.key.ref().ID()]; ref.key.kind == "HelmRepository" && !mapped {
		if chart.Wanted = cmp.Or(model.Text(spec, "version"), "*"); model.Field(spec, "version") != nil {
			chart.PickedAt.Path = at.With("version")
		}
		chart.Floating = !isExactVersion(chart.Wanted)
		return t.chartFromRepository(ctx, ref, request)
	}
	chart.Name, ref.wanted = path.Base(name), tree.Clean(name)
	chart.Revisioned, chart.StrategyAt = model.Text(spec, "reconcileStrategy") == sourcev1.ReconcileStrategyRevision, model.Place{Object: holder, Path: at.With("reconcileStrategy")}
	files, err := t.artifact(ctx, ref)
	if err != nil {
		return err
	}
	if request.Chart, err = t.chartIn(ctx, files, ref.wanted); err != nil {
		return err
	}
	if chart.Revisioned {
		// The revision is that of a commit to come. This stands in for it, and changes with the chart.
		request.VersionSuffix = strings.TrimSuffix(request.Chart.Digest[:suffixLength]+"."+request.VersionSuffix, ".")
	}
	if ref.key.kind == "HelmRepository" {
		return nil
	}
	return t.readValuesFiles(files, request.ValuesFiles)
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
func (t *task) readValuesFiles(from *artifact.Artifact, files []helm.ValuesFile) error {
	var layers []model.ValuesLayer
	for i := range files {
		name := tree.Clean(files[i].Name)
		data, err := from.Read(name)
		if err != nil && !(files[i].Optional && errors.Is(err, fs.ErrNotExist)) { //nolint:staticcheck // This reads as the rule does.
			failure := manifest.FailureOf(err)
			if errors.Is(err, fs.ErrNotExist) {
				failure.Message, failure.Help = "the values file "+name+" does not exist", "with a Git or Bucket source, the path starts at the source's root"
			}
			return failure.At(t.recipe.chartSpec.Object, t.recipe.chartSpec.Path.With("valuesFiles", i)...)
		}
		files[i].Outside, files[i].Data = true, data
		if origin := from.Origin(name); err == nil && origin != "" {
			t.owner.Files = append(t.owner.Files, origin)
			values, failure := readValues(data)
			if failure != nil {
				failure.File, failure.Message = origin, "the values file is not valid: "+failure.Message
				return failure
			}
			layers = append(layers, model.ValuesLayer{File: origin, Text: string(data), Values: values})
		}
	}
	t.owner.Release.Layers = append(layers, t.owner.Release.Layers...)
	return nil
}

func (t *task) chartIn(ctx context.Context, files *artifact.Artifact, name string) (*helm.Chart, error) {
	chart, err := t.repo.charts.get(chartKey{files, name}, func() (*helm.Chart, error) { return helm.FromSource(ctx, files, name, t.sources.Chart) })
	if err != nil {
		if origin := files.Origin(name); origin != "" {
			t.owner.Files = append(t.owner.Files, origin)
		}
		at := t.owner.Release.Chart.PickedAt
		return nil, manifest.FailureOf(err).At(at.Object, at.Path...)
	}
	return chart, nil
}

func (t *task) chartFromRepository(ctx context.Context, ref reference, request *helm.Request) error {
	repository, err := t.declaration(ref)
	if err != nil {
		return err
	}
	if repository == nil {
		return ref.missing()
	}
	spec, err := decodeSpec[sourcev1.HelmRepositorySpec](repository)
	if err == nil {
		err = needKnown(repository, model.PathOf("spec", "url"))
	}
	if err != nil {
		return err
	}
	chart, isOCI := &t.owner.Release.Chart, spec.Type == sourcev1.HelmRepositoryTypeOCI
	if strings.HasPrefix(spec.URL, "oci://") != isOCI && !t.Fragment {
		failure := &manifest.Failure{Message: repository.String() + " must have both `type: oci` and an oci:// URL, or neither"}
		return failure.At(repository, "spec", "url")
	}
	archive, err := t.sources.Chart(ctx, source.ChartRequest{URL: spec.URL, OCI: isOCI, Insecure: spec.Insecure, Name: chart.Name, Version: chart.Wanted})
	if err != nil {
		return manifest.FailureOf(err).At(chart.PickedAt.Object, chart.PickedAt.Path...)
	}
	chart.Version, request.Chart = archive.Version, helm.FromArchive(archive.Digest, archive.Bytes)
	return nil
}

// chartFromArtifact is for a chartRef to an OCIRepository or an ExternalArtifact.
func (t *task) chartFromArtifact(ctx context.Context, ref reference, request *helm.Request) error {
	var digest string
	var err error
	if _, mapped := t.repo.Folders[ref.key.ref().ID()]; ref.key.kind == "OCIRepository" && !mapped {
		digest, err = t.chartFromRegistry(ctx, ref, request)
	} else if request.Chart, err = t.chartAtTop(ctx, ref); err == nil {
		digest = request.Chart.Digest
	}
	if err == nil && !t.flux.Gates["DisableChartDigestTracking"] {
		request.VersionSuffix = digest[:min(suffixLength, len(digest))]
	}
	return err
}

func (t *task) chartFromRegistry(ctx context.Context, ref reference, request *helm.Request) (digest string, err error) {
	repository, err := t.declaration(ref)
	if err != nil {
		return "", err
	}
	if repository == nil {
		return "", ref.missing()
	}
	chart, picks := &t.owner.Release.Chart, model.Map(repository.Manifest, "spec", "ref")
	chart.Name, chart.Wanted = path.Base(model.Text(repository.Manifest, "spec", "url")), "latest"
	for _, field := range []string{"tag", "semver", "digest"} {
		if wanted := model.Text(picks, field); wanted != "" {
			if chart.Wanted = wanted; repository.Owner != nil {
				chart.PickedAt = model.Place{Object: repository, Path: model.PathOf("spec", "ref", field)}
			}
		}
	}
	chart.Floating = picks["digest"] == nil && !isExactVersion(strings.Replace(chart.Wanted, "_", "+", 1))
	if err := needKnown(repository, model.PathOf("spec", "url"), model.PathOf("spec", "ref")); err != nil {
		return "", err
	}
	archive, err := t.pull(ctx, repository)
	if err != nil {
		return "", manifest.FailureOf(err).At(chart.PickedAt.Object, chart.PickedAt.Path...)
	}
	request.Chart, request.Tag = helm.FromArchive(archive.Digest, archive.Bytes), archive.Version
	return strings.TrimPrefix(archive.ManifestDigest, "sha256:"), nil
}

// chartAtTop finds the chart of an artifact that holds nothing else: at its top, or in its one folder.
func (t *task) chartAtTop(ctx context.Context, ref reference) (*helm.Chart, error) {
	files, err := t.artifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	entries, err := files.List(".")
	if err != nil {
		return nil, err
	}
	name := "."
	if len(entries) == 1 && (entries[0].IsDir || path.Ext(entries[0].Name) == ".tgz") {
		name = entries[0].Name
	}
	return t.chartIn(ctx, files, name)
}
