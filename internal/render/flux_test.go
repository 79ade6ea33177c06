package render

import (
	"testing"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
)

func TestFluxVersionAndWhatPostRenderersGet(t *testing.T) {
	t.Parallel()
	image := func(tag string) model.Version {
		return fluxOfImage("registry.example.test:5000/helm-controller:"+tag, model.HelmGroup)
	}
	for _, test := range []struct {
		got  model.Version
		want string
		gets helm.Strategy
	}{
		{image("v0.35.0"), "2.0.0", helm.NoHooks},
		{image("v0.37.4"), "2.2.0", helm.NoHooks},
		{image("v1.4.5@sha256:0123"), "2.7.0", helm.NoHooks},
		{image("v1.5.3"), "2.8.0", helm.Combined},
		{image("v1.5.4"), "2.8.6", helm.NoHooks},
		{image("v1.6.3"), "2.9.0", helm.Combined},
		{image("latest"), "", helm.NoHooks},
		{fluxInRange("2.8.x"), "2.8.8", helm.NoHooks},
		{fluxInRange("v2.8.2"), "2.8.2", helm.Combined},
		{fluxInRange("=2.7.5"), "2.7.5", helm.NoHooks},
		{image("v1.7.1"), "2.10.0", helm.Combined},
		{image("v1.7.3"), "2.10.2", helm.Combined},
		{image("v1.8.0"), "2.11.0", helm.Combined},
		{image("v0.16.0"), "", helm.NoHooks},
		{fluxOfImage("source-controller:v1.7.4", model.SourceGroup), "2.7.0", helm.NoHooks},
		{fluxInRange("2.10.x"), "2.10.2", helm.Combined},
		{fluxInRange("~2.12.3"), "2.12.3", helm.Combined},
		{fluxInRange("2.x"), "", helm.NoHooks},
		{ParseFluxVersion("2.8", model.FromFlag), "2.8.8", helm.NoHooks},
	} {
		if gets := postRenderStrategy(model.Flux{Version: test.got}, ""); test.got.Text != test.want || gets != test.gets {
			t.Errorf("got %q with %s, want %q with %s", test.got.Text, gets, test.want, test.gets)
		}
	}
}
