// Command crds writes the schemas of the newest Flux, from the CRDs in its controllers' modules. Their
// API modules need a newer Go than gitlint does, so the command one folder up cannot load their types.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"slices"

	"sigs.k8s.io/yaml"
)

var modules = []string{
	"github.com/fluxcd/helm-controller@v1.7.3",
	"github.com/fluxcd/kustomize-controller@v1.10.3",
	"github.com/fluxcd/notification-controller@v1.10.2",
	"github.com/fluxcd/source-controller@v1.10.3",
}

type definition struct {
	Spec struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct {
			Name   string
			Schema struct{ OpenAPIV3Schema map[string]any }
		}
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: crds FILE.zip")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(name string) error {
	schemas := map[string][]byte{}
	for _, module := range modules {
		if err := addSchemas(schemas, module); err != nil {
			return fmt.Errorf("%s: %w", module, err)
		}
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, api := range slices.Sorted(maps.Keys(schemas)) {
		file, err := archive.Create(api)
		if err != nil {
			return err
		}
		if _, err := file.Write(schemas[api]); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), os.WriteFile(name, data.Bytes(), 0o644))
}

func addSchemas(schemas map[string][]byte, module string) error {
	// The command fails for a module that needs a newer Go, but downloads it all the same.
	output, downloadErr := exec.Command("go", "mod", "download", "-json", module).Output()
	var download struct{ Zip string }
	if err := json.Unmarshal(output, &download); err != nil || download.Zip == "" {
		return errors.Join(fmt.Errorf("not downloaded: %s", output), downloadErr, err)
	}
	archive, err := zip.OpenReader(download.Zip)
	if err != nil {
		return err
	}
	defer archive.Close()
	names, err := fs.Glob(archive, module+"/config/crd/bases/*.yaml")
	if err != nil {
		return err
	}
	for _, name := range names {
		text, err := fs.ReadFile(archive, name)
		if err != nil {
			return err
		}
		var crd definition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return err
		}
		for _, version := range crd.Spec.Versions {
			dropDescriptions(version.Schema.OpenAPIV3Schema)
			schemas[crd.Spec.Group+"/"+version.Name+"/"+crd.Spec.Names.Kind], err = json.Marshal(version.Schema.OpenAPIV3Schema)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func dropDescriptions(node any) {
	fields, _ := node.(map[string]any)
	if _, isText := fields["description"].(string); isText {
		delete(fields, "description")
	}
	for _, inner := range fields {
		dropDescriptions(inner)
	}
}
