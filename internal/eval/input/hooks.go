package input

import "context"

// Hooks holds the facts about Helm hooks.
type Hooks struct{}

func buildHooks(_ context.Context, _ *Source) (Hooks, error) {
	return Hooks{}, nil
}
