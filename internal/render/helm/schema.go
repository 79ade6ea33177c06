package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

const schemaURL = "file:///values.schema.json"

// compiledSchema is a values schema, with the remote references that it needed.
type compiledSchema struct {
	schema *jsonschema.Schema
	err    error
	// fetched has the digest of what each address gave.
	fetched map[string]string
	skipped []string
	// busy is the failure of a reference that the next run will likely get, so this one must not pass without it.
	busy *manifest.Failure
}

// maxFaults bounds the faults of one release that are named.
const maxFaults = 20

// validate checks the values against the schemas, as Helm does, but reads no file and downloads only
// through the cache. It gives the first fault, and leaves them all in the result.
func (j *job) validate(values map[string]any) error {
	faults := j.faultsOf(j.chart, values, nil)
	if len(faults) == 0 {
		return nil
	}
	if len(faults) > maxFaults {
		faults[maxFaults-1].Message += fmt.Sprintf(" (and %d more)", len(faults)-maxFaults)
	}
	j.result.SchemaFaults = faults[:min(len(faults), maxFaults)]
	return faults[0]
}

// faultsOf checks a chart and its enabled subcharts.
func (j *job) faultsOf(c *chart.Chart, values map[string]any, at model.Path) (faults []*manifest.Failure) {
	if len(c.Schema) > 0 {
		faults = j.check(j.compiled(c.Schema), values, at)
	}
	for _, subchart := range c.Dependencies() {
		if own := model.Map(values, subchart.Name()); own != nil {
			faults = append(faults, j.faultsOf(subchart, own, at.With(subchart.Name()))...)
		}
	}
	return faults
}

// compiled reuses an earlier render's work, if the remote references still give the same.
func (j *job) compiled(text []byte) *compiledSchema {
	ask := j.ask
	if j.NoRemoteSchemas {
		ask = func(string) *reply { return &reply{} }
	}
	known := j.loaded.schemas[&text[0]]
	if known == nil || slices.ContainsFunc(slices.Sorted(maps.Keys(known.fetched)), func(address string) bool {
		return ask(askFile+address).digest() != known.fetched[address]
	}) {
		known = &compiledSchema{fetched: map[string]string{}}
		known.compile(text, ask)
		j.loaded.schemas[&text[0]] = known
	}
	return known
}

// check gives one failure for each key that a schema refuses.
func (j *job) check(compiled *compiledSchema, values map[string]any, at model.Path) (failures []*manifest.Failure) {
	partial := len(compiled.skipped) > 0
	switch {
	case compiled.busy != nil:
		return []*manifest.Failure{new(*compiled.busy)}
	case partial && j.NoRemoteSchemas:
		return []*manifest.Failure{{
			Cause:   CauseChart,
			Message: "the chart's values schema has a $ref to " + compiled.skipped[0] + ", which helm-controller refuses from 1.7.3 on",
			Help:    "move to a chart that holds its whole schema, or set disableSchemaValidation under spec.install and spec.upgrade",
		}}
	case partial:
		j.result.Unknown = append(j.result.Unknown, Unknown{
			model.Info, fmt.Sprintf("a part of the chart's values schema is at %s, which is not at hand, so it was not checked", compiled.skipped[0]),
			"run `gitlint fetch` with a network",
		})
	case compiled.err != nil:
		return []*manifest.Failure{{
			Cause: CauseChart, File: "values.schema.json",
			Message: "the chart's values schema is not valid: " + manifest.Shorten(compiled.err.Error()),
		}}
	}
	if compiled.err != nil {
		return nil
	}
	invalid, isInvalid := errors.AsType[*jsonschema.ValidationError](compiled.schema.Validate(values))
	if !isInvalid {
		return nil
	}
	for _, found := range slices.CompactFunc(j.faults(invalid, values, partial), func(a, b fault) bool { return slices.Equal(a.path, b.path) }) {
		key := at.With(found.path...)
		text := fmt.Sprintf("the values break the chart's schema at %s: %s", key, found.text)
		if len(key) == 0 {
			text = "the values break the chart's schema: " + found.text
		}
		failures = append(failures, &manifest.Failure{
			Message: manifest.Shorten(text), Cause: CauseSchema, Values: key, Path: model.PathOf("spec", "values"),
		})
	}
	return failures
}

// conditional matches the parts of a schema that hold only for some values of other keys.
var conditional = regexp.MustCompile(`#.*/(then|else)(/|$)`)

type fault struct {
	path model.Path
	text string
}

// faults lists the innermost errors by path, less those that a placeholder or a skipped reference may cause.
func (j *job) faults(invalid *jsonschema.ValidationError, values map[string]any, partial bool) []fault {
	path := instancePath(values, invalid.InstanceLocation)
	value, _ := path.Get(values)
	if j.ValuesUnknown && conditional.MatchString(invalid.SchemaURL) {
		return nil
	}
	alternatives := false
	switch errorKind := invalid.ErrorKind.(type) {
	case *kind.OneOf, *kind.AnyOf, *kind.Not, *kind.FalseSchema:
		alternatives = true
		if partial || j.ValuesUnknown || model.IsUnknown(value) {
			return nil
		}
	case *kind.Required, *kind.MinLength, *kind.MinItems, *kind.MinProperties, *kind.Dependency, *kind.DependentRequired:
		if j.ValuesUnknown {
			return nil
		}
	case *kind.Enum, *kind.Const, *kind.UniqueItems, *kind.Contains, *kind.MinContains, *kind.MaxContains, *kind.PropertyNames:
		if model.IsUnknown(value) || model.IsUnknown(fmt.Sprint(errorKind)) {
			return nil
		}
	case *kind.AdditionalProperties:
		errorKind.Properties = slices.DeleteFunc(errorKind.Properties, func(key string) bool { return model.IsUnknown(key) })
		if len(errorKind.Properties) == 0 {
			return nil
		}
		slices.Sort(errorKind.Properties)
		path = path.With(errorKind.Properties[0])
	}
	if len(invalid.Causes) == 0 {
		if text, isText := value.(string); isText && model.IsUnknown(text) {
			return nil
		}
		return []fault{{path, invalid.ErrorKind.LocalizedString(message.NewPrinter(language.English))}}
	}
	var all []fault
	for _, cause := range invalid.Causes {
		all = append(all, j.faults(cause, values, partial)...)
	}
	slices.SortFunc(all, func(a, b fault) int {
		return cmp.Or(strings.Compare(a.path.String(), b.path.String()), strings.Compare(a.text, b.text))
	})
	if alternatives {
		return all[:min(len(all), 1)] // To meet one of them is enough.
	}
	return all
}

func instancePath(values map[string]any, location []string) model.Path {
	path := model.Path{}
	for _, token := range location {
		parent, _ := path.Get(values)
		if index, err := strconv.Atoi(token); err == nil && model.List(parent) != nil {
			path = append(path, index)
		} else {
			path = append(path, token)
		}
	}
	return path
}

type schemaLoader func(url string) (any, error)

func (l schemaLoader) Load(url string) (any, error) { return l(url) }

func (c *compiledSchema) compile(text []byte, ask func(string) *reply) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		c.err = err
		return
	}
	documents := []any{document}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(schemaLoader(func(address string) (any, error) {
		switch scheme, _, _ := strings.Cut(address, ":"); scheme {
		case "urn":
			return true, nil
		case "http", "https":
			given := ask(askFile + address)
			c.fetched[address], c.busy = given.digest(), cmp.Or(c.busy, given.Busy)
			if given.Found {
				if remote, err := jsonschema.UnmarshalJSON(bytes.NewReader(given.Data)); err == nil {
					documents = append(documents, remote)
					return remote, nil
				}
			}
			c.skipped = append(c.skipped, address)
			return acceptAll(documents), nil
		}
		return nil, errors.New("helm-controller has no such file")
	}))
	c.err = compiler.AddResource(schemaURL, document)
	if c.err == nil {
		c.schema, c.err = compiler.Compile(schemaURL)
	}
	slices.Sort(c.skipped)
}

// acceptAll is a schema that accepts anything, at each fragment that a reference may ask for.
func acceptAll(documents []any) any {
	schema := map[string]any{}
	model.WalkLeaves(documents, func(path model.Path, value any) {
		address, pointer, found := strings.Cut(model.Text(value), "#/")
		if !found || address == "" || path[len(path)-1] != "$ref" {
			return
		}
		if plain, err := url.PathUnescape(pointer); err == nil {
			pointer = plain
		}
		parent := schema
		for step := range strings.SplitSeq(pointer, "/") {
			if parent[step] == nil {
				parent[step] = map[string]any{}
			}
			parent = model.Map(parent[step])
		}
	})
	return schema
}
