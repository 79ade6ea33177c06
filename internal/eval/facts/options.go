package facts

import "fmt"

// OptionType is what a rule's METADATA calls an option that shapes facts, under `types`. Go reads
// the option by its type, and so need not know the rule.
type OptionType string

// The types of option that shape the published facts.
const (
	HookMemoryOption OptionType = "hook-memory"
	ServersOption    OptionType = "servers"
	NodePortsOption  OptionType = "node-ports"
)

// HookMinimum reads an option of the type HookMemoryOption.
func HookMinimum(option any) (Amount, error) {
	minimum, valid := ParseAmount(option)
	if !valid {
		return minimum, fmt.Errorf("%q is not a quantity such as 32Mi", fmt.Sprint(option))
	}
	return minimum, nil
}
