package kustomize

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/envsubst"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/provider"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

var variables = map[string]string{"PORT": "80", "NAME": "shop", "EMPTY": "", "ON": "on", "MAP": "{a: 1}", "BAD": "a: b: c"}

func inFlux(t *testing.T, text string, strict bool) (map[string]any, error) {
	resource, err := provider.NewDefaultDepProvider().GetResourceFactory().FromBytes([]byte(text))
	check(t, err)
	owner := unstructured.Unstructured{Object: parsed(t, "spec: {postBuild: {substitute: "+asJSON(t, variables)+"}}")}
	if _, err := fluxkustomize.SubstituteVariables(t.Context(), nil, owner, resource, fluxkustomize.SubstituteWithDryRun(true), fluxkustomize.SubstituteWithStrict(strict)); err != nil {
		return nil, err
	}
	data, err := resource.AsYAML()
	check(t, err)
	return parsed(t, string(data)), nil
}

func TestSubstituteEqualsFluxs(t *testing.T) {
	texts := []string{
		configMap("${NAME}", "  labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}"),
		configMap("${NAME}", "  annotations: {kustomize.toolkit.fluxcd.io/substitute: Disabled}\n${NAME}: key"),
	}
	for _, value := range []string{
		"${PORT}", "${NAME}:${PORT}", "${EMPTY}", "${ON}", "${MAP}", "${BAD}", "$NAME", "$${NAME}", "$$", "${ABSENT}", "a ${ABSENT} b",
		"${ABSENT:=d}", "${ABSENT:-d}", "${ABSENT=d}", "${ABSENT:?d}", "${ABSENT:+d}", "${EMPTY:=d}", "${ABSENT:=}", "${ABSENT:=${NAME}}", "${NAME:=${ABSENT}}",
		"${NAME^^}", "${NAME:1:2}", "${NAME:9}", "${NAME:1:-9}", "${NAME/s/x}", "${NAME%p}", "${#NAME}", "${#ABSENT}", "${ABSENT/a/b}", "${a.b}", "${ABSENT-d}", "${", "${}",
		"line\n${NAME}\n", `a\\b \/ ${NAME}`, strings.Repeat("word ", 15) + "${ABSENT:=a long default that goes on} end", `"${PORT}"`, "\t${NAME}",
	} {
		texts = append(texts, configMap("a", fmt.Sprintf("x: %q", value)))
	}
	for _, text := range texts {
		got, uses, failure := Substitute(parsed(t, text), Variables{Values: variables})
		want, err := inFlux(t, text, false)
		if (failure != nil) != (err != nil) || asJSON(t, got) != asJSON(t, want) {
			t.Errorf("%s: got %v, %v; Flux has %v, %v", text, got, failure, want, err)
		}
		undefined := false
		for _, use := range uses {
			undefined = undefined || use.Undefined
		}
		if _, strictErr := inFlux(t, text, true); err == nil && undefined != (strictErr != nil) {
			t.Errorf("%s: got the uses %+v; strict Flux has %v", text, uses, strictErr)
		}
	}
}

func TestVariablesThatGitDoesNotHold(t *testing.T) {
	got, uses, failure := Substitute(parsed(t, "x: ['${MY_HOST}', '${OTHER:=d}', '${PORT}']"), Variables{Values: variables, Open: true})
	wantJSON(t, got, `{"x":["gitlint-unknown-my-host","d",80]}`)
	if failure != nil || len(uses) != 3 || uses[0].Undefined || uses[0].Path.String() != "x[0]" {
		t.Errorf("got %+v, %v", uses, failure)
	}
}

func TestSubstitutionFailsAtTheField(t *testing.T) {
	for text, message := range map[string]string{"{a: '${NAME}', x: '${a.b}'}": "cannot read", "{a: '${NAME}', x: '${BAD}'}": "not valid YAML"} {
		_, _, failure := Substitute(parsed(t, text), Variables{Values: variables})
		wantFailure(t, failure, manifest.Failure{Message: message, Path: model.Path{"x"}})
	}
}

func TestLongTextIsSubstitutedAsAWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 8))
	words := []string{"$$", "$${NAME}", "$$$", "${NAME}", "$", "{", "}", "\n", "${ABSENT:=a $$ ${PORT} b}", "${NAME/s/$$}", `\\`, strings.Repeat("word ", 30)}
	failed := 0
	for round := range 60 {
		var text strings.Builder
		for range 400 {
			text.WriteString(words[random.IntN(len(words))] + " "[:random.IntN(2)|min(round%6, 1)])
		}
		scan := scanner{Variables: Variables{Values: variables}}
		got, err := scan.replace(text.String())
		want, wantErr := envsubst.Eval(text.String(), scan.lookUp)
		if wantErr != nil {
			failed++
		}
		if (err != nil) != (wantErr != nil) || err == nil && got != want {
			t.Fatalf("%q: got %q, %v; Flux has %q, %v", &text, got, err, want, wantErr)
		}
	}
	if failed == 0 || failed > 30 {
		t.Errorf("%d of the texts do not parse", failed)
	}
}

func TestASubstitutionIsKeptUnderTheVariablesThatItUses(t *testing.T) {
	b, item := newBuilder(), Object{Body: parsed(t, "x: ${A}-${B:=b}"), Digest: "one", HasDollar: true}
	with := func(values map[string]string, open bool) Substituted {
		result, err := b.Substitute(item, nil, Variables{Values: values, Open: open})
		check(t, err)
		return result
	}
	first := with(map[string]string{"A": "1"}, false)
	if again := with(map[string]string{"A": "1", "C": "3"}, false); &again.Uses[0] != &first.Uses[0] {
		t.Error("a variable that the object does not use had it substituted again")
	}
	wantJSON(t, []any{
		first.Body["x"], with(map[string]string{"A": "1", "B": "2"}, false).Body["x"], with(nil, true).Body["x"],
		with(nil, false).Uses[0].Undefined, with(map[string]string{"A": ""}, false).Uses[0].Undefined,
	}, `["1-b","1-2","gitlint-unknown-a-b",true,false]`)
}
