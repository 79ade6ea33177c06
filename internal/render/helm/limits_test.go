package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/render/source"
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
		"until":            {"{{until 9999999999}}", "memory limit"},
		"repeat":           {`{{repeat 2000000000 "a" | lower | upper}}`, "memory limit"},
		"join":             {`{{until 100000 | join (repeat 20000 "a") | upper}}`, "memory limit"},
		"prints itself":    {`{{$_ := set .Values "self" .Values}}{{.Values}}`, "nesting"},
		"merges itself":    {`{{$_ := set .Values "self" .Values}}{{mergeOverwrite (dict) .Values .Values}}`, "nesting"},
		"output":           {`{{$t := repeat 1000000 "a"}}{{range until 70}}{{$t}}{{end}}`, "the release's output"},
		"one document":     {`a: [{{repeat 5000000 "1,"}}]`, "size of one document"},
		"tpl calls itself": {`{{$t := "{{tpl .t .}}"}}{{tpl $t (dict "t" $t)}}`, "limit"},
		"ring of includes": {ring.String() + `{{include "0" .}}`, "nesting"},
		"aliases":          {aliases.String(), "alias"},
		"depth":            {`a: {{repeat 99999 "["}}`, "depth"},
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
		t.Run(name, func(t *testing.T) { wantRefusal(t, newRenderer(), test) })
	}
}

// Go's templates have a limit of their own, which Flux meets too.
func TestTemplateThatCallsItselfFails(t *testing.T) {
	failure := attempt(t, newRenderer(), requestFor(t, files{"templates/a.yaml": `{{define "a"}}{{template "a" .}}{{end}}{{template "a" .}}`})).Failure
	if failure == nil || failure.Unchecked || failure.File != "templates/a.yaml" || !strings.Contains(failure.Message, "template depth") {
		t.Errorf("got %#v", failure)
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
		r.Memo, r.Limits.Time = memo.New(disk), 50*time.Millisecond
		wantRefusal(t, r, excess{template, "time limit of 50ms"})
		r.Memo, r.Limits.Time = memo.New(disk), 60*time.Millisecond
		wantRefusal(t, r, excess{template, "time limit of 60ms"})
	}
}

func TestInterruptIsAnErrorNotAResult(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := newRenderer().Render(ctx, requestFor(t, files{"templates/a.yaml": endlessLoop})); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestLocalDependenciesCountTowardTheChartsSize(t *testing.T) {
	dependencies := "dependencies:\n"
	for i := range 11 {
		dependencies += fmt.Sprintf("- {name: large, version: '>=0.0.%d', repository: 'file://../large'}\n", i)
	}
	from := sourceOf(files{
		"Chart.yaml": chartFile("shop", dependencies), "../large/Chart.yaml": chartFile("large", ""), "../large/data": strings.Repeat("a", 10<<20),
	})
	_, err := FromSource(t.Context(), from, "shop", func(context.Context, source.ChartRequest) (*source.Archive, error) {
		return nil, errors.New("offline")
	})
	if err == nil || !strings.Contains(err.Error(), "100 MiB") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkKeptPasswords renders Secrets that each look themselves up, and otherwise draw a password.
func BenchmarkKeptPasswords(b *testing.B) {
	const secrets = `{{range until %d}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s{{.}}}, data: {a: {{
  dig "data" "a" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" "team" (print "s" .))}} }}
{{end}}`
	for _, count := range []int{400, 4000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			request := requestFor(b, files{"templates/a.yaml": fmt.Sprintf(secrets, count)})
			for b.Loop() {
				render(b, request)
			}
		})
	}
}
