package kustomize

import (
	"fmt"
	"strings"
	"testing"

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
