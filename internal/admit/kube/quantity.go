package kube

import "bytes"

// IsAbsurdQuantity keeps out the likes of 1e999999999, on which Kubernetes' arithmetic runs for hours.
func IsAbsurdQuantity(text []byte) bool {
	const longest, exponentDigits = 64, 2
	_, exponent, _ := bytes.Cut(bytes.ToLower(text), []byte("e"))
	return len(text) > longest || len(bytes.Trim(exponent, `+-" `)) > exponentDigits
}
