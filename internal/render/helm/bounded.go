package helm

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/gitlint/gitlint/internal/model"
)

const (
	maxTextBytes = 32 << 20
	maxListItems = 1_000_000
)

var (
	errTextTooLong error = &model.LimitError{What: "the length of a text in a template", Limit: "32 MiB"}
	errListTooLong error = &model.LimitError{What: "the length of a list in a template", Limit: "1,000,000 items"}
)

// boundedFuncs wrap the functions that can fill the memory in one call, or double a value in a few.
var boundedFuncs = sync.OnceValue(func() template.FuncMap {
	sprigs := sprig.TxtFuncMap()
	untilStep, _ := sprigs["untilStep"].(func(int, int, int) []int)
	until, _ := sprigs["until"].(func(int) []int)
	seq, _ := sprigs["seq"].(func(...int) string)
	cat, _ := sprigs["cat"].(func(...any) string)
	concat, _ := sprigs["concat"].(func(...any) any)
	join, _ := sprigs["join"].(func(string, any) string)
	indent := func(spaces int, text string) (string, error) {
		return sized(float64(spaces)*float64(strings.Count(text, "\n")+1)+float64(len(text)), func() string {
			pad := strings.Repeat(" ", spaces)
			return pad + strings.ReplaceAll(text, "\n", "\n"+pad)
		})
	}
	return template.FuncMap{
		"until": func(count int) ([]int, error) { return counted(0, count, 1, func() []int { return until(count) }) },
		"untilStep": func(start, stop, step int) ([]int, error) {
			return counted(start, stop, step, func() []int { return untilStep(start, stop, step) })
		},
		"seq": func(bounds ...int) (string, error) {
			start, stop, step := 0, 0, 1
			if len(bounds) > 0 {
				stop = bounds[len(bounds)-1]
			}
			if len(bounds) > 1 {
				start = bounds[0]
			}
			if len(bounds) > 2 {
				step = bounds[1]
			}
			return counted(start, stop, step, func() string { return seq(bounds...) })
		},
		"repeat": func(count int, text string) (string, error) {
			return sized(float64(count)*float64(len(text)), func() string { return strings.Repeat(text, count) })
		},
		"replace": func(old, replacement, text string) (string, error) {
			growth := float64(strings.Count(text, old)) * float64(len(replacement))
			return sized(float64(len(text))+growth, func() string { return strings.ReplaceAll(text, old, replacement) })
		},
		"indent": indent,
		"nindent": func(spaces int, text string) (string, error) {
			indented, err := indent(spaces, text)
			return "\n" + indented, err
		},
		"cat":    func(parts ...any) (string, error) { return checked(cat(parts...)) },
		"join":   func(separator string, list any) (string, error) { return checked(join(separator, list)) },
		"print":  func(parts ...any) (string, error) { return checked(fmt.Sprint(parts...)) },
		"printf": func(format string, parts ...any) (string, error) { return checked(fmt.Sprintf(format, parts...)) },
		"concat": func(lists ...any) (any, error) {
			joined := concat(lists...)
			if len(model.List(joined)) > maxListItems {
				return nil, errListTooLong
			}
			return joined, nil
		},
	}
})

func counted[T any](start, stop, step int, build func() T) (list T, err error) {
	if items := (float64(stop) - float64(start)) / float64(step); step != 0 && max(items, -items) > maxListItems ||
		math.Abs(float64(stop))+math.Abs(float64(step)) >= math.MaxInt { // sprig's counter would wrap around.
		return list, errListTooLong
	}
	return build(), nil
}

func sized(length float64, build func() string) (string, error) {
	if length > maxTextBytes {
		return "", errTextTooLong
	}
	return build(), nil
}

func checked(text string) (string, error) {
	return sized(float64(len(text)), func() string { return text })
}
