package helm

import (
	"strings"
	"testing"
	"text/template"
)

func execute(text string) (string, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{
		funcPhase: func() string { return "" }, funcText: func(text string) string { return text },
		"tpl": func(text string, _ any) string { return "<" + text + ">" },
	}).Parse(text)
	var out strings.Builder
	if err == nil {
		err = parsed.Execute(&out, map[string]any{"list": []int{1, 2}, "tpl": "field", "IsUpgrade": true})
	}
	return out.String(), err
}

// Instrumenting changes neither a template's output nor its line numbers.
func FuzzInstrument(f *testing.F) {
	for _, text := range []string{
		"a {{- range .list -}}\n b \n{{- else }} c {{ end }} d",
		" \n{{ .IsUpgrade }}", " \n{{- .IsUpgrade -}} \n",
		"{{ define \"a\" -}}\n  x\n{{- end }}{{ template \"a\" }}",
		`{{define "a"}}x{{end}}{{define "a"}} {{/* empty */}} {{end}}{{template "a"}}`,
		`{{block "b" .}} {{.IsUpgrade}}{{end}}`,
		`{{/* {{range}} tpl x */}}{{"}} {{range" }}{{ '"' }}` + "{{`tpl \\`}}",
		`{{tpl "a b" .}}{{tpl (printf "%s)" (tpl .tpl .)) .}}{{. | tpl "c"}}{{$tpl := .tpl }}{{print $tpl 1}}`,
		"{{tpl\n.tpl $ | print}}{{range $i, $x := .list}}{{if $i}}{{break}}{{end}}{{$x}}{{end}}",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "range") && strings.ContainsAny(text, "0123456789") {
			return // It may never end.
		}
		guarded := instrument(text)
		got, gotErr := execute(guarded)
		want, err := execute(text)
		if (err == nil) != (gotErr == nil) || err == nil && got != want || strings.Count(guarded, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q gives %q, %v; want %q, %v", guarded, got, gotErr, want, err)
		}
	})
}
