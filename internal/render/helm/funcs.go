package helm

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"sigs.k8s.io/yaml"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// fixedTime is what `now` gives.
var fixedTime = time.Date(2026, time.January, 2, 3, 4, 5, 0, time.UTC)

// templateFuncs replace the template functions whose results vary, so that equal input gives equal
// output, and note what the templates did.
type templateFuncs struct {
	job *job
	// existing is what lookup can find, by name.
	existing  map[string][]map[string]any
	isUpgrade bool

	// template is Helm's full name for the one being rendered.
	template string
	// file is the one that began last: that template, or one that it includes. Each has its own random stream, so
	// that a change to one leaves the others' output as it was.
	file  string
	draws map[string]int
	// varying has the texts that differ with each real render, in lower case and by their length.
	varying   map[int]map[string]bool
	readPhase bool
	missed    []lookupQuery
}

func newTemplateFuncs(j *job, installed []Object) *templateFuncs {
	existing := slices.Clone(j.Existing)
	for _, object := range installed {
		if object.Hook == nil || !slices.Contains(object.Hook.DeletePolicies, "hook-succeeded") {
			existing = append(existing, object.Body)
		}
	}
	f := &templateFuncs{
		job: j, existing: byName(existing), isUpgrade: installed != nil,
		draws: map[string]int{}, varying: map[int]map[string]bool{},
	}
	f.noteVarying(strconv.FormatInt(fixedTime.Unix(), 10))
	for _, layout := range timeLayouts {
		f.noteVarying(fixedTime.Format(layout))
	}
	return f
}

// timeLayouts are the usual spellings of the time in an object's name.
var timeLayouts = []string{"20060102150405", "2006-01-02-15-04-05", "20060102-150405", "200601021504", "20060102", time.DateOnly}

func (f *templateFuncs) noteVarying(text string) {
	if len(text) < 3 {
		return
	}
	if f.varying[len(text)] == nil {
		f.varying[len(text)] = map[string]bool{}
	}
	f.varying[len(text)][strings.ToLower(text)] = true
}

// withoutVarying drops random texts and the time from a name, the longest first.
func (f *templateFuncs) withoutVarying(name string) string {
	for _, length := range slices.Backward(slices.Sorted(maps.Keys(f.varying))) {
		for at := 0; at+length <= len(name); {
			if f.varying[length][name[at:at+length]] {
				name = name[:at] + name[at+length:]
			} else {
				at++
			}
		}
	}
	return name
}

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
)

func (f *templateFuncs) all() template.FuncMap {
	funcs := template.FuncMap{
		funcPhase:     func() string { f.readPhase = true; return "" },
		funcFile:      f.startFile,
		funcText:      instrument,
		funcLookupAny: f.lookup(true),
		"lookup":      f.lookup(false),

		"randAlphaNum": f.randomOf(letters + digits),
		"randAlpha":    f.randomOf(letters),
		"randAscii":    f.randomOf(letters + digits),
		"randNumeric":  f.randomOf(digits),
		"randBytes": func(count int) string {
			return base64.StdEncoding.EncodeToString([]byte(f.randomOf(letters + digits)(count)))
		},
		"randInt": func(low, high int) int { return low + f.random().IntN(high-low) },
		"uuidv4":  f.uuid,
		"shuffle": func(text string) string {
			runes := []rune(text)
			f.random().Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
			return string(runes)
		},
		"keys":   sortedKeys,
		"values": sortedValues,
	}
	maps.Copy(funcs, timeFuncs)
	maps.Copy(funcs, yamlFuncs)
	maps.Copy(funcs, f.cryptoFuncs())
	return funcs
}

func (f *templateFuncs) startFile(name string, dot any) string {
	f.file = name
	// Helm puts the name into the context that it gives a template. An included file may get any other context.
	context, _ := dot.(common.Values)
	if running, found := context["Template"].(common.Values); found {
		f.template = model.Text(running["Name"])
	}
	return ""
}

func (f *templateFuncs) random() *rand.Rand {
	f.draws[f.file]++
	return rand.New(rand.NewChaCha8(cache.KeyOf(f.job.Namespace, f.job.Name, f.file, fmt.Sprint(f.draws[f.file])))) //nolint:gosec // It must repeat.
}

func (f *templateFuncs) randomOf(alphabet string) func(int) string {
	return func(count int) string {
		random, text := f.random(), make([]byte, max(count, 0))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		if count > 1 && alphabet != digits {
			// With these letters first, YAML cannot take the text for a number or a boolean.
			text[0] = "abcdghjkmpqrsuvwxz"[random.IntN(18)]
		}
		f.noteVarying(string(text))
		return string(text)
	}
}

func (f *templateFuncs) uuid() string {
	random := f.random()
	hex := fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())
	id := "a" + hex[1:8] + "-" + hex[8:12] + "-4" + hex[13:16] + "-a" + hex[17:20] + "-" + hex[20:]
	f.noteVarying(id)
	f.noteVarying(id[:8])
	return id
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// The controller's clock is in UTC, and sprig takes the present for any date that is no time.
var timeFuncs = template.FuncMap{
	"now":      func() time.Time { return fixedTime },
	"date":     func(layout string, date any) string { return asTime(date).UTC().Format(layout) },
	"htmlDate": func(date any) string { return asTime(date).UTC().Format(time.DateOnly) },
	"ago":      func(date any) string { return fixedTime.Sub(asTime(date)).Round(time.Second).String() },
}

func asTime(date any) time.Time {
	switch d := date.(type) {
	case time.Time:
		return d
	case int64:
		return time.Unix(d, 0)
	case int:
		return time.Unix(int64(d), 0)
	}
	return fixedTime
}

// certificate has the fields of sprig's.
type certificate struct{ Cert, Key string }

// cryptoFuncs give text of the usual shape and size. Making real keys takes longer than most charts.
func (f *templateFuncs) cryptoFuncs() template.FuncMap {
	block := func(kind string, size int) string {
		random, content := f.random(), make([]byte, size)
		for i := range content {
			content[i] = byte(random.Uint32())
		}
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}))
	}
	pair := func(...any) certificate {
		return certificate{block("CERTIFICATE", 800), block("RSA PRIVATE KEY", 1190)}
	}
	hash := func(text string) string { return "$2a$10$" + cache.KeyOf(text).String()[:53] }
	return template.FuncMap{
		"genCA": pair, "genCAWithKey": pair, "genSelfSignedCert": pair, "genSelfSignedCertWithKey": pair,
		"genSignedCert": pair, "genSignedCertWithKey": pair,
		"genPrivateKey": func(kind string) string { return block(strings.ToUpper(kind)+" PRIVATE KEY", 1190) },
		"buildCustomCert": func(cert, key string) (certificate, error) {
			certText, err := base64.StdEncoding.DecodeString(cert)
			if err != nil {
				return certificate{}, err
			}
			keyText, err := base64.StdEncoding.DecodeString(key)
			return certificate{string(certText), string(keyText)}, err
		},
		"bcrypt":     hash,
		"htpasswd":   func(user, password string) string { return user + ":" + hash(password) },
		"encryptAES": func(_, text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"decryptAES": func(_, text string) (string, error) {
			plain, err := base64.StdEncoding.DecodeString(text)
			return string(plain), err
		},
	}
}

// lookupQuery is a call of lookup. An empty name asks for a list.
type lookupQuery struct {
	model.Ref
	// template and file are those of templateFuncs at the time.
	template, file string
	// anyWillDo is true where the template does not look into the list.
	anyWillDo bool
}

// asked is the query as Result.Missed has it.
func (q lookupQuery) asked() model.Ref {
	if q.anyWillDo {
		q.Name = cluster.Any
	}
	return q.Ref
}

// matches leaves the name to the caller.
func (q lookupQuery) matches(fields map[string]any, defaultNamespace string) bool {
	ref := model.RefOf(fields)
	clusterScoped, _ := kube.Scope(ref.Group(), ref.Kind)
	return ref.Is(q.Group(), q.Kind) && (q.Namespace == "" || clusterScoped || q.Namespace == cmp.Or(ref.Namespace, defaultNamespace))
}

// lookup makes the template function of that name. It finds the request's existing objects and, on an upgrade, what
// the install made. onlyTested is true where a condition asks only whether it finds anything.
func (f *templateFuncs) lookup(onlyTested bool) func(apiVersion, kind, namespace, name string) map[string]any {
	return func(apiVersion, kind, namespace, name string) map[string]any {
		ref := model.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
		query := lookupQuery{Ref: ref, template: f.template, file: f.file, anyWillDo: onlyTested && name == ""}
		var found []any
		for _, fields := range f.existing[name] {
			if query.matches(fields, f.job.Namespace) && (query.anyWillDo || model.RefOf(fields).Name != cluster.Any) {
				found = append(found, f.asStored(fields))
			}
		}
		if len(found) == 0 || name == "" { // A list may always lack some.
			f.missed = append(f.missed, query)
		}
		switch {
		case len(found) == 0:
			return map[string]any{}
		case name == "":
			return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "items": found}
		}
		return model.Map(found[0])
	}
}

func (f *templateFuncs) asStored(fields map[string]any) map[string]any {
	stored, ref := model.Clone(fields), model.RefOf(fields)
	if clusterScoped, _ := kube.Scope(ref.Group(), ref.Kind); !clusterScoped && ref.Namespace == "" {
		stored = model.Set(stored, model.PathOf("metadata", "namespace"), f.job.Namespace)
	}
	if model.Text(stored, "data") == model.UnknownMarker {
		stored["data"] = placeholdersFor(f.job.loaded.chart)
	}
	if ref.Is("", "Secret") {
		data := map[string]any{}
		for key, entry := range cluster.Data(stored) {
			data[key] = base64.StdEncoding.EncodeToString([]byte(entry.Text))
		}
		stored["data"] = data
		delete(stored, "stringData")
	}
	return stored
}

// StandIn is an entry of Request.Existing that has nothing but its identity.
func StandIn(ref model.Ref) map[string]any {
	return map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name, "namespace": ref.Namespace}}
}

// WithUnknownData is a StandIn that has every key which a template names.
func WithUnknownData(ref model.Ref) map[string]any {
	return model.Set(StandIn(ref), model.PathOf("data"), model.UnknownMarker)
}

var dataKey = regexp.MustCompile(`(?:\.data|"data"\)?)(?:\.| +")([\w.-]+)`)

func placeholdersFor(c *chart.Chart) map[string]any {
	data := map[string]any{}
	eachPart(c, "", func(part *chart.Chart, _ string) {
		for _, template := range part.Templates {
			for _, match := range dataKey.FindAllSubmatch(template.Data, -1) {
				data[string(match[1])] = model.UnknownMarker
			}
		}
	})
	return data
}

// wouldFind reports whether a lookup that found nothing would find one of the objects.
func (f *templateFuncs) wouldFind(objects []Object) bool {
	named := byName(bodiesOf(objects))
	return slices.ContainsFunc(f.missed, func(query lookupQuery) bool {
		matches := func(fields map[string]any) bool { return query.matches(fields, f.job.Namespace) }
		return slices.ContainsFunc(named[query.Name], matches)
	})
}

// byName groups manifests as lookup asks for them: the empty name has them all.
func byName(manifests []map[string]any) map[string][]map[string]any {
	named := map[string][]map[string]any{"": manifests}
	for _, fields := range manifests {
		if name := model.RefOf(fields).Name; name != "" {
			named[name] = append(named[name], fields)
		}
	}
	return named
}

// yamlFuncs give what Helm's own give, and remember it. A library chart passes the same objects from helper to
// helper as YAML, many times in each render.
var yamlFuncs = template.FuncMap{"toYaml": toYAML, "fromYaml": fromYAML}

var (
	workerYAML   = cache.NewShared[string](2 << 20)
	workerValues = cache.NewShared[map[string]any](8 << 20)
)

// toYAML gives "" for a value that cannot be printed, as Helm's does.
func toYAML(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	return workerYAML.Get(cache.KeyOfData(data), len(data), func() string {
		printed, err := yaml.JSONToYAML(data)
		if err != nil {
			return ""
		}
		return strings.TrimSuffix(string(printed), "\n")
	})
}

// fromYAML reports an error under the key Error, as Helm's does.
func fromYAML(text string) map[string]any {
	const growth = 8
	fields := workerValues.Get(cache.KeyOf(text), growth*len(text), func() map[string]any {
		fields := map[string]any{}
		if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
			fields["Error"] = err.Error()
		}
		return fields
	})
	if fields == nil { // The text is "null".
		return nil
	}
	return model.Clone(fields) // Templates change what they get.
}
