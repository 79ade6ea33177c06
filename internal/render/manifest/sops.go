package manifest

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

const (
	ciphertextPrefix = "ENC[AES256_GCM,"
	// Encrypted is the placeholder for a value that SOPS has encrypted.
	Encrypted = model.UnknownMarker + "-encrypted"
)

// Signed reports whether SOPS has signed the whole manifest.
func Signed(fields map[string]any) bool { return model.Text(fields, "sops", "mac") != "" }

// Decrypt has no key. It returns the manifest with a placeholder for each encrypted value.
// A Secret's single keys may be SOPS documents, or lines of an encrypted env file.
func Decrypt(fields map[string]any) (plain map[string]any, encrypted bool) {
	if Signed(fields) {
		return withoutCiphertext(fields), true
	}
	if model.Text(fields, "kind") != "Secret" {
		return fields, false
	}
	data := map[string]any{}
	for key, entry := range cluster.Data(fields) {
		if entry.Path[0] != "data" {
			continue
		}
		text, changed := decryptText(entry.Text)
		encrypted = encrypted || changed
		if !strings.HasPrefix(key, "sops_") {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
	}
	if !encrypted {
		return fields, false
	}
	return model.Set(fields, model.PathOf("data"), data), true
}

// CipherDigest stands for what Decrypt takes out of an encrypted manifest. A label or a patch leaves it as it is.
func CipherDigest(fields map[string]any) string {
	hidden := []any{fields["sops"]}
	for _, found := range model.TextsWith(fields, ciphertextPrefix) {
		hidden = append(hidden, found.Value)
	}
	entries := cluster.Data(fields)
	for _, key := range model.SortedKeys(entries) {
		if text := entries[key].Text; strings.Contains(text, ciphertextPrefix) || strings.HasPrefix(key, "sops_") {
			hidden = append(hidden, text)
		}
	}
	return cache.Digest(hidden)
}

func decryptText(text string) (plain string, encrypted bool) {
	if !strings.Contains(text, ciphertextPrefix) {
		return text, false
	}
	document, err := ParseLoosely([]byte(text))
	// SOPS keeps a file of no known format under the one key "data".
	if err != nil || !Signed(document) || len(document) == 2 && model.Text(document, "data") != "" {
		return Encrypted, true
	}
	data, err := json.Marshal(withoutCiphertext(document))
	if err != nil {
		return Encrypted, true
	}
	return string(data), true
}

func withoutCiphertext(fields map[string]any) map[string]any {
	inLists := 0
	return model.Map(MapLeaves(model.Without(fields, "sops"), func(path model.Path, leaf any) any {
		if !strings.HasPrefix(model.Text(leaf), ciphertextPrefix) {
			return leaf
		}
		if !slices.ContainsFunc(path, model.IsIndex) {
			return Encrypted
		}
		inLists++ // A chart's schema may want a list's items to differ.
		return Encrypted + "-" + strconv.Itoa(inLists)
	}))
}
