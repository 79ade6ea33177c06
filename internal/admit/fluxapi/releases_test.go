package fluxapi

import (
	"slices"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func TestEachReleaseServesItsAPIs(t *testing.T) {
	t.Parallel()
	for api, want := range map[string]Lifetime{
		"helm.toolkit.fluxcd.io/v2beta2/HelmRelease":            {2, 8},
		"helm.toolkit.fluxcd.io/v2/HelmRelease":                 {3, 0},
		"source.toolkit.fluxcd.io/v1/GitRepository":             {0, 0},
		"source.toolkit.fluxcd.io/v1/HelmChart":                 {3, 0},
		"source.toolkit.fluxcd.io/v1beta1/Bucket":               {0, 7},
		"image.toolkit.fluxcd.io/v1beta2/ImagePolicy":           {0, 9},
		"notification.toolkit.fluxcd.io/v1/Provider":            {10, 0},
		"source.extensions.fluxcd.io/v1beta1/ArtifactGenerator": {7, 0},
	} {
		if got, known := Lifetimes()[api]; !known || got != want {
			t.Errorf("%s: got %v, want %v", api, got, want)
		}
	}
	// The table must agree with the CRDs that the newest Flux ships.
	served := Served(model.Version{Major: 2, Minor: NewestMinor})
	for _, file := range archives()[NewestMinor].File {
		if !slices.Contains(served, file.Name) {
			t.Errorf("the table does not serve %s", file.Name)
		}
	}
	for _, api := range APIs() {
		if _, err := Schema(api, SchemaMinor(api, NewestMinor)); err != nil {
			t.Error(err)
		}
	}
}
