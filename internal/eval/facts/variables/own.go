package variables

import (
	"regexp"
	"slices"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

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
	if f.environments == nil {
		f.environments = environments(f.source.Head)
	}
	env := f.environments[object]
	return env != nil && (env.names[name] || env.open && (object.Is("", "ConfigMap") || object.Is("", "Secret")))
}

// environments covers each workload, its owner, and the ConfigMaps and Secrets that it mounts.
func environments(head *facts.Revision) map[*model.Object]*environment {
	all := map[*model.Object]*environment{}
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
		if container.Pod.BuiltIn() && !head.IsRepeat(container.Pod.Workload) && model.Mentions(container.Raw["env"], "$(") {
			early = append(early, earlyIn(head, container)...)
		}
	}
	return early
}

func earlyIn(head *facts.Revision, container *facts.Container) []Early {
	process := head.ProcessOf(container)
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
