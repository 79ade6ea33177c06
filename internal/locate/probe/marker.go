package probe

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// trial is a values key to plant a marker in.
type trial struct {
	key model.Path
	// like is a value of the kind that the key takes.
	like any
	// inside is the part of like that the marker replaces, where it does not replace the whole.
	inside string
}

// firstMarker is small enough for a count of replicas, and passes for a port or a size.
const firstMarker = 701

var (
	digits = regexp.MustCompile(`\d+`)
	amount = regexp.MustCompile(`^[\d.]+([a-zA-Z]*)$`)
)

// marked is a value that holds a number and that a template can treat as it treats the usual one.
func (t trial) marked(number int) any {
	text, isText := t.like.(string)
	switch match := amount.FindStringSubmatch(text); {
	case t.inside != "":
		return strings.ReplaceAll(text, t.inside, fmt.Sprint(trial{like: t.inside}.marked(number)))
	case match != nil:
		return strconv.Itoa(number) + match[1]
	case isText || t.like == nil:
		return fmt.Sprintf("probe%dx", number)
	}
	return int64(number)
}

// sweep plants a marker in every trial's key at once, and offers accept the keys whose markers
// reach the field. Where the chart refuses the lot, it tries each half.
func (s *search) sweep(trials []trial, look func(manifest map[string]any) (any, bool), accept func(trial) bool) bool {
	if len(trials) == 0 || s.cut != nil {
		return false
	}
	before, _ := look(s.object.Manifest)
	taken := digits.FindAllString(spell(before), -1)
	settings, numbers, number := make([]model.Setting, len(trials)), make([]string, len(trials)), firstMarker
	for i, t := range trials {
		for slices.Contains(taken, strconv.Itoa(number)) {
			number++
		}
		settings[i], numbers[i] = model.Setting{Path: t.key, Value: t.marked(number)}, strconv.Itoa(number)
		number++
	}
	value, tells := look(s.render(slices.Concat(s.given, settings), nil))
	// A marker below the field, and not in it, was planted too deep. It may hide the right one.
	if !tells || model.IsCollection(value) {
		half := len(trials) / 2
		return half > 0 && (s.sweep(trials[:half], look, accept) || s.sweep(trials[half:], look, accept))
	}
	seen := digits.FindAllString(spell(value), -1)
	var others []trial
	for i, t := range trials {
		if !slices.Contains(seen, numbers[i]) {
			others = append(others, t)
		} else if accept(t) {
			return true
		}
	}
	// A key that was turned down may have hidden another.
	return len(others) < len(trials) && s.sweep(others, look, accept)
}

// spell prints a value as a template would, but whole numbers never with an exponent.
func spell(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
