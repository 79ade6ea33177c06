package templates_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/templates"
)

const (
	template = "templates/all.yaml"
	helpers  = `{{ define "size" }}{{ .sizes.memory }}{{ end }}{{ define "app.port" }}{{ .Values.port }}{{ end }}` +
		`{{ define "loop" }}{{ include "loop" . }}{{ end }}`
)

func chart(text string) []model.ChartPart {
	files := map[string][]byte{template: []byte(text), "templates/_helpers.tpl": []byte(helpers)}
	return []model.ChartPart{{Enabled: true, Templates: files}}
}

func read(text string) *templates.Reading {
	values := map[string]any{"jobs": map[string]any{"a": map[string]any{}, "b": map[string]any{}}, "text": "{{ .Values.inner }}"}
	return templates.NewLibrary(chart(text)).Read(template, values)
}

func printed(reading *templates.Reading) string {
	var keys []string
	for _, use := range reading.Uses {
		keys = append(keys, use.Key.String())
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(keys))), " ")
}

func TestReadFindsTheKeysThatMayBePrinted(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .Values.a.b }}`: "a.b",
		`{{ if .Values.on }}{{ .Values.a }}{{ else }}{{ .Values.b }}{{ end }}`: "a b",
		`{{ with .Values.a }}{{ .b }}{{ $.Values.c }}{{ end }}`:                "a.b c",
		`{{ $x := .Values.a }}{{ $x = .Values.b }}{{ $x.c }}`:                  "a.c b.c",
		`{{ range .Values.jobs }}{{ .size }}{{ end }}`:                         "jobs jobs.a.size jobs.b.size",
		`{{ .Values.a | default .Values.b | quote }}`:                          "a b",
		`{{ index .Values "a" "b-c" }}`:                                        "a.b-c",
		`{{ dig "a" "b" 1 .Values.AsMap }}`:                                    "a.b",
		`{{ include "size" (dict "sizes" .Values.hook) }}`:                     "hook.memory",
		`{{ include (printf "%s.port" "app") . }}`:                             "port",
		`{{ tpl .Values.text . }}`:                                             "inner text",
		`{{ toJson .Values.a | sha256sum }}`:                                   "",
		`{{ include "loop" dict }}{{ .Values.a }}`:                             "a",
	} {
		if reading := read(text); printed(reading) != want || reading.Partial {
			t.Errorf("%s: got %q (partial: %t), want %q", text, printed(reading), reading.Partial, want)
		}
	}
}

func TestReadSaysWhereItCannotFollow(t *testing.T) {
	for _, text := range []string{`{{ tpl (.Files.Get "a") . }}`, `{{ include .Values.helper . }}`, `{{ if }}`} {
		if !read(text).Partial {
			t.Errorf("%s counts as read in full", text)
		}
	}
}

func TestReadBuildsNoHugeText(t *testing.T) {
	doubling := `{{ $a := "x" }}{{ if false }}` + strings.Repeat(`{{ $a := print $a $a }}`, 24) + `{{ end }}`
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	read(doubling)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("a branch that never runs took %d bytes to read", used)
	}
}

func TestReadKnowsWhereAValueIsPrinted(t *testing.T) {
	reading := read("{{ if .Values.on }}resources:\n  {{- toYaml .Values.sizes | nindent 2 }}{{ end }}")
	if len(reading.Uses) != 1 || reading.Uses[0].Awaited() != "resources" || !reading.Dumped["sizes"] {
		t.Errorf("got %+v", reading)
	}
	if guards := reading.Passages[0].Guards; len(guards) != 1 || guards[0].String() != "on" {
		t.Errorf("the text is guarded by %v", guards)
	}
}

func TestUsageTellsTestsFromValuesPassedOnWhole(t *testing.T) {
	parts := chart(`{{ if .Values.on }}{{ toYaml .Values.sizes }}{{ end }}{{ if eq .Values.mode "a" }}{{ end }}`)
	usage := templates.UsageOf(parts)
	usage.ReadValues(parts, map[string]any{"text": "{{ .Values.inner }}"})
	for key, want := range map[string]struct{ read, tested, handedOn bool }{
		"on": {true, true, false}, "mode": {true, false, false}, "sizes.cpu": {false, false, true},
		"port": {true, false, true}, "inner": {true, false, true}, "other": {},
	} {
		found, handedOn := usage.At(model.PathOf(strings.Split(key, ".")...))
		if (found != nil) != want.read || (found != nil && found.Tested) != want.tested || handedOn != want.handedOn {
			t.Errorf("%s: got %+v, handed on: %t; want %+v", key, found, handedOn, want)
		}
	}
}

func TestUsageEndsOnATemplateThatSpellsItself(t *testing.T) {
	const text = `{{ $q := "{{ $q := %q }}{{ index . (printf $q $q) }}" }}{{ index . (printf $q $q) }}`
	if usage := templates.UsageOf(chart(text)); !usage.Names[text] {
		t.Error("the template does not spell itself")
	}
}

func TestValuesThatAreTemplates(t *testing.T) {
	const value = "{{ .Release.Name }}-logn"
	if got := templates.Printing("a: 1\nname: "+value+"\n", "name", "web-logn"); got != value {
		t.Errorf("the field is printed by %q", got)
	}
	if got, possible := templates.Reworded(value, "web-logn", "web-login"); !possible || got != "{{ .Release.Name }}-login" {
		t.Errorf("reworded to %q", got)
	}
	if got, possible := templates.Reworded(value, "web-logn", "shop-logn"); possible {
		t.Errorf("an action's output was reworded: %q", got)
	}
}
