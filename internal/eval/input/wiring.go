package input

import "context"

// Wiring holds the facts about Flux objects and values.
type Wiring struct{}

func buildWiring(_ context.Context, _ *Source) (Wiring, error) {
	return Wiring{}, nil
}
