package facts

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"
)

// OptionType is what a rule's METADATA calls an option that shapes facts, under `types`. Go reads
// the option by its type, and so need not know the rule.
type OptionType string

// Option reads the options of one type.
type Option[T any] struct {
	Type  OptionType
	Parse func(value any) (T, error)
}

// Check refuses a value that Parse would.
func (o Option[T]) Check(value any) error {
	_, err := o.Parse(value)
	return err
}

// In reads the option as a source has it.
func (o Option[T]) In(source *Source) (T, error) {
	value, err := o.Parse(source.Settings[o.Type])
	if err != nil {
		return value, fmt.Errorf("option %s: %w", o.Type, err)
	}
	return value, nil
}

// Table is an option whose entries go before those of a built-in table.
func Table[T any](name OptionType, builtIn []byte, check func(T) error) Option[[]T] {
	known := sync.OnceValues(func() ([]T, error) { return parseTable(builtIn, check) })
	return Option[[]T]{name, func(value any) ([]T, error) {
		text, err := yaml.Marshal(value)
		if err != nil {
			return nil, err
		}
		own, err := parseTable(text, check)
		if err != nil {
			return nil, err
		}
		rest, err := known()
		return append(own, rest...), err
	}}
}

// parseTable reads a list of entries, and refuses unknown keys.
func parseTable[T any](text []byte, check func(T) error) ([]T, error) {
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
