package manifest

import (
	"encoding/base64"
	"fmt"

	"github.com/gitlint/gitlint/internal/model"
)

// Entry is one key of a ConfigMap or Secret.
type Entry struct {
	Text string
	// Path is the field that holds it.
	Path model.Path
}

// Data returns the keys of a ConfigMap or Secret as the API server would store them.
func Data(fields map[string]any) map[string]Entry {
	entries, isSecret := map[string]Entry{}, model.Text(fields, "kind") == "Secret"
	for _, section := range []string{"data", "stringData"} {
		for key, value := range model.Map(fields, section) {
			text := ""
			if value != nil {
				text = fmt.Sprint(value)
			}
			if isSecret && section == "data" {
				// What does not decode is a placeholder, or is refused by the API server.
				if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
					text = string(decoded)
				}
			}
			entries[key] = Entry{Text: text, Path: model.PathOf(section, key)}
		}
	}
	return entries
}
