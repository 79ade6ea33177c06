package helm

import (
	"encoding/json"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
)

// yamlFuncs give what Helm's own give, and remember it. A library chart passes the same objects from helper to
// helper as YAML, many times in each render.
var yamlFuncs = template.FuncMap{"toYaml": toYAML, "fromYaml": fromYAML}

var (
	workerYAML   = memo.NewLRU[string, string](2 << 20)
	workerValues = memo.NewLRU[string, map[string]any](8 << 20)
)

// toYAML gives "" for a value that cannot be printed, as Helm's does.
func toYAML(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	text, known := workerYAML.Get(string(data))
	if !known {
		printed, err := yaml.JSONToYAML(data)
		if err != nil {
			return ""
		}
		text = strings.TrimSuffix(string(printed), "\n")
		workerYAML.Put(string(data), text, len(data)+len(text)+entryBytes)
	}
	return text
}

// fromYAML reports an error under the key Error, as Helm's does.
func fromYAML(text string) map[string]any {
	fields, known := workerValues.Get(text)
	if !known {
		fields = map[string]any{}
		if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
			fields["Error"] = err.Error()
		}
		const growth = 8
		workerValues.Put(text, fields, growth*len(text)+entryBytes)
	}
	if fields == nil { // The text is "null".
		return nil
	}
	return model.Clone(fields) // Templates change what they get.
}

// entryBytes is about the room that an entry of an LRU takes, apart from its content.
const entryBytes = 200
