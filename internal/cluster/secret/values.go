package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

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

// exposure says how much of a mapping may be a Secret's values. A slip in a Secret's layout does not make its
// values public, so a mapping is judged by what it may be meant as.
type exposure int

const (
	// onlyStringData is any mapping: whatever holds that field is a Secret or a template of one.
	onlyStringData exposure = iota
	// anyData is a patch for a Secret, or a custom resource of that name.
	anyData
	// anyField is a Secret, in which a value may lie under a misspelt field or at the wrong level.
	anyField
	// anyMetadata is the metadata of a Secret.
	anyMetadata
	// everything is what lies below a field that holds values.
	everything
	// nothing is a CRD, whose schemas only describe such fields.
	nothing
)

// lastApplied repeats a whole object, a Secret's values included.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

var (
	publicFields   = strings.Fields("apiVersion kind metadata type immutable $patch")
	publicMetadata = strings.Fields(`name generateName namespace labels annotations finalizers ownerReferences
		managedFields creationTimestamp resourceVersion uid generation`)
)

// exposureOf judges a mapping that no mapping above it has settled.
func exposureOf(fields map[string]any) exposure {
	kind := cmp.Or(model.Text(fields, "kind"), model.Text(fields, "Kind"))
	apiVersion, secretType := model.Text(fields, "apiVersion"), model.Text(fields, "type")
	custom := strings.Contains(apiVersion, ".")
	hasSecretType := apiVersion == "v1" && (secretType == "Opaque" || strings.HasPrefix(secretType, "kubernetes.io/"))
	switch {
	case kind == "CustomResourceDefinition" && fields["spec"] != nil:
		return nothing
	case custom && kind != "Secret", !hasSecretType && !mayMeanSecret(kind):
		return onlyStringData
	case custom && fields["spec"] != nil, fields["metadata"] == nil: // Without metadata it is a reference or a patch.
		return anyData
	}
	return anyField
}

func mayMeanSecret(kind string) bool {
	return strings.Contains(strings.ToLower(kind), "secret") || len(kind) > 4 && len(kind) < 8 && mayMean(kind, "Secret")
}

func mayMean(word, meant string) bool {
	return strings.EqualFold(word, meant) || model.NearMiss(word, []string{meant}, model.TwoSlips) != ""
}

func mayMeanStringData(key string) bool {
	return len(key) > 7 && len(key) < 13 && (key[0] == 's' || key[0] == 'S') && mayMean(key, "stringData")
}

// below gives the exposure of a field's value.
func (e exposure) below(key string, value any) exposure {
	switch {
	case e == everything, e == nothing:
		return e
	case e == anyField && key == "metadata":
		return anyMetadata
	case e == anyField && (!slices.Contains(publicFields, key) || model.Map(value) != nil),
		e == anyMetadata && !slices.Contains(publicMetadata, key),
		e == anyData && (strings.EqualFold(key, "data") || key == "binaryData"),
		mayMeanStringData(key), key == lastApplied:
		return everything
	}
	return onlyStringData
}

// of settles the exposure of a mapping that has inherited e.
func (e exposure) of(fields map[string]any) exposure {
	if e == onlyStringData {
		return exposureOf(fields)
	}
	return e
}

var (
	plainKey = regexp.MustCompile(`^[\w.-]*$`)
	// mistakenKey is a key that Kubernetes refuses, and that was still meant as one.
	mistakenKey  = regexp.MustCompile(`^[\w./ -]+$`)
	variableName = regexp.MustCompile(`^[A-Z\d]+(_[A-Z\d]+)+$`)
	// opensLines is the first line of a value that goes on.
	opensLines = regexp.MustCompile(`^("[^"\n]*|'[^'\n]*|-----BEGIN [^\n]*)$`)
	mixedCase  = regexp.MustCompile(`[a-z][A-Z].*[a-z\d][A-Z]`)
)

// valueKeys lists the keys of a Secret's mapping that are more likely pieces of a value: kustomize reads each line of
// an env file as a key, and YAML does so with "password:text".
func (e exposure) valueKeys(fields map[string]any) map[string]bool {
	if e != everything && e != anyField && e != anyMetadata {
		return nil
	}
	texts, spansLines := map[string]string{}, false
	for key, value := range fields {
		if text, isText := value.(string); isText || value == nil {
			texts[key] = cmp.Or(decoded(text), text)
			spansLines = spansLines || opensLines.MatchString(texts[key])
		}
	}
	keys := map[string]bool{}
	for key := range fields {
		// What follows the first "=" of a line of base64 is padding and quotes.
		text, isText := texts[key]
		switch isEmpty := isText && strings.Trim(text, `="'`) == ""; {
		case len(key) < shortest || model.IsUnknown(key):
		case !plainKey.MatchString(key):
			keys[key] = isEmpty || !mistakenKey.MatchString(key) || random.MatchString(key)
		case isEmpty && !variableName.MatchString(key):
			keys[key] = spansLines || text != "" || len(key) >= long && (random.MatchString(key) || mixedCase.MatchString(key))
		}
	}
	return keys
}

// decoded gives "" for text that is not the base64 of a text.
func decoded(text string) string {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || !utf8.Valid(data) {
		return ""
	}
	return string(data)
}

// visit calls found with each value of a Secret that lies in value, and with its key. A key that is a value has none.
func (e exposure) visit(key string, value any, found func(key, text string)) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		e = e.of(v)
		isValue := e.valueKeys(v)
		for name, field := range v {
			if isValue[name] {
				found("", name)
			}
			if name != lastApplied && e != nothing {
				e.below(name, field).visit(name, field, found)
			}
		}
		if target := model.Map(v, "target"); target != nil && v["patch"] != nil && selectsSecrets(model.Text(target, "kind")) {
			visitPatch(v["patch"], found)
		}
	case []any:
		for _, item := range v {
			e.visit(key, item, found)
		}
	default:
		text, isText := v.(string)
		if e == everything {
			visitForms(key, v, found)
		} else if isText && MayBeIn(text) {
			parses := visitText(text, func(document any) { onlyStringData.visit(key, document, found) })
			// Many a file of settings has a path to /data.
			if !parses && (strings.Contains(text, "Secret") || strings.Contains(text, "stringData")) {
				found(key, text)
			}
		}
	}
}

// visitForms gives a value as written and decoded, since a misplaced one may be either.
func visitForms(key string, value any, found func(key, text string)) {
	// Longer text is not base64 by chance, and a Mask knows the base64 of its values.
	const chance = 64
	for _, text := range Leaves(value) {
		plain := decoded(text)
		if plain != "" {
			found(key, plain)
		}
		if plain == "" || len(text) <= chance {
			found(key, text)
		}
	}
}

// Data lists the values of the Secrets in a manifest: its own, and those in its fields and patches, also where
// they are text, or text in text.
func Data(manifest map[string]any) []string {
	var values []string
	onlyStringData.visit("", manifest, func(_, text string) { values = append(values, text) })
	return values
}

// These read text, since a template or a file with a mistake is no YAML.
var (
	kindInText   = regexp.MustCompile(`(?m)(^["']?)?\b[kK]ind\\?["']?\s*:\s*\\?["']?(\w+)`)
	secretFields = regexp.MustCompile(`(?i)\b(string_?data\\?["']?\s*:|secretGenerator\b|type["']?\s*:\s*["']?Opaque\b)|` +
		`path["']?\s*:\s*["']?/(data|stringData)\b`)
	dataField = regexp.MustCompile(`(?i)\bdata\\?["']?\s*:`)
)

// MayBeIn reports whether a text may spell a Secret, a patch for one, or a generator of one.
func MayBeIn(text string) bool {
	near := around(text, "ecretGenerator", "tringData", "tringdata", "tring_data", "/data", "Opaque")
	if slices.ContainsFunc(near, secretFields.MatchString) {
		return true
	}
	named := false
	for _, near := range around(text, "ind:", `ind"`, "ind'", `ind\`, "ind :") {
		for _, at := range kindInText.FindAllStringSubmatchIndex(near, -1) {
			if mayMean(near[at[4]:at[5]], "Secret") {
				if startsLine := at[2] >= 0; startsLine {
					return true
				}
				named = true
			}
		}
	}
	return named && dataField.MatchString(text)
}

// around cuts out the parts of a text near any of some words, since a pattern is slow on a whole dashboard.
func around(text string, words ...string) (parts []string) {
	const reach = 40
	var starts []int
	for _, word := range words {
		for from := 0; strings.Contains(text[from:], word); from++ {
			from += strings.Index(text[from:], word)
			starts = append(starts, from)
		}
	}
	slices.Sort(starts)
	// past counts only what is no space, which the patterns allow in any amount.
	past := func(at, step int) int {
		for seen := 0; seen < reach && at+step >= 0 && at+step <= len(text); at += step {
			if text[min(at, at+step)] > ' ' {
				seen++
			}
		}
		return at
	}
	for i := 0; i < len(starts); i++ {
		from, to := past(starts[i], -1), past(starts[i], 1)
		for ; i+1 < len(starts) && past(starts[i+1], -1) <= to; i++ {
			to = past(starts[i+1], 1)
		}
		parts = append(parts, text[from:to])
	}
	return parts
}

// selectsSecrets reads a target's kind as kustomize does: a pattern, which may be left out.
func selectsSecrets(kind string) bool {
	matches, err := regexp.MatchString("^(?:"+kind+")$", "Secret")
	return kind == "" || matches || err != nil
}

// visitPatch finds what a merge patch or a JSON patch writes into a Secret.
func visitPatch(patch any, found func(key, text string)) {
	if text, isText := patch.(string); isText {
		if !visitText(text, func(document any) { visitPatch(document, found) }) && MayBeIn(text) {
			found("patch", text)
		}
		return
	}
	anyData.visit("", model.Map(patch), found)
	for _, operation := range model.List(patch) {
		field, key, isKey := strings.Cut(strings.TrimPrefix(model.Text(operation, "path"), "/"), "/")
		written := model.Field(operation, "value")
		if isKey {
			written = map[string]any{key: written}
		}
		anyData.visit("", map[string]any{field: written}, found)
	}
}

// visitText visits the documents of a text, and reports whether it is YAML.
func visitText(text string, visit func(document any)) bool {
	file, err := yamlpos.Parse([]byte(text))
	if err != nil || yamlpos.CheckLimits([]byte(text)) != nil {
		return false
	}
	for _, document := range file.Documents() {
		if !document.IsScalar() {
			visit(document.Value())
		}
	}
	return true
}
