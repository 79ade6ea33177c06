// Package table reads the data tables that the config can extend.
package table

import (
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"
)

// Extend returns the entries of a rule's option, then the built-in ones.
func Extend[T any](option any, builtIn func() ([]T, error), check func(T) error) ([]T, error) {
	text, err := yaml.Marshal(option)
	if err != nil {
		return nil, err
	}
	own, err := Parse(text, check)
	if err != nil {
		return nil, err
	}
	known, err := builtIn()
	return append(own, known...), err
}

// Parse reads a list of entries, and refuses unknown keys.
func Parse[T any](text []byte, check func(T) error) ([]T, error) {
	var entries []T
	if err := yaml.UnmarshalStrict(text, &entries); err != nil {
		for errors.Unwrap(err) != nil { // The outer errors only say that YAML became JSON.
			err = errors.Unwrap(err)
		}
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	for i, entry := range entries {
		if err := check(entry); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return entries, nil
}
