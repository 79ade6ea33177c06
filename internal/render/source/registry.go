package source

import (
	"cmp"
	"context"
	"crypto/tls"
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

	"github.com/gitlint/gitlint/internal/cache/once"
)

// security is how a registry is spoken to.
type security int

const (
	verifiedTLS security = iota
	unverifiedTLS
	plainHTTP
)

// registryAddress is a repository in a registry, after mirrors.
type registryAddress struct {
	// url begins with http:// where the source is insecure, and else with https://.
	url string
	// tlsFirst makes plain HTTP the last resort.
	tlsFirst bool
}

// registryURL applies the mirrors to an oci:// URL.
func (c *Client) registryURL(address string, insecure bool) (from registryAddress, shown string) {
	from.url = c.mirrored(address)
	shown = describe(address, from.url)
	if rest, found := strings.CutPrefix(from.url, "oci://"); found {
		if from.url = "https://" + rest; insecure {
			from = registryAddress{url: "http://" + rest, tlsFirst: true}
		}
	}
	return from, shown
}

// probe finds the best security that an insecure registry offers. Flux's client likewise tries TLS,
// with any certificate, before plain HTTP.
func (c *Client) probe(ctx context.Context, host string) (security, error) {
	return c.probes.Do(ctx, host, func() (security, error) {
		brief, cancel := context.WithTimeout(ctx, c.timing.stall/4)
		defer cancel()
		request, err := http.NewRequestWithContext(brief, http.MethodHead, "https://"+host+"/v2/", nil)
		if err != nil {
			return plainHTTP, err
		}
		once := c.newTransport(nil).base // Trying again would only delay plain HTTP.
		defer once.CloseIdleConnections()
		response, err := once.RoundTrip(request)
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return unverifiedTLS, nil
		} else if err != nil {
			return plainHTTP, ctx.Err()
		}
		return verifiedTLS, response.Body.Close()
	})
}

func (c *Client) openRepository(ctx context.Context, from registryAddress) (*remote.Repository, error) {
	location, err := parseWebURL(from.url)
	if err != nil {
		return nil, lasting("this is not the URL of a registry")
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
	how := verifiedTLS
	if from.tlsFirst {
		how, err = c.probe(ctx, repository.Reference.Host())
	} else if location.Scheme == "http" {
		how = plainHTTP
	}
	repository.PlainHTTP, repository.Client = how == plainHTTP, c.registries[how]()
	return repository, err
}

func (c *Client) newRegistryClient(how security) *auth.Client {
	through := c.web()
	if how == unverifiedTLS {
		through = c.newTransport(&tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: true})
	}
	var known once.Map[string, auth.Credential]
	return &auth.Client{
		Client: &http.Client{Transport: through},
		Cache:  auth.NewCache(),
		Credential: func(ctx context.Context, host string) (auth.Credential, error) {
			return known.Do(ctx, host, func() (auth.Credential, error) { return c.registryLogin(ctx, loginNames(host, how)), ctx.Err() })
		},
	}
}

// loginNames are the keys that a registry's login may have. A pull request can set insecure, so the
// login for a host's verified TLS port must not go over anything less.
func loginNames(host string, how security) []string {
	location := url.URL{Host: host}
	if how != verifiedTLS && !isLoopback(host) && location.Port() == "" {
		return []string{net.JoinHostPort(location.Hostname(), "80")}
	}
	if name := credentials.ServerAddressFromHostname(host); name != host {
		// Docker, Podman and Helm each have their own name for Docker Hub.
		return []string{name, "docker.io", "index.docker.io", host}
	}
	return []string{host}
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && address.IsLoopback()
}

func (c *Client) registryLogin(ctx context.Context, names []string) auth.Credential {
	ctx, cancel := context.WithTimeout(ctx, c.timing.stall)
	defer cancel()
	getenv := c.options.Getenv
	for _, file := range []string{
		cmp.Or(getenv("HELM_REGISTRY_CONFIG"), under(c.helmConfigDir(), "registry", "config.json")),
		under(cmp.Or(getenv("DOCKER_CONFIG"), under(c.home(), ".docker")), "config.json"),
		cmp.Or(getenv("REGISTRY_AUTH_FILE"), under(getenv("XDG_RUNTIME_DIR"), "containers", "auth.json")),
		under(cmp.Or(getenv("XDG_CONFIG_HOME"), under(c.home(), ".config")), "containers", "auth.json"),
	} {
		if file == "" {
			continue
		}
		store, err := credentials.NewStore(file, credentials.StoreOptions{})
		for i := 0; err == nil && i < len(names); i++ {
			var login auth.Credential
			if login, err = store.Get(ctx, names[i]); err == nil && login != auth.EmptyCredential {
				return login
			}
		}
		// A broken file or helper must not keep public charts away; a refusal names it later.
		if err != nil {
			c.brokenLogins.CompareAndSwap(nil, &file)
		}
	}
	return auth.EmptyCredential
}

func (c *Client) loginHelp(host string) string {
	help := "log in with `helm registry login " + host + "` or `docker login " + host + "`"
	if file := c.brokenLogins.Load(); file != nil {
		return "repair " + *file + " or the credential helper that it names, or " + help
	}
	return help
}

// registryError puts the client library's errors in plain words. What a registry says in its
// answer's body is left out: it may echo a credential.
func (c *Client) registryError(err error, repository *remote.Repository, absent string) error {
	host := repository.Reference.Registry
	help := c.loginHelp(host)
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

func (c *Client) listTags(ctx context.Context, from registryAddress) (tags []string, err error) {
	repository, err := c.openRepository(ctx, from)
	if err != nil {
		return nil, err
	}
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
	return tags, c.registryError(err, repository, "the registry has no such repository")
}
