package render

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// Masking anything shorter would hide ordinary words and numbers, and protect nothing.
const shortestSecret = 3

// noteSecret records that a Secret's value flows into the owner's objects.
func (r *result) noteSecret(value any) {
	r.owner.Secrets = append(r.owner.Secrets, spellings(value)...)
}

// SecretValues lists the values of a Secret's keys.
func SecretValues(secret *model.Object) []string {
	var values []string
	for _, entry := range manifest.Data(secret.Manifest) {
		values = append(values, spellings(entry.Text)...)
	}
	return values
}

// spellings are the forms in which a chart or a policy may print a value's leaves.
func spellings(value any) []string {
	var all []string
	model.WalkLeaves(value, func(_ model.Path, leaf any) {
		texts := []string{fmt.Sprint(leaf)}
		if number, isFloat := leaf.(float64); isFloat {
			texts = append(texts, strconv.FormatFloat(number, 'f', -1, 64))
		}
		for _, text := range texts {
			trimmed := strings.TrimSpace(text)
			if leaf == nil || len(trimmed) < shortestSecret || trimmed == "true" || trimmed == "false" || model.IsUnknown(trimmed) {
				continue
			}
			quoted := strconv.Quote(trimmed)
			all = append(all, slices.Compact([]string{trimmed, quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(text))})...)
		}
	})
	return all
}
