// Package shell works out which commands a container runs, without running anything.
package shell

import (
	"maps"
	"path"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Unknown stands for the part of a word that only the running container knows.
const Unknown = "\x00"

// Known reports whether the whole of a word could be read.
func Known(word string) bool { return !strings.Contains(word, Unknown) && !model.IsUnknown(word) }

// Container is one container, with what it can read.
type Container struct {
	// Pod is the pod's spec, and Spec the container's entry in it.
	Pod, Spec map[string]any
	// Find returns the manifest of a ConfigMap or Secret in the pod's namespace, or nil. It may be nil.
	Find func(kind, name string) map[string]any
}

// Image is the container's image.
func (c Container) Image() Image { return ParseImage(model.Text(c.Spec, "image")) }

// Variable is an environment variable.
type Variable struct {
	Value string
	// Path leads from the container to the field that sets the variable.
	Path model.Path
}

// Environment is what the pod's spec sets.
type Environment struct {
	Variables map[string]Variable
	// Partial is true where envFrom names an object that Git does not hold.
	Partial bool
}

// Environment resolves envFrom and env in the kubelet's order.
func (c Container) Environment() Environment {
	env := Environment{Variables: map[string]Variable{}}
	for i, source := range model.List(c.Spec, "envFrom") {
		kind, ref := "ConfigMap", model.Map(source, "configMapRef")
		if ref == nil {
			kind, ref = "Secret", model.Map(source, "secretRef")
		}
		data, found := c.data(kind, model.Text(ref, "name"))
		env.Partial = env.Partial || !found
		for key, value := range data {
			env.Variables[model.Text(source, "prefix")+key] = Variable{value, model.Path{"envFrom", i}}
		}
	}
	for i, entry := range model.List(c.Spec, "env") {
		variable := Variable{Path: model.Path{"env", i, "value"}}
		if from := model.Map(entry, "valueFrom"); from != nil {
			variable = Variable{c.valueFrom(from), model.Path{"env", i, "valueFrom"}}
		} else {
			variable.Value = env.expand(model.Text(entry, "value"))
		}
		env.Variables[model.Text(entry, "name")] = variable
	}
	return env
}

func (c Container) valueFrom(from map[string]any) string {
	kind, ref := "ConfigMap", model.Map(from, "configMapKeyRef")
	if ref == nil {
		kind, ref = "Secret", model.Map(from, "secretKeyRef")
	}
	data, _ := c.data(kind, model.Text(ref, "name"))
	if value, found := data[model.Text(ref, "key")]; found {
		return value
	}
	return Unknown
}

// maxWord bounds a value, since variables that double each other grow without end.
const maxWord = 256 << 10

// expand replaces $(NAME) as the kubelet does: "$$" is one "$", and an unknown name stays as it is.
func (e Environment) expand(text string) string {
	var out strings.Builder
	for out.Len() < maxWord {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if name, after, closed := cutReference(rest); closed {
			if variable, set := e.Variables[name]; set {
				out.WriteString(variable.Value)
				text = after
				continue
			}
		}
		out.WriteByte('$')
		text = strings.TrimPrefix(rest, "$")
	}
	return Unknown
}

func cutReference(text string) (name, rest string, found bool) {
	if !strings.HasPrefix(text, "(") {
		return "", "", false
	}
	return strings.Cut(text[1:], ")")
}

// data returns the decoded entries of a ConfigMap or Secret.
func (c Container) data(kind, name string) (map[string]string, bool) {
	if c.Find == nil || name == "" {
		return nil, false
	}
	manifest := c.Find(kind, name)
	entries := map[string]string{}
	for key, entry := range cluster.Files(manifest) {
		if entries[key] = entry.Text; entry.Malformed {
			entries[key] = Unknown
		}
	}
	return entries, manifest != nil
}

// Files returns the text of each mounted ConfigMap and Secret entry, by its path in the container.
func (c Container) Files() map[string]string {
	volumes := map[string]any{}
	for _, volume := range model.List(c.Pod, "volumes") {
		volumes[model.Text(volume, "name")] = volume
	}
	files := map[string]string{}
	for _, mount := range model.List(c.Spec, "volumeMounts") {
		subPath := path.Join("/", model.Text(mount, "subPath"))
		for name, text := range c.volumeFiles(volumes[model.Text(mount, "name")]) {
			rest, inside := strings.CutPrefix(path.Join("/", name)+"/", strings.TrimSuffix(subPath, "/")+"/")
			if inside {
				files[path.Join("/", model.Text(mount, "mountPath"), rest)] = text
			}
		}
	}
	return files
}

func (c Container) volumeFiles(volume any) map[string]string {
	files := map[string]string{}
	for _, source := range append([]any{volume}, model.List(volume, "projected", "sources")...) {
		kind, ref := "ConfigMap", model.Map(source, "configMap")
		if ref == nil {
			kind, ref = "Secret", model.Map(source, "secret")
		}
		data, _ := c.data(kind, model.Text(ref, "name")+model.Text(ref, "secretName"))
		items := model.List(ref, "items")
		for _, item := range items {
			if text, found := data[model.Text(item, "key")]; found {
				files[model.Text(item, "path")] = text
			}
		}
		if len(items) == 0 {
			maps.Copy(files, data)
		}
	}
	return files
}
