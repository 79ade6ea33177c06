package images_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/images"
	"github.com/gitlint/gitlint/internal/model"
)

// registry has each image but those named gone and silent. An image's tag is its user.
type registry struct{ asked atomic.Int32 }

func (r *registry) HasImage(_ context.Context, image string) (found, judged bool, err error) {
	r.asked.Add(1)
	return !strings.HasPrefix(image, "gone"), !strings.HasPrefix(image, "silent"), nil
}

func (r *registry) ImageUser(_ context.Context, image string) (user string, judged bool, err error) {
	_, tag, _ := strings.Cut(image, ":")
	return strings.NewReplacer("none", "", "-", ":").Replace(tag), !strings.HasPrefix(image, "silent"), nil
}

func pod(t *testing.T, spec string, images ...string) *model.Cluster {
	t.Helper()
	const container = "{name: a, volumeMounts: [{name: v, mountPath: /v}], image: '"
	containers := container + strings.Join(images, "'}, "+container) + "'}"
	return evaltest.Cluster(t, `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [`+containers+`], `+spec+`}}`)
}

func TestOnlyNewImagesAreAskedForAndEachOnce(t *testing.T) {
	const volumes = "volumes: [{name: v, image: {reference: 'gone:2'}}, {name: unmounted, image: {reference: 'gone:3'}}]"
	head := pod(t, volumes, "old:1", "there:1", "gone:1", "gone:1", "silent:1", "auto", "Bad:1")
	source, asked := facts.NewSource(head, pod(t, "", "old:1")), &registry{}
	source.Registry, source.Needs["images.missing"] = asked, true
	built, err := images.Build(t.Context(), source)
	got := ""
	for _, pull := range built.Missing {
		got += fmt.Sprintf("%s %t; ", pull.Image, pull.Judged)
	}
	if want := "gone:1 true; gone:1 true; silent:1 false; gone:2 true; "; err != nil || got != want || asked.asked.Load() != 4 {
		t.Errorf("got %q after %d questions (error: %v), want %q after 4", got, asked.asked.Load(), err, want)
	}
}

func TestUsersThatTheKubeletRefuses(t *testing.T) {
	all := []string{"a:none", "a:0", "a:0-0", "a:worker", "a:worker-1000", "a:1000", "a:1000-staff", "silent:0"}
	for context, want := range map[string]string{
		"{runAsNonRoot: true}":               `0 ""; 1 ""; 2 ""; 3 "worker"; 4 "worker"; `,
		"{runAsNonRoot: true, runAsUser: 1}": "",
		"{runAsNonRoot: false}":              "",
	} {
		// The base pulls the same images, and lets them be root.
		source := facts.NewSource(pod(t, "securityContext: "+context, all...), pod(t, "", all...))
		source.Registry, source.Needs["images.users"] = &registry{}, true
		built, err := images.Build(t.Context(), source)
		got := ""
		for _, user := range built.Users {
			got += fmt.Sprintf("%d %q; ", user.Container, user.Name)
		}
		if err != nil || got != want {
			t.Errorf("%s: got %s (error: %v), want %s", context, got, err, want)
		}
	}
}
