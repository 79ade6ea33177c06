package model

import (
	"fmt"
	"slices"
	"strings"
)

// Listed spells names for a message, and cuts a long list short.
func Listed(names []string) string {
	const shown = 4
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
