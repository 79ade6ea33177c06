package kyverno

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blang/semver/v4"
	"github.com/go-logr/logr"
	"github.com/kyverno/kyverno/ext/wildcard"
	"github.com/kyverno/kyverno/pkg/engine/operator"
	"github.com/kyverno/kyverno/pkg/engine/pattern"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

type condition struct {
	Key, Value        any
	Operator, Message string
}

// holds evaluates `any` and `all`, or a plain list that means all. It also returns the conditions that are true.
func (s *scope) holds(conditions any) (holds bool, deciding []condition, err error) {
	var unknown error
	// find evaluates a list until a condition comes out as wanted.
	find := func(list []any, wanted bool) (bool, error) {
		for _, item := range list {
			fields := model.Map(item)
			c := condition{fields["key"], fields["value"], model.Text(item, "operator"), model.Text(item, "message")}
			result, err := s.evaluate(c)
			if errors.Is(err, errUnknown) {
				unknown = err
				continue
			}
			if result {
				deciding = append(deciding, c)
			}
			if err != nil || result == wanted {
				return true, err
			}
		}
		return false, nil
	}
	holds = true
	if alternatives, has := model.Field(conditions, "any").([]any); has {
		if holds, err = find(alternatives, true); err != nil {
			return false, nil, cmp.Or(unknown, err)
		} else if holds {
			unknown = nil
		}
	}
	isOpen := holds || unknown != nil
	fails, err := find(append(model.List(conditions), model.List(conditions, "all")...), false)
	if err != nil {
		return false, nil, cmp.Or(unknown, err)
	}
	if fails || !isOpen {
		return false, nil, nil
	}
	return unknown == nil, deciding, unknown
}

func (s *scope) evaluate(c condition) (bool, error) {
	filled, err := s.fill([]any{c.Key, c.Value})
	if err != nil {
		return false, err
	}
	key, value := model.List(filled)[0], model.List(filled)[1]
	switch name := strings.ToLower(c.Operator); name {
	case "equal", "equals":
		return key != nil && equal(key, value), nil
	case "notequal", "notequals":
		return key != nil && !equal(key, value), nil
	case "in", "notin", "allin", "allnotin", "anyin", "anynotin":
		return isAmong(name, key, value), nil
	default:
		relation := strings.TrimPrefix(name, "duration")
		relation, orEquals := strings.CutSuffix(relation, "orequals")
		wanted, isKnown := map[string]int{"lessthan": -1, "greaterthan": 1}[relation]
		if !isKnown {
			return false, errUnknown
		}
		order, isOrdered := compare(key, value)
		return isOrdered && (order == wanted || orEquals && order == 0), nil
	}
}

func equal(key, value any) bool {
	switch key := key.(type) {
	case float64:
		number, isNumber := asNumber(value)
		return isNumber && number == key
	case string:
		if order, areDurations := compareDurations(key, value); areDurations {
			return order == 0
		}
		text, isText := value.(string)
		if _, err := quantity.Parse(key); err == nil {
			order, areAmounts := compareAmounts(key, value)
			return areAmounts && order == 0
		}
		return isText && wildcard.Match(text, key)
	}
	return reflect.DeepEqual(key, value)
}

// compare orders durations, amounts, numbers or versions, whichever both values are first.
func compare(key, value any) (order int, isOrdered bool) {
	if order, isOrdered = compareDurations(key, value); isOrdered {
		return order, true
	}
	if order, isOrdered = compareAmounts(key, value); isOrdered {
		return order, true
	}
	if a, isNumber := asNumber(key); isNumber {
		b, isNumber := asNumber(value)
		return cmp.Compare(a, b), isNumber
	}
	a, keyErr := semver.Parse(model.Text(key))
	b, valueErr := semver.Parse(model.Text(value))
	return a.Compare(b), keyErr == nil && valueErr == nil
}

func asNumber(value any) (float64, bool) {
	if text, isText := value.(string); isText {
		number, err := strconv.ParseFloat(text, 64)
		return number, err == nil
	}
	number, isNumber := value.(float64)
	return number, isNumber
}

// compareDurations takes a number beside a duration as seconds.
func compareDurations(key, value any) (order int, areDurations bool) {
	var seconds [2]float64
	for i, side := range []any{key, value} {
		number, isNumber := side.(float64)
		duration, err := time.ParseDuration(model.Text(side))
		switch {
		case isNumber:
			seconds[i] = number
		case err != nil || side == "0":
			return 0, false
		default:
			seconds[i], areDurations = duration.Seconds(), true
		}
	}
	return cmp.Compare(seconds[0], seconds[1]), areDurations
}

// compareAmounts takes only texts as amounts.
func compareAmounts(key, value any) (order int, areAmounts bool) {
	a, keyErr := quantity.Parse(model.Text(key))
	b, valueErr := quantity.Parse(model.Text(value))
	return a.Cmp(b), keyErr == nil && valueErr == nil
}

// isAmong is the operators on sets. Each is false for a key or a value of the wrong type.
func isAmong(name string, key, value any) bool {
	keys, isSet := key.([]any)
	if !isSet {
		keys = []any{key}
	}
	contains := memberTest(value, isSet, name)
	if key == nil || model.Map(key) != nil || contains == nil {
		return false
	}
	members := 0
	for _, item := range keys {
		if contains(fmt.Sprint(item)) {
			members++
		}
	}
	switch name {
	case "in", "allin":
		return members == len(keys)
	case "notin", "anynotin":
		return members < len(keys)
	case "anyin":
		return members > 0
	}
	return members == 0
}

// memberTest reads a value as a set: a list, a list in JSON, a range or one pattern. It is nil for anything else.
func memberTest(value any, keyIsSet bool, name string) func(string) bool {
	isOld := name == "in" || name == "notin"
	items, isList := value.([]any)
	switch text, isText := value.(string); {
	case isList:
	case isText && !isOld && operator.GetOperatorFromStringPattern(text) == operator.InRange:
		return func(key string) bool { return key == text || pattern.Validate(logr.Discard(), key, text) }
	case isText:
		if json.Unmarshal([]byte(text), &items) != nil {
			items = []any{text}
		}
	case keyIsSet && strings.HasPrefix(name, "any") && value != nil && model.Map(value) == nil:
		items = []any{value}
	default:
		return nil
	}
	return func(key string) bool {
		return slices.ContainsFunc(items, func(item any) bool {
			member := fmt.Sprint(item)
			if isOld && keyIsSet {
				return member == key
			}
			// A key is a pattern too, except against a single text.
			return wildcard.Match(member, key) || (isList || keyIsSet) && wildcard.Match(key, member)
		})
	}
}
