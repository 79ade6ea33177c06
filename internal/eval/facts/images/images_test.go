package images_test

import (
	"context"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/images"
	"github.com/gitlint/gitlint/internal/model"
)

func TestOnlyNewImagesAreAskedForAndEachOnce(t *testing.T) {
	pod := func(images ...string) *model.Cluster {
		containers := "{name: a, image: '" + strings.Join(images, "'}, {name: a, image: '") + "'}"
		return evaltest.Cluster(t, `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [`+containers+`]}}`)
	}
	source := facts.NewSource(pod("old:1", "there:1", "gone:1", "gone:1", "silent:1", "auto", "Bad:1"), pod("old:1"))
	var asked atomic.Int32
	source.Registry = func(_ context.Context, image string) (found, judged bool, err error) {
		asked.Add(1)
		return image == "there:1", image != "silent:1", nil
	}
	got, err := images.Build(t.Context(), source)
	want := images.Facts{Missing: []int{2, 3}, Unanswered: []int{4}}
	if err != nil || !reflect.DeepEqual(got, want) || asked.Load() != 3 {
		t.Errorf("got %+v after %d questions (error: %v), want %+v after 3", got, asked.Load(), err, want)
	}
}
