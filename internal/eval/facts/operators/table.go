package operators

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// Operator is a kind of pod that a controller makes from a custom resource, or what a webhook adds to
// pods. The page of quota-missing-resources describes the keys.
type Operator struct {
	Name   string   `json:"name"`
	Source string   `json:"source"`
	Images []string `json:"images"`

	Group        string    `json:"group"`
	Kinds        []string  `json:"kinds"`
	At           string    `json:"at"`
	Unless       string    `json:"unless"`
	OnlyWith     []Setting `json:"onlyWith"`
	Merges       *string   `json:"merges"`
	InheritsInit bool      `json:"inheritsInit"`

	Injects    *Injection  `json:"injects"`
	Containers []Container `json:"containers"`
}

// Container is one container of an Operator's pod.
type Container struct {
	Name     string    `json:"name"`
	Init     bool      `json:"init"`
	When     string    `json:"when"`
	Since    string    `json:"since"`
	SizedBy  []string  `json:"sizedBy"`
	Settings []Setting `json:"settings"`

	Defaults       corev1.ResourceRequirements `json:"defaults"`
	Fills          string                      `json:"fills"`
	DefaultsSince  string                      `json:"defaultsSince"`
	DefaultsSwitch string                      `json:"defaultsSwitch"`
}

// What an operator's defaults fill in.
const (
	fillsKeys      = "keys"
	fillsResources = "resources"
	fillsEmpty     = "empty"
)

// Setting is a flag or variable of the operator, a field of another object, or with Field alone a
// field of the pod's own part of its object. {resource} and {side} stand for each of Keys.
type Setting struct {
	Keys []string `json:"keys"`
	Flag string   `json:"flag"`
	Env  string   `json:"env"`
	// OffWith are the values that, like an empty one, make the operator leave the amount out.
	OffWith []string `json:"offWith"`

	Group    string `json:"group"`
	Version  string `json:"version"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	NameFrom string `json:"nameFrom"`
	Field    string `json:"field"`
	Inside   string `json:"inside"`
}

// Injection says which pods get a mesh's sidecar.
type Injection struct {
	When   []Selector `json:"when"`
	Unless []Selector `json:"unless"`
	// Never holds label selectors for the pods that the mesh passes over, unless they are among the Asking.
	Never  *Setting   `json:"never"`
	Asking []Selector `json:"asking"`
	// OptOut is what a pod template sets to stay without it.
	OptOut string `json:"optOut"`
	// StoppedBy are words by which a container shows that it ends the sidecar.
	StoppedBy []string `json:"stoppedBy"`
	// Native are the settings that say "true" or "false" to a native sidecar, the strongest first.
	// Without one, it is native from the controller's version NativeSince on Kubernetes 1.NativeKube.
	Native      []Setting `json:"native"`
	NativeSince string    `json:"nativeSince"`
	NativeKube  int       `json:"nativeKube"`
}

// Selector holds label selectors, all of which must match.
type Selector struct {
	NamespaceLabels      selector `json:"namespaceLabels"`
	NamespaceAnnotations selector `json:"namespaceAnnotations"`
	PodLabels            selector `json:"podLabels"`
	PodAnnotations       selector `json:"podAnnotations"`
}

type selector struct{ parsed labels.Selector }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *selector) UnmarshalText(text []byte) (err error) {
	s.parsed, err = labels.Parse(string(text))
	return err
}

func (s selector) matches(set labels.Set) bool { return s.parsed == nil || s.parsed.Matches(set) }

//go:embed operators.yaml
var tableText []byte

// Table has the operators whose pods are known.
var Table = facts.Table("operators", tableText, Operator.check)

func (o Operator) check() error {
	if o.Name == "" || len(o.Containers) == 0 || (o.Injects == nil) == (o.Group == "" || len(o.Kinds) == 0) {
		return errors.New("an operator needs a name, containers, and either a group and kinds or injects")
	}
	for _, container := range o.Containers {
		if container.Name == "" {
			return errors.New("a container needs a name")
		}
		if !slices.Contains([]string{"", fillsKeys, fillsResources, fillsEmpty}, container.Fills) {
			return fmt.Errorf("fills is %q, not keys, resources or empty", container.Fills)
		}
		for _, setting := range container.Settings {
			if setting.Flag+setting.Env+setting.Field == "" {
				return errors.New("a setting needs a flag, env or field")
			}
			for _, name := range setting.Keys {
				if !slices.ContainsFunc(allKeys, func(k key) bool { return k.String() == name }) {
					return fmt.Errorf("%q is no key such as requests.cpu or limits.memory", name)
				}
			}
		}
	}
	return nil
}

func (c Container) defaultFor(k key) (string, bool) {
	list := c.Defaults.Requests
	if k.side == "limits" {
		list = c.Defaults.Limits
	}
	amount, has := list[corev1.ResourceName(k.resource)]
	return amount.String(), has
}

// key is one of the four amounts that a quota can require.
type key struct{ side, resource string }

var allKeys = []key{{"requests", "cpu"}, {"requests", "memory"}, {"limits", "cpu"}, {"limits", "memory"}}

func (k key) String() string { return k.side + "." + k.resource }

// installation is an operator as one cluster runs it.
type installation struct {
	Operator
	rev *facts.Revision
	// controller gives nil where the operator itself is not rendered.
	controller func() *facts.Container
	// documents holds the YAML texts that settings have led into.
	documents map[string]any
}

// installations has each operator of the table.
func installations(source *facts.Source) (all []*installation, err error) {
	operators, err := Table.In(source)
	for _, operator := range operators {
		i := &installation{Operator: operator, rev: source.Head, documents: map[string]any{}}
		i.controller = sync.OnceValue(i.findController)
		all = append(all, i)
	}
	return all, err
}

func (i *installation) findController() *facts.Container {
	for _, c := range i.rev.Containers {
		if c.Pod.Kind == "Deployment" && c.Role == facts.RoleApp &&
			slices.ContainsFunc(i.Images, shell.ParseImage(c.Image).Is) {
			return c
		}
	}
	return nil
}

// before reports whether the operator is known to be older than a version.
func (i *installation) before(version string) bool {
	return i.controller() != nil && shell.ParseImage(i.controller().Image).Before(version)
}

// mayLackDefaults is true where only later versions have a container's defaults, and this one may be earlier.
func (i *installation) mayLackDefaults(container Container) bool {
	return container.DefaultsSince != "" && (i.controller() == nil || i.before(container.DefaultsSince))
}

// part is the piece of an object from which a pod is made.
type part struct {
	object *model.Object
	path   model.Path
	value  any
}

func first(value any, expression string) any {
	for _, found := range cluster.Select(value, expression) {
		return found
	}
	return nil
}

func (s Setting) isOwn() bool { return s.Flag+s.Env+s.Kind == "" }

// forKey fills in the setting's templates, and reports whether it is for this key.
func (s Setting) forKey(k key) (Setting, bool) {
	fill := strings.NewReplacer("{resource}", k.resource, "{side}", strings.TrimSuffix(k.side, "s")).Replace
	s.Flag, s.Env, s.Field, s.Inside = fill(s.Flag), strings.ToUpper(fill(s.Env)), fill(s.Field), fill(s.Inside)
	return s, len(s.Keys) == 0 || slices.Contains(s.Keys, k.String())
}

// String names the setting in advice.
func (s Setting) String() string {
	switch {
	case s.Kind != "":
		return fmt.Sprintf("%s in %s", cmp.Or(s.Inside, s.Field), strings.TrimSpace(s.Kind+" "+strings.TrimSuffix(s.Name, "*")))
	case s.isOwn():
		return s.Field
	}
	return "the operator's " + s.Flag + s.Env
}

// read returns a setting's value, or nil where it is not set. A YAML text is a whole configuration,
// so a key that it lacks is set to "".
func (i *installation) read(s Setting, from part) any {
	switch {
	case s.isOwn():
		return first(from.value, s.Field)
	case s.Kind == "":
		return i.controllerSetting(s)
	}
	name := s.Name
	if s.NameFrom != "" {
		name = fmt.Sprint(first(from.object.Stored(), s.NameFrom))
	}
	for _, object := range i.rev.OfKind(s.Group, s.Kind) {
		named, err := path.Match(cmp.Or(name, "*"), object.Name)
		elsewhere := s.NameFrom != "" && i.rev.Canonical(cluster.IDOf(object.Ref)).Namespace != "" && object.Namespace != from.object.Namespace
		if err != nil || !named || elsewhere || s.Version != "" && path.Base(object.APIVersion) != s.Version {
			continue
		}
		value := first(object.Stored(), s.Field)
		if text, isText := value.(string); isText && s.Inside != "" {
			return i.inside(text, s.Inside)
		} else if value != nil {
			return value
		}
	}
	return nil
}

func (i *installation) inside(text, expression string) any {
	document, parsed := i.documents[text]
	if !parsed {
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			document = nil
		}
		i.documents[text] = document
	}
	if document == nil {
		return model.UnknownMarker
	}
	if value := first(document, expression); value != nil {
		return value
	}
	return ""
}

func (i *installation) controllerSetting(s Setting) (value any) {
	if i.controller() == nil {
		return nil
	}
	program := i.controller().Process()
	env := program.Environment()
	if variable, isSet := env.Variables[s.Env]; isSet {
		value = variable.Value
	}
	arguments := program.Arguments(env)
	for n, argument := range arguments {
		switch name, joined, isJoined := strings.Cut(argument.Value, "="); {
		case s.Flag == "" || strings.TrimLeft(name, "-") != strings.TrimLeft(s.Flag, "-"):
		case isJoined:
			value = joined
		case n+1 < len(arguments):
			value = arguments[n+1].Value
		}
	}
	return value
}

// resources works out what the operator gives a container. listed is the object's own entry for it.
func (i *installation) resources(container Container, from part, listed any) map[string]any {
	stated, defaults := map[key]any{}, map[key]any{}
	for _, k := range allKeys {
		stated[k], defaults[k] = i.amounts(container, k, from, listed)
	}
	if container.DefaultsSwitch != "" && first(from.value, container.DefaultsSwitch) == false {
		clear(defaults)
	}
	resources := map[string]any{}
	for _, k := range allKeys {
		displaced := slices.ContainsFunc(allKeys, func(other key) bool {
			return stated[other] != nil && (other == k || container.Fills == fillsEmpty || container.Fills == fillsResources && other.resource == k.resource)
		})
		value := stated[k]
		if !displaced {
			value = defaults[k]
		}
		if value != nil {
			resources = model.Set(resources, model.PathOf(k.side, k.resource), value)
		}
	}
	return resources
}

// amounts returns what the object states for a key, and what the operator has for it otherwise.
func (i *installation) amounts(container Container, k key, from part, listed any) (stated, fallback any) {
	holders := []any{model.Field(listed, "resources")}
	for _, field := range container.SizedBy {
		holders = append(holders, first(from.value, field))
	}
	for _, holder := range slices.Backward(holders) {
		if value := model.Field(holder, k.side, k.resource); value != nil {
			stated = value
		} else if model.IsUnknown(model.Text(holder)) || model.IsUnknown(model.Text(holder, k.side)) {
			stated = model.UnknownMarker
		}
	}
	off := false
	for _, setting := range slices.Backward(container.Settings) {
		setting, applies := setting.forKey(k)
		if !applies {
			continue
		}
		switch value := i.read(setting, from); {
		case value == nil:
		case value == "" || slices.Contains(setting.OffWith, strings.ToLower(fmt.Sprint(value))):
			off = true
		case setting.isOwn():
			stated = value
		default:
			fallback = value
		}
	}
	if amount, has := container.defaultFor(k); has && fallback == nil && !off && !i.mayLackDefaults(container) {
		fallback = amount
	}
	return stated, fallback
}
