package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/distribution/reference"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote/auth"

	"oras.land/oras-go/v2/registry/remote"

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
	answer, judged, err := c.aboutImage(ctx, question{Image: image})
	return answer.found, judged, err
}

// ImageUser reads the user from an image's config for linux/amd64. judged is false as for HasImage, and for
// an image that does not exist or is another kind of artifact.
func (c *Client) ImageUser(ctx context.Context, image string) (user string, judged bool, err error) {
	answer, judged, err := c.aboutImage(ctx, question{Image: image, User: true})
	return answer.user, judged && answer.found, err
}

type imageAnswer struct {
	found bool
	user  string
}

func (c *Client) aboutImage(ctx context.Context, q question) (answer imageAnswer, judged bool, err error) {
	q.record(ctx)
	name, err := reference.ParseDockerRef(q.Image)
	if err != nil {
		return answer, false, fmt.Errorf("image %s: %w", q.Image, err)
	}
	answer, err = c.images.Do(ctx, fmt.Sprint(name, q.User), func() (imageAnswer, error) { return c.askForImage(ctx, name, q.User) })
	if err != nil && ctx.Err() == nil {
		noteForCaller(ctx, imageNote(reference.Domain(name), err))
	}
	return answer, err == nil, ctx.Err()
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

func (c *Client) askForImage(ctx context.Context, name reference.Named, withUser bool) (answer imageAnswer, err error) {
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
	if withUser {
		key = cache.KeyOf("image user", from.url, wanted)
	}
	if entry, known := c.options.Cache.Get(cache.Downloads, key); known {
		stamp, user, _ := strings.Cut(string(entry), " ")
		checked, err := time.Parse(time.RFC3339, stamp)
		if age := c.now().Sub(checked); err == nil && (c.options.Offline || age >= 0 && age < imageFreshFor) {
			return imageAnswer{true, user}, nil
		}
	}
	if c.options.Offline {
		return answer, notCached(name.String())
	}
	c.options.Progress("asking for images")
	repository, err := c.openRepository(ctx, from)
	if err != nil {
		return answer, err
	}
	answer.found, err = c.hasManifest(ctx, repository, wanted)
	if answer.found && withUser {
		answer, err = c.readUser(ctx, repository, wanted)
	}
	if answer.found {
		entry := strings.TrimSpace(c.now().UTC().Format(time.RFC3339) + " " + answer.user)
		c.options.Cache.Put(cache.Downloads, key, []byte(entry))
	}
	return answer, err
}

func (c *Client) readUser(ctx context.Context, repository *remote.Repository, wanted string) (imageAnswer, error) {
	content, _, err := c.manifestAt(ctx, repository, wanted)
	kind := content.Config.MediaType
	if err != nil || kind != ocispec.MediaTypeImageConfig && kind != "application/vnd.docker.container.image.v1+json" {
		return imageAnswer{}, err
	}
	data, err := c.downloadLayer(ctx, repository, content.Config)
	if err != nil {
		return imageAnswer{}, err
	}
	var image ocispec.Image
	if json.Unmarshal(data, &image) != nil {
		return imageAnswer{}, failed("%s sent something other than an image's config", repository.Reference.Registry)
	}
	return imageAnswer{true, image.Config.User}, nil
}

// hasManifest uses HEAD, which registries do not count as a pull.
func (c *Client) hasManifest(ctx context.Context, repository *remote.Repository, wanted string) (_ bool, err error) {
	name := repository.Reference
	location := url.URL{Scheme: "https", Host: name.Host(), Path: "/v2/" + name.Repository + "/manifests/" + wanted}
	if repository.PlainHTTP {
		location.Scheme = "http"
	}
	ctx = auth.AppendRepositoryScope(ctx, name, auth.ActionPull)
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, location.String(), nil)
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
