package main

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	"sigs.k8s.io/yaml"
)

// controllers are those of the newest Flux. Their API modules need a newer Go than gitlint does, so their types
// cannot be loaded.
var controllers = []string{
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

// fromCRDs returns each schema of the newest Flux as JSON, by "GROUP/VERSION/Kind".
func fromCRDs() (map[string][]byte, error) {
	schemas := map[string][]byte{}
	for _, module := range controllers {
		if err := addSchemas(schemas, module); err != nil {
			return nil, fmt.Errorf("%s: %w", module, err)
		}
	}
	return schemas, nil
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
