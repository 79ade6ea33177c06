package model

import "testing"

func TestARemedyThatMayBeANameIsAGuess(t *testing.T) {
	set := func(kind RemedyKind, value any, path ...any) Verdict {
		return Verdict{Remedy: &Remedy{Kind: kind, Set: []Setting{{Path: path, Value: value}}}}
	}
	rename := func(at Place, name string) Verdict { return Verdict{At: at, Remedy: &Remedy{Rename: name}} }
	for name, c := range map[string]struct {
		verdict Verdict
		guesses bool
	}{
		"a number":            {set(PlainValues, int64(9443), "port"), false},
		"a switch":            {set(PlainValues, false, "disableHooks"), false},
		"a size":              {set(PlainValues, "1.5Gi", "limits", "memory"), false},
		"a duration":          {set(PlainValues, "1h30m", "interval"), false},
		"a keyword":           {set(PlainValues, "IfNotPresent", "imagePullPolicy"), false},
		"a mapping of sizes":  {set(PlainValues, map[string]any{"cpu": "100m"}, "requests"), false},
		"a flag":              {Verdict{Remedy: &Remedy{Flag: "--port", FlagValue: "9443"}}, false},
		"literal text":        {set(LiteralText, "batch/v1", "apiVersion"), false},
		"a field's case":      {rename(Place{Path: Path{"env", 0, "Name"}}, "name"), false},
		"a values key's case": {rename(Place{Values: Path{"replicacount"}}, "replicaCount"), false},

		"an object":             {set(PlainValues, "letsencrypt", "issuer"), true},
		"a name that is a size": {set(PlainValues, "1m", "secretName"), true},
		"a kind":                {set(PlainValues, "ClusterIssuer", "issuerRef", "kind"), true},
		"a key":                 {set(PlainValues, "Password", "secretKeyRef", "key"), true},
		"a label":               {set(PlainValues, "2", "matchLabels", "version"), true},
		"a name in a mapping":   {set(PlainValues, map[string]any{"name": "db"}, "secretRef"), true},
		"a name in a list":      {set(PlainValues, []any{"Db"}, "resourceNames"), true},
		"a port's near miss":    {set(NearMissValues, int64(80), "port", "number"), true},
		"a field's opposite":    {rename(Place{Path: Path{"unprivileged"}}, "privileged"), true},
	} {
		if got := c.verdict.Guesses(); got != c.guesses {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
