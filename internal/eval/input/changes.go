package input

import "context"

// Changes holds the facts about the change since the base revision.
type Changes struct{}

func buildChanges(_ context.Context, _ *Source) (Changes, error) {
	return Changes{}, nil
}
