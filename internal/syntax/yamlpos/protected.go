package yamlpos

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// sopsMAC is the message authentication code in each of SOPS' formats: YAML, JSON, dotenv and INI.
var sopsMAC = regexp.MustCompile(`(?m)(^|[\s{,"'])(sops_)?mac["']?\s*[:=]\s*["']?ENC\[`)

// Signed reports whether SOPS has signed a file or one of its documents. Its code covers the plain
// fields too, so that any edit makes decryption fail.
func Signed(data []byte) bool {
	text := decode(data)
	if strings.Contains(text, "ENC[") && sopsMAC.MatchString(text) {
		return true
	}
	if !strings.Contains(text, "sops") || !sopsKey.MatchString(text) {
		return false
	}
	file, err := parse(text)
	hasMAC := func(top *Node) bool { return top.Get("sops", "mac") != nil }
	return err != nil || slices.ContainsFunc(file.documents, hasMAC)
}

var sopsKey = regexp.MustCompile(`\bsops["']?\s*:`)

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
