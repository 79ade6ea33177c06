package model

import "fmt"

// LimitError says that an input passed one of gitlint's own limits. Flux may well accept it.
type LimitError struct {
	// What is measured, such as "file size"; Limit is the bound with its unit.
	What, Limit string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%s is above gitlint's limit of %s", e.What, e.Limit)
}
