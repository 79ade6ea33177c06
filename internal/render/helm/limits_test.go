package helm

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/memo"
)

const endlessLoop = "{{range until 99999}}{{range until 99999}}{{end}}{{end}}"

type excess struct{ template, limit string }

func excesses() map[string]excess {
	var ring, aliases strings.Builder
	for i := range 500 {
		fmt.Fprintf(&ring, `{{define "%d"}}{{include "%d" .}}{{end}}`, i, (i+1)%500)
	}
	aliases.WriteString("a0: &a0 [x, x]\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&aliases, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return map[string]excess{
		"until":            {"{{until 9999999999}}", "length of a list"},
		"until, downwards": {"{{until -9999999999}}", "length of a list"},
		"untilStep wraps":  {"{{untilStep 9223372036854775806 9223372036854775807 5}}", "length of a list"},
		"seq":              {"{{seq 1 9999999999}}", "length of a list"},
		"concat doubles":   {"{{$l := list 1}}{{range until 60}}{{$l = concat $l $l}}{{end}}", "length of a list"},
		"repeat":           {`{{repeat 9999999999 "ab"}}`, "length of a text"},
		"indent":           {`{{nindent 9999999999 "a"}}`, "length of a text"},
		"random text":      {"{{randAlphaNum 9999999999}}", "length of a text"},
		"printf doubles":   {`{{$t := "a"}}{{range until 60}}{{$t = printf "%s%s" $t $t}}{{end}}`, "length of a text"},
		"replace squares":  {`{{$t := repeat 99999 "a"}}{{replace "a" $t $t}}`, "length of a text"},
		"output":           {`{{$t := repeat 1000000 "a"}}{{range until 70}}{{$t}}{{end}}`, "the release's output"},
		"one document":     {`a: [{{repeat 5000000 "1,"}}]`, "size of one document"},
		"endless output":   {`{{$t := repeat 1000000 "a"}}{{range until 999999}}{{$t}}{{end}}`, "memory"},
		"tpl calls itself": {`{{$t := "{{tpl .t .}}"}}{{tpl $t (dict "t" $t)}}`, "nesting"},
		"ring of includes": {ring.String() + `{{include "0" .}}`, "nesting"},
		"aliases":          {aliases.String(), "alias"},
		"depth":            {`a: {{repeat 99999 "["}}`, "depth"},
		"calls itself":     {`{{define "a"}}{{template "a" .}}{{end}}{{template "a" .}}`, "nesting"},
	}
}

func wantRefusal(t testing.TB, r *Renderer, test excess) {
	failure := attempt(t, r, requestFor(t, files{"templates/a.yaml": test.template})).Failure
	if failure == nil || !failure.Unchecked || !strings.Contains(failure.Message, test.limit) {
		t.Errorf("got %#v, want the limit on %s", failure, test.limit)
	}
}

func TestLimits(t *testing.T) {
	for name, test := range excesses() {
		t.Run(name, func(t *testing.T) {
			r := newRenderer()
			if test.limit == "memory" {
				r.maxHeapGrowth = 128 << 20
			}
			wantRefusal(t, r, test)
		})
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, test := range excesses() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				wantRefusal(b, newRenderer(), test)
			}
		})
	}
}

func TestTimeLimitStopsTheTemplateAndIsNotCached(t *testing.T) {
	for _, template := range []string{
		endlessLoop, "{{range 999999999999}}{{end}}", fmt.Sprintf("{{tpl %q .}}", endlessLoop),
		`{{define "a"}}{{if lt . 60}}{{template "a" add1 .}}{{template "a" add1 .}}{{end}}{{end}}{{template "a" 0}}`,
	} {
		disk, r := cache.Open(t.TempDir()), newRenderer()
		r.Memo, r.Timeout = memo.New(disk), 50*time.Millisecond
		wantRefusal(t, r, excess{template, "time limit of 50ms"})
		r.Memo, r.Timeout = memo.New(disk), 60*time.Millisecond
		wantRefusal(t, r, excess{template, "time limit of 60ms"})
	}
	stacks := make([]byte, 1<<20)
	if strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "text/template") {
		t.Error("a template is still running")
	}
}

func TestInterruptIsAnErrorNotAResult(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := newRenderer().Render(ctx, requestFor(t, files{"templates/a.yaml": endlessLoop})); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCallThatCannotBeStoppedSkipsLaterRenders(t *testing.T) {
	r := newRenderer()
	r.maxHeapGrowth = 8 << 20
	runtime.GC()
	result := r.bounded(t.Context(), func(*guard) *Result {
		hoard := make([]byte, 8*r.maxHeapGrowth)
		<-t.Context().Done()
		return &Result{RecordBytes: int(hoard[0])}
	})
	wantFailure(t, result.Failure, manifest.Failure{Unchecked: true, Message: "memory is above"})
	wantRefusal(t, r, excess{"", "another release"})
}
