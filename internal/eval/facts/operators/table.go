package operators

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitlint/gitlint/internal/eval/facts"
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
