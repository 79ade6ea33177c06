package render

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Masking anything shorter would hide ordinary words and numbers, and protect nothing.
const shortestSecret = 3

// noteSecret records a Secret's value, in the spellings in which a chart may print it.
func (t *task) noteSecret(value any) {
	model.WalkLeaves(value, func(_ model.Path, leaf any) {
		text := fmt.Sprint(leaf)
		switch number := leaf.(type) {
		case nil, bool:
			return
		case float64:
			t.noteSecret(fmt.Sprintf("%.0f", number))
		}
		if text = strings.TrimSpace(text); len(text) < shortestSecret || text == "true" || text == "false" || model.IsUnknown(text) {
			return
		}
		t.owner.Secrets = append(t.owner.Secrets, text, base64.StdEncoding.EncodeToString([]byte(text)))
		if quoted := fmt.Sprintf("%q", text); quoted[1:len(quoted)-1] != text {
			t.owner.Secrets = append(t.owner.Secrets, quoted[1:len(quoted)-1])
		}
	})
}
