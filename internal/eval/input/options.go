package input

import (
	"fmt"

	"github.com/gitlint/gitlint/internal/eval/input/listen"
)

// CheckOption refuses a value that Build could not read, so that a bad config fails before any render.
func CheckOption(rule, option string, value any) error {
	var err error
	switch rule + " " + option {
	case "hook-undersized minimum":
		_, err = hookMinimum(value)
	case "webhook-port-unset servers":
		_, err = listen.Servers(value)
	case "host-port-conflict nodePorts":
		_, err = listen.NodePorts(value)
	}
	return err
}

func hookMinimum(option any) (Amount, error) {
	minimum, valid := ParseAmount(option)
	if !valid {
		return minimum, fmt.Errorf("%q is not a quantity such as 32Mi", fmt.Sprint(option))
	}
	return minimum, nil
}
