// Package resourceset renders Flux Operator's ResourceSets.
package resourceset

import (
	"context"
	"errors"
	"fmt"
	"hash/adler32"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/worker"
)

const (
	maxPermutations = 10_000
	maxOutputBytes  = 64 << 20
)

var renderJob = worker.Job[workerRequest, worker.None, worker.None, workerResult]{Name: "resource set"}

func init() { renderJob.Handle(renderInWorker) } //nolint:gochecknoinits // See Handle.

// Provider is the ResourceSet itself or a ResourceSetInputProvider, with the input sets it gives.
type Provider struct {
	model.Ref
	Sets []manifest.Body
	// Live is true where only the cluster knows the sets. Sets then has one, with the keys that Git shows.
	Live bool
}

// Object is a rendered manifest and the field of the ResourceSet that holds its template.
type Object struct {
	Fields manifest.Body
	Path   model.Path
}

type workerRequest struct {
	Spec      manifest.Body
	Providers []Provider
}

type workerResult struct {
	Objects []Object
	Failure *manifest.Failure
	Stopped bool
}

// Transient implements memo.Transient.
func (r *workerResult) Transient() bool { return r.Stopped }

// Renderer renders and remembers, within the limits that hold for charts. It is safe for concurrent use.
type Renderer struct {
	Memo   *memo.Store
	Limits worker.Limits
}

// Render runs each template for each input set. Of two objects with one identity, the first stays.
// The objects are shared and must not be changed.
func (r *Renderer) Render(ctx context.Context, spec map[string]any, providers []Provider) ([]Object, error) {
	request := &workerRequest{spec, providers}
	key := cache.KeyOf("resource set", cache.Digest(request))
	done, err := memo.Do(r.Memo, key, nil, func(*memo.Recorder) (*workerResult, error) {
		done, err := renderJob.Run(ctx, r.Limits, request, nil)
		if failure := manifest.Stopped("the render", err); failure != nil {
			return &workerResult{Failure: failure, Stopped: true}, nil
		}
		return done, err
	})
	if err != nil {
		return nil, err
	}
	if done.Failure != nil {
		return nil, done.Failure
	}
	return done.Objects, nil
}

func renderInWorker(request *workerRequest, _ func(worker.None) *worker.None) *workerResult {
	r := rendering{seen: map[model.Ref]int{}}
	if err := r.all(request.Spec, request.Providers); err != nil {
		return &workerResult{Failure: manifest.FailureOf(err)}
	}
	return &workerResult{Objects: r.objects}
}

// combine joins the providers' sets as spec.inputStrategy says.
func combine(spec map[string]any, providers []Provider) ([]map[string]any, error) {
	permute := model.Text(spec, "inputStrategy", "name") == "Permute"
	var flat []map[string]any
	product := []map[string]any{{}}
	for _, provider := range providers {
		origin := map[string]any{
			"apiVersion": provider.APIVersion, "kind": provider.Kind, "name": provider.Name,
			"namespace": provider.Namespace,
		}
		sets := make([]map[string]any, len(provider.Sets))
		for i, set := range provider.Sets {
			own := model.Clone(map[string]any(set)) // A template can change its inputs.
			sets[i] = model.Set(own, model.PathOf("provider"), origin)
		}
		flat = append(flat, sets...)
		if !permute || len(sets) == 0 && model.Field(spec, "inputStrategy", "includeEmptyProviders") != true {
			continue
		}
		if len(product)*len(sets) > maxPermutations {
			return nil, &manifest.Failure{
				Path: model.PathOf("spec", "inputStrategy"), Message: "the inputs have more than 10,000 permutations",
			}
		}
		product = multiply(product, keyOf(provider.Name), sets)
	}
	if len(flat) == 0 && len(model.List(spec, "inputsFrom")) == 0 {
		return []map[string]any{{}}, nil
	}
	if !permute || len(flat) == 0 {
		return flat, nil
	}
	for _, set := range product {
		set["id"] = fmt.Sprint(adler32.Checksum([]byte(model.Text(set, "id")[1:])))
	}
	return product, nil
}

// multiply joins each partial set with each of a provider's. The id of a result lists its choices, as "/a=0/b=2".
func multiply(product []map[string]any, name string, sets []map[string]any) (grown []map[string]any) {
	for _, partial := range product {
		for i, set := range sets {
			next := maps.Clone(partial)
			next[name] = set
			next["id"] = fmt.Sprintf("%s/%s=%d", model.Text(partial, "id"), name, i)
			grown = append(grown, next)
		}
	}
	return grown
}

var punctuation = regexp.MustCompile(`[^a-z0-9]+`)

func keyOf(name string) string {
	return strings.Trim(punctuation.ReplaceAllString(strings.ToLower(name), "_"), "_")
}

type rendering struct {
	inputs []map[string]any
	// live is true where placeholders stand for inputs, and may be what makes a template fail.
	live    bool
	objects []Object
	// seen has the step that made each object.
	seen        map[model.Ref]int
	outputBytes int
}

func (r *rendering) all(spec map[string]any, providers []Provider) (err error) {
	r.inputs, err = combine(spec, providers)
	if err != nil {
		return err
	}
	r.live = slices.ContainsFunc(providers, func(p Provider) bool { return p.Live })
	if r.live {
		standIns := standInsFor(spec)
		for i := range r.inputs {
			r.inputs[i] = filled(r.inputs[i], standIns)
		}
	}
	err = r.section(spec, model.PathOf("spec"), 0)
	for i, step := range model.List(spec, "steps") {
		if err == nil {
			err = r.section(model.Map(step), model.Path{"spec", "steps", i}, i+1)
		}
	}
	return err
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
		output, err := r.run(text, set)
		if err != nil {
			failure := manifest.FailureOf(err)
			failure.Path, failure.Message = at, "the template fails: "+failure.Message
			if strings.Contains(failure.Message, `no entry for key "id"`) {
				failure.Message += "; the operator gives inline inputs no id, though its manual says so"
			}
			return failure
		}
		objects, err := manifest.ParseStream([]byte(output))
		if limit, is := errors.AsType[*manifest.Failure](err); is {
			return &manifest.Failure{Path: at, Message: "the template's output: " + limit.Message, Unchecked: true}
		}
		if err != nil {
			return &manifest.Failure{Path: at, Message: "the template's output is not valid YAML", Unchecked: r.live, Cause: CauseInputs}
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
				return &manifest.Failure{
					Path:    at,
					Message: "for one of the inputs, this entry comes out without a name, a kind or an apiVersion",
				}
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

func (r *rendering) run(text string, inputs map[string]any) (string, error) {
	own := model.Clone(inputs) // A template may change them.
	parsed, err := template.New("template").Delims("<<", ">>").Option("missingkey=error").Funcs(sprigFuncs()).Funcs(template.FuncMap{
		"inputs": func() map[string]any { return own }, "slugify": slugify, "toYaml": toYAML, "mustToYaml": toYAML,
	}).Parse(text)
	if err != nil {
		return "", manifest.Failuref("%v", err)
	}
	var out strings.Builder
	if err := parsed.Execute(&out, nil); err != nil {
		return "", &manifest.Failure{Message: manifest.Shorten(err.Error()), Unchecked: r.live, Cause: CauseInputs}
	}
	r.outputBytes += out.Len()
	if r.outputBytes > maxOutputBytes {
		return "", &model.LimitError{What: "the templates' output", Limit: "64 MiB"}
	}
	return out.String(), nil
}

var sprigFuncs = sync.OnceValue(func() template.FuncMap { return keepingPlaceholders(sprig.HermeticTxtFuncMap()) })

// toYAML keeps the last line break, unlike Helm's.
func toYAML(value any) (string, error) {
	data, err := yaml.Marshal(value)
	return string(data), err
}

// slugify cuts at a word, to fit a label.
func slugify(text string) string {
	const longest = 63
	full := slug.Make(text)
	if len(full) <= longest {
		return full
	}
	if at := strings.LastIndex(full[:longest+1], "-"); at > 0 {
		return full[:at]
	}
	return full[:longest]
}

// CauseInputs marks a failure that a placeholder for an input may have caused.
const CauseInputs = "inputs"

// inputUse matches inputs.a.b and index inputs "a", with the word before and the function after it.
var inputUse = regexp.MustCompile(`(range (?:[^<>]*:= )?|(?:has|join) "[^"]*" )?\(?(?:index |get )?inputs\)?(?:((?:\.\w+)+)| "([^"]+)")( *\| *join)?`)

// standInsFor gives a set with each input that a ResourceSet's templates read: an empty list where
// they take it for a list, and else a placeholder.
func standInsFor(spec map[string]any) map[string]any {
	standIns := map[string]any{}
	model.WalkLeaves(spec, func(path model.Path, leaf any) {
		for _, use := range inputUse.FindAllStringSubmatch(model.Text(path[len(path)-1])+"\n"+model.Text(leaf), -1) {
			keys := []string{use[3]}
			if use[2] != "" {
				keys = strings.Split(use[2][1:], ".")
			}
			at := model.PathOf(keys...)
			if known, _ := at.Get(standIns); use[1]+use[4] != "" {
				standIns = model.Set(standIns, at, []any{})
			} else if known == nil {
				name := slugify(strings.ReplaceAll(keys[len(keys)-1], "_", "-"))
				standIns = model.Set(standIns, at, model.UnknownMarker+"-"+name)
			}
		}
	})
	return standIns
}

// filled adds the stand-ins for what a set lacks.
func filled(set, standIns map[string]any) map[string]any {
	whole := maps.Clone(standIns)
	for key, value := range set {
		whole[key] = value
		if inner, more := model.Map(value), model.Map(standIns[key]); inner != nil && more != nil {
			whole[key] = filled(inner, more)
		}
	}
	return whole
}

// keepingPlaceholders makes each function that computes a text or a number from a placeholder give a
// placeholder, so that a cut, a hash or a sum of one is not taken for a known value.
func keepingPlaceholders(funcs template.FuncMap) template.FuncMap {
	for name, function := range funcs {
		plain := reflect.ValueOf(function)
		kind := plain.Type()
		results := slices.Collect(kind.Outs())
		if !slices.Contains([]reflect.Kind{reflect.String, reflect.Int, reflect.Int64, reflect.Float64}, results[0].Kind()) {
			continue
		}
		call := plain.Call
		if kind.IsVariadic() {
			call = plain.CallSlice
		}
		results[0] = reflect.TypeFor[any]()
		funcs[name] = reflect.MakeFunc(reflect.FuncOf(slices.Collect(kind.Ins()), results, kind.IsVariadic()), func(args []reflect.Value) []reflect.Value {
			out := call(args)
			isUnknown := func(v reflect.Value) bool { return model.IsUnknown(v.Interface()) }
			if !isUnknown(out[0]) && slices.ContainsFunc(args, isUnknown) {
				out[0] = reflect.ValueOf(model.UnknownMarker)
			}
			return out
		}).Interface()
	}
	return funcs
}
