package model

import "context"

// History relates rendered fields to the lines that a change wrote. It is safe for concurrent use.
type History interface {
	// Survivor finds the line that gave a quantity of the base its value, if the work tree still
	// has that line. The place has only File and Line.
	Survivor(ctx context.Context, inBase Place, quantity string) (*Place, error)
	// Wrote finds the line that gives a quantity its value, if the change wrote that line.
	Wrote(ctx context.Context, at Place, quantity string) (*Place, error)
}
