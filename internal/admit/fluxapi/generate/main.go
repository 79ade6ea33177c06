// Command generate writes the schemas of Flux's kinds into the folder above. It is a module of its own, so that
// gitlint does not depend on what it needs.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

// modules are required in go.mod, and kept there by modules.go.
var modules = []string{
	"github.com/fluxcd/helm-controller/api/...",
	"github.com/fluxcd/image-automation-controller/api/...",
	"github.com/fluxcd/image-reflector-controller/api/...",
	"github.com/fluxcd/kustomize-controller/api/...",
	"github.com/fluxcd/notification-controller/api/...",
	"github.com/fluxcd/source-controller/api/...",
	"github.com/fluxcd/source-watcher/api/v2/...",
}

func main() {
	if err := errors.Join(write("../schemas.zip", fromTypes), write("../newest.zip", fromCRDs)); err != nil {
		log.Fatal(err)
	}
}

// fromTypes returns each schema as JSON, by "GROUP/VERSION/Kind". Like Flux's own build, it reads the Go types of the
// API modules.
func fromTypes() (map[string][]byte, error) {
	roots, err := loader.LoadRoots(modules...)
	if err != nil {
		return nil, err
	}
	registry := &markers.Registry{}
	if err := crdmarkers.Register(registry); err != nil {
		return nil, err
	}
	parser := &crd.Parser{
		Collector: &markers.Collector{Registry: registry},
		Checker:   &loader.TypeChecker{NodeFilters: []loader.NodeFilter{crd.Generator{}.CheckFilter()}},
	}
	crd.AddKnownTypes(parser)
	for _, root := range roots {
		parser.NeedPackage(root)
	}
	schemas := map[string][]byte{}
	for _, kind := range crd.FindKubeKinds(parser, crd.FindMetav1(roots)) {
		for _, root := range roots {
			version, id := parser.GroupVersions[root], crd.TypeIdent{Package: root, Name: kind.Kind}
			if version.Group != kind.Group || parser.Types[id] == nil {
				continue
			}
			parser.NeedFlattenedSchemaFor(id)
			schema := new(parser.FlattenedSchemata[id]).DeepCopy()
			crd.TruncateDescription(schema, 0)
			if schemas[version.String()+"/"+kind.Kind], err = json.Marshal(schema); err != nil {
				return nil, err
			}
		}
	}
	if loader.PrintErrors(roots, packages.TypeError) {
		return nil, fmt.Errorf("cannot read the types of %s", strings.Join(modules, ", "))
	}
	return schemas, nil
}

func write(name string, generate func() (map[string][]byte, error)) error {
	schemas, err := generate()
	if err != nil {
		return err
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, entry := range slices.Sorted(maps.Keys(schemas)) {
		file, err := archive.Create(entry)
		if err != nil {
			return err
		}
		if _, err := file.Write(schemas[entry]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(name, data.Bytes(), 0o644)
}
