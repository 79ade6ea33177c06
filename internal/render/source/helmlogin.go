package source

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"

	"sigs.k8s.io/yaml"
)

// helmLogin is an entry of Helm's repositories.yaml. As a RoundTripper it sends its login to the origin of location
// alone. It decides at each hop, because net/http lets a header follow a redirect to a subdomain or to another port.
type helmLogin struct {
	URL                string `json:"url"`
	Username           string `json:"username"`
	Password           string `json:"password"`
	CertFile           string `json:"certFile"`
	KeyFile            string `json:"keyFile"`
	CAFile             string `json:"caFile"`
	SkipTLSVerify      bool   `json:"insecure_skip_tls_verify"`
	PassCredentialsAll bool   `json:"pass_credentials_all"`

	location *url.URL
	// transport is for the repository's own host. elsewhere trusts the same, and shows no certificate.
	transport, elsewhere func() (http.RoundTripper, error)
}

func (l helmLogin) RoundTrip(request *http.Request) (*http.Response, error) {
	open := l.elsewhere
	if origin(request.URL) == origin(l.location) {
		open = l.transport
		if l.Username != "" || l.Password != "" {
			request = request.Clone(request.Context())
			request.SetBasicAuth(l.Username, l.Password)
		}
	}
	transport, err := open()
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

func (c *Client) home() string {
	return cmp.Or(c.options.Getenv("HOME"), c.options.Getenv("USERPROFILE"))
}

// under joins a path to dir, unless dir is unset: a relative path would lie in the repository.
func under(dir string, names ...string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.Join(names...))
}

func (c *Client) helmConfigDir() string {
	getenv := c.options.Getenv
	system := under(c.home(), ".config")
	switch runtime.GOOS {
	case "darwin":
		system = under(c.home(), "Library", "Preferences")
	case "windows":
		system = getenv("APPDATA")
	}
	return cmp.Or(getenv("HELM_CONFIG_HOME"), under(cmp.Or(getenv("XDG_CONFIG_HOME"), system), "helm"))
}

func (c *Client) readHelmLogins() ([]helmLogin, error) {
	name := cmp.Or(c.options.Getenv("HELM_REPOSITORY_CONFIG"), under(c.helmConfigDir(), "repositories.yaml"))
	data, err := os.ReadFile(name)
	if name == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var file struct {
		Repositories []helmLogin `json:"repositories"`
	}
	if err != nil || yaml.Unmarshal(data, &file) != nil {
		// The parser's words may quote a password.
		return nil, &Error{
			Message: "cannot read the logins in " + name, Cause: "logins:" + name, Help: "repair or remove that file",
		}
	}
	var logins []helmLogin
	for _, login := range file.Repositories {
		if login.location, err = parseWebURL(login.URL); err == nil {
			login.transport = sync.OnceValues(func() (http.RoundTripper, error) { return c.transportFor(login) })
			login.elsewhere = sync.OnceValues(func() (http.RoundTripper, error) {
				return c.transportFor(helmLogin{CAFile: login.CAFile, SkipTLSVerify: login.SkipTLSVerify})
			})
			logins = append(logins, login)
		}
	}
	return logins, nil
}

// helmLoginFor finds the entry whose URL is the longest prefix of location, or else one without a
// login. Mirrors are applied before, so a mirror gets its own login and never the original's.
func (c *Client) helmLoginFor(location *url.URL) (helmLogin, error) {
	logins, err := c.helmLogins()
	web := func() (http.RoundTripper, error) { return c.web(), nil }
	best := helmLogin{location: location, transport: web, elsewhere: web}
	longest := -1
	for _, login := range logins {
		prefix := path.Join("/", login.location.Path)
		_, within := cutPathPrefix("."+path.Join("/", location.Path), "."+prefix)
		better := len(prefix) > longest || len(prefix) == longest && best.Username == ""
		if within && better && origin(login.location) == origin(location) {
			best, longest = login, len(prefix)
		}
	}
	return best, err
}

func (c *Client) transportFor(login helmLogin) (http.RoundTripper, error) {
	if login.CAFile == "" && login.CertFile == "" && !login.SkipTLSVerify {
		return c.web(), nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: login.SkipTLSVerify}
	if login.CAFile != "" {
		var err error
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, failed("cannot read the system's certificates: %v", err)
		}
		if pem, err := os.ReadFile(login.CAFile); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, failed("cannot read a certificate from %s, the caFile in Helm's repositories.yaml", login.CAFile)
		}
	}
	if login.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(login.CertFile, login.KeyFile)
		if err != nil {
			return nil, failed("cannot use the certFile and keyFile in Helm's repositories.yaml: %v", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return c.newTransport(config), nil
}

// forPackage chooses the login for a link in the index of login's repository.
func (c *Client) forPackage(login helmLogin, link *url.URL, mirrored bool) (helmLogin, error) {
	if origin(link) == origin(login.location) || login.PassCredentialsAll && !mirrored {
		login.location = link
		return login, nil
	}
	own, err := c.helmLoginFor(link)
	if own.URL == "" { // Without an entry of its own, the link is trusted as a redirect is.
		return login, err
	}
	return own, err
}
