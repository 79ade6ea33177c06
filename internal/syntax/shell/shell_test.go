package shell

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/model"
)

func scripted(script string) Container {
	return Container{Spec: map[string]any{"image": "alpine/k8s:1.30.1", "command": []any{"/bin/sh", "-ec", script}}}
}

// fromYAML returns the first container of a pod's spec, which can read the "scripts" objects.
func fromYAML(t *testing.T, text string) Container {
	t.Helper()
	var pod map[string]any
	if err := yaml.Unmarshal([]byte(text), &pod); err != nil {
		t.Fatal(err)
	}
	spec, _ := model.List(pod, "containers")[0].(map[string]any)
	return Container{Pod: pod, Spec: spec, Find: func(kind, name string) map[string]any {
		switch {
		case name != "scripts":
			return nil
		case kind == "Secret":
			return map[string]any{"kind": kind, "data": map[string]any{"run.sh": base64.StdEncoding.EncodeToString([]byte("helm upgrade a b"))}}
		}
		return map[string]any{"data": map[string]any{
			"run.sh":   "#!/bin/sh\r\n. \"$(dirname \"$0\")/lib.sh\"\r\nk \"$1\" -f /x\r\n",
			"lib.sh":   `k() { kubectl -n team "$@"; }; unused() { helm list; }`,
			"other.sh": "kubectl get crd -o name",
			"job.py":   "import subprocess\nprint('kubectl delete is next')\nsubprocess.run(['kubectl', 'apply', '-f', x])",
			"VERB":     "apply",
			"ns.yaml":  "{apiVersion: v1, kind: Namespace}",
			"cr.txt":   "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject}",
		}}
	}}
}

func works(c Container) string {
	var names []string
	for _, call := range c.Calls() {
		names = append(names, string(call.Work))
	}
	return strings.Join(names, " ")
}

var scripts = map[Work][]string{
	ClientSideApply: {
		"render | /opt/bin/kubectl -n team \\\n apply -f -",
		"kubectl --context get apply -f x",
		"kubectl apply --server-side=false -f x",
		"oc apply -f x",
		`K="kubectl -n $NS"; $K apply -f x`,
		`export K=$(command -v kubectl); "$K" apply -f x`,
		`${KUBECTL:-kubectl} apply -f x`,
		`$KUBECTL $OPTIONS apply -f x`,
		`args=(apply); args+=(-f x); kubectl "${args[@]}"`,
		`retry() { n=$1; shift; until "$@"; do sleep 1; done; }; retry 3 kubectl apply -f x`,
		"with-retries 3 kubectl apply -f x",
		"ls | xargs -n 1 -I {} timeout -s KILL 30 env A=b kubectl apply -f {}",
		`find /m -name '*.yaml' -exec kubectl apply -f {} \;`,
		`bash -euo pipefail -c 'kubectl "$1" -f x' name apply`,
		"out=$(kubectl apply -f x 2>&1)",
		`echo "done: $(kubectl apply -f x)"`,
		"kubectl apply -f - <<EOF\nnote: helm upgrade\nEOF",
		"sh <<EOF\nkubectl apply -f x\nEOF",
		"cat > /tmp/a <<'EOF'\nkubectl apply -f x\nEOF\nsh /tmp/a",
		`eval "kubectl apply -f $x"`,
		`trap 'kubectl apply -f x' EXIT`,
		"alias kubectl='kubectl -n a'; kubectl apply -f x",
		"cp /bin/kubectl /tmp/k; /tmp/k apply -f x",
		`\kubectl apply -f x`,
		"echo 'kubectl apply -f x' | sh",
		"cat <<EOF | sh\nkubectl apply -f x\nEOF",
		"su app -c 'kubectl apply -f x'",
		"if then fi (\nkubectl -n a \\\n apply -f x",
		"kubectl apply -f - <<EOF\napiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nEOF",
		"kubectl apply -f - <<EOF\napiVersion: serving.knative.dev/v1\nkind: Service\nEOF",
		"kubectl apply -f - <<EOF\napiVersion: v1\nkind: List\nEOF",
		"kubectl apply -f - <<EOF\napiVersion: v1\nkind: $KIND\nEOF",
		"kubectl apply -f - <<EOF\napiVersion: v1\nkind: Secret\n---\n$MORE\nEOF",
		"kubectl apply -f - -f x <<EOF\napiVersion: v1\nkind: Secret\nEOF",
		"echo '' | kubectl apply -f -",
	},
	SchemalessApply:   {"kubectl apply --server-side --force-conflicts -f x", `F=--server-side=true; kubectl apply $F -f x`, "kubectl apply --openapi-patch=false -f x"},
	ListCRDs:          {"kubectl get crd -o name | grep x", "kubectl get -ojson customresourcedefinitions.apiextensions.k8s.io", "kubectl describe crds", "for k in crd; do kubectl get $k -o yaml; done"},
	Helm:              {"helm upgrade --install a b", "/usr/bin/helm3 list", "retry 5 helm upgrade a b"},
	UnreadableKubectl: {"kubectl $ACTION -f x", "cat list | xargs kubectl", `while read -r line; do kubectl $line; done < f`},
	OtherKubectl: {
		"kubectl get crd", "kubectl get crd a.example.test -o json", "kubectl get crd/a.example.test -o json", `kubectl get crd "$name" -o json`,
		"kubectl get crd -l app=a -o name", "kubectl wait --for condition=established crd/a", "kubectl delete job apply",
		"kubectl get pods -o name | xargs kubectl delete", "kubectl exec a -- kubectl apply -f x", "kubectl apply --dry-run=client -f x",
		"kubectl -n apply get pods # kubectl apply", "kubectl " + model.UnknownMarker,
		"kubectl create secret generic a --from-file=k=/k --dry-run=client -o yaml | kubectl apply -f -",
		`K="kubectl -n a"; $K create configmap a --dry-run=client -o yaml | $K label --local -f - a=b -o yaml | $K apply -f-`,
		"kubectl apply --filename=- <<EOF\n---\napiVersion: v1\nkind: Secret\ndata: {a: $A}\n---\napiVersion: apps/v1\nkind: Deployment\n---\nEOF",
		"cat <<EOF | kubectl apply -f -\napiVersion: v1\nkind: ConfigMap\nEOF",
	},
	"": {
		"curl -s a | jq .", `echo "run kubectl apply -f x"`, "echo kubectl apply", "# kubectl apply -f x", "cp `which kubectl` /tmp",
		"command -v kubectl", "apk add kubectl helm", "cat <<EOF\nkubectl apply -f x\nEOF", "never() { kubectl apply -f x; }",
		"helm version", "helm-docs", "kubectl-slice -f x", "if then (\n# kubectl apply\necho kubectl apply",
	},
}

func TestWorkOfScripts(t *testing.T) {
	for want, texts := range scripts {
		for _, text := range texts {
			if got := works(scripted(text)); got != string(want) {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestWorkOfContainers(t *testing.T) {
	const mounted = "volumes: [{name: s, configMap: {name: scripts}}]\ncontainers: [{image: toolbox, volumeMounts: [{name: s, mountPath: /s}], "
	for text, want := range map[string]Work{
		"containers: [{image: 'registry.k8s.io/kubectl:v1.34.1', args: [apply, -f, x]}]":                                                                  ClientSideApply,
		"containers: [{image: bitnami/kubectl, args: [exec, a, --, ls]}]":                                                                                 OtherKubectl,
		"containers: [{image: bitnami/kubectl, args: [sh, -c, sleep 1]}]":                                                                                 "",
		"containers: [{image: bitnami/kubectl, command: [sleep, '1']}]":                                                                                   "",
		"containers: [{image: bitnami/kubectl, command: [/baked.sh]}]":                                                                                    UnreadableScript,
		"containers: [{image: bitnami/kubectl, command: [bash, -c, '. /opt/liblog.sh; kubectl get pods']}]":                                               OtherKubectl,
		"containers: [{image: bitnami/kubectl}]":                                                                                                          UnreadableKubectl,
		"containers: [{image: 'host:5000/kubectl/app', args: [apply]}]":                                                                                   "",
		"containers: [{image: openpolicyagent/gatekeeper-crds, args: [apply, -f, crds]}]":                                                                 ClientSideApply,
		"containers: [{image: hashicorp/terraform, args: [apply]}]":                                                                                       "",
		"containers: [{image: alpine/k8s, args: [kubectl, get, pods]}]":                                                                                   OtherKubectl,
		"containers: [{image: alpine/helm, args: [list]}]":                                                                                                Helm,
		"containers: [{command: [kubectl, $(V)], env: [{name: V, value: apply}]}]":                                                                        ClientSideApply,
		"containers: [{command: [kubectl, $$(V)], env: [{name: V, value: apply}]}]":                                                                       OtherKubectl,
		"containers: [{command: [sh, -c, kubectl $VERB], envFrom: [configMapRef: {name: scripts}]}]":                                                      ClientSideApply,
		"containers: [{command: [kubectl, $(V)], env: [{name: V, valueFrom: {secretKeyRef: {name: a, key: b}}}]}]":                                        UnreadableKubectl,
		mounted + "command: [/s/run.sh, apply]}]":                                                                                                         ClientSideApply,
		mounted + "workingDir: /s, command: [bash, run.sh, get]}]":                                                                                        OtherKubectl,
		mounted + "command: [sh, -c, 'cp /s/other.sh /tmp; /tmp/other.sh']}]":                                                                             ListCRDs,
		mounted + "command: [sh, -c, 'cat /s/other.sh | sh']}]":                                                                                           ListCRDs,
		mounted + "command: [sh, -c, 'for f in /s/o*; do sh $f; done']}]":                                                                                 ListCRDs,
		mounted + "command: [python3, /s/job.py]}]":                                                                                                       ClientSideApply,
		mounted + "command: [cat, /s/other.sh]}]":                                                                                                         "",
		"volumes: [{name: s, secret: {secretName: scripts}}]\ncontainers: [{command: [/go], volumeMounts: [{name: s, mountPath: /go, subPath: run.sh}]}]": Helm,
		"volumes: [{name: s, projected: {sources: [configMap: {name: scripts, items: [{key: other.sh, path: a/b}]}]}}]\ncontainers: [{command: [/s/a/b], volumeMounts: [{name: s, mountPath: /s}]}]": ListCRDs,
	} {
		if got := works(fromYAML(t, text)); got != string(want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

// kubectl 1.34 fetched /openapi/v2 from a real API server only for a List, and for a custom resource that existed.
func TestAnApplyOfBuiltInKindsIsLight(t *testing.T) {
	const pod = "volumes: [{name: s, configMap: {name: scripts}}]\n" +
		"containers: [{image: '%s', volumeMounts: [{name: s, mountPath: /s}], command: [sh, -c, '%s']}]"
	for _, test := range []struct {
		image, script string
		heavy         bool
	}{
		{"kubectl:1.34", "kubectl apply -f /s/ns.yaml", false},
		{"toolbox", "kubectl apply -f /s/", false},
		{"toolbox", "envsubst < /s/ns.yaml | kubectl apply -f -", false},
		{"kubectl:1.28", "kubectl apply -f /s/ns.yaml", true},
		{"toolbox", "kubectl apply -f /s/ns.yaml; kubectl apply -f /s/cr.txt", true},
		{"toolbox", "cat /s/ns.yaml /s/cr.txt | kubectl apply -f -", true},
		{"toolbox", "kubectl apply -R -f /s", true},
		{"toolbox", "kubectl apply -k /s", true},
		{"toolbox", "kubectl create -f /x --dry-run=client -o yaml | kubectl apply -f -", true},
	} {
		got := works(fromYAML(t, fmt.Sprintf(pod, test.image, test.script)))
		if strings.Contains(got, string(ClientSideApply)) != test.heavy || got == "" {
			t.Errorf("%s in %s: got %q", test.script, test.image, got)
		}
	}
}

func TestKubectlMinor(t *testing.T) {
	for text, want := range map[string]int{
		"containers: [{image: 'bitnami/kubectl:1.28.4-debian-11@sha256:ab'}]":                                             28,
		"containers: [{image: 'alpine/k8s:1.29.10'}]":                                                                     29,
		"containers: [{image: 'bitnami/kubectl:latest'}]":                                                                 0,
		"containers: [{image: 'example/kubectl-tools:1.2.0'}]":                                                            0,
		"containers: [{image: 'velero/velero:v1.12.0'}]":                                                                  0,
		"containers: [{image: velero}]\ninitContainers: [{image: 'kubectl:1.27', args: [-c, 'cp `which kubectl` /tmp']}]": 27,
		"containers: [{image: velero}]\ninitContainers: [{image: 'kubectl:1.27', args: [get, pods]}]":                     0,
	} {
		if got := fromYAML(t, text).KubectlMinor(); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}

func TestAwaitedJobs(t *testing.T) {
	for text, want := range map[string][]string{
		"containers: [{command: [kubectl, wait, --for, condition=complete, job/a]}]":     {"a"},
		"containers: [{command: [sh, -c, 'until kubectl get job a; do sleep 1; done']}]": {"a"},
		"containers: [{image: groundnuty/k8s-wait-for, args: [job-wr, a]}]":              {"a"},
		"containers: [{env: [{name: DEPENDENCY_JOBS, value: 'a,b'}]}]":                   {"a", "b"},
		"containers: [{command: [kubectl, delete, job, a]}]":                             nil,
		"containers: [{command: [kubectl, wait, pod/a]}]":                                nil,
		"containers: [{command: [echo, waiting, for, job/a]}]":                           nil,
	} {
		if got := fromYAML(t, text).AwaitedJobs(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestEndlessScriptsEnd(t *testing.T) {
	for _, text := range []string{
		"f() { f; f; f; }; f",
		`a='eval "$a"; eval "$a"'; eval "$a"`,
		"a=xx;" + strings.Repeat("a=$a$a;", 100),
		"a=(x x);" + strings.Repeat(`a+=("${a[@]}");`, 100),
		strings.Repeat("for i in 1 2 3 4 5 6; do ", 30) + "ls" + strings.Repeat("; done", 30),
		strings.Repeat("$(", 100_000),
		strings.Repeat("if ", 100_000),
		"ls" + strings.Repeat(" | kubectl apply -f -", 60_000),
		"echo $((" + strings.Repeat("a[", 100_000),
		"echo $((" + strings.Repeat("1+", 100_000) + "1))",
	} {
		if trace := scripted(text).Trace(); !trace.Partial {
			t.Errorf("%.40q was traced to its end", text)
		}
	}
}

func TestVariablesThatDoubleStayBounded(t *testing.T) {
	env := []any{map[string]any{"name": "A", "value": "xx"}}
	for range 100 {
		env = append(env, map[string]any{"name": "A", "value": "$(A)$(A)"})
	}
	if got := (Container{Spec: map[string]any{"env": env}}).Environment().Variables["A"].Value; len(got) > 2*maxWord {
		t.Errorf("the value has %d bytes", len(got))
	}
}

func FuzzCalls(f *testing.F) {
	for _, texts := range scripts {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := scripted(text)
		calls := c.Calls()
		if again := c.Calls(); !slices.Equal(calls, again) {
			t.Errorf("got %v, then %v", calls, again)
		}
		for _, call := range calls {
			for word := range strings.FieldsSeq(call.Command) {
				if !oneOf(word, "kubectl oc helm crd") && !isKubectlVerb(word) {
					t.Errorf("the script's own text reached %q", call.Command)
				}
			}
		}
		if jobs := fmt.Sprint(c.AwaitedJobs()); jobs != fmt.Sprint(c.AwaitedJobs()) {
			t.Errorf("the awaited Jobs %s changed", jobs)
		}
	})
}
