package input

import (
	"fmt"

	"github.com/gitlint/gitlint/internal/eval/input/listen"
)

// OptionType is what a rule's METADATA calls an option that shapes facts, under `types`. Go reads
// the option by its type, and so need not know the rule.
type OptionType string

// The types of option that shape the published facts.
const (
	HookMemoryOption OptionType = "hook-memory"
	ServersOption    OptionType = "servers"
	NodePortsOption  OptionType = "node-ports"
)

// CheckOption refuses a value that Build could not read, so that a bad config fails before any render.
func CheckOption(rule, option string, value any) error {
	var err error
	switch rule + " " + option {
	case "hook-undersized minimum":
		_, err = HookMinimum(value)
	case "webhook-port-unset servers":
		_, err = listen.Servers(value)
	case "host-port-conflict nodePorts":
		_, err = listen.NodePorts(value)
	}
	return err
}

// HookMinimum reads an option of the type HookMemoryOption.
func HookMinimum(option any) (Amount, error) {
	minimum, valid := ParseAmount(option)
	if !valid {
		return minimum, fmt.Errorf("%q is not a quantity such as 32Mi", fmt.Sprint(option))
	}
	return minimum, nil
}
