package artifact

import (
	"strings"
	"testing"

	"github.com/fluxcd/pkg/sourceignore"
)

func TestPatternsMatchAsFluxsOwn(t *testing.T) {
	lines := strings.Split("a.yaml,*.yaml,!a.yaml,/a,a/,a/ ,/*,!/a/b,**/b,a/**,a/**/b.yaml,?.yaml,[ab].yaml,a[.]yaml,a\\.yaml,a\\ ,b*,a**b,# a,,a.yaml\r,a//,/,!", ",")
	names := []string{"a", "b", "a.yaml", "a ", "ba.yaml", "a/b", "b/a", "a/b.yaml", "a/c/b.yaml", "a/a/b", "c/a.yaml/d"}
	for _, line := range lines {
		for _, domain := range [][]string{nil, {"a"}} {
			own, flux := readPatterns(line+"\n", domain), sourceignore.ReadPatterns(strings.NewReader(line+"\n"), domain)
			if len(own) != len(flux) {
				t.Fatalf("%q gives %d patterns, and in Flux %d", line, len(own), len(flux))
			}
			for _, name := range names {
				for _, isDir := range []bool{false, true} {
					if len(own) > 0 && own[0].Match(segments(name), isDir) != flux[0].Match(segments(name), isDir) {
						t.Errorf("%q in %v differs from Flux's on %q", line, domain, name)
					}
				}
			}
		}
	}
}
