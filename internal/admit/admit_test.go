package admit_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func check(tb testing.TB, server *admit.Server, in admit.Input) model.Answers {
	tb.Helper()
	answers, err := server.Check(tb.Context(), in)
	if err != nil || len(answers.Notes) > 0 {
		tb.Fatal(err, answers.Notes)
	}
	return answers
}

func deployment(container string) string {
	return ruletest.InTeam("apps/v1", "Deployment", "web", `spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app, `+container+`}]}}}`)
}

// mutating is a MutatingAdmissionPolicy for one resource, with its binding.
func mutating(name, resource, patch string) string {
	return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {name: %[1]s},
		spec: {reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression: %[3]q}}],
		matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: [v1], operations: [CREATE], resources: [%[2]s]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, metadata: {name: %[1]s}, spec: {policyName: %[1]s}}`,
		name, resource, patch)
}

func TestLaterLinksAndRulesSeeWhatAMutationWrites(t *testing.T) {
	quota := ruletest.InTeam("v1", "ResourceQuota", "q", "spec: {hard: {limits.memory: 1Gi}}")
	add := func(path, value string) string {
		return mutating("a", "pods", `[JSONPatch{op: "add", path: "/spec/`+path+`", value: `+value+`}]`)
	}
	cases := map[string]ruletest.AdmissionCase{
		"no mutation": {Objects: []string{deployment(""), quota}, Want: []string{"error quota-missing-resources web containers[0]: lacks"}},
		"a limit": {
			Objects: []string{deployment(""), quota, add("containers/0/resources", `{"limits": {"memory": "2Gi"}}`)},
			Want:    []string{"error quota-exceeded web containers[0].resources.limits.memory: needs 2Gi"},
		},
		"a container in front leaves the others their place": {
			Objects: []string{deployment("resources: {limits: {memory: 512Mi}}"), quota, add("containers/0", `{"name": "proxy", "image": "proxy"}`)},
			Want:    []string{`error quota-missing-resources web containers[1]: "proxy" lacks`},
		},
		"a value that Git does not hold": {
			Objects: []string{deployment(""), quota, add("containers/0/resources", `{"limits": {"memory": namespaceObject.metadata.labels.size}}`)},
			Want:    []string{"warning quota-missing-resources web containers[0]: lacks"},
		},
		"a patch that fails": {
			Objects: []string{deployment(""), add("initContainers/-", `{"name": "wait", "image": "wait"}`)},
			Want:    []string{"error admission-denied web spec.template: MutatingAdmissionPolicy a denies its pods"},
		},
	}
	for name, test := range cases {
		test.Change = func(c *model.Cluster) { c.Kube.Minor = 36 }
		cases[name] = test
	}
	ruletest.RunAdmission(t, cases)
}

func TestCELThatNeverEndsIsAGapAndIsNotRemembered(t *testing.T) {
	const endless = `quantity('1e-999999999').isInteger()`
	crd := func(property string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.test},
			spec: {group: example.test, scope: Namespaced, names: {kind: Queue, plural: queues}, versions: [{name: v1, served: true,
			storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: string, ` + property + `
			x-kubernetes-validations: [{rule: "` + endless + `"}]}}}}}]}}`
	}
	policy := func(spec string) []string {
		return []string{ruletest.InTeam("v1", "ConfigMap", "a", ""),
			`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: slow},
			spec: {policyName: slow, validationActions: [Deny]}}`,
			`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: slow}, spec: {matchConstraints:
			{resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}, ` + spec + `}}`}
	}
	for name, objects := range map[string][]string{
		"a validation":      policy(`validations: [{expression: "` + endless + `"}]`),
		"a match condition": policy(`validations: [{expression: "true"}], matchConditions: [{name: c, expression: "` + endless + `"}]`),
		"a mutation":        {ruletest.InTeam("v1", "ConfigMap", "a", ""), mutating("slow", "configmaps", endless+` ? [] : [JSONPatch{op: "remove", path: "/a"}]`)},
		"a CRD's rule":      {crd(""), ruletest.InTeam("example.test/v1", "Queue", "a", "size: big")},
		"a CRD's default":   {crd("default: big,")},
	} {
		t.Run(name, func(t *testing.T) {
			server, cluster := admit.New(nil), evaltest.Cluster(t, objects...)
			for _, limit := range []time.Duration{100 * time.Millisecond, 200 * time.Millisecond} {
				gaps := check(t, server, admit.Input{Head: cluster, Timeout: limit}).Gaps
				// On a busy machine, validating the policy or the CRD itself can pass so short a limit too.
				if !slices.ContainsFunc(gaps, func(gap model.Verdict) bool {
					isEndless := gap.Subject.Name == "a" || len(objects) == 1
					return isEndless && gap.Rule == model.NotRendered && strings.HasSuffix(gap.Message, "limit of "+limit.String())
				}) {
					t.Fatalf("with a limit of %s: %v", limit, gaps)
				}
			}
		})
	}
}

func TestOnlyACatalogueThatAnswersLetsAnObjectPass(t *testing.T) {
	for failure, gaps := range map[error]int{fs.ErrNotExist: 0, errors.New("503"): 1} {
		answers := check(t, admit.New(nil), admit.Input{
			Head: evaltest.Cluster(t, deployment(""), ruletest.InTeam("example.test/v1", "Queue", "a", "")),
			Catalogues: admit.Catalogues{
				Locations: []string{"first", "second"}, Read: func(context.Context, string) ([]byte, error) { return nil, failure },
			},
		})
		if len(answers.Gaps) != gaps || len(answers.Unvalidated) != 1 {
			t.Errorf("%v gives the gaps %v, and leaves %v unvalidated", failure, answers.Gaps, answers.Unvalidated)
		}
	}
}

func TestWhichMutatorsCastDoubt(t *testing.T) {
	webhook := func(group, resource string) string {
		return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: hook},
			webhooks: [{name: a.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://example.test"},
			rules: [{apiGroups: [%q], apiVersions: ["*"], operations: [CREATE], resources: [%q]}]}]}`, group, resource)
	}
	const assign = `{apiVersion: mutations.gatekeeper.sh/v1, kind: Assign, metadata: {name: a}, spec: {location: "spec.template.spec.containers[name:*].image"}}`
	noImage, noPorts := strings.Replace(deployment(""), "image: app,", "", 1), ruletest.InTeam("v1", "Service", "web", "spec: {}")
	for name, test := range map[string]struct {
		objects []string
		doubted bool
	}{
		"a webhook for the kind":          {[]string{noImage, webhook("apps", "deployments")}, true},
		"an engine without policies":      {[]string{noImage, webhook("*", "*")}, false},
		"an engine with a policy":         {[]string{noImage, webhook("*", "*"), assign}, true},
		"a policy for another field":      {[]string{noImage, webhook("*", "*"), strings.Replace(assign, ".image", ".tty", 1)}, false},
		"structure, under such an engine": {[]string{noPorts, webhook("*", "*"), assign}, false},
		"structure, under its webhook":    {[]string{noPorts, webhook("", "services")}, false},
	} {
		faults := check(t, admit.New(nil), admit.Input{Head: evaltest.Cluster(t, test.objects...)}).Faults
		if len(faults) != 1 || (faults[0].Assumes != nil) != test.doubted {
			t.Errorf("%s: %v", name, faults)
		}
	}
}

func misspeltEnv(entries int) string {
	var env []string
	for i := range entries {
		env = append(env, fmt.Sprintf("{Name: V%d, value: gitlint-unknown}", i))
	}
	return deployment("env: [" + strings.Join(env, ", ") + "]")
}

func TestEachRepeatedSlipIsOneFault(t *testing.T) {
	faults := check(t, admit.New(nil), admit.Input{Head: evaltest.Cluster(t, misspeltEnv(40))}).Faults
	if len(faults) != 40 || slices.ContainsFunc(faults, func(f model.Fault) bool { return f.Meant != "name" || f.Dropped }) {
		t.Errorf("got %v", faults)
	}
}

func BenchmarkRepeatedSlip(b *testing.B) {
	for _, entries := range []int{500, 2000, 8000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			cluster := evaltest.Cluster(b, misspeltEnv(entries))
			for b.Loop() {
				check(b, admit.New(nil), admit.Input{Head: cluster})
			}
		})
	}
}

func TestNothingFollowsFromAPortThatIsAPlaceholder(t *testing.T) {
	service := ruletest.InTeam("v1", "Service", "web", "spec: {ports: [{port: "+model.UnknownMarker+"}]}")
	if faults := check(t, admit.New(nil), admit.Input{Head: evaltest.Cluster(t, service)}).Faults; len(faults) > 0 {
		t.Error(faults)
	}
}

func TestACRDsSchemasAreJudgedOnceForAllItsLabels(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.%s, %s},
		spec: {group: %[1]s, scope: Namespaced, names: {kind: Queue, plural: queues}, versions: [{name: v1, served: true,
		storage: true, selectableFields: [{jsonPath: .size}],
		schema: {openAPIV3Schema: {type: object, properties: {size: {type: %[3]s}}}}}]}}`
	faultsOf := func(server *admit.Server, head *model.Cluster) (faults []string) {
		for _, fault := range check(t, server, admit.Input{Head: head}).Faults {
			faults = append(faults, fault.Path.String()+": "+fault.Detail)
		}
		return model.Sorted(faults)
	}
	server, loads := admit.New(nil), 0
	for _, test := range []struct {
		group, metadata, sizeType string
		faulty                    bool
		// loads counts only without a fault, whose doubts are looked for in the whole CRD.
		loads int
	}{
		{"example.test", "labels: {chart: one}", "string", false, 1},
		{"example.test", "labels: {chart: two}", "string", false, 0},
		{"example.test", "labels: {chart: 'not a label'}", "string", true, 0},
		{"example.test", "labels: {chart: one}", "text", true, 0},
		{"example.test", "labels: {chart: 'not a label'}", "text", true, 0},
		{"x.k8s.io", "labels: {chart: one}", "string", true, 0},
		{"x.k8s.io", "annotations: {api-approved.kubernetes.io: unapproved}", "string", false, 0},
	} {
		text := fmt.Sprintf(crd, test.group, test.metadata, test.sizeType)
		want := faultsOf(admit.New(nil), evaltest.Cluster(t, text))

		head, version := evaltest.Cluster(t, text), model.Path{"spec", "versions", 0}
		object := head.Objects[len(head.Objects)-1]
		whole, _ := version.Get(object.Manifest)
		object.Manifest = model.Set(object.Manifest, version, model.Without(model.Map(whole), "schema"))
		object.SchemaDigest, loads = test.sizeType, 0
		object.Schemas = func(string) ([]any, error) {
			loads++
			return []any{model.Field(whole, "schema")}, nil
		}
		got := faultsOf(server, head)
		if !slices.Equal(got, want) || (len(got) > 0) != test.faulty || !test.faulty && loads != test.loads {
			t.Errorf("%+v: got %q after %d loads, want %q", test, got, loads, want)
		}
	}
}
