package facts

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// Where an amount came from.
const (
	FromManifest   = "manifest"
	FromLimit      = "limit"
	FromLimitRange = "limitrange"
	FromContainers = "containers"
)

// Amount is a parsed quantity.
type Amount struct {
	// Value is in cores, bytes or pieces.
	Value float64 `json:"value"`
	// Text is Kubernetes' spelling, such as "256Mi".
	Text string `json:"text"`
	// From is "manifest", "limit" (a request that defaults to its limit), "limitrange", or
	// "containers" (a sum over a pod's containers).
	From string `json:"from,omitempty"`
	// LimitRange names the LimitRange that supplied the amount.
	LimitRange string `json:"limit_range,omitempty"`
	// DefaultAt is the field of that LimitRange.
	DefaultAt *Place `json:"default_at"`

	Quantity resource.Quantity `json:"-"`
}

// AmountOf rounds a quantity up to thousandths, as the API server does.
func AmountOf(quantity resource.Quantity, from string) Amount {
	quantity = quantity.DeepCopy()
	quantity.RoundUp(resource.Milli)
	// Above this, thousandths no longer fit a float64.
	const exactBelow = 1 << 42
	value := quantity.AsApproximateFloat64()
	if -exactBelow < value && value < exactBelow {
		value = float64(quantity.MilliValue()) / 1000
	}
	return Amount{Value: value, Text: quantity.String(), From: from, Quantity: quantity}
}

// ParseAmount reads a quantity from a manifest, where it is a string or a number.
func ParseAmount(value any) (Amount, bool) {
	parsed, err := quantity.Parse(value)
	return AmountOf(parsed, FromManifest), err == nil
}

// AmountsOf is AmountOf for each of a list.
func AmountsOf(list corev1.ResourceList, from string) map[string]Amount {
	amounts := make(map[string]Amount, len(list))
	for name, quantity := range list {
		amounts[string(name)] = AmountOf(quantity, from)
	}
	return amounts
}

func resourceListOf(amounts map[string]Amount) corev1.ResourceList {
	list := make(corev1.ResourceList, len(amounts))
	for name, amount := range amounts {
		list[corev1.ResourceName(name)] = amount.Quantity
	}
	return list
}
