package cluster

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
	// Malformed marks text that should be base64 and is not, such as a placeholder. Text is then as written.
	Malformed bool
}

// Data returns the keys of a ConfigMap or Secret, decoded, as the API server would store them.
func Data(manifest map[string]any) map[string]Entry {
	entries := make(map[string]Entry, len(model.Map(manifest, "data"))+len(model.Map(manifest, "stringData")))
	readSection(entries, manifest, "data", model.Text(manifest, "kind") == "Secret")
	readSection(entries, manifest, "stringData", false)
	return entries
}

// Files is Data with a ConfigMap's binaryData, which a pod can mount and Flux does not read.
func Files(manifest map[string]any) map[string]Entry {
	entries := Data(manifest)
	readSection(entries, manifest, "binaryData", true)
	return entries
}

func readSection(entries map[string]Entry, manifest map[string]any, section string, encoded bool) {
	for key, value := range model.Map(manifest, section) {
		entry := Entry{Path: model.PathOf(section, key)}
		if entry.Text = model.Text(value); entry.Text == "" && value != nil {
			entry.Text = fmt.Sprint(value)
		}
		if encoded {
			decoded, err := base64.StdEncoding.DecodeString(entry.Text)
			entry.Malformed = err != nil
			if err == nil {
				entry.Text = string(decoded)
			}
		}
		entries[key] = entry
	}
}
