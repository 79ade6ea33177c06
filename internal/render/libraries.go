package render

import (
	"net/http"

	"github.com/gitlint/gitlint/internal/render/kustomize"
)

// ConfineLibraries makes the process's default HTTP transport refuse every request. kustomize would
// otherwise download by itself, past the cache and --offline.
func ConfineLibraries() { http.DefaultTransport = refusingTransport{} }

type refusingTransport struct{}

func (refusingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, kustomize.ErrOwnDownload
}
