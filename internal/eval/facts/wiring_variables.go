package facts

import (
	"maps"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// UndefinedVariable is a ${NAME} in one field.
type UndefinedVariable struct {
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	Name   string     `json:"name"`
	// Text is how the expression begins in the field.
	Text string `json:"text"`
	// Owner is the Kustomization that substitutes.
	Owner OwnerName `json:"owner"`
	// MayBePatched is true in a folder that no cluster reads: whatever applies Owner may add variables.
	MayBePatched bool `json:"may_be_patched"`
	// Nearest is a defined variable with much the same name.
	Nearest string `json:"nearest,omitempty"`
}

func undefinedVariables(facts *Revision) []UndefinedVariable {
	var undefined []UndefinedVariable
	for _, owner := range facts.Cluster.Owners {
		nearest := map[string]string{}
		for _, object := range owner.Objects {
			for _, use := range object.Variables {
				if !use.Undefined {
					continue
				}
				if _, known := nearest[use.Name]; !known {
					nearest[use.Name] = nearestName(use.Name, slices.Collect(maps.Keys(owner.Variables)))
				}
				text := "${" + use.Name
				if strings.Contains(use.Raw, text+"}") {
					text += "}"
				}
				undefined = append(undefined, UndefinedVariable{
					Object: facts.Key(object), Path: use.Path, Name: use.Name, Text: text,
					Owner: facts.ownerName(owner), MayBePatched: facts.Cluster.Fragment, Nearest: nearest[use.Name],
				})
			}
		}
	}
	return undefined
}

// nearestName offers nothing for a name so short that any other is near.
func nearestName(name string, candidates []string) string {
	if len(name) < 4 {
		return ""
	}
	return model.Nearest(name, candidates)
}
