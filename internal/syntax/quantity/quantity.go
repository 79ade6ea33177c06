// Package quantity reads Kubernetes' quantities, such as 512Mi. Every quantity goes through it,
// because Kubernetes' own parser and arithmetic run for hours on the likes of 1e999999999.
package quantity

import (
	"encoding/json"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

const maxLength, maxExponentDigits = 64, 2

// ErrTooLarge refuses a text that is too costly to calculate with.
var ErrTooLarge = errors.New("a quantity has at most 64 characters, and an exponent of at most 2 digits")

// Parse reads a quantity as the API server does, from a text or a number.
func Parse(value any) (resource.Quantity, error) {
	text, isText := value.(string)
	if !isText {
		data, err := json.Marshal(value)
		if err != nil {
			return resource.Quantity{}, err
		}
		text = string(data)
	}
	text = strings.TrimSpace(text)
	if err := CheckSize(text); err != nil {
		return resource.Quantity{}, err
	}
	return resource.ParseQuantity(text) //nolint:forbidigo // This is the one guarded call.
}

// CheckSize guards a text on its way to another parser of quantities.
func CheckSize(text string) error {
	if len(text) > maxLength {
		return ErrTooLarge
	}
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	exponent = strings.TrimLeft(exponent, `+-0"`)
	if digits := len(exponent) - len(strings.TrimLeft(exponent, `0123456789"`)); digits > maxExponentDigits {
		return ErrTooLarge
	}
	return nil
}
