// Package variables finds the expressions of Flux's variables that get no value.
package variables

import (
	"context"
	"regexp"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is `input.internal.variables`.
type Facts struct {
	// Undefined lists each ${NAME} that has neither a value nor a default, once for a field.
	Undefined []Undefined `json:"undefined"`
	// Kept has the first use of each variable in each object.
	Kept []Kept `json:"kept"`
	// Early lists each $(NAME) that a container's env uses before it defines it.
	Early []Early `json:"early"`
	// Mutated is true where a policy or a webhook may add a postBuild on the cluster.
	Mutated bool `json:"mutated"`
	// Assumes is what it takes for a name to be undefined.
	Assumes []model.Assumption `json:"assumes"`
}

// Undefined is a ${NAME} in one field.
type Undefined struct {
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	Name   string     `json:"name"`
	// Text is how the expression begins in the field.
	Text string `json:"text"`
	// Owner is the Kustomization that substitutes.
	Owner facts.OwnerName `json:"owner"`
	// Nearest is a defined variable with much the same name.
	Nearest string `json:"nearest,omitempty"`
}

// Kept is a ${NAME} that Flux leaves as it is, though it replaces that name elsewhere in the cluster.
type Kept struct {
	At   facts.Place `json:"at"`
	Name string      `json:"name"`
	// Why is one of the reasons below.
	Why string `json:"why"`
	// Owner applies the object, and Definer is a Kustomization that has the variable.
	Owner   string `json:"owner"`
	Definer string `json:"definer"`
}

// The reasons for which Flux does not replace an expression.
const (
	noPostBuild = "no-post-build"
	disabled    = "disabled"
	encoded     = "encoded"
	inChart     = "chart"
)

// expression also matches the escaped form, so that it can be told apart.
var expression = regexp.MustCompile(`(\$+)\{([A-Za-z_]\w*)[}:=,^#%/-]`)

type finder struct {
	source *facts.Source
	// definers has, for each variable, a Kustomization that replaces it.
	definers map[string]*model.Owner
	kept     []Kept
	// environments is built when it is first needed.
	environments func() map[*model.Object]*environment
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	out := Facts{Early: earlyUses(source.Head)}
	for _, owner := range source.Cluster.Owners {
		out.Undefined = append(out.Undefined, undefinedIn(source.Head, owner)...)
	}
	switch {
	case len(out.Undefined) == 0:
	case source.Cluster.Fragment:
		out.Assumes = []model.Assumption{{
			Kind: model.AssumesOutside,
			Text: "whatever applies this folder does not patch the variable in; lint the cluster that applies it",
		}}
	case source.Head.VariablesPending():
		out.Assumes = []model.Assumption{{
			Kind: model.AssumesMutation,
			Text: "the cluster's mutator of Kustomizations does not add the variable; " +
				"if it does, name it under the cluster's `variables` in .gitlint.yaml",
		}}
		out.Undefined = slices.DeleteFunc(out.Undefined, func(use Undefined) bool {
			_, given := source.Cluster.StandIns[use.Name]
			return given
		})
	}
	f := &finder{source: source, definers: definers(source.Cluster)}
	f.environments = sync.OnceValue(f.readEnvironments)
	// In a folder that no cluster reads, a parent's patch may add a postBuild.
	if len(f.definers) == 0 || source.Cluster.Fragment {
		return out, nil
	}
	for _, owner := range source.Cluster.Owners {
		switch {
		case owner.Release != nil:
			f.inRelease(owner)
		case owner.Kind == "Kustomization" && !owner.Synthetic:
			for _, object := range owner.Objects {
				f.inManifest(object)
			}
		}
	}
	out.Kept, out.Mutated = f.kept, source.Head.VariablesPending()
	return out, nil
}

func undefinedIn(head *facts.Revision, owner *model.Owner) []Undefined {
	var undefined []Undefined
	nearest := map[string]string{}
	for _, object := range owner.Objects {
		written := map[string]map[string]bool{} // The expressions of each field.
		for _, use := range object.Variables {
			if !use.Undefined {
				continue
			}
			field := use.Path.String()
			if written[field] == nil {
				written[field] = expressionsIn(use.Raw)
			}
			if _, known := nearest[use.Name]; !known {
				nearest[use.Name] = model.Nearest(use.Name, model.SortedKeys(owner.Variables))
			}
			text := "${" + use.Name
			if written[field][text+"}"] {
				text += "}"
			}
			undefined = append(undefined, Undefined{
				Object: head.Key(object), Path: use.Path, Name: use.Name, Text: text,
				Owner: head.NameOf(owner.Object), Nearest: nearest[use.Name],
			})
		}
	}
	return undefined
}

// expressionsIn has the start of each expression in a value, such as "${NAME}" or "${NAME:".
func expressionsIn(value any) map[string]bool {
	found := map[string]bool{}
	model.WalkLeaves([]any{value}, func(_ model.Path, leaf any) {
		for _, match := range expression.FindAllStringSubmatch(model.Text(leaf), -1) {
			found[match[0][len(match[1])-1:]] = true
		}
	})
	return found
}

func definers(c *model.Cluster) map[string]*model.Owner {
	found := map[string]*model.Owner{}
	for _, owner := range slices.Backward(c.Owners) {
		if !substitutes(owner) {
			continue
		}
		for name := range owner.Variables {
			found[name] = owner
		}
		for _, object := range owner.Objects {
			for _, use := range object.Variables {
				if use.Placeholder {
					found[use.Name] = owner
				}
			}
		}
	}
	return found
}

func substitutes(owner *model.Owner) bool {
	postBuild := model.Map(owner.Object.Manifest, "spec", "postBuild")
	return len(model.Map(postBuild, "substitute"))+len(model.List(postBuild, "substituteFrom")) > 0 || postBuild["substituteStrategy"] == "Always"
}

// text is a field as its author wrote it.
type text struct {
	at         model.Place
	value, why string
}

func (f *finder) inManifest(object *model.Object) {
	const marker = model.KustomizeGroup + "/substitute"
	why, metadata := "", model.Map(object.Manifest, "metadata")
	if model.Text(metadata, "annotations", marker) == "disabled" ||
		model.Text(metadata, "labels", marker) == "disabled" {
		why = disabled
	} else if !substitutes(object.Owner) {
		why = noPostBuild
	}
	var texts []text
	if why != "" {
		// The config's stand-ins have replaced these, in case a webhook adds the postBuild.
		listed := map[string]bool{}
		for _, use := range object.Variables {
			if field := use.Path.String(); !listed[field] {
				listed[field] = true
				texts = append(texts, text{model.Place{Object: object, Path: use.Path}, use.Raw, why})
			}
		}
		if texts == nil {
			texts = textsOf(object, why)
		}
	}
	if object.Is("", "Secret") {
		data := cluster.Data(object.Manifest)
		for _, key := range model.SortedKeys(data) {
			if entry := data[key]; entry.Path[0] == "data" && !entry.Malformed {
				texts = append(texts, text{model.Place{Object: object, Path: entry.Path}, entry.Text, encoded})
			}
		}
	}
	texts = slices.DeleteFunc(texts, func(t text) bool { return goesIntoBuild(object, t.at.Path) })
	f.note(object, object.Owner, texts, nil)
}

// goesIntoBuild covers the fields of a Kustomization that become part of its objects, where its own
// postBuild can still reach them.
func goesIntoBuild(object *model.Object, field model.Path) bool {
	return object.Is(model.KustomizeGroup, "Kustomization") && len(field) > 1 && field[0] == "spec" &&
		slices.Contains([]any{"patches", "images", "commonMetadata", "targetNamespace", "namePrefix", "nameSuffix"}, field[1])
}

// inRelease looks at the repository's values files and charts, which no postBuild reaches.
func (f *finder) inRelease(owner *model.Owner) {
	var texts []text
	given := []any{owner.Release.Values}
	for _, layer := range owner.Release.Layers {
		if layer.File == "" || !model.Mentions(layer.Values, "${") {
			continue
		}
		given = append(given, layer.Values)
		model.WalkLeaves(layer.Values, func(key model.Path, leaf any) {
			if _, overridden := key.Get(owner.Release.Values); !overridden {
				texts = append(texts, text{model.Place{Object: owner.Object, Values: key}, model.Text(leaf), inChart})
			}
		})
	}
	f.note(owner.Object, owner, texts, nil)
	if owner.Release.Chart.Dir == "" {
		return
	}
	inValues := expressionsIn(given)
	for _, object := range owner.Objects {
		f.note(object, owner, textsOf(object, inChart), inValues)
	}
}

func textsOf(object *model.Object, why string) (texts []text) {
	for _, found := range model.TextsWith(object.Manifest, "${") {
		texts = append(texts, text{model.Place{Object: object, Path: found.Path}, model.Text(found.Value), why})
	}
	return texts
}

// note skips the expressions that a release's values have, since those are judged where they are written.
func (f *finder) note(object *model.Object, owner *model.Owner, texts []text, inValues map[string]bool) {
	seen := map[string]bool{}
	for _, t := range texts {
		var own map[string]bool
		for _, match := range expression.FindAllStringSubmatch(t.value, -1) {
			name := match[2]
			if match[1] != "$" || f.definers[name] == nil || seen[name] {
				continue
			}
			if own == nil {
				own = ownVariables(t.value)
			}
			if own[name] {
				continue
			}
			seen[name] = true
			if inValues[match[0]] || object.Variables == nil && f.isInEnvironment(object, name) {
				continue
			}
			t.at.Text = match[0]
			f.kept = append(f.kept, Kept{
				At: f.source.Place(t.at), Name: name, Why: t.why, Owner: owner.String(), Definer: f.definers[name].String(),
			})
		}
	}
}

var (
	// declaration is a shell's loop or read, or a variable of a Grafana dashboard.
	declaration = regexp.MustCompile(`\b(?:for|read(?: -\w+)*) (\w+)|"name":\s*"(\w+)"`)
	assignment  = regexp.MustCompile(`(?:^|[\s;(])(\w+)=`)
	// ownValue is any value but ${…}: a script that assigns that expects Flux to fill it in.
	ownValue = regexp.MustCompile(`^(?:["']?[^"'$]|["']?\$[^{]|["']{2})`)
)

// ownVariables has the variables that a script or a dashboard defines for itself.
func ownVariables(text string) map[string]bool {
	own := map[string]bool{}
	for _, match := range declaration.FindAllStringSubmatch(text, -1) {
		own[match[1]+match[2]] = true
	}
	for _, at := range assignment.FindAllStringSubmatchIndex(text, -1) {
		if ownValue.MatchString(text[at[1]:]) {
			own[text[at[2]:at[3]]] = true
		}
	}
	return own
}

// environment has the variables of the containers that get an object's text.
type environment struct {
	names map[string]bool
	// open is true where envFrom may add any other.
	open bool
}

// isInEnvironment reports whether a container that gets the object's text may have the variable in
// its environment, so that its shell or its program can fill it in.
func (f *finder) isInEnvironment(object *model.Object, name string) bool {
	env := f.environments()[object]
	return env != nil && (env.names[name] || env.open && (object.Is("", "ConfigMap") || object.Is("", "Secret")))
}

// readEnvironments covers each workload, its owner, and the ConfigMaps and Secrets that it mounts.
func (f *finder) readEnvironments() map[*model.Object]*environment {
	head, all := f.source.Head, map[*model.Object]*environment{}
	for _, pod := range head.Pods {
		holders := []*model.Object{pod.Workload}
		if owner := pod.Workload.Owner; owner != nil {
			holders = append(holders, owner.Object)
		}
		model.WalkLeaves(pod.Raw["volumes"], func(_ model.Path, leaf any) {
			for _, kind := range []string{"ConfigMap", "Secret"} {
				if mounted := head.Find("", kind, pod.Namespace, model.Text(leaf)); mounted != nil {
					holders = append(holders, mounted)
				}
			}
		})
		for _, holder := range holders {
			if all[holder] == nil {
				all[holder] = &environment{names: map[string]bool{}}
			}
			all[holder].add(pod)
		}
	}
	return all
}

func (e *environment) add(pod *facts.Pod) {
	for _, container := range pod.Containers {
		e.open = e.open || container.Raw["envFrom"] != nil
		for _, variable := range model.List(container.Raw, "env") {
			if name := model.Text(variable, "name"); !model.Mentions(variable, "${"+name) {
				e.names[name] = true
			}
		}
	}
}

// Early is a $(NAME) that the kubelet leaves as text, since it expands only earlier variables.
type Early struct {
	// Container is the place in input.containers.
	Container int    `json:"container"`
	Name      string `json:"name"`
	// Used and Defined are places in its env.
	Used    int `json:"used"`
	Defined int `json:"defined"`
}

// kubeletReference also matches the escape, so that it is passed over.
var kubeletReference = regexp.MustCompile(`\$\$|\$\(([^$()]+)\)`)

func earlyUses(head *facts.Revision) []Early {
	var early []Early
	for _, container := range head.Containers {
		if container.Pod.BuiltIn() && !head.IsRepeat(container.Pod.Workload) &&
			model.Mentions(container.Raw["env"], "$(") {
			early = append(early, earlyIn(container)...)
		}
	}
	return early
}

func earlyIn(container *facts.Container) []Early {
	process := container.Process()
	process.Spec = map[string]any{"envFrom": container.Raw["envFrom"]}
	inherited, defined := process.Environment(), map[string]int{}
	if inherited.Partial {
		return nil
	}
	for i, variable := range slices.Backward(container.Spec.Env) {
		defined[variable.Name] = i
	}
	var early []Early
	for i, variable := range container.Spec.Env {
		for _, match := range kubeletReference.FindAllStringSubmatch(variable.Value, -1) {
			name := match[1]
			if _, isInherited := inherited.Variables[name]; name != "" && defined[name] > i && !isInherited {
				early = append(early, Early{Container: container.Index, Name: name, Used: i, Defined: defined[name]})
			}
		}
	}
	return early
}
