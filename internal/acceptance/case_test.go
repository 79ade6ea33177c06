package acceptance

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fileMarker = regexp.MustCompile(`(?m)^-- (\S.*?) --\n`)
	directive  = regexp.MustCompile(`(?m)^([a-z-]+): *(.*)$`)
	shellWord  = regexp.MustCompile(`(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"']+)+`)
	quoted     = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'[^']*'`)

	directiveNames = strings.Fields("use bootstrap edit base args cwd exit stderr want not allow coverage render render-args prints omits hides fix fixed")
)

// testCase is a case's file, with its parts added and its edits made.
type testCase struct {
	directives map[string][]string
	files      map[string]string
}

func loadCase(t *testing.T, name string) testCase {
	header, own := readArchive(t, name)
	c := testCase{directives: map[string][]string{}, files: map[string]string{}}
	for _, match := range directive.FindAllStringSubmatch(header, -1) {
		if !slices.Contains(directiveNames, match[1]) {
			t.Fatalf("unknown directive %q", match[1])
		}
		c.directives[match[1]] = append(c.directives[match[1]], match[2])
	}
	parts := strings.Fields(strings.Join(c.directives["use"], " "))
	if c.one("bootstrap", "") != "none" {
		parts = slices.Insert(parts, 0, "bootstrap")
	}
	for _, part := range parts {
		_, files := readArchive(t, filepath.Join("testdata", "parts", part+".txtar"))
		maps.Copy(c.files, files)
	}
	maps.Copy(c.files, own)
	c.files = c.edited(t, "edit")
	return c
}

func readArchive(t *testing.T, name string) (header string, files map[string]string) {
	text := readFile(t, name)
	pieces := fileMarker.Split(text, -1)
	files = map[string]string{}
	for at, marker := range fileMarker.FindAllStringSubmatch(text, -1) {
		files[marker[1]] = pieces[at+1]
	}
	return pieces[0], files
}

func readFile(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (c testCase) one(name, otherwise string) string {
	if lines := c.directives[name]; len(lines) > 0 {
		return lines[0]
	}
	return otherwise
}

// edited gives the files after the lines of one directive.
func (c testCase) edited(t *testing.T, name string) map[string]string {
	files := maps.Clone(c.files)
	lineEnds := strings.NewReplacer(`\n`, "\n", `\r`, "\r")
	for _, line := range c.directives[name] {
		change := words(line)
		for at := range change {
			change[at] = lineEnds.Replace(change[at])
		}
		text, exists := files[change[0]]
		switch {
		case len(change) == 1 && exists:
			delete(files, change[0])
		case len(change) == 2:
			files[change[0]] = change[1]
		case len(change) == 3 && strings.Contains(text, change[1]):
			files[change[0]] = strings.ReplaceAll(text, change[1], change[2])
		default:
			t.Fatalf("this edit does not apply: %s", line)
		}
	}
	return files
}

// words splits a line as a shell does.
func words(line string) []string {
	found := shellWord.FindAllString(line, -1)
	for at, word := range found {
		found[at] = quoted.ReplaceAllStringFunc(word, func(text string) string {
			inner := text[1 : len(text)-1]
			if text[0] == '\'' {
				return inner
			}
			return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(inner)
		})
	}
	return found
}

// folders groups the files below prefix by the first depth parts of the rest of their names.
func folders(files map[string]string, prefix string, depth int) map[string]map[string]string {
	groups := map[string]map[string]string{}
	for name, text := range files {
		if rest, found := strings.CutPrefix(name, prefix); found {
			parts := strings.SplitN(rest, "/", depth+1)
			folder := strings.Join(parts[:depth], "/")
			if groups[folder] == nil {
				groups[folder] = map[string]string{}
			}
			groups[folder][parts[depth]] = text
		}
	}
	return groups
}
