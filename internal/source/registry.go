package source

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// registryURL applies the mirrors to an oci:// URL, and spells the result with the scheme that the
// registry is spoken to in.
func (c *Client) registryURL(address string, insecure bool) (from, shown string) {
	from = c.mirrored(address)
	shown = describe(address, from)
	if rest, found := strings.CutPrefix(from, "oci://"); found {
		if from = "https://" + rest; insecure {
			from = "http://" + rest
		}
	}
	return from, shown
}

func (c *Client) openRepository(from string) (*remote.Repository, error) {
	location, err := parseWebURL(from)
	if err != nil {
		return nil, failed("this is not the URL of a registry")
	}
	name := strings.Trim(location.Path, "/")
	if location.Host == "index.docker.io" || location.Host == "docker.io" {
		if location.Host = "docker.io"; !strings.Contains(name, "/") {
			name = "library/" + name
		}
	}
	repository, err := remote.NewRepository(location.Host + "/" + name)
	if err != nil {
		return nil, missing("%q is not a valid name for a repository in a registry", name)
	}
	if repository.Reference.Reference != "" {
		return nil, missing("the URL may hold neither a tag nor a digest").withHelp("move it to spec.ref")
	}
	repository.Client = c.registries[0]()
	if location.Scheme == "http" {
		repository.PlainHTTP, repository.Client = true, c.registries[1]()
	}
	return repository, nil
}

// newRegistryClient is called once for TLS and once for plain HTTP, so that the two share no token.
func (c *Client) newRegistryClient(plain bool) *auth.Client {
	var known flights[string, auth.Credential]
	return &auth.Client{
		Client: &http.Client{Transport: c.web()},
		Cache:  auth.NewCache(),
		Credential: func(ctx context.Context, host string) (auth.Credential, error) {
			return known.do(ctx, host, func() (auth.Credential, error) { return c.registryLogin(ctx, loginName(host, plain)) })
		},
	}
}

// loginName is the key of a registry's login. A pull request can set insecure, so the login for a
// host's TLS port must not go to its plain one.
func loginName(host string, plain bool) string {
	location := url.URL{Host: host}
	address, err := netip.ParseAddr(location.Hostname())
	if isLocal := host == "localhost" || err == nil && address.IsLoopback(); plain && !isLocal && location.Port() == "" {
		return net.JoinHostPort(location.Hostname(), "80")
	}
	return credentials.ServerAddressFromHostname(host)
}

func (c *Client) registryLogin(ctx context.Context, name string) (auth.Credential, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timing.stall)
	defer cancel()
	getenv := c.options.Getenv
	for _, file := range []string{
		cmp.Or(getenv("HELM_REGISTRY_CONFIG"), under(c.helmConfigDir(), "registry", "config.json")),
		under(cmp.Or(getenv("DOCKER_CONFIG"), under(c.home(), ".docker")), "config.json"),
		cmp.Or(getenv("REGISTRY_AUTH_FILE"), under(getenv("XDG_RUNTIME_DIR"), "containers", "auth.json")),
	} {
		if file == "" {
			continue
		}
		// A broken file or helper must not keep public charts away; a refusal names it later.
		store, err := credentials.NewStore(file, credentials.StoreOptions{})
		login := auth.EmptyCredential
		if err == nil {
			login, err = store.Get(ctx, name)
		}
		if err != nil {
			c.brokenLogins.CompareAndSwap(nil, &file)
		} else if login != auth.EmptyCredential {
			return login, nil
		}
	}
	return auth.EmptyCredential, nil
}

// registryError puts the client library's errors in plain words. What a registry says in its
// answer's body is left out: it may echo a credential.
func (c *Client) registryError(err error, repository *remote.Repository, absent string) error {
	host := repository.Reference.Registry
	help := "log in with `helm registry login " + host + "` or `docker login " + host + "`"
	if file := c.brokenLogins.Load(); file != nil {
		help = "repair " + *file + " or the credential helper that it names, or " + help
	}
	response, answered := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case errors.Is(err, errdef.ErrNotFound) || answered && response.StatusCode == http.StatusNotFound:
		return missing("%s", absent)
	case answered:
		return statusError(host, response.StatusCode, help)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return statusError(host, http.StatusUnauthorized, help)
	default:
		return err
	}
}

func (c *Client) listTags(ctx context.Context, from string) ([]string, error) {
	return c.tags.do(ctx, from, func() ([]string, error) {
		repository, err := c.openRepository(from)
		if err != nil {
			return nil, err
		}
		var tags []string
		pages := 0
		repository.MaxMetadataBytes = 8 * maxManifestBytes
		err = repository.Tags(ctx, "", func(page []string) error {
			if tags = append(tags, page...); len(tags) > maxTags {
				return tooMany("tags", maxTags)
			}
			if pages++; pages > maxTagPages {
				return tooMany("pages of tags", maxTagPages)
			}
			return nil
		})
		if err != nil {
			return nil, c.registryError(err, repository, "the registry has no such repository")
		}
		return tags, nil
	})
}
