package yamlpos

import (
	"path"
	"regexp"
	"strings"
)

var generatedMark = regexp.MustCompile(`(?i)\bdo not (edit|modify)|@generated|\bauto-?generated|\bgenerated (by|from|with)\b`)

// Generated reports whether a tool writes a file, and would undo an edit. The comments at the top of
// such a file say so, except in what older versions of `flux bootstrap` wrote.
func Generated(name string, data []byte) bool {
	for _, line := range Lines(data) {
		if line = strings.TrimSpace(line); line != "" && line != "---" && line[0] != '#' {
			break
		}
		if generatedMark.MatchString(line) {
			return true
		}
	}
	return path.Base(name) == "gotk-components.yaml"
}
