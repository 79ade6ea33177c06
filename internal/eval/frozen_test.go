package eval

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/facts"
)

// publishedKeys has a line "input.pods[_].object string" for each key of version 1 of the input.
// The file is never regenerated.
func publishedKeys(t *testing.T) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/input-keys-v1.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")), "\n")
}

func keysOf(of types.Type, path string) []string {
	var keys []string
	switch of := of.(type) {
	case *types.Array:
		return keysOf(of.Dynamic(), path+"[_]")
	case *types.Object:
		if of.DynamicValue() != nil {
			return keysOf(of.DynamicValue(), path+"[_]")
		}
		for _, property := range of.StaticProperties() {
			key := fmt.Sprint(path, ".", property.Key)
			kind := types.Sprint(property.Value)
			if at := strings.IndexAny(kind, "<["); at >= 0 {
				kind = kind[:at]
			}
			keys = append(append(keys, key+" "+kind), keysOf(property.Value, key)...)
		}
	}
	return keys
}

func TestThePublishedInputIsFrozen(t *testing.T) {
	want, got := publishedKeys(t), keysOf(regoType(reflect.TypeFor[facts.Input](), nil), "input")
	for _, key := range got {
		if !slices.Contains(want, key) {
			t.Errorf("%s is new; put it into a family of eval/facts", key)
		}
	}
	for _, key := range want {
		if !slices.Contains(got, key) {
			t.Errorf("%s is gone, and users' rules may read it", key)
		}
	}
}

func TestAPolicyReadsEachPublishedKey(t *testing.T) {
	policy := "package gitlint.rules.reader\n"
	var want []string
	for i, line := range publishedKeys(t) {
		key, _, _ := strings.Cut(line, " ")
		policy += fmt.Sprintf("read%d := [value | value := %s]\n", i, key)
		policy += fmt.Sprintf("findings contains {\"object\": \"Pod/team/web\", \"message\": %q, \"key\": %[1]q} if count(read%d) > 0\n", key, i)
		if strings.Count(key, ".") == 1 || strings.HasPrefix(key, "input.cluster.") {
			want = append(want, key)
		}
	}
	engine, err := New([]Policy{{Name: "reader.rego", Data: []byte(policy)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := engine.Judge(t.Context(), Request{Cluster: evaltest.Cluster(t, quotaAndPod)})
	if err != nil {
		t.Fatal(err)
	}
	defined := map[string]bool{}
	for _, verdict := range result.Verdicts {
		defined[verdict.Message] = true
	}
	for _, key := range append(want, "input.quotas[_].object", "input.containers[_].image", "input.objects[_].manifest", "input.hook_minimum.value") {
		if !defined[key] {
			t.Errorf("%s has no value", key)
		}
	}
}
