// Package shell works out which commands a container runs, without running anything.
package shell

import (
	"maps"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/version"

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

	hidesSecrets bool
	// decoded holds the entries of the objects that one call has read.
	decoded map[[2]string]map[string]string
}

// Image is the container's image.
func (c Container) Image() Image { return ParseImage(model.Text(c.Spec, "image")) }

// WithoutSecrets is the container as if Git held none of its Secrets.
func (c Container) WithoutSecrets() Container {
	c.hidesSecrets = true
	return c
}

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
	c.decoded = map[[2]string]map[string]string{}
	env := Environment{Variables: map[string]Variable{}}
	for i, source := range model.List(c.Spec, "envFrom") {
		data, _, found := c.data(source, "Ref")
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
	data, ref, _ := c.data(from, "KeyRef")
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

// cutReference reads "(NAME)". It stops at the next "$", so that unclosed ones cost no search of the rest.
func cutReference(text string) (name, rest string, found bool) {
	end := strings.IndexAny(text, "$)")
	if !strings.HasPrefix(text, "(") || end < 0 || text[end] != ')' {
		return "", "", false
	}
	return text[1:end], text[end+1:], true
}

// data follows the field of holder that is called "configMap" or "secret", with a suffix such as "Ref". It returns
// the decoded entries of that object, the field's own value, and whether the object was found.
func (c Container) data(holder any, suffix string) (entries map[string]string, ref map[string]any, found bool) {
	kind, ref := "ConfigMap", model.Map(holder, "configMap"+suffix)
	if ref == nil {
		kind, ref = "Secret", model.Map(holder, "secret"+suffix)
	}
	name := model.Text(ref, "name") + model.Text(ref, "secretName")
	if c.Find == nil || name == "" || c.hidesSecrets && kind == "Secret" {
		return nil, ref, false
	}
	manifest := c.Find(kind, name)
	entries, known := c.decoded[[2]string{kind, name}]
	if !known {
		entries = map[string]string{}
		c.decoded[[2]string{kind, name}] = entries
		for key, entry := range cluster.Files(manifest) {
			if entries[key] = entry.Text; entry.Malformed {
				entries[key] = Unknown
			}
		}
	}
	return entries, ref, manifest != nil
}

// Files returns the text of each mounted ConfigMap and Secret entry, by its path in the container.
func (c Container) Files() map[string]string {
	c.decoded = map[[2]string]map[string]string{}
	volumes := map[string]map[string]string{}
	for _, volume := range model.List(c.Pod, "volumes") {
		volumes[model.Text(volume, "name")] = c.volumeFiles(volume)
	}
	files := map[string]string{}
	for _, mount := range model.List(c.Spec, "volumeMounts") {
		volume, subPath := volumes[model.Text(mount, "name")], path.Join("/", model.Text(mount, "subPath"))
		if text, isFile := volume[subPath[1:]]; isFile {
			files[path.Join("/", model.Text(mount, "mountPath"))] = text
			continue
		}
		for name, text := range volume {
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
		data, ref, _ := c.data(source, "")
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

// Image is an image reference without its digest.
type Image struct {
	// Repository includes the registry, where the reference names one.
	Repository, Tag string
}

// ParseImage splits an image reference.
func ParseImage(reference string) Image {
	reference, _, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(reference, ":"); colon > strings.LastIndex(reference, "/") {
		return Image{reference[:colon], reference[colon+1:]}
	}
	return Image{Repository: reference}
}

// Name is the last part of the repository.
func (i Image) Name() string { return path.Base(i.Repository) }

// Is reports whether the repository ends with these whole parts, so that a mirror's copy counts.
func (i Image) Is(suffix string) bool {
	rest, found := strings.CutSuffix(i.Repository, suffix)
	return found && (rest == "" || strings.HasSuffix(rest, "/"))
}

// Version reads a tag such as "v1.29.3-debian".
func (i Image) Version() (major, minor int, ok bool) {
	match := versionTag().FindStringSubmatch(i.Tag)
	if match == nil {
		return 0, 0, false
	}
	major, majorErr := strconv.Atoi(match[1])
	minor, minorErr := strconv.Atoi(match[2])
	// Charts in Git carry 0.0.0 until they are published.
	return major, minor, majorErr == nil && minorErr == nil && major+minor > 0
}

// Before reports whether the tag names a version below the given one, such as "1.14.4". It is
// false where either is no version.
func (i Image) Before(other string) bool {
	_, _, tagged := i.Version()
	own, ownErr := version.ParseGeneric(i.Tag)
	limit, limitErr := version.ParseGeneric(other)
	return tagged && ownErr == nil && limitErr == nil && own.LessThan(limit)
}

var versionTag = lazyRegexp(`^v?(\d+)\.(\d+)`)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
