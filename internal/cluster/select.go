package cluster

import (
	"iter"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Select yields the fields below value that an expression such as spec.rules[].backend leads to. An
// empty expression gives value itself.
func Select(value any, expression string) iter.Seq2[model.Path, any] {
	return func(yield func(model.Path, any) bool) {
		for _, found := range parseSteps(expression).from(field{value: value}) {
			if !yield(found.path, found.value) {
				return
			}
		}
	}
}

// FirstPath is where the first field of an expression lies, or would.
func FirstPath(expression string) model.Path {
	var path model.Path
	for _, step := range parseSteps(expression) {
		if step == "[]" {
			path = append(path, 0)
		} else {
			path = append(path, strings.Trim(step, "[]"))
		}
	}
	return path
}
