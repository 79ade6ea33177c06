package input

import "context"

// Live holds the facts about the running cluster.
type Live struct{}

func buildLive(_ context.Context, _ *Source) (Live, error) {
	return Live{}, nil
}
