// Package fluxapi knows the releases of Flux: what each does and serves, and the schemas of its kinds.
package fluxapi

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

//go:generate go run -C generate .

// The schemas are those of two Flux 2.x. The older has every version of a kind since its first beta. The
// newest has what its helm, kustomize, notification and source controllers serve.
const (
	olderMinor  = 9
	NewestMinor = 10
)

var (
	//go:embed schemas.zip
	packedOlder string
	//go:embed newest.zip
	packedNewest string
)

var archives = sync.OnceValue(func() map[int]*zip.Reader {
	readers := map[int]*zip.Reader{}
	for minor, packed := range map[int]string{olderMinor: packedOlder, NewestMinor: packedNewest} {
		reader, err := zip.NewReader(strings.NewReader(packed), int64(len(packed)))
		if err != nil {
			panic(err) // The archives are part of the program, and the tests read them.
		}
		readers[minor] = reader
	}
	return readers
})

// APIs lists each "GROUP/VERSION/Kind" of Flux since its first beta, sorted. It must not be changed.
var APIs = sync.OnceValue(func() []string {
	var apis []string
	for _, archive := range archives() {
		for _, file := range archive.File {
			apis = append(apis, file.Name)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
})

// SchemaMinor gives the Flux 2.x whose schema of one of APIs is the nearest to that of another.
func SchemaMinor(api string, wanted int) int {
	has := func(minor int) bool {
		return slices.ContainsFunc(archives()[minor].File, func(file *zip.File) bool { return file.Name == api })
	}
	if wanted >= NewestMinor && has(NewestMinor) || !has(olderMinor) {
		return NewestMinor
	}
	return olderMinor
}

// Schema returns the OpenAPI schema of one of APIs, as JSON. minor comes from SchemaMinor.
func Schema(api string, minor int) ([]byte, error) {
	data, err := fs.ReadFile(archives()[minor], api)
	if err != nil {
		return nil, fmt.Errorf("read the built-in schema: %w", err)
	}
	return data, nil
}
