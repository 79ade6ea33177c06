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
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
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

// chartPicker fills in a request's chart, its values files and the suffix of its version.
type chartPicker struct {
	in      *lookup
	out     *result
	sources sourceReader
	flux    model.Flux
	request *helm.Request
}

func (c chartPicker) pick(ctx context.Context, spec helmv2.HelmReleaseSpec) error {
	chart, ref := &c.out.owner.Release.Chart, referenceAt(c.in.object, model.PathOf("spec", "chartRef"))
	chart.PickedAt = model.Place{Object: c.in.object, Path: ref.path.With("name")}
	var err error
	switch {
	case (spec.Chart == nil) == (spec.ChartRef == nil):
		return &manifest.Failure{
			Path: model.PathOf("spec"), Unchecked: c.in.entry.Fragment,
			Message: "it needs either spec.chart or spec.chartRef",
		}
	case model.Text(c.in.object.Manifest, "spec", "chart", "kind") == "OCIRepository":
		err = c.fromOCITemplate(ctx)
	case spec.Chart != nil:
		err = c.fromSpec(ctx, c.in.object, model.PathOf("spec", "chart", "spec"))
	case ref.key.Kind == "HelmChart":
		err = c.fromHelmChart(ctx, ref)
	default:
		err = c.fromArtifact(ctx, ref, c.fromOCIRepository)
	}
	if err != nil {
		return err
	}
	parts := []string{c.request.Chart.Digest}
	for _, file := range c.request.ValuesFiles {
		parts = append(parts, file.Name, string(file.Data))
	}
	chart.Digest, chart.Dir = cache.KeyOf(parts...).String(), c.request.Chart.Folders[""]
	c.out.owner.Files = append(c.out.owner.Files, c.request.Chart.Files...)
	return nil
}

func (c chartPicker) fromHelmChart(ctx context.Context, ref reference) error {
	helmChart, err := c.sources.required(ref)
	if err != nil {
		return err
	}
	if _, err := decodeSpec[sourcev1.HelmChartSpec](helmChart); err != nil {
		return err
	}
	c.out.owner.Source = nil
	return c.fromSpec(ctx, helmChart, model.PathOf("spec"))
}

// fromSpec reads a HelmChart's spec, or the template for one in a HelmRelease.
func (c chartPicker) fromSpec(ctx context.Context, holder *model.Object, at model.Path) error {
	spec, _ := at.Get(holder.Manifest)
	name, chart, ref := model.Text(spec, "chart"), &c.out.owner.Release.Chart, referenceAt(holder, at.With("sourceRef"))
	c.out.recipe.chartSpec = model.Place{Object: holder, Path: at}
	chart.Name, chart.PickedAt = name, model.Place{Object: holder, Path: at.With("chart")}
	if err := needKnown(holder, at.With("chart"), at.With("version"), at.With("valuesFiles")); err != nil {
		return err
	}
	c.request.ValuesFiles = valuesFiles(spec)
	if len(c.request.ValuesFiles) > 0 {
		c.request.VersionSuffix = "1" // Flux appends the HelmChart's generation, which Git cannot tell.
	}
	dir, isFolder := name, true
	if ref.key.Kind == "HelmRepository" {
		var err error
		if dir, isFolder, err = c.sources.mappedChart(ref, name); err != nil {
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
				Message: fmt.Sprintf("source-controller refuses the chart name %q", name), Unchecked: name == "" && c.in.entry.Fragment,
				Help: "from a HelmRepository, a name may have only lower-case letters, digits, dashes, dots and slashes",
			}
			return failure.At(holder, at.With("chart")...)
		}
		chart.Floating = !isExactVersion(chart.Wanted)
		return c.fromRepository(ctx, ref)
	}
	if strings.HasPrefix(name, "/") && ref.key.Kind != "HelmRepository" {
		failure := &manifest.Failure{Message: "source-controller refuses a chart's path that starts with a slash", Help: "write ." + name}
		return failure.At(holder, at.With("chart")...)
	}
	chart.Name, ref.wanted = path.Base(name), tree.Clean(dir)
	chart.Revisioned = model.Text(spec, "reconcileStrategy") == sourcev1.ReconcileStrategyRevision
	chart.StrategyAt = model.Place{Object: holder, Path: at.With("reconcileStrategy")}
	files, err := c.sources.artifact(ctx, ref)
	if err != nil {
		return err
	}
	c.request.Chart, err = c.chartIn(ctx, files, ref.wanted, c.sources.client.Chart)
	if err != nil {
		return err
	}
	if chart.Revisioned {
		// The revision is that of a commit to come. This takes its place, and changes with the chart.
		c.request.VersionSuffix = strings.TrimSuffix(c.request.Chart.Digest[:suffixLength]+"."+c.request.VersionSuffix, ".")
	}
	if ref.key.Kind == "HelmRepository" {
		return nil
	}
	return c.readValuesFiles(files, c.request.ValuesFiles)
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
func (c chartPicker) readValuesFiles(from *artifact.Artifact, files []helm.ValuesFile) error {
	var layers []model.ValuesLayer
	for i := range files {
		name := tree.Clean(files[i].Name)
		data, err := from.Read(name)
		if err != nil && !(files[i].Optional && errors.Is(err, fs.ErrNotExist)) { //nolint:staticcheck // This reads as the rule does.
			failure := manifest.FailureOf(err)
			if errors.Is(err, fs.ErrNotExist) {
				failure.Message, failure.Help = "the values file "+name+" does not exist", "with a Git or Bucket source, the path starts at the source's root"
			}
			return failure.At(c.out.recipe.chartSpec.Object, c.out.recipe.chartSpec.Path.With("valuesFiles", i)...)
		}
		files[i].Outside, files[i].Data = true, data
		if origin := from.Origin(name); err == nil && origin != "" {
			c.out.owner.Files = append(c.out.owner.Files, origin)
			values, failure := helm.ReadValues(data)
			if failure != nil {
				failure.File, failure.Message = origin, "the values file is not valid: "+failure.Message
				return failure
			}
			layers = append(layers, model.ValuesLayer{File: origin, Text: string(data), Values: values})
		}
	}
	c.out.owner.Release.Layers = append(layers, c.out.owner.Release.Layers...)
	return nil
}

func (c chartPicker) chartIn(ctx context.Context, files *artifact.Artifact, name string, dependencies helm.Downloader) (*helm.Chart, error) {
	chart, err := c.in.repo.charts.Get(pathIn{files, name}, func() (*helm.Chart, error) {
		return helm.FromSource(ctx, files, name, dependencies)
	})
	if err != nil {
		if origin := files.Origin(name); origin != "" {
			c.out.owner.Files = append(c.out.owner.Files, origin)
		}
		at := c.out.owner.Release.Chart.PickedAt
		return nil, manifest.FailureOf(err).At(at.Object, at.Path...)
	}
	return chart, nil
}

var errNotNeeded = &manifest.Failure{Unchecked: true, Message: "the question does not need its chart"}

func (c chartPicker) needed() error {
	if needs := c.in.entry.NeedsChart; needs != nil && !needs(c.in.object.Name) {
		return errNotNeeded
	}
	return nil
}

func (c chartPicker) fromRepository(ctx context.Context, ref reference) error {
	repository, err := c.sources.required(ref)
	if err := cmp.Or(err, c.mayDownload(), c.needed()); err != nil {
		return err
	}
	spec, err := decodeSpec[sourcev1.HelmRepositorySpec](repository)
	if err == nil {
		err = needKnown(repository, model.PathOf("spec", "url"))
	}
	if err != nil {
		return err
	}
	chart, isOCI := &c.out.owner.Release.Chart, spec.Type == sourcev1.HelmRepositoryTypeOCI
	if strings.HasPrefix(spec.URL, "oci://") != isOCI && !c.in.entry.Fragment {
		failure := &manifest.Failure{Message: repository.String() + " must have both `type: oci` and an oci:// URL, or neither"}
		return failure.At(repository, "spec", "url")
	}
	archive, err := c.sources.client.Chart(ctx, source.ChartRequest{
		URL: spec.URL, OCI: isOCI, Insecure: spec.Insecure, Name: chart.Name, Version: chart.Wanted,
	})
	if err != nil {
		return manifest.FailureOf(err).At(chart.PickedAt.Object, chart.PickedAt.Path...)
	}
	chart.Version, c.request.Chart = archive.Version, helm.FromArchive(archive.Digest, archive.Bytes)
	return nil
}

// fromOCITemplate is for a spec.chart from which helm-controller makes an OCIRepository.
func (c chartPicker) fromOCITemplate(ctx context.Context) error {
	release, at := c.in.object, model.PathOf("spec", "chart", "spec")
	if c.flux.Origin != model.Assumed && !fluxapi.Has(c.flux.Version, fluxapi.OCIChartTemplate) {
		return &manifest.Failure{
			Path:    model.PathOf("spec", "chart", "kind"),
			Message: "spec.chart.kind comes with Flux 2.10, and the cluster runs " + c.flux.Text,
			Help:    "upgrade Flux first, or declare the OCIRepository and name it in spec.chartRef",
		}
	}
	c.out.owner.Release.Chart.PickedAt.Path = at.With("url")
	if model.Text(release.Manifest, "spec", "chart", "spec", "url") == "" {
		return &manifest.Failure{Path: at.With("url"), Unchecked: c.in.entry.Fragment, Message: "a chart of kind OCIRepository needs a url"}
	}
	made := cluster.ID{Group: model.SourceGroup, Kind: "OCIRepository", Namespace: release.Namespace, Name: release.Namespace + "-" + release.Name}
	return c.fromArtifact(ctx, reference{key: made, holder: release, path: at}, func(ctx context.Context, _ reference) (string, error) {
		return c.fromRegistry(ctx, release, at)
	})
}

// fromArtifact is for an OCIRepository or an ExternalArtifact. pull gets the first, unless the config maps it.
func (c chartPicker) fromArtifact(ctx context.Context, ref reference, pull func(context.Context, reference) (string, error)) error {
	from := c.fromFiles
	if ref.key.Kind == "OCIRepository" && !c.sources.isMapped(ref) {
		from = pull
	}
	digest, err := from(ctx, ref)
	if err == nil && !c.flux.Gates["DisableChartDigestTracking"] {
		c.request.VersionSuffix = digest[:min(suffixLength, len(digest))]
	}
	return err
}

func (c chartPicker) fromOCIRepository(ctx context.Context, ref reference) (digest string, err error) {
	repository, err := c.sources.required(ref)
	if err != nil {
		return "", err
	}
	return c.fromRegistry(ctx, repository, model.PathOf("spec"))
}

// fromRegistry reads an OCIRepository's spec, or the template for one in a HelmRelease.
func (c chartPicker) fromRegistry(ctx context.Context, holder *model.Object, at model.Path) (digest string, err error) {
	spec, _ := at.Get(holder.Manifest)
	chart, picks := &c.out.owner.Release.Chart, model.Map(spec, "ref")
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
	if err := cmp.Or(needKnown(holder, at.With("url"), at.With("ref")), c.mayDownload(), c.needed()); err != nil {
		return "", err
	}
	archive, err := c.sources.pull(ctx, holder, at)
	if err != nil {
		return "", manifest.FailureOf(err).At(chart.PickedAt.Object, chart.PickedAt.Path...)
	}
	c.request.Chart, c.request.Tag = helm.FromArchive(archive.Digest, archive.Bytes), archive.Version
	copiesByDefault := holder == c.in.object && model.Field(spec, "layerSelector") == nil
	if !copiesByDefault && model.Text(spec, "layerSelector", "operation") != sourcev1.OCILayerCopy {
		c.request.Chart = helm.FromLayer(archive.Digest, archive.Bytes, model.Text(spec, "ignore"))
	}
	return strings.TrimPrefix(archive.ManifestDigest, "sha256:"), nil
}

func (c chartPicker) fromFiles(ctx context.Context, ref reference) (digest string, err error) {
	c.request.Chart, err = c.chartAtTop(ctx, ref)
	if err != nil {
		return "", err
	}
	return c.request.Chart.Digest, nil
}

// chartAtTop finds the chart of an artifact that holds nothing else.
func (c chartPicker) chartAtTop(ctx context.Context, ref reference) (*helm.Chart, error) {
	files, err := c.sources.artifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	entries, err := files.List(".")
	if err != nil {
		return nil, err
	}
	if !c.sources.isMapped(ref) {
		return c.chartInPackage(ctx, ref, files, entries)
	}
	// A folder of the config stands for the packaged chart, so it may be the chart or hold it.
	name := "."
	if len(entries) == 1 && (entries[0].IsDir || path.Ext(entries[0].Name) == ".tgz") {
		name = entries[0].Name
	}
	return c.chartIn(ctx, files, name, c.sources.client.Chart)
}

// chartInPackage reads an artifact as helm-controller does: as a packaged chart. Helm drops the first
// folder of each name, and nothing downloads dependencies.
func (c chartPicker) chartInPackage(ctx context.Context, ref reference, files *artifact.Artifact, top []tree.Entry) (*helm.Chart, error) {
	if at := slices.IndexFunc(top, func(entry tree.Entry) bool { return !entry.IsDir }); at >= 0 {
		failure := &manifest.Failure{
			Message: fmt.Sprintf("helm-controller loads %s as a packaged chart, which may not have %s at its top", ref.key.Ref(), top[at].Name),
			Help:    "put the chart's files in one folder of the artifact, as with `to: \"@artifact/chart/\"`",
		}
		return nil, failure.At(ref.holder, ref.path.With("name")...)
	}
	if len(top) == 1 {
		return c.chartIn(ctx, files, top[0].Name, nil)
	}
	var copies []artifact.Copy
	for _, folder := range top {
		copies = append(copies, artifact.Copy{From: "@package/" + folder.Name + "/**", To: "@artifact/"})
	}
	merged, err := artifact.Generate(copies, func(string) (*artifact.Artifact, error) { return files, nil })
	if err != nil {
		return nil, err
	}
	return c.chartIn(ctx, merged, ".", nil)
}
