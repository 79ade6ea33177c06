package source

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
)

// index is a Helm repository's index.yaml. Real ones reach tens of megabytes, of which a run needs
// a few entries, so it is only cut into pieces until one is asked for.
type index struct {
	// blocks holds each chart's lines, if the index is laid out as Helm writes it.
	blocks map[string][]byte
	// whole parses any index. It is slow for YAML.
	whole func() (map[string]json.RawMessage, error)
	// unknownField says why source-controller would refuse the whole index.
	unknownField func() error
}

// listing is one version of a chart, not yet decoded.
type listing struct {
	version string
	text    []byte
}

type indexEntry struct {
	version, link, digest string
	created               time.Time
}

// errIrregular means that a piece of the index cannot be read apart from the rest.
var errIrregular = errors.New("the index has an entry that cannot be read")

func parseIndex(data []byte) (*index, error) {
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	i := &index{blocks: chartBlocks(data)}
	i.whole = sync.OnceValues(func() (map[string]json.RawMessage, error) { return parseWhole(data) })
	if i.blocks == nil {
		if _, err := i.whole(); err != nil {
			return nil, err
		}
	}
	i.unknownField = sync.OnceValue(func() error { return i.checkFields(data) })
	return i, nil
}

func parseWhole(data []byte) (map[string]json.RawMessage, error) {
	var file struct {
		APIVersion string                     `json:"apiVersion"`
		Entries    map[string]json.RawMessage `json:"entries"`
	}
	err := json.Unmarshal(data, &file)
	if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
		if len(data) > maxIrregularIndexBytes {
			return nil, tooLarge("the size of an index that is neither JSON nor YAML as Helm writes it", maxIrregularIndexBytes)
		}
		err = yaml.Unmarshal(data, &file)
	}
	if err != nil || file.APIVersion == "" {
		return nil, failed("index.yaml is not a Helm repository's index").
			withHelp("check the URL, and whether a proxy or a login page answers in its place")
	}
	return file.Entries, nil
}

// pick chooses a chart's entry as source-controller does.
func (i *index) pick(name, constraint string) (*indexEntry, error) {
	if i.blocks != nil {
		block, found := i.blocks[name]
		if !found {
			return nil, noSuchChart(name, slices.Sorted(maps.Keys(i.blocks)))
		}
		if listings, regular := blockListings(block); regular {
			if entry, err := pickListing(listings, constraint); !errors.Is(err, errIrregular) {
				return entry, err
			}
		}
	}
	charts, err := i.whole()
	if err != nil {
		return nil, err
	}
	list, found := charts[name]
	if !found {
		return nil, noSuchChart(name, slices.Sorted(maps.Keys(charts)))
	}
	listings, err := jsonListings(list)
	if err != nil {
		return nil, err
	}
	return pickListing(listings, constraint)
}

func noSuchChart(name string, names []string) error {
	err := missing("the repository has no such chart")
	if near := model.Nearest(name, names); near != "" {
		err.Message += "; did you mean " + near + "?"
	}
	return err
}

func jsonListings(list json.RawMessage) ([]listing, error) {
	var items []json.RawMessage
	if json.Unmarshal(list, &items) != nil {
		return nil, errIrregular
	}
	listings := make([]listing, len(items))
	for at, item := range items {
		var head struct {
			Version string `json:"version"`
		}
		if err := decodeListing(item, &head); err != nil {
			return nil, err
		}
		listings[at] = listing{version: head.Version, text: item}
	}
	return listings, nil
}

// pickListing decodes only the best candidates, and goes on to the next if they prove invalid.
func pickListing(listings []listing, constraint string) (*indexEntry, error) {
	byVersion := map[string][]listing{}
	for _, l := range listings {
		byVersion[l.version] = append(byVersion[l.version], l)
	}
	for {
		best := []string{constraint}
		if byVersion[constraint] == nil {
			var err error
			if best, err = highest(constraint, slices.Sorted(maps.Keys(byVersion))); err != nil {
				return nil, err
			}
		}
		var newest *indexEntry
		for _, version := range best {
			for _, l := range byVersion[version] {
				entry, valid, err := l.decode()
				if err != nil {
					return nil, err
				}
				if valid && (newest == nil || version != constraint && entry.created.After(newest.created)) {
					newest = entry
				}
			}
			delete(byVersion, version)
		}
		if newest != nil {
			return newest, nil
		}
	}
}

func (l listing) decode() (entry *indexEntry, valid bool, err error) {
	var metadata helmchart.Metadata
	var file struct {
		URLs    []string  `json:"urls"`
		Digest  string    `json:"digest"`
		Created time.Time `json:"created"`
	}
	if err := cmp.Or(decodeListing(l.text, &metadata), decodeListing(l.text, &file)); err != nil {
		return nil, false, err
	}
	if metadata.Version != l.version {
		return nil, false, errIrregular
	}
	entry = &indexEntry{version: l.version, created: file.Created}
	if len(file.URLs) > 0 {
		entry.link = file.URLs[0]
	}
	if sum, err := hex.DecodeString(strings.TrimPrefix(file.Digest, "sha256:")); err == nil && len(sum) == 32 {
		entry.digest = "sha256:" + hex.EncodeToString(sum)
	}
	metadata.APIVersion = cmp.Or(metadata.APIVersion, helmchart.APIVersionV1)
	// Artifactory strips aliases from its index, and Flux forgives the twins that this makes.
	invalid := metadata.Validate()
	return entry, invalid == nil || strings.Contains(invalid.Error(), "more than one dependency with name or alias"), nil
}

func decodeListing(text []byte, into any) error {
	if json.Unmarshal(text, into) != nil && yaml.Unmarshal(text, into) != nil {
		return errIrregular
	}
	return nil
}

// What follows cuts block-style YAML by indentation alone. It gives up on whatever it is not sure of,
// and the general parser takes over.

// line is a line that is neither blank nor a comment.
type line struct {
	start, indent int
	text          []byte
}

func linesOf(data []byte) iter.Seq[line] {
	return func(yield func(line) bool) {
		start := 0
		for text := range bytes.Lines(data) {
			indent := 0
			for indent < len(text) && text[indent] == ' ' {
				indent++
			}
			content := bytes.TrimRight(text[indent:], " \r\n")
			if len(content) > 0 && content[0] != '#' && !yield(line{start: start, indent: indent, text: content}) {
				return
			}
			start += len(text)
		}
	}
}

func (l line) beginsItem() bool { return l.text[0] == '-' && (len(l.text) == 1 || l.text[1] == ' ') }

// chartBlocks returns the lines under each key of "entries", or nil.
func chartBlocks(data []byte) map[string][]byte {
	blocks := map[string][]byte{}
	var name string
	var hasAPIVersion, inEntries bool
	nameIndent, start := 0, 0
	finish := func(end int) {
		if name != "" {
			blocks[name], name = data[start:end], ""
		}
	}
	for l := range linesOf(data) {
		if nameIndent == 0 && inEntries {
			nameIndent = l.indent
		}
		if l.indent > 0 && (!inEntries || l.indent > nameIndent || l.indent == nameIndent && l.beginsItem()) {
			continue
		}
		finish(l.start)
		key, value, isKey := bytes.Cut(l.text, []byte(":"))
		switch {
		case l.indent == 0 && string(l.text) == "---" && len(blocks) == 0:
			inEntries = false
		case !isKey || plainScalar(key) == "":
			return nil
		case l.indent == 0:
			hasAPIVersion, inEntries = hasAPIVersion || string(key) == "apiVersion", string(l.text) == "entries:"
		case l.indent == nameIndent && (len(value) == 0 || string(value) == " []"):
			name, start = plainScalar(key), l.start+l.indent+len(key)+1
		default:
			return nil
		}
	}
	finish(len(data))
	if !hasAPIVersion || len(blocks) == 0 {
		return nil
	}
	return blocks
}

// blockListings cuts a chart's list into items, and finds each one's version.
func blockListings(block []byte) (listings []listing, regular bool) {
	if string(bytes.TrimSpace(block)) == "[]" {
		return nil, true
	}
	block = bytes.Clone(block)
	dashIndent, start := -1, 0
	for l := range linesOf(block) {
		if dashIndent < 0 {
			dashIndent = l.indent
		}
		if l.indent <= dashIndent {
			if l.indent < dashIndent || !bytes.HasPrefix(l.text, []byte("- ")) {
				return listings, false
			}
			block[l.start+l.indent] = ' ' // Without its dash, an item is a document of its own.
			l.indent, l.text, start = l.indent+2, l.text[2:], l.start
			if last := len(listings) - 1; last >= 0 {
				listings[last].text = listings[last].text[:len(listings[last].text)-len(block[start:])]
			}
			listings = append(listings, listing{text: block[start:]})
		}
		if value, found := bytes.CutPrefix(l.text, []byte("version: ")); found && l.indent == dashIndent+2 {
			listings[len(listings)-1].version = plainScalar(value)
		}
	}
	return listings, !slices.ContainsFunc(listings, func(l listing) bool { return l.version == "" })
}

// plainScalar returns a name or a version without its quotes, or "" if YAML might read more into it.
func plainScalar(text []byte) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		text = text[1:last]
	}
	for _, b := range text {
		if (b < 'a' || b > 'z') && (b < 'A' || b > 'Z') && (b < '0' || b > '9') && strings.IndexByte("._+-/", b) < 0 {
			return ""
		}
	}
	return string(text)
}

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
	top := fieldsOf[strictIndex]()
	for l := range linesOf(data) {
		if key, _, isKey := bytes.Cut(l.text, []byte(":")); l.indent == 0 && isKey && !top[string(key)] {
			if err := unknownField([]byte(string(key)+": null"), &strictIndex{}, ""); err != nil {
				return err
			}
		}
	}
	own := fieldsOf[strictEntry]()
	nested := map[string]map[string]bool{
		"maintainers": fieldsOf[helmchart.Maintainer](), "dependencies": fieldsOf[helmchart.Dependency](),
	}
	for _, name := range slices.Sorted(maps.Keys(i.blocks)) {
		if !isSuspect(i.blocks[name], own, nested) {
			continue
		}
		listings, _ := blockListings(i.blocks[name])
		for _, l := range listings {
			if !isSuspect(l.text, own, nested) {
				continue
			}
			if err := unknownField(l.text, &strictEntry{}, " in the entry of "+name+" "+l.version); err != nil {
				return err
			}
		}
	}
	return nil
}

// isSuspect reports whether entries have a key outside own, or below a key of nested, outside its set.
func isSuspect(entries []byte, own map[string]bool, nested map[string]map[string]bool) bool {
	var keyIndent int
	var inner map[string]bool
	for l := range linesOf(entries) {
		if l.beginsItem() && len(l.text) > 2 {
			l.indent, l.text = l.indent+2, l.text[2:]
		}
		keyIndent = cmp.Or(keyIndent, l.indent)
		if l.indent > keyIndent && inner == nil {
			continue
		}
		key, _, isKey := bytes.Cut(l.text, []byte(":"))
		known := !isKey || inner[string(key)]
		if l.indent <= keyIndent {
			inner = nested[string(key)]
			known = own[string(key)] && (inner == nil || !bytes.Contains(l.text, []byte("{")))
		}
		if !known {
			return true
		}
	}
	return false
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
				withHelp("Flux reads a YAML index strictly; " +
					"ask its publisher to drop the field, or use the chart's OCI registry")
		}
	}
	return nil
}
