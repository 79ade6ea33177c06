package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/distribution/reference"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/gitlint/gitlint/internal/cache"
)

// imageFreshFor is how long an image that was found is taken to exist. Registries delete old tags.
// That one is absent is never cached, since the usual remedy is to push it and run again.
const imageFreshFor = 24 * time.Hour

// A registry answers 404 for a manifest of a type that is not asked for.
var manifestTypes = strings.Join([]string{
	ocispec.MediaTypeImageIndex, ocispec.MediaTypeImageManifest,
	"application/vnd.docker.distribution.manifest.list.v2+json", "application/vnd.docker.distribution.manifest.v2+json", "*/*",
}, ", ")

// HasImage asks a registry whether it has a container image. Where it gives no answer, judged is
// false and a note says why.
func (c *Client) HasImage(ctx context.Context, image string) (found, judged bool, err error) {
	question{Image: image}.record(ctx)
	name, err := reference.ParseDockerRef(image)
	if err != nil {
		return false, false, fmt.Errorf("image %s: %w", image, err)
	}
	found, err = c.images.Do(ctx, name.String(), func() (bool, error) { return c.askForImage(ctx, name) })
	if err != nil && ctx.Err() == nil {
		c.notes.Store(imageNote(reference.Domain(name), err), true)
	}
	return found, err == nil, ctx.Err()
}

func imageNote(host string, err error) string {
	why, ok := errors.AsType[*Error](about("images from "+host+" were not checked", err))
	switch {
	case !ok:
		return "images from " + host + " were not checked"
	case why.Cause == "offline":
		return "images that are not in the cache were not checked, since --offline is set"
	default:
		return strings.TrimSuffix(why.Message+"; "+why.Help, "; ")
	}
}

func (c *Client) askForImage(ctx context.Context, name reference.Named) (bool, error) {
	var wanted string
	switch name := name.(type) {
	case reference.Digested:
		wanted = name.Digest().String()
	case reference.Tagged:
		wanted = name.Tag()
	}
	// Container runtimes take plain HTTP from a registry on the same machine.
	address := "oci://" + name.Name()
	from, _ := c.registryURL(address, isLoopback(reference.Domain(name)) && c.mirrored(address) == address)
	key := cache.KeyOf("image", from.url, wanted)
	if stamp, known := c.options.Cache.Get(cache.Downloads, key); known {
		checked, err := time.Parse(time.RFC3339, string(stamp))
		if age := c.now().Sub(checked); err == nil && (c.options.Offline || age >= 0 && age < imageFreshFor) {
			return true, nil
		}
	}
	if c.options.Offline {
		return false, notCached(name.String())
	}
	c.options.Progress("asking for images")
	found, err := c.hasManifest(ctx, from, wanted)
	if found {
		c.options.Cache.Put(cache.Downloads, key, []byte(c.now().UTC().Format(time.RFC3339)))
	}
	return found, err
}

// hasManifest uses HEAD, which registries do not count as a pull.
func (c *Client) hasManifest(ctx context.Context, from registryAddress, wanted string) (found bool, err error) {
	repository, err := c.openRepository(ctx, from)
	if err != nil {
		return false, err
	}
	name := repository.Reference
	location := url.URL{Scheme: "https", Host: name.Host(), Path: fmt.Sprintf("/v2/%s/manifests/%s", name.Repository, wanted)}
	if repository.PlainHTTP {
		location.Scheme = "http"
	}
	request, err := http.NewRequestWithContext(auth.AppendRepositoryScope(ctx, name, auth.ActionPull), http.MethodHead, location.String(), nil)
	if err != nil {
		return false, err
	}
	request.Header.Set("Accept", manifestTypes)
	response, err := repository.Client.Do(request)
	if err != nil {
		return false, c.registryError(err, repository, "its token service answers 404 Not Found")
	}
	defer func() { err = cmp.Or(err, response.Body.Close()) }()
	if status := response.StatusCode; status != http.StatusOK && status != http.StatusNotFound {
		return false, statusError(name.Registry, status, c.loginHelp(name.Registry))
	}
	return response.StatusCode == http.StatusOK, nil
}
