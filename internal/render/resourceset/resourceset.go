// Package resourceset renders Flux Operator's ResourceSets whose inputs are in Git.
package resourceset

import (
	"fmt"
	"hash/adler32"
	"maps"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

const maxPermutations = 10_000

// Provider is the ResourceSet itself or a ResourceSetInputProvider, with the input sets it gives.
type Provider struct {
	model.Ref
	Sets []map[string]any
}

// Object is a rendered manifest and the field of the ResourceSet that holds its template.
type Object struct {
	Fields manifest.Body
	Path   model.Path
}

// Inputs combines the providers' sets as spec.inputStrategy says.
func Inputs(spec map[string]any, providers []Provider) ([]map[string]any, error) {
	permute := model.Text(spec, "inputStrategy", "name") == "Permute"
	var flat []map[string]any
	product, ids := []map[string]any{{}}, []string{""}
	for _, provider := range providers {
		origin := map[string]any{"apiVersion": provider.APIVersion, "kind": provider.Kind, "name": provider.Name, "namespace": provider.Namespace}
		sets := make([]map[string]any, len(provider.Sets))
		for i, set := range provider.Sets {
			sets[i] = model.Set(set, model.PathOf("provider"), origin)
		}
		flat = append(flat, sets...)
		if !permute || len(sets) == 0 && model.Field(spec, "inputStrategy", "includeEmptyProviders") != true {
			continue
		}
		if len(product)*len(sets) > maxPermutations {
			return nil, &manifest.Failure{Path: model.PathOf("spec", "inputStrategy"), Message: "the inputs have more than 10,000 permutations"}
		}
		product, ids = multiply(product, ids, keyOf(provider.Name), sets)
	}
	if !permute || len(flat) == 0 {
		return flat, nil
	}
	for i := range product {
		product[i]["id"] = fmt.Sprint(adler32.Checksum([]byte(ids[i][1:])))
	}
	return product, nil
}

func multiply(product []map[string]any, ids []string, name string, sets []map[string]any) (grown []map[string]any, grownIDs []string) {
	for i, partial := range product {
		for k, set := range sets {
			next := maps.Clone(partial)
			next[name] = set
			grown, grownIDs = append(grown, next), append(grownIDs, fmt.Sprintf("%s/%s=%d", ids[i], name, k))
		}
	}
	return grown, grownIDs
}

var punctuation = regexp.MustCompile(`[^a-z0-9]+`)

func keyOf(name string) string {
	return strings.Trim(punctuation.ReplaceAllString(strings.ToLower(name), "_"), "_")
}

// Render runs each template for each input set. Of two objects with one identity, the first stays.
func Render(spec map[string]any, inputs []map[string]any, run Runner) ([]Object, error) {
	r := rendering{inputs: inputs, run: run, seen: map[model.Ref]int{}}
	if err := r.section(spec, model.PathOf("spec"), 0); err != nil {
		return nil, err
	}
	for i, step := range model.List(spec, "steps") {
		if err := r.section(model.Map(step), model.Path{"spec", "steps", i}, i+1); err != nil {
			return nil, err
		}
	}
	return r.objects, nil
}

// Runner runs a template.
type Runner func(text string, funcs map[string]any) (string, error)

type rendering struct {
	inputs  []map[string]any
	run     Runner
	objects []Object
	// seen has the step that made each object.
	seen map[model.Ref]int
}

func (r *rendering) section(section map[string]any, at model.Path, step int) error {
	for i, resource := range model.List(section, "resources") {
		text, err := yaml.Marshal(resource)
		if err != nil {
			return err
		}
		if err := r.template(string(text), at.With("resources", i), step); err != nil {
			return err
		}
	}
	if text := model.Text(section, "resourcesTemplate"); text != "" {
		return r.template(text, at.With("resourcesTemplate"), step)
	}
	return nil
}

func (r *rendering) template(text string, at model.Path, step int) error {
	for _, set := range r.inputs {
		output, err := r.run(text, funcs(set))
		if err != nil {
			failure := *manifest.FailureOf(err)
			failure.Path, failure.Message = at, "the template fails: "+failure.Message
			if strings.Contains(failure.Message, `no entry for key "id"`) {
				failure.Message += "; the operator gives inline inputs no id, though its manual says so"
			}
			return &failure
		}
		objects, err := manifest.ParseStream([]byte(output))
		if err != nil {
			return &manifest.Failure{Path: at, Message: "the template's output is not valid YAML"}
		}
		for _, fields := range objects {
			ref := model.RefOf(fields)
			if model.Text(fields, "metadata", "annotations", model.OperatorGroup+"/reconcile") == "disabled" {
				continue
			}
			if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
				// The operator drops such a document of resourcesTemplate, but applies each entry of resources.
				if at[len(at)-1] == "resourcesTemplate" {
					continue
				}
				return &manifest.Failure{Path: at, Message: "for one of the inputs, this entry comes out without a name, a kind or an apiVersion"}
			}
			ref.APIVersion = ref.Group()
			if earlier, repeated := r.seen[ref]; !repeated {
				r.seen[ref], r.objects = step, append(r.objects, Object{fields, at})
			} else if earlier != step {
				return &manifest.Failure{Path: at, Message: ref.String() + " is made by two steps"}
			}
		}
	}
	return nil
}
