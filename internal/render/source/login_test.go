package source

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

func (m *machine) helmLogin(address, more string) {
	m.write("helm/repositories.yaml", fmt.Sprintf("repositories:\n- {name: r, url: %q, username: %s, password: %s, %s}\n", address, user, password, more))
}

func (m *machine) registryLogin(file, host string) {
	m.write(file, fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte(user+":"+password))))
}

func TestHelmLogin(t *testing.T) {
	server := serveShop(t, "1.0.0")
	server.Intercept(demandLogin)
	refusal := Error{Cause: "login:" + server.Host, Message: "401", Help: "helm repo add"}
	m := newMachine(t)
	wantError(t, chartError(t, m.online(), overHTTP(server, "")), refusal)
	for _, other := range []string{server.URL + "/other", "https://" + server.Host, m.proxy.URL} {
		m.helmLogin(other, "")
		wantError(t, chartError(t, m.online(), overHTTP(server, "")), refusal)
	}
	m.write("helm/repositories.yaml", "repositories: ["+password)
	wantError(t, chartError(t, m.online(), overHTTP(server, "")), Error{Message: "cannot read the logins"})
	m.helmLogin(server.URL+"/", "")
	wantChart(t, m.online(), overHTTP(server, ""), "1.0.0")
}

func TestLoginInAURLIsUsedButNeverShown(t *testing.T) {
	server, c := serveShop(t, "1.0.0"), newMachine(t).online()
	server.Intercept(demandLogin)
	request := ChartRequest{URL: "http://" + user + ":" + password + "@" + server.Host, Name: "shop"}
	wantChart(t, c, request, "1.0.0")
	request.Version = "9.x"
	wantError(t, chartError(t, c, request), Error{Missing: true, Message: server.Host})
	wantError(t, chartError(t, newMachine(t).offline(), request), Error{Cause: "offline"})
}

func TestLoginsDoNotFollowARedirect(t *testing.T) {
	onBothRoutes(t, func(t *testing.T, over route) {
		server, storage, m := serveShop(t, "1.0.0"), serveShop(t, "1.0.0"), newMachine(t)
		m.helmLogin(server.URL, "pass_credentials_all: true")
		m.registryLogin(".docker/config.json", server.Host)
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if demandLogin(w, r) {
				return true
			}
			if isPackage(r) {
				http.Redirect(w, r, storage.URL+r.URL.Path, http.StatusTemporaryRedirect)
			}
			return isPackage(r)
		})
		wantChart(t, m.online(), over(server, "1.0.0"), "1.0.0")
		wantNoLogin(t, storage)
	})
}

func TestLoginsDoNotFollowAMirror(t *testing.T) {
	onBothRoutes(t, func(t *testing.T, over route) {
		original, mirror, m := sourcetest.New(t), serveShop(t, "1.0.0"), newMachine(t)
		m.helmLogin(original.URL, "pass_credentials_all: true")
		m.registryLogin(".docker/config.json", original.Host)
		mirror.Intercept(demandLogin)
		options := Options{Mirrors: map[string]string{original.URL: mirror.URL, "oci://" + original.Host: "oci://" + mirror.Host}}
		wantError(t, chartError(t, m.client(options), over(original, "1.0.0")), Error{Cause: "login:" + mirror.Host})
		wantNoLogin(t, mirror)

		m.helmLogin(mirror.URL, "")
		m.registryLogin(".docker/config.json", mirror.Host)
		wantChart(t, m.client(options), over(original, "1.0.0"), "1.0.0")
	})
}

func TestLoginForALinkToAnotherHost(t *testing.T) {
	server, storage, mirror, m := sourcetest.New(t), serveShop(t, "1.0.0"), serveShop(t, "1.0.0"), newMachine(t)
	server.Put("/index.yaml", indexWith(storage.URL+"/packages/shop-1.0.0.tgz"))
	storage.Intercept(demandLogin)
	m.helmLogin(server.URL, "")
	wantError(t, chartError(t, m.online(), overHTTP(server, "")), Error{Cause: "login:" + storage.Host})
	wantNoLogin(t, storage)

	m.helmLogin(server.URL, "pass_credentials_all: true")
	wantChart(t, m.client(Options{Mirrors: map[string]string{storage.URL: mirror.URL}}), overHTTP(server, ""), "1.0.0")
	wantNoLogin(t, mirror)
	wantChart(t, m.online(), overHTTP(server, ""), "1.0.0")
}

func TestHelmLoginWithCertificates(t *testing.T) {
	secure := httptest.NewUnstartedServer(serveShop(t, "1.0.0"))
	secure.TLS, secure.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	m, request := newMachine(t), ChartRequest{URL: secure.URL, Name: "shop"}
	wantError(t, chartError(t, m.online(), request), Error{Cause: "unreachable:", Help: "SSL_CERT_FILE"})

	key, err := x509.MarshalPKCS8PrivateKey(secure.TLS.Certificates[0].PrivateKey)
	check(t, err)
	m.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	m.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	m.helmLogin(secure.URL, fmt.Sprintf("caFile: %q", filepath.Join(m.home, "absent.pem")))
	wantError(t, chartError(t, m.online(), request), Error{Message: "caFile"})
	m.helmLogin(secure.URL, fmt.Sprintf("caFile: %[1]q, certFile: %[1]q, keyFile: %q", filepath.Join(m.home, "cert.pem"), filepath.Join(m.home, "key.pem")))
	wantChart(t, m.online(), request, "1.0.0")
}

// demandToken is a registry's bearer flow.
func demandToken(server *sourcetest.Server, private bool) sourcetest.Interceptor {
	return func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.URL.Path == "/token":
			if !private || !demandLogin(w, r) {
				_, _ = io.WriteString(w, `{"token": "pass"}`)
			}
		case r.Header.Get("Authorization") == "Bearer pass":
			return false
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+server.URL+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return true
	}
}

func TestRegistryLogin(t *testing.T) {
	server := serveShop(t, "1.0.0")
	for _, guard := range []sourcetest.Interceptor{demandLogin, demandToken(server, true)} {
		server.Intercept(guard)
		wantError(t, chartError(t, newMachine(t).online(), overOCI(server, "1.x")), Error{Cause: "login:" + server.Host, Help: "helm registry login"})
		for _, file := range []string{"helm/registry/config.json", ".docker/config.json", "run/containers/auth.json"} {
			m := newMachine(t)
			m.env["XDG_RUNTIME_DIR"] = filepath.Join(m.home, "run")
			m.registryLogin(file, server.Host)
			wantChart(t, m.online(), overOCI(server, "1.x"), "1.0.0")
		}
	}
}

func TestBrokenLoginFileKeepsNoPublicChartAway(t *testing.T) {
	server, m := serveShop(t, "1.0.0"), newMachine(t)
	m.write(".docker/config.json", "{"+password)
	server.Intercept(demandToken(server, true))
	wantError(t, chartError(t, m.online(), overOCI(server, "1.0.0")), Error{Cause: "login:", Help: "repair " + m.home})
	server.Intercept(demandToken(server, false))
	wantChart(t, m.online(), overOCI(server, "1.0.0"), "1.0.0")
}

func TestCredentialHelper(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the helper is a shell script")
	}
	server, m := serveShop(t, "1.0.0"), newMachine(t)
	server.Intercept(demandLogin)
	script := fmt.Sprintf("#!/bin/sh\necho '{\"Username\": %q, \"Secret\": %q}'\n", user, password)
	check(t, os.WriteFile(filepath.Join(m.home, "docker-credential-test"), []byte(script), 0o700))
	t.Setenv("PATH", m.home)
	m.write(".docker/config.json", fmt.Sprintf(`{"credHelpers": {%q: "test"}}`, server.Host))
	wantChart(t, m.online(), overOCI(server, "1.0.0"), "1.0.0")
}

func TestInsecureDoesNotSendALoginInTheClear(t *testing.T) {
	m := newMachine(t)
	m.registryLogin(".docker/config.json", "registry.example.test")
	m.proxy.Intercept(demandLogin)
	request := ChartRequest{URL: "oci://registry.example.test/charts", OCI: true, Insecure: true, Name: "shop"}
	wantError(t, chartError(t, m.online(), request), Error{Cause: "login:"})
	wantNoLogin(t, m.proxy)
}

func TestRegistryLoginDoesNotFollowTagPagesOrARedirectedChallenge(t *testing.T) {
	for name, leadAway := range map[string]func(http.ResponseWriter, *http.Request, string){
		"page": func(w http.ResponseWriter, _ *http.Request, to string) {
			w.Header().Set("Link", "<"+to+`>; rel="next"`)
			_, _ = io.WriteString(w, `{"tags": []}`)
		},
		"redirect": func(w http.ResponseWriter, r *http.Request, to string) { http.Redirect(w, r, to, http.StatusFound) },
	} {
		t.Run(name, func(t *testing.T) {
			server, other, m := sourcetest.New(t), sourcetest.New(t), newMachine(t)
			m.registryLogin(".docker/config.json", server.Host)
			other.Intercept(demandToken(other, true))
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if !demandLogin(w, r) {
					leadAway(w, r, other.URL+r.URL.Path)
				}
				return true
			})
			if err := chartError(t, m.online(), overOCI(server, "1.x")); err == nil || strings.Contains(err.Error(), password) {
				t.Errorf("got %v", err)
			}
			wantNoLoginIfAsked(t, other)
		})
	}
}

func serveTLS(t *testing.T, handler http.Handler) *httptest.Server {
	secure := httptest.NewUnstartedServer(handler)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	return secure
}

func TestInsecureOCIRepositoryTakesAnyCertificate(t *testing.T) {
	registry, m := serveShop(t, "1.0.0"), newMachine(t)
	registry.Intercept(demandLogin)
	host := serveTLS(t, registry).Listener.Addr().String()
	m.registryLogin(".docker/config.json", host)
	request := OCIRequest{URL: "oci://" + host + "/charts/shop", SemVer: "1.x", Insecure: true}
	for _, c := range []*Client{m.online(), m.offline()} {
		_, err := c.OCI(t.Context(), request)
		check(t, err)
	}
	request.Insecure = false
	_, err := m.online().OCI(t.Context(), request)
	wantError(t, err, Error{Cause: "unreachable:", Help: "SSL_CERT_FILE"})

	m.registryLogin(".docker/config.json", "registry.example.test")
	if login := m.online().registryLogin(t.Context(), loginNames("registry.example.test", unverifiedTLS)); login.Password != "" {
		t.Error("the login for a verified host would go to an unverified one")
	}
}

func TestDockerHubLoginUnderEachName(t *testing.T) {
	for _, key := range []string{"https://index.docker.io/v1/", "docker.io", "index.docker.io", "registry-1.docker.io"} {
		m := newMachine(t)
		m.registryLogin(".config/containers/auth.json", key)
		for host, want := range map[string]string{"registry-1.docker.io": password, "registry.example.test": ""} {
			if login := m.online().registryLogin(t.Context(), loginNames(host, verifiedTLS)); login.Password != want {
				t.Errorf("%s gets %q from the login for %s", host, login.Password, key)
			}
		}
	}
}

func TestRepositorysAuthorityHoldsOnAnotherHost(t *testing.T) {
	repository, storage := sourcetest.New(t), serveShop(t, "1.0.0")
	front, back := serveTLS(t, repository), serveTLS(t, storage)
	repository.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if isPackage(r) {
			http.Redirect(w, r, back.URL+r.URL.Path, http.StatusFound)
		}
		return isPackage(r)
	})
	for _, link := range []string{"packages/shop-1.0.0.tgz", back.URL + "/packages/shop-1.0.0.tgz"} {
		m := newMachine(t)
		repository.Put("/index.yaml", indexWith(link))
		m.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
		m.helmLogin(front.URL, fmt.Sprintf("caFile: %q", filepath.Join(m.home, "ca.pem")))
		wantChart(t, m.online(), ChartRequest{URL: front.URL, Name: "shop"}, "1.0.0")
		wantNoLogin(t, storage)
	}
}
