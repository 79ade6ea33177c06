package yamlpos

import "testing"

func TestSigned(t *testing.T) {
	for text, want := range map[string]bool{
		"a: 1\n---\nb: 2\nsops:\n  mac: ENC[AES256_GCM,data:AA==]\n": true,
		`{"a": 1, "sops": {"mac": "ENC[AES256_GCM,data:AA==]"}}`:     true,
		"A=1\nsops_mac=ENC[AES256_GCM,data:AA==]\n":                  true,
		"sops:\n  mac: >-\n    ENC[AES256_GCM,data:AA==]\n":          true,
		"decryption: {provider: sops}\n":                             false,
		"values:\n  sops: {enabled: true}\n  mac: 00:11:22\n":        false,
	} {
		for saving, data := range savings(text) {
			if got := Signed(data); got != want {
				t.Errorf("%s %q: got %v", saving, text, got)
			}
		}
	}
}
