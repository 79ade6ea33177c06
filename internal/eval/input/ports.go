package input

import "context"

// Ports holds the facts about ports.
type Ports struct{}

func buildPorts(_ context.Context, _ *Source) (Ports, error) {
	return Ports{}, nil
}
