package cli

import (
	"fmt"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

// withCause has a rule that finds each ConfigMap, all for one cause, and the ConfigMaps a and b.
func withCause(t *testing.T, assumes string) *workspace {
	t.Helper()
	w := newWorkspace(t, "policies")
	w.write(".gitlint.yaml", "policies: [own]")
	w.write("own/rule.rego", `package gitlint.rules.maps

findings contains {"object": key, "message": "no maps", "cause": "maps", "assumes": `+assumes+`} if {
	some key in input.by_kind.ConfigMap
}
`)
	w.addMap("a")
	w.addMap("b")
	return w
}

func (w *workspace) addMap(name string) {
	w.write("clusters/prod/"+name+".yaml", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}}\n", name))
}

// wantOne wants a single finding, about an object and with so many related places.
func (w *workspace) wantOne(t *testing.T, args, name string, related int) model.Finding {
	t.Helper()
	var got struct{ Findings []model.Finding }
	w.run("clusters --format json " + args).decode(&got)
	if len(got.Findings) != 1 || got.Findings[0].Object.Name != name || len(got.Findings[0].Related) != related {
		t.Fatalf("with %q, got %+v", args, got.Findings)
	}
	return got.Findings[0]
}

func TestAnOldCauseHidesNoNewMember(t *testing.T) {
	t.Parallel()
	w := withCause(t, "[]")
	both := w.wantOne(t, "", "a", 1)
	w.run("clusters --write-baseline baseline.json").exits(ExitClean)
	w.run("clusters --baseline baseline.json").exits(ExitClean, "0 errors, 0 warnings, 2 set aside")
	w.git("add", ".")
	w.git("commit", "-m", "two maps")

	w.addMap("c")
	if all := w.wantOne(t, "", "a", 2); all.Fingerprint != both.Fingerprint {
		t.Error("a further member has changed the fingerprint")
	}
	w.wantOne(t, "--baseline baseline.json", "c", 0)
	w.wantOne(t, "--base HEAD", "c", 0)

	w.write(".gitlint.yaml", `policies: [own]
ignore:
  - {rule: maps, object: ConfigMap/default/a, reason: old}
  - {rule: maps, object: ConfigMap/default/c, reason: old}
`)
	w.wantOne(t, "", "b", 0)
}

func TestAPolicysAssumptions(t *testing.T) {
	t.Parallel()
	w := withCause(t, `[{"kind": "outside", "text": "nobody needs them"}]`)
	w.run("clusters").exits(ExitClean, "0 errors, 1 warning", "assumes: nobody needs them")
	w.write(".gitlint.yaml", "{policies: [own], rules: {maps: error}}")
	w.run("clusters").exits(ExitBlocked, "assumes: nobody needs them")

	withCause(t, `[{"kind": "luck", "text": "it holds"}]`).run("clusters").exits(ExitTrouble, `the kind "luck"`)
}
