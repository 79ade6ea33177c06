// Package fluxapi holds the schemas of Flux's own kinds, for clusters whose Git does not hold its CRDs.
package fluxapi

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

//go:generate go run -C generate . ../schemas.zip

// NewestMinor is the Flux 2.x whose API modules the schemas are made from.
const NewestMinor = 9

//go:embed schemas.zip
var packed string

var archive = sync.OnceValue(func() *zip.Reader {
	reader, err := zip.NewReader(strings.NewReader(packed), int64(len(packed)))
	if err != nil {
		panic(err) // The archive is part of the program, and the tests read it.
	}
	return reader
})

// APIs lists each "GROUP/VERSION/Kind" of Flux since its first beta, sorted. It must not be changed.
var APIs = sync.OnceValue(func() []string {
	var apis []string
	for _, file := range archive().File {
		apis = append(apis, file.Name)
	}
	return apis
})

// Schema returns the OpenAPI schema of one of APIs, as JSON.
func Schema(api string) ([]byte, error) {
	data, err := fs.ReadFile(archive(), api)
	if err != nil {
		return nil, fmt.Errorf("read the built-in schema: %w", err)
	}
	return data, nil
}
