package secret_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/cluster/secret"
)

func TestASecretIsFoundAnywhereInALongText(t *testing.T) {
	filler, gap := strings.Repeat(`{"kind": "panel", "path": "/datasources"} `, 50), strings.Repeat(" \n", 200)
	for text, want := range map[string]bool{
		"\nkind: Secret\n": true, "\nkind:" + gap + "Secret\n": true, " kind: Secret, data: ": true, " stringData" + gap + ": ": true,
		" path:" + gap + "/data/key ": true, " type:" + gap + "Opaque ": true,
		"": false, " kind: Secret ": false, "\nkind: SecretStore\n": false,
	} {
		for _, whole := range []string{text, filler + text, text + filler, filler + text + filler} {
			if got := secret.MayBeIn(whole); got != want {
				t.Errorf("%q in %d bytes: got %v", strings.Join(strings.Fields(text), " "), len(whole), got)
			}
		}
	}
}
