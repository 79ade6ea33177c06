package kyverno

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kyverno/kyverno/ext/wildcard"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	checks "k8s.io/pod-security-admission/policy"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// podSecurity is a rule that holds pods to a level of Pod Security.
type podSecurity struct {
	Level, Version string
	Exclude        []control
}

// control frees pods, or the containers with some images, from one part of a level.
type control struct {
	ControlName, RestrictedField string
	Images                       []string
}

// controlChecks has the start of the identifiers of Kubernetes' checks, by Kyverno's name for them.
var controlChecks = map[string]string{
	"/proc Mount Type": "procMount", "AppArmor": "appArmorProfile", "Capabilities": "capabilities",
	"Host Namespaces": "hostNamespaces", "Host Ports": "hostPorts", "HostPath Volumes": "hostPathVolumes",
	"HostProcess": "windowsHostProcess", "Privilege Escalation": "allowPrivilegeEscalation",
	"Privileged Containers": "privileged", "Running as Non-root": "runAsNonRoot", "Running as Non-root user": "runAsUser",
	"SELinux": "seLinuxOptions", "Seccomp": "seccompProfile", "Sysctls": "sysctls", "Volume Types": "restrictedVolumes",
}

func (p *podSecurity) check(r *engine.Request, excepted []control) (*engine.Failure, error) {
	templates := cluster.PodTemplatePaths(model.RefOf(r.Object), r.Object)
	level, levelErr := api.ParseLevel(p.Level)
	version, versionErr := api.ParseVersion(cmp.Or(p.Version, "latest"))
	isSecurity := func(way []string) bool { return slices.Contains(way, "securityContext") }
	if len(templates) != 1 || levelErr != nil || versionErr != nil || slices.ContainsFunc(r.Unknown, isSecurity) {
		return nil, errUnknown
	}
	var unknown error
	all := checks.DefaultChecks()
	for _, check := range all {
		controls := slices.DeleteFunc(slices.Concat(p.Exclude, excepted), func(c control) bool {
			return !strings.HasPrefix(string(check.ID), cmp.Or(controlChecks[c.ControlName], "none"))
		})
		for i, strict := range check.Versions {
			check.Versions[i].CheckPod = func(metadata *metav1.ObjectMeta, spec *corev1.PodSpec) checks.CheckResult {
				result := strict.CheckPod(metadata, spec)
				if result.Allowed || len(controls) == 0 {
					return result
				}
				// Kubernetes' checks name no fields, so an exclusion of some values cannot be told from one of all.
				if slices.ContainsFunc(controls, func(c control) bool { return c.RestrictedField != "" }) {
					unknown = errUnknown
				}
				return strict.CheckPod(withoutExcluded(metadata, spec, controls))
			}
		}
	}
	evaluator, err := checks.NewEvaluator(all, nil)
	if err != nil {
		return nil, errors.Join(errUnknown, err)
	}
	template, _ := templates[0].Get(r.Object)
	pod, _ := decode.As[corev1.PodTemplateSpec](template)
	results := evaluator.EvaluatePod(api.LevelVersion{Level: level, Version: version}, &pod.ObjectMeta, &pod.Spec)
	result := checks.AggregateCheckResults(results)
	if result.Allowed {
		return nil, unknown
	}
	return &engine.Failure{
		Message: fmt.Sprintf("it breaks the Pod Security level %s: %s", level, result.ForbiddenDetail()),
		Path:    templates[0].With("spec"), Source: "pod.securityContext",
	}, nil
}

// withoutExcluded leaves of a pod what the controls do not free.
func withoutExcluded(metadata *metav1.ObjectMeta, spec *corev1.PodSpec, controls []control) (*metav1.ObjectMeta, *corev1.PodSpec) {
	spec = spec.DeepCopy()
	for _, c := range controls {
		if len(c.Images) == 0 {
			return &metav1.ObjectMeta{}, &corev1.PodSpec{}
		}
		isFree := func(container corev1.Container) bool { return wildcard.CheckPatterns(c.Images, container.Image) }
		spec.Containers, spec.InitContainers = slices.DeleteFunc(spec.Containers, isFree), slices.DeleteFunc(spec.InitContainers, isFree)
	}
	return metadata, spec
}
