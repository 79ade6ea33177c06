package operators

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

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
