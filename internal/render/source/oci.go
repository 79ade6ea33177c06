package source

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/gitlint/gitlint/internal/cache"
)

const (
	chartMediaType       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartMediaType = "application/tar+gzip"
)

// OCIRequest holds the fields of an OCIRepository.
type OCIRequest struct {
	URL      string
	Insecure bool
	// Digest wins over SemVer, and SemVer over Tag, which defaults to "latest".
	Tag, SemVer, SemVerFilter, Digest string
	// MediaType selects the layer; empty means the first.
	MediaType string
}

// OCI gets the layer of an artifact that Flux would choose.
func (c *Client) OCI(ctx context.Context, artifact OCIRequest) (*Archive, error) {
	question{OCI: artifact}.record(ctx)
	from, shown := c.registryURL(strings.TrimRight(artifact.URL, "/"), artifact.Insecure)
	if !strings.HasPrefix(artifact.URL, "oci://") {
		return nil, about(shown, missing("the URL of an OCIRepository must begin with oci://"))
	}
	if err := artifact.CheckReference(); err != nil {
		return nil, about(shown, err)
	}
	var mediaTypes []string
	if artifact.MediaType != "" {
		mediaTypes = []string{artifact.MediaType}
	}
	var r request
	wanted := cmp.Or(artifact.Digest, artifact.SemVer, artifact.Tag, "latest")
	if artifact.Digest != "" || artifact.SemVer == "" {
		r = c.layerRequest(from, wanted, mediaTypes)
	} else {
		key := cache.KeyOf("oci-range", from.url, artifact.SemVer, artifact.SemVerFilter, artifact.MediaType)
		r = c.rangeRequest(from, key, mediaTypes, artifact.versionAmong)
	}
	r.what = fmt.Sprintf("artifact %s from %s", wanted, shown)
	return c.archive(ctx, r)
}

// CheckReference refuses TAG@DIGEST, which container runtimes take and source-controller does not.
func (r OCIRequest) CheckReference() error {
	if r.Digest != "" {
		if digest.Digest(r.Digest).Validate() != nil {
			return missing("ref.digest must be sha256: and 64 digits, not %q", r.Digest)
		}
		return nil
	}
	if tag, pin, found := strings.Cut(r.Tag, "@"); found && r.SemVer == "" {
		return missing("Flux asks for all of %q as a tag, which no registry has; the digest belongs in ref.digest", r.Tag).
			withHelp(fmt.Sprintf("write `tag: %s` and `digest: %s`", tag, pin))
	}
	return nil
}

// tagList downloads a repository's tags.
type tagList func() ([]string, error)

// versionAmong chooses the tag that meets the request's range.
func (r OCIRequest) versionAmong(list tagList) (string, error) {
	filter, err := regexp.Compile(r.SemVerFilter)
	if err != nil {
		return "", missing("semverFilter is not a regular expression: %v", err)
	}
	tags, err := list()
	if err != nil {
		return "", err
	}
	var versions []string
	for _, tag := range tags {
		if !filter.MatchString(tag) {
			continue
		}
		if r.MediaType == chartMediaType {
			tag = versionOfTag(tag)
		}
		versions = append(versions, tag)
	}
	best, err := highest(r.SemVer, versions)
	if err != nil {
		return "", err
	}
	return best[0], nil
}

// A tag cannot hold "+", so Helm writes "_".
func tagOfVersion(version string) string { return strings.ReplaceAll(version, "+", "_") }
func versionOfTag(tag string) string     { return strings.ReplaceAll(tag, "_", "+") }

func (c *Client) registryChart(ctx context.Context, chart ChartRequest) (*Archive, error) {
	from, shown := c.registryURL(chart.URL+"/"+chart.Name, chart.Insecure)
	from.tlsFirst = false // To Helm's client, insecure means plain HTTP.
	mediaTypes := []string{chartMediaType, legacyChartMediaType}
	r := c.layerRequest(from, tagOfVersion(chart.Version), mediaTypes)
	if !isFullVersion(chart.Version) {
		key := cache.KeyOf("oci-chart-range", from.url, chart.Version)
		r = c.rangeRequest(from, key, mediaTypes, chart.versionAmong)
	}
	r.what = chart.describe(shown)
	archive, err := c.archive(ctx, r)
	if err != nil {
		return nil, err
	}
	archive.Version = versionOfTag(archive.Version)
	return archive, nil
}

// versionAmong chooses the version that meets the request's range.
func (r ChartRequest) versionAmong(list tagList) (string, error) {
	tags, err := list()
	if err != nil {
		return "", err
	}
	var versions []string
	for _, tag := range tags {
		// Helm's client lists only strict versions, so a range never sees v1.2.3.
		if _, err := semver.StrictNewVersion(versionOfTag(tag)); err == nil {
			versions = append(versions, versionOfTag(tag))
		}
	}
	return PickVersion(r.Version, versions)
}

// rangeRequest asks for the layer of the version that choose takes from a repository's tags. That is
// remembered under its own tag too.
func (c *Client) rangeRequest(from registryAddress, key cache.Key, mediaTypes []string,
	choose func(tagList) (string, error),
) request {
	download := func(ctx context.Context, reuse bool) (record, error) {
		version, err := choose(func() ([]string, error) {
			return c.tags.Do(ctx, from.url, func() ([]string, error) { return c.listTags(ctx, from) })
		})
		if err != nil {
			return record{}, err
		}
		exact := c.layerRequest(from, tagOfVersion(version), mediaTypes)
		found, known := c.recall(exact.key, exact.inspect)
		if !known || !reuse || !c.isFresh(found, false) {
			if found, err = exact.download(ctx, reuse); err == nil {
				err = c.remember(exact.key, found)
			}
		}
		found.Pinned = false
		return found, err
	}
	return request{key: key, inspect: inspectArchive, download: download}
}

// layerRequest asks for the first layer, at a tag or digest, that has one of mediaTypes, if any.
func (c *Client) layerRequest(from registryAddress, reference string, mediaTypes []string) request {
	key := cache.KeyOf(append([]string{"oci", from.url, reference}, mediaTypes...)...)
	r := request{key: key, immutable: strings.Contains(reference, ":"), inspect: inspectArchive}
	r.download = func(ctx context.Context, reuse bool) (record, error) {
		repository, err := c.openRepository(ctx, from)
		if err != nil {
			return record{}, err
		}
		content, manifestDigest, err := c.manifestAt(ctx, repository, reference)
		if err != nil {
			return record{}, err
		}
		layers := content.Layers
		at := slices.IndexFunc(layers, func(l ocispec.Descriptor) bool {
			return mediaTypes == nil || slices.Contains(mediaTypes, l.MediaType)
		})
		if at < 0 && mediaTypes == nil {
			return record{}, missing("the artifact has no layers")
		} else if at < 0 {
			return record{}, missing("the artifact has no layer of type %s", mediaTypes[0])
		}
		found := record{Digest: layers[at].Digest.String(), ManifestDigest: manifestDigest, Pinned: true}
		if !r.immutable {
			found.Version, found.Pinned = reference, isFullVersion(versionOfTag(reference))
		}
		data, known := c.blob(found.Digest)
		if !reuse || !known {
			if data, err = c.downloadLayer(ctx, repository, layers[at]); err != nil {
				return record{}, err
			}
			found.Digest = c.keep(data)
		}
		found.Condition = r.inspect.of(data)
		return found, nil
	}
	return r
}

// ociManifest is a manifest or an index.
type ociManifest struct {
	Config    ocispec.Descriptor   `json:"config"`
	Layers    []ocispec.Descriptor `json:"layers"`
	Manifests []ocispec.Descriptor `json:"manifests"`
}

// manifestAt reads a manifest. Of an index it takes linux/amd64, as Flux's client does.
func (c *Client) manifestAt(ctx context.Context, repository *remote.Repository, reference string) (none ociManifest, manifestDigest string, err error) {
	for range 3 {
		if _, err := repository.ParseReference(reference); err != nil || strings.Contains(reference, "/") {
			return none, "", missing("%q is neither a valid tag nor a digest", reference)
		}
		descriptor, body, err := repository.FetchReference(ctx, reference)
		if err != nil {
			return none, "", c.registryError(err, repository, "the registry has no "+reference+" in that repository")
		}
		data, err := readVerified(body, descriptor.Digest, maxManifestBytes)
		if err != nil {
			return none, "", err
		}
		var content ociManifest
		if json.Unmarshal(data, &content) != nil {
			return none, "", failed("%s sent something other than a manifest", repository.Reference.Registry)
		}
		manifestDigest = cmp.Or(manifestDigest, descriptor.Digest.String())
		at := slices.IndexFunc(content.Manifests, func(d ocispec.Descriptor) bool {
			return d.Platform == nil || d.Platform.OS == "linux" && d.Platform.Architecture == "amd64"
		})
		if at < 0 {
			return content, manifestDigest, nil
		}
		reference = content.Manifests[at].Digest.String()
	}
	return none, "", tooMany("nested image indexes", 2)
}

func (c *Client) downloadLayer(ctx context.Context, repository *remote.Repository, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > maxDownloadBytes {
		return nil, tooLarge("the download's size", maxDownloadBytes)
	}
	if layer.Digest.Validate() != nil {
		return nil, failed("the manifest gives its layer no valid digest")
	}
	_, body, err := repository.Blobs().FetchReference(ctx, layer.Digest.String())
	if err != nil {
		return nil, c.registryError(err, repository, "the registry lacks the artifact's layer")
	}
	return readVerified(body, layer.Digest, maxDownloadBytes)
}

func readVerified(body io.ReadCloser, want digest.Digest, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	if err = cmp.Or(err, body.Close(), want.Validate()); err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, tooLarge("the download's size", limit)
	}
	if got := want.Algorithm().FromBytes(data); got != want {
		return nil, failed("the download has the digest %s, but %s was announced", got, want).
			withHelp("the file was damaged or replaced; publish it again, or check the mirror")
	}
	return data, nil
}
