package resourceset

import (
	"maps"
	"strings"
	"sync"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
)

var sharedFuncs = sync.OnceValue(func() map[string]any {
	shared := sprig.HermeticTxtFuncMap()
	shared["slugify"], shared["toYaml"], shared["mustToYaml"] = slugify, toYAML, toYAML
	return shared
})

func funcs(inputs map[string]any) map[string]any {
	all := maps.Clone(sharedFuncs())
	own := model.Clone(inputs) // A template may change them.
	all["inputs"] = func() map[string]any { return own }
	return all
}

// toYAML keeps the last line break, unlike Helm's.
func toYAML(value any) (string, error) {
	data, err := yaml.Marshal(value)
	return string(data), err
}

// slugify cuts at a word, to fit a label.
func slugify(text string) string {
	const longest = 63
	full := slug.Make(text)
	if len(full) <= longest {
		return full
	}
	if at := strings.LastIndex(full[:longest+1], "-"); at > 0 {
		return full[:at]
	}
	return full[:longest]
}
