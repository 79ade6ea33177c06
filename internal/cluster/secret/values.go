package secret

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// Leaves spells the single values in a value as a template prints them.
func Leaves(value any) []string {
	var texts []string
	model.WalkLeaves(value, func(_ model.Path, leaf any) {
		if leaf != nil {
			texts = append(texts, fmt.Sprint(leaf))
		}
		if number, isFloat := leaf.(float64); isFloat {
			texts = append(texts, strconv.FormatFloat(number, 'f', -1, 64))
		}
	})
	return texts
}

// Data lists the values of a Secret's keys, decoded.
func Data(manifest map[string]any) []string {
	var values []string
	for _, entry := range cluster.Data(map[string]any{"kind": "Secret", "data": manifest["data"], "stringData": manifest["stringData"]}) {
		values = append(values, entry.Text)
	}
	return values
}

// These read text, since a template or a file with a mistake is no YAML.
var (
	secretKind    = regexp.MustCompile(`kind\\?["']?\s*:\s*\\?["']?Secret\b`)
	topSecretKind = regexp.MustCompile(`(?m)^["']?kind["']?\s*:\s*["']?Secret\b`)
	secretFields  = regexp.MustCompile(`\b(stringData\\?["']?\s*:|[sS]ecretGenerator\b)|path["']?\s*:\s*["']?/(data|stringData)\b`)
	dataField     = regexp.MustCompile(`\bdata\\?["']?\s*:`)
)

// MayBeIn reports whether a text may spell a Secret, a patch for one, or a generator of one.
func MayBeIn(text string) bool {
	if !strings.Contains(text, "ecret") && !strings.Contains(text, "stringData") && !strings.Contains(text, "/data") {
		return false
	}
	return secretFields.MatchString(text) || topSecretKind.MatchString(text) || secretKind.MatchString(text) && dataField.MatchString(text)
}

// embedded lists the values of the Secrets that lie in a field, and of the patches for Secrets, also
// where they are text, or text in text.
func embedded(value any) []string {
	var values []string
	switch v := value.(type) {
	case string:
		if !MayBeIn(v) {
			return nil
		}
		values = inText(v, embedded)
		// Many a file of settings has a path to /data.
		if !strings.Contains(v, "Secret") && !strings.Contains(v, "stringData") {
			values = slices.DeleteFunc(values, func(value string) bool { return value == v })
		}
	case []any:
		for _, item := range v {
			values = append(values, embedded(item)...)
		}
	case map[string]any:
		if v["kind"] == "Secret" || v["stringData"] != nil {
			values = Data(v)
		}
		if target := model.Map(v, "target"); target != nil && selectsSecrets(model.Text(target, "kind")) {
			values = append(values, patched(v["patch"])...)
		}
		for _, field := range v {
			values = append(values, embedded(field)...)
		}
	}
	return values
}

// selectsSecrets reads a target's kind as kustomize does: a pattern, which may be left out.
func selectsSecrets(kind string) bool {
	matches, err := regexp.MatchString("^(?:"+kind+")$", "Secret")
	return kind == "" || matches || err != nil
}

// patched lists what a merge patch or a JSON patch writes into a Secret.
func patched(patch any) []string {
	if text, isText := patch.(string); isText {
		return inText(text, patched)
	}
	values := Data(model.Map(patch))
	for _, operation := range model.List(patch) {
		field := strings.SplitN(strings.TrimPrefix(model.Text(operation, "path"), "/"), "/", 2)
		written := model.Field(operation, "value")
		if len(field) > 1 {
			written = map[string]any{field[1]: written}
		}
		values = append(values, Data(map[string]any{field[0]: written})...)
	}
	return values
}

// inText searches the documents of a text. One that may hold a Secret and is no YAML is a value as a whole.
func inText(text string, search func(any) []string) []string {
	file, err := yamlpos.Parse([]byte(text))
	if err != nil || yamlpos.CheckLimits([]byte(text)) != nil {
		return []string{text}
	}
	var values []string
	for _, document := range file.Documents() {
		if !document.IsScalar() {
			values = append(values, search(document.Value())...)
		}
	}
	return values
}
