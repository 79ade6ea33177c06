package triage

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Fingerprint is a finding's identity across revisions: the rule, the subject, the field with list
// items by name, and the rule's own key. It holds no cluster, line or message, and a file's name
// only where there is no object, so it survives moved lines, renamed files and chart bumps.
//
// Baselines store fingerprints, so what goes into one is fixed by the baseline's version.
func Fingerprint(v model.Verdict) string {
	subject := cmp.Or(v.Subject, v.At.Object)
	holder, file := "", ""
	if id := identity(v.At.Object); id != identity(subject) {
		holder = id
	}
	if subject == nil {
		file = v.At.File
	}
	return digest(v.Rule, identity(subject), holder, file, field(v.At), v.At.Values.String(), v.Key)
}

func identity(object *model.Object) string {
	if object == nil {
		return ""
	}
	return strings.Join([]string{object.Group(), object.Kind, object.Namespace, cmp.Or(object.StableName, object.Name)}, "/")
}

func field(at model.Place) string {
	if at.Object == nil || at.File != "" {
		return at.Path.String()
	}
	text := at.Path.In(at.Object.Manifest)
	if at.Object.Name == "" || at.Object.StableName == "" {
		return text
	}
	// Charts often name a container after its Job, revision and all.
	return strings.ReplaceAll(text, "[name="+at.Object.Name+"]", "[name="+at.Object.StableName+"]")
}

func digest(parts ...string) string {
	var text []byte
	for _, part := range parts {
		text = append(strconv.AppendInt(text, int64(len(part)), 10), ':')
		text = append(text, part...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// numbered tells apart the findings of one cluster that share a fingerprint.
func numbered(fingerprint string, n int) string {
	if n == 1 {
		return fingerprint
	}
	return fingerprint + "-" + strconv.Itoa(n)
}

func unnumbered(fingerprint string) string {
	plain, _, _ := strings.Cut(fingerprint, "-")
	return plain
}
