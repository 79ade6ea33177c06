package admit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

// Catalogues hold JSON schemas for the kinds whose CRD nothing renders.
type Catalogues struct {
	// Locations are folders, URLs, or templates of either.
	Locations []string
	// Read gets one file. It gives fs.ErrNotExist where there is none.
	Read func(ctx context.Context, location string) ([]byte, error)
	// Offline is true where Read has only what was fetched before.
	Offline bool
}

// catalogueFile is a JSON schema as kubeconform reads them.
type catalogueFile struct {
	data   []byte
	digest string
}

var plainName = regexp.MustCompile(`^\w[\w-]*(\.[\w-]+)*$`)

// fromCatalogue gives errNoSchema where a catalogue has no file for a kind.
func (c *check) fromCatalogue(ctx context.Context, catalogue string, gvk schema.GroupVersionKind) (source, error) {
	// What a manifest calls itself becomes part of a path.
	if !plainName.MatchString(gvk.Group) || !plainName.MatchString(gvk.Version) || !plainName.MatchString(gvk.Kind) {
		return source{}, errNoSchema
	}
	if strings.Contains(catalogue, "{{") {
		location, err := schemaLocation(catalogue, gvk, c.Head.Kube.Text)
		if err != nil {
			return source{}, err
		}
		return c.fromFile(ctx, location, gvk)
	}
	// A plain location has the layout of CRDs-catalog, or else kubeconform's own.
	catalogue, kind := strings.TrimRight(catalogue, "/"), strings.ToLower(gvk.Kind)
	from, err := c.fromFile(ctx, fmt.Sprintf("%s/%s/%s_%s.json", catalogue, gvk.Group, kind, gvk.Version), gvk)
	if !errors.Is(err, errNoSchema) {
		return from, err
	}
	from, err = c.fromFile(ctx, catalogue+"/master-standalone-strict/"+kind+kindSuffix(gvk)+".json", gvk)
	if err != nil && c.Catalogues.Offline { // The cache has the catalogue's answer for its usual layout.
		return source{}, errNoSchema
	}
	return from, err
}

func kindSuffix(gvk schema.GroupVersionKind) string {
	first, _, _ := strings.Cut(gvk.Group, ".")
	return strings.ToLower("-" + first + "-" + gvk.Version)
}

func (c *check) fromFile(ctx context.Context, location string, gvk schema.GroupVersionKind) (source, error) {
	file, err := c.files.Get(location, func() (*catalogueFile, error) {
		data, err := c.Catalogues.Read(ctx, location)
		return &catalogueFile{data, cache.KeyOfFile(data).String()}, err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return source{}, errNoSchema
	}
	from := source{Origin: fromCatalogue, GVK: gvk, Key: gvk.String() + file.digest}
	return c.readOnce(from, func() (map[string]any, error) { return readJSONSchema(file.data) }), err
}

// schemaLocation fills in a template of kubeconform's.
func schemaLocation(catalogue string, gvk schema.GroupVersionKind, kubeVersion string) (string, error) {
	kind := strings.ToLower(gvk.Kind)
	layout, err := template.New("").Option("missingkey=error").Parse(catalogue)
	if err != nil {
		return "", err
	}
	var location strings.Builder
	err = layout.Execute(&location, map[string]string{
		"Group": gvk.Group, "ResourceKind": kind, "ResourceAPIVersion": gvk.Version, "KindSuffix": kindSuffix(gvk),
		"NormalizedKubernetesVersion": "v" + kubeVersion, "StrictSuffix": "-strict",
	})
	return location.String(), err
}

// readJSONSchema makes a version of a CRD from a catalogue's file.
func readJSONSchema(data []byte) (map[string]any, error) {
	var root map[string]any
	if err := kjson.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &root); err != nil {
		return nil, err
	}
	t := &translation{root: root}
	// The tools that make catalogues from CRDs leave the top open, which no CRD does.
	if model.Field(root, "properties", "kind") != nil && root["additionalProperties"] == nil {
		root["additionalProperties"] = false
	}
	translated := t.structure(root, nil)
	if t.err != nil {
		return nil, t.err
	}
	if properties := model.Map(translated, "properties"); properties != nil {
		properties["metadata"] = map[string]any{"type": "object"}
	}
	return versionWith(translated), nil
}

// translation turns a JSON schema back into the schema of a CRD.
type translation struct {
	root  map[string]any
	nodes int
	err   error
}

// References can make a small file stand for a huge schema.
const maxSchemaNodes = 200_000

// structure translates a node that says which fields and types there are. Within lists the
// references that lead to it; one that leads back is taken as free-form.
func (t *translation) structure(node map[string]any, within []string) map[string]any {
	const open = "x-kubernetes-preserve-unknown-fields"
	if t.nodes++; t.nodes > maxSchemaNodes {
		t.err = fmt.Errorf("it has more than %d nodes", maxSchemaNodes)
	}
	if ref := model.Text(node, "$ref"); t.err != nil || slices.Contains(within, ref) {
		return map[string]any{open: true}
	} else if ref != "" {
		return t.structure(t.follow(ref), append(within, ref))
	}
	out := checksOf(node)
	for _, keyword := range []string{
		"default", "nullable", open, "x-kubernetes-embedded-resource", "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-validations",
	} {
		if value, has := node[keyword]; has {
			out[keyword] = value
		}
	}
	setType(out, node)
	if out["type"] == "array" {
		out["items"] = t.structure(model.Map(node, "items"), within)
	}
	properties := map[string]any{}
	for name, property := range model.Map(node, "properties") {
		properties[name] = t.structure(model.Map(property), within)
	}
	switch rest := node["additionalProperties"]; {
	case len(properties) > 0:
		out["properties"] = properties
		if rest != false || node["patternProperties"] != nil {
			out[open] = true
		}
	case model.Map(rest) != nil:
		out["additionalProperties"] = t.structure(model.Map(rest), within)
	case out["type"] == "object" || out["type"] == nil && out["x-kubernetes-int-or-string"] == nil:
		out[open] = true
	}
	return out
}

func (t *translation) follow(ref string) map[string]any {
	inside, local := strings.CutPrefix(ref, "#")
	pointer, err := jsonpointer.New(inside)
	var target any
	if err == nil {
		target, _, err = pointer.Get(t.root)
	}
	if !local || err != nil {
		t.err = fmt.Errorf("it refers to %s, which is not in the file", ref)
	}
	return model.Map(target)
}

// setType reads the type from wherever a JSON schema may have it.
func setType(out, node map[string]any) {
	types := slices.Clone(model.List(node, "type"))
	if name := model.Text(node, "type"); name != "" {
		types = []any{name}
	}
	for _, branch := range slices.Concat(model.List(node, "oneOf"), model.List(node, "anyOf")) {
		if name := model.Text(branch, "type"); name != "" && node["type"] == nil {
			types = append(types, name)
		}
	}
	if slices.Contains(types, "null") {
		out["nullable"], types = true, slices.DeleteFunc(types, func(name any) bool { return name == "null" })
	}
	switch {
	case node["x-kubernetes-int-or-string"] == true || len(types) == 2 && slices.Contains(types, "integer") && slices.Contains(types, "string"):
		out["x-kubernetes-int-or-string"] = true
	case len(types) == 1:
		out["type"] = types[0]
	}
}

// checksOf keeps what a CRD can say about values, which is all that it allows inside a oneOf.
func checksOf(node map[string]any) map[string]any {
	out := map[string]any{}
	for _, keyword := range []string{
		"enum", "format", "required", "minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
	} {
		if value, has := node[keyword]; has {
			out[keyword] = value
		}
	}
	if value, has := node["const"]; has {
		out["enum"] = []any{value}
	}
	if _, err := regexp.Compile(model.Text(node, "pattern")); err == nil && node["pattern"] != nil {
		out["pattern"] = node["pattern"]
	}
	for keyword, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if value := node[keyword]; formOf(value) == boolean {
			out[keyword] = value
		} else if value != nil {
			out[keyword], out[bound] = true, value
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		var branches []any
		for _, branch := range model.List(node, keyword) {
			branches = append(branches, branchOf(model.Map(branch)))
		}
		// Branches that differ in what cannot be kept would no longer exclude each other.
		if keyword == "oneOf" && slices.ContainsFunc(model.List(node, keyword), func(branch any) bool {
			return model.Field(branch, "type") != nil || model.Field(branch, "$ref") != nil
		}) {
			continue
		}
		if branches != nil {
			out[keyword] = branches
		}
	}
	if not := branchOf(model.Map(node, "not")); len(not) > 0 {
		out["not"] = not
	}
	return out
}

func branchOf(node map[string]any) map[string]any {
	if node == nil {
		return nil
	}
	out := checksOf(node)
	if properties := maps.Clone(model.Map(node, "properties")); properties != nil {
		for name, property := range properties {
			properties[name] = branchOf(model.Map(property))
		}
		out["properties"] = properties
	}
	if items := model.Map(node, "items"); items != nil {
		out["items"] = branchOf(items)
	}
	return out
}
