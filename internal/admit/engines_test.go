package admit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

const teamNamespace = `{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {tier: gold}}}`

// clusterPolicy enforces one rule on a kind.
func clusterPolicy(kind, rule string) string {
	return `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: p}, spec: {validationFailureAction: Enforce,
		rules: [{name: r, match: {any: [{resources: {kinds: [` + kind + `]}}]}, ` + rule + `}]}}`
}

func denyIf(key, operator, value string) string {
	return fmt.Sprintf(`validate: {deny: {conditions: {all: [{key: %s, operator: %s, value: %s}]}}}`, key, operator, value)
}

// podPolicy is a Kyverno policy in CEL on pods.
func podPolicy(kind, spec string) string {
	return `{apiVersion: policies.kyverno.io/v1, kind: ` + kind + `, metadata: {name: p}, spec: {matchConstraints:
		{resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]}, ` + spec + `}}`
}

func constraint(rego, spec string) string {
	return `{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: rule}, spec: {crd: {spec: {names: {kind: Rule}}},
		targets: [{target: admission.k8s.gatekeeper.sh, rego: 'package rule

		violation[{"msg": "no"}] { ` + rego + ` }'}]}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Rule, metadata: {name: p}, spec: {
		match: {kinds: [{apiGroups: [apps], kinds: [Deployment]}]}, ` + spec + `}}`
}

// said spells the denials of a cluster.
func said(answers model.Answers) string {
	var all []string
	for _, d := range answers.Denials {
		words := []string{"warns"}
		switch {
		case d.Message == "":
			all = append(all, "unjudged")
			continue
		case d.Denies:
			words[0] = "denies"
		case d.Audits:
			words[0] = "audits"
		}
		if d.OfPods {
			words = append(words, "pods")
		}
		for _, assumption := range d.Assumes {
			words = append(words, "assuming", string(assumption.Kind))
		}
		if len(d.Path) > 0 {
			words = append(words, "at", fmt.Sprint(d.Path[len(d.Path)-1]))
		}
		all = append(all, strings.Join(words, " "))
	}
	if len(all) == 2 && all[0] == all[1] { // A workload and its pods make one check.
		all = all[:1]
	}
	return strings.Join(all, ", ")
}

func TestPolicyEngines(t *testing.T) {
	const (
		ownImages = `validate: {pattern: {spec: {containers: [{image: "own/*"}]}}}`
		nonRoot   = `validate: {pattern: {spec: {containers: [{securityContext: {runAsNonRoot: true}}]}}}`
		replicas  = `"{{ request.object.spec.replicas }}"`
		exception = `{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: e, namespace: team}, spec: {
			exceptions: [{policyName: p, ruleNames: [r, autogen-r]}], match: {any: [{resources: {names: ["web*"]}}]}}}`
		limit   = `{apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: team}, data: {least: "2"}}`
		hardens = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: m}, spec: {rules: [{name: m, match: {resources: {kinds: [Pod]}},
			mutate: {patchStrategicMerge: {spec: {containers: [{(name): "*", securityContext: {+(runAsNonRoot): true}}]}}}}]}}`
	)
	installed := func(flag string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: kyverno, namespace: kyverno}, spec: {selector: {matchLabels: {a: b}},
			template: {metadata: {labels: {a: b}}, spec: {containers: [{name: kyverno, image: kyverno, args: [` + flag + `]}]}}}}`
	}
	settings := func(data string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: kyverno, namespace: kyverno}, data: {` + data + `}}`
	}
	loop := func(check string) string {
		return `validate: {foreach: [{list: request.object.spec.containers, ` + check + `}]}`
	}
	fromConfigMap := `context: [{name: c, configMap: {name: limits, namespace: team}}], ` + denyIf(replicas, "LessThan", `"{{ c.data.least }}"`)
	expression := func(text string) string {
		return podPolicy("ValidatingPolicy", `validations: [{expression: "`+text+`"}]`)
	}
	mutates := func(text string) string {
		return podPolicy("MutatingPolicy", `mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{spec:
			Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, image: `+text+`})}}"}}]`)
	}
	server := admit.New(nil)
	for name, c := range map[string]struct {
		objects   []string
		container string
		want      string
	}{
		"a pattern, through autogen":     {objects: []string{clusterPolicy("Pod", ownImages)}, want: "denies at image"},
		"a selector stops autogen":       {objects: []string{clusterPolicy("Pod", `exclude: {resources: {selector: {matchLabels: {a: b}}}}, `+ownImages)}, want: "denies pods at image"},
		"an excluded namespace":          {objects: []string{clusterPolicy("Pod", `exclude: {any: [{resources: {namespaces: ["te*"]}}]}, `+ownImages)}},
		"an excluded role":               {objects: []string{clusterPolicy("Pod", `exclude: {any: [{clusterRoles: [admin]}]}, `+ownImages)}, want: "unjudged"},
		"a condition that does not hold": {objects: []string{clusterPolicy("Pod", `validate: {pattern: {spec: {containers: [{(name): db, image: "own/*"}]}}}`)}},
		"one of several patterns":        {objects: []string{clusterPolicy("Deployment", `validate: {anyPattern: [{spec: {replicas: ">1"}}, {spec: {replicas: 1}}]}`)}},
		"an override audits":             {objects: []string{clusterPolicy("Pod", `validate: {failureActionOverrides: [{action: Audit, namespaceSelector: {matchLabels: {tier: gold}}}], deny: {}}`)}, want: "audits"},
		"a default of the server":        {objects: []string{clusterPolicy("Deployment", denyIf(replicas, "LessThan", "2"))}, want: "denies at spec"},
		"a word that only looks unknown": {objects: []string{clusterPolicy("Deployment", denyIf(`"{{ request.name }}"`, "AnyNotIn", "[roles, status]"))}, want: "denies"},
		"a precondition":                 {objects: []string{clusterPolicy("Pod", `preconditions: [{key: "{{ request.operation }}", operator: AnyIn, value: [DELETE]}], `+ownImages)}},
		"amounts":                        {objects: []string{clusterPolicy("Pod", loop(`deny: {conditions: [{key: "{{ element.resources.limits.memory }}", operator: GreaterThan, value: 900Mi}]}`))}, container: "resources: {limits: {memory: 1Gi}}", want: "denies at memory"},
		"a pattern in a loop":            {objects: []string{clusterPolicy("Pod", loop(`pattern: {image: "*:*"}`))}, want: "denies at image"},
		"the parts of an image":          {objects: []string{clusterPolicy("Pod", denyIf(`"{{ images.containers.*.registry }}"`, "AnyNotIn", "[docker.io]"))}},
		"a ConfigMap":                    {objects: []string{clusterPolicy("Deployment", fromConfigMap), limit}, want: "denies at spec"},
		"a ConfigMap outside Git":        {objects: []string{clusterPolicy("Deployment", fromConfigMap)}, want: "unjudged"},
		"the clock":                      {objects: []string{clusterPolicy("Deployment", denyIf(`"{{ time_now_utc() }}"`, "NotEquals", "x"))}, want: "unjudged"},
		"a signature":                    {objects: []string{clusterPolicy("Pod", `verifyImages: [{imageReferences: ["*"]}]`)}, want: "unjudged"},
		"a placeholder that is read":     {objects: []string{clusterPolicy("Pod", `validate: {pattern: {spec: {containers: [{workingDir: /app}]}}}`)}, container: "workingDir: " + model.UnknownMarker, want: "unjudged"},
		"a placeholder that is not":      {objects: []string{clusterPolicy("Pod", ownImages)}, container: "workingDir: " + model.UnknownMarker, want: "denies at image"},
		"legacy CEL":                     {objects: []string{clusterPolicy("Pod", `validate: {cel: {expressions: [{expression: "object.spec.containers.size() > 1"}]}}`)}, want: "denies at containers"},
		"Pod Security":                   {objects: []string{clusterPolicy("Pod", `validate: {podSecurity: {level: baseline}}`)}, container: "securityContext: {privileged: true}", want: "denies at spec"},
		"an excluded control":            {objects: []string{clusterPolicy("Pod", `validate: {podSecurity: {level: baseline, exclude: [{controlName: Privileged Containers, images: ["ap*"]}]}}`)}, container: "securityContext: {privileged: true}"},
		"an exception":                   {objects: []string{clusterPolicy("Pod", ownImages), exception, installed("--enablePolicyException=true")}},
		"exceptions are off":             {objects: []string{clusterPolicy("Pod", ownImages), exception, installed("--enablePolicyException=false")}, want: "denies at image"},
		"a resource filter":              {objects: []string{clusterPolicy("Pod", ownImages), settings(`resourceFilters: "[*/*,team,*]"`)}},
		"the webhook's selector":         {objects: []string{clusterPolicy("Pod", ownImages), settings(`webhooks: '{"namespaceSelector": {"matchLabels": {"tier": "tin"}}}'`)}},
		"a legacy mutator may add it":    {objects: []string{clusterPolicy("Pod", nonRoot), hardens}, want: "denies assuming mutation at 0"},
		"and does not overwrite it":      {objects: []string{clusterPolicy("Pod", nonRoot), hardens}, container: "securityContext: {runAsNonRoot: false}", want: "denies at runAsNonRoot"},

		"Kyverno's CEL libraries":  {objects: []string{expression("object.spec.containers.all(c, image(c.image.orValue('')).registry() == 'own')")}, want: "denies at containers"},
		"CEL reads another object": {objects: []string{expression("resource.Get('v1', 'configmaps', 'team', 'limits').data.least == '1'"), limit}, want: "denies"},
		"CEL calls out":            {objects: []string{expression("http.Get('x').ok == true")}, want: "unjudged"},
		"CEL lists objects":        {objects: []string{expression("resource.List('v1', 'pods', 'team').items.size() > 0")}, want: "unjudged"},
		"CEL that warns":           {objects: []string{podPolicy("ValidatingPolicy", `validationActions: [Warn], validations: [{expression: "false"}]`)}, want: "warns"},
		"another namespace's CEL":  {objects: []string{strings.Replace(podPolicy("NamespacedValidatingPolicy", `validations: [{expression: "false"}]`), "name: p", "name: p, namespace: other", 1)}},
		"an exception in CEL": {objects: []string{expression("false"), `{apiVersion: policies.kyverno.io/v1, kind: PolicyException, metadata: {name: e, namespace: team},
			spec: {policyRefs: [{name: p, kind: ValidatingPolicy}], matchConditions: [{name: c, expression: "object.metadata.name.startsWith('web')"}]}}`}},
		"a mutation repairs it":     {objects: []string{clusterPolicy("Pod", ownImages), mutates("'own/app'")}},
		"a mutation does not":       {objects: []string{clusterPolicy("Pod", ownImages), mutates("'other/app'")}, want: "denies at image"},
		"a mutation that calls out": {objects: []string{clusterPolicy("Pod", ownImages), mutates("string(http.Get('x').image)")}, want: "unjudged, denies assuming mutation at image, unjudged"},

		"a constraint":                {objects: []string{constraint("input.review.object.spec.replicas < 2", "")}, want: "denies at spec"},
		"a constraint that is met":    {objects: []string{constraint("input.review.object.spec.replicas > 2", "")}},
		"a dry run":                   {objects: []string{constraint("true", "enforcementAction: dryrun")}, want: "audits"},
		"the inventory":               {objects: []string{constraint(`data.inventory.namespace.team.v1.ConfigMap.limits`, ""), limit}, want: "denies"},
		"a kind that Git lacks":       {objects: []string{constraint(`not data.inventory.cluster["storage.k8s.io/v1"].StorageClass`, "")}, want: "denies assuming outside"},
		"a constraint that calls out": {objects: []string{constraint(`http.send({})`, "")}, want: "unjudged"},
		"an exempt namespace": {objects: []string{constraint("true", ""), `{apiVersion: config.gatekeeper.sh/v1alpha1, kind: Config,
			metadata: {name: config, namespace: gatekeeper-system}, spec: {match: [{processes: ["*"], excludedNamespaces: ["te*"]}]}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			head := evaltest.Cluster(t, append(c.objects, teamNamespace, deployment(c.container))...)
			if got := said(check(t, server, admit.Input{Head: head, Audits: true})); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnExistingViolationIsAdmittedUntilPodsAreMade(t *testing.T) {
	policy := clusterPolicy("Pod", `validate: {pattern: {spec: {containers: [{image: "own/*"}]}}}`)
	strict := strings.Replace(policy, "validate: {", "validate: {allowExistingViolations: false, ", 1)
	for _, c := range []struct{ policy, container, want string }{
		{policy, "", ""}, {policy, "workingDir: /app", "denies pods at image"}, {strict, "", "denies at image"},
	} {
		in := admit.Input{Base: evaltest.Cluster(t, deployment("")), Head: evaltest.Cluster(t, c.policy, deployment(c.container))}
		if got := said(check(t, admit.New(nil), in)); got != c.want {
			t.Errorf("with %q: got %q, want %q", c.container, got, c.want)
		}
	}
}

func TestAPolicyThatNeverEndsIsAGap(t *testing.T) {
	for _, policy := range []string{
		constraint("xs := numbers.range(1, 9999); xs[_] + xs[_] + xs[_] < 0", ""),
		podPolicy("ValidatingPolicy", `validations: [{expression: "quantity('1e-999999999').isInteger()"}]`),
	} {
		in := admit.Input{Head: evaltest.Cluster(t, policy, deployment("")), Timeout: 500 * time.Millisecond}
		if gaps := check(t, admit.New(nil), in).Gaps; len(gaps) != 1 || gaps[0].Rule != model.NotRendered {
			t.Errorf("%s gives the gaps %v", policy, gaps)
		}
	}
}

func TestKyvernoGeneratesFromDataAndClones(t *testing.T) {
	const into = `generate: {apiVersion: v1, kind: ConfigMap, name: made, namespace: "{{ request.object.metadata.name }}", `
	source := ruletest.InTeam("v1", "ConfigMap", "source", "data: {tier: gold}")
	for rule, want := range map[string]string{
		`data: {data: {tier: "{{ request.object.metadata.labels.tier }}"}}}`: "ConfigMap/team/made gold",
		`clone: {namespace: team, name: source}}`:                            "ConfigMap/team/made gold",
		`clone: {namespace: team, name: outside}}`:                           "",
	} {
		head := evaltest.Cluster(t, teamNamespace, source, clusterPolicy("Namespace", into+rule))
		made, _, err := admit.New(nil).Generate(t.Context(), admit.Input{Head: head})
		got := ""
		for _, object := range made {
			got += fmt.Sprintf("%s/%s %s", object.Kind, object.NamespacedName(), model.Text(object.Manifest, "data", "tier"))
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", rule, got, err, want)
		}
	}
}

// validating is a ValidatingAdmissionPolicy for one resource of the core group, with its binding.
func validating(resource, spec string) string {
	return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p},
		spec: {` + matching(resource) + spec + `}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: p},
		spec: {policyName: p, validationActions: [Deny]}}`
}

func matching(resource string) string {
	return `matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE],
		resources: [` + resource + `]}]}, `
}

func TestAMatchConditionThatFailsQuotesNoSecret(t *testing.T) {
	const spec = `matchConditions: [{name: c, expression: "{'a': true}[object.data.key.substring(1)]"}],
		validations: [{expression: "true"}]`
	secret := ruletest.InTeam("v1", "Secret", "s", "stringData: {key: swordfish}")
	for _, policy := range []string{
		validating("secrets", spec), strings.Replace(podPolicy("ValidatingPolicy", spec), "pods", "secrets", 1),
	} {
		denials := check(t, admit.New(nil), admit.Input{Head: evaltest.Cluster(t, policy, secret)}).Denials
		if len(denials) != 1 || denials[0].Message == "" || strings.Contains(denials[0].Message, "3dvcmRmaXNo") {
			t.Errorf("%s: %v", policy, denials)
		}
	}
}

func TestAPlaceholderInTheOldObjectIsNotCompared(t *testing.T) {
	const keeps = `validations: [{expression: "oldObject == null || object.data.size == oldObject.data.size"}]`
	const old, now = `"{{ request.oldObject.data.size }}"`, `"{{ request.object.data.size }}"`
	sized := func(size string) string { return ruletest.InTeam("v1", "ConfigMap", "c", "data: {size: "+size+"}") }
	for policy, want := range map[string]string{
		validating("configmaps", keeps): "unjudged",
		strings.Replace(podPolicy("ValidatingPolicy", keeps), "pods", "configmaps", 1): "unjudged",
		strings.Replace(clusterPolicy("ConfigMap", denyIf(now, "NotEquals", old)),
			"validate: {", "validate: {allowExistingViolations: false, ", 1): "unjudged",
		validating("configmaps", `validations: [{expression: "object.data.size == 'small'"}]`): "denies at size",
	} {
		in := admit.Input{
			Base: evaltest.Cluster(t, sized(model.UnknownMarker)), Head: evaltest.Cluster(t, policy, sized("big")),
		}
		if got := said(check(t, admit.New(nil), in)); got != want {
			t.Errorf("%s: got %q, want %q", policy, got, want)
		}
	}
}
