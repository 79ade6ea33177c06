package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"
)

// source-controller decodes a YAML index strictly, so one unknown field in any chart's entry fails
// the whole repository. The fields are those of Helm's pkg/repo/v1, which is too large to import.
type (
	strictIndex struct {
		APIVersion  any                      `json:"apiVersion"`
		Generated   any                      `json:"generated"`
		ServerInfo  any                      `json:"serverInfo"`
		PublicKeys  any                      `json:"publicKeys"`
		Annotations any                      `json:"annotations"`
		Entries     map[string][]strictEntry `json:"entries"`
	}
	strictEntry struct {
		helmchart.Metadata
		URLs          any `json:"urls"`
		Created       any `json:"created"`
		Removed       any `json:"removed"`
		Digest        any `json:"digest"`
		Checksum      any `json:"checksum"`
		Engine        any `json:"engine"`
		TillerVersion any `json:"tillerVersion"`
		URL           any `json:"url"`
	}
)

// checkFields finds a field that Flux does not know. Parsing is slow, so of an index as Helm writes
// it, only entries with a suspect line are parsed.
func (i *index) checkFields(data []byte) error {
	if json.Valid(data) {
		return nil
	}
	if i.blocks == nil {
		return unknownField(data, &strictIndex{}, "")
	}
	var err error
	top := fieldsOf[strictIndex]()
	eachLine(data, func(l line) bool {
		if key, _, isKey := bytes.Cut(l.text, []byte(":")); l.indent == 0 && isKey && !top[string(key)] {
			err = unknownField([]byte(string(key)+": null"), &strictIndex{}, "")
		}
		return err == nil
	})
	own := fieldsOf[strictEntry]()
	nested := map[string]map[string]bool{"maintainers": fieldsOf[helmchart.Maintainer](), "dependencies": fieldsOf[helmchart.Dependency]()}
	for _, name := range slices.Sorted(maps.Keys(i.blocks)) {
		if err == nil && isSuspect(i.blocks[name], own, nested) {
			listings, _ := blockListings(i.blocks[name])
			for _, l := range listings {
				if err == nil && isSuspect(l.text, own, nested) {
					err = unknownField(l.text, &strictEntry{}, " in the entry of "+name+" "+l.version)
				}
			}
		}
	}
	return err
}

// isSuspect reports whether entries have a key outside own, or below a key of nested, outside its set.
func isSuspect(entries []byte, own map[string]bool, nested map[string]map[string]bool) bool {
	var keyIndent int
	var inner map[string]bool
	return !eachLine(entries, func(l line) bool {
		if l.beginsItem() && len(l.text) > 2 {
			l.indent, l.text = l.indent+2, l.text[2:]
		}
		if keyIndent = cmp.Or(keyIndent, l.indent); l.indent > keyIndent && inner == nil {
			return true
		}
		key, _, isKey := bytes.Cut(l.text, []byte(":"))
		if l.indent > keyIndent {
			return !isKey || inner[string(key)]
		}
		inner = nested[string(key)]
		return own[string(key)] && (inner == nil || !bytes.Contains(l.text, []byte("{")))
	})
}

// fieldsOf spells a struct's keys as Helm writes them.
func fieldsOf[T any]() map[string]bool {
	keys := map[string]bool{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != "" {
			keys[tag] = true
		}
	}
	return keys
}

func unknownField(text []byte, into any, where string) error {
	if err := yaml.UnmarshalStrict(text, into); err != nil {
		if _, field, found := strings.Cut(err.Error(), "unknown field "); found {
			return missing("index.yaml has the unknown field %s%s, so Flux refuses the whole index", field, where).
				withHelp("Flux reads a YAML index strictly; ask its publisher to drop the field, or use the chart's OCI registry")
		}
	}
	return nil
}
