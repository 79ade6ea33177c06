package facts

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	security "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/gitlint/gitlint/internal/model"
)

// InsecurePod is a pod that breaks the level that its namespace enforces.
type InsecurePod struct {
	Object       string `json:"object"`
	Namespace    string `json:"namespace"`
	RuntimeClass string `json:"runtime_class"`
	// Path leads to the first field at fault, or else to where a setting is missing.
	Path model.Path `json:"path"`
	// Level is "baseline" or "restricted", and LevelAt the namespace's label.
	Level   string `json:"level"`
	LevelAt Place  `json:"level_at"`
	// Violations are in Kubernetes' own words.
	Violations []string `json:"violations"`
}

// Pod Security admission is on by default from this minor.
const podSecuritySince = 23

func (f *Revision) insecurePods() ([]InsecurePod, error) {
	version := security.MajorMinorVersion(1, f.Cluster.Kube.Minor)
	var found []InsecurePod
	var evaluator policy.Evaluator
	judged := map[string]bool{}
	for _, namespace := range f.OfKind("", "Namespace") {
		level, enforces := enforcedLevel(namespace)
		if !enforces || judged[namespace.Name] || version.Minor() < podSecuritySince {
			continue
		}
		judged[namespace.Name] = true
		if evaluator == nil {
			var err error
			if evaluator, err = policy.NewEvaluator(policy.DefaultChecks(), &version); err != nil {
				return nil, fmt.Errorf("load the Pod Security checks: %w", err)
			}
		}
		for _, pod := range f.PodsIn(namespace.Name) {
			if insecure := newSecurityCheck(evaluator, level, pod).run(); len(insecure.Violations) > 0 {
				insecure.Level = string(level.Level)
				insecure.LevelAt = Place{
					Object: f.Key(namespace), Path: model.PathOf("metadata", "labels", security.EnforceLevelLabel), Label: "the level",
				}
				found = append(found, insecure)
			}
		}
	}
	return found, nil
}

// enforcedLevel passes over labels that do not parse: they are placeholders, or the namespace is refused.
func enforcedLevel(namespace *model.Object) (security.LevelVersion, bool) {
	labels := model.Map(namespace.Manifest, "metadata", "labels")
	level, err := security.ParseLevel(model.Text(labels, security.EnforceLevelLabel))
	enforced := security.LevelVersion{Level: level, Version: security.LatestVersion()}
	if text := model.Text(labels, security.EnforceVersionLabel); text != "" && err == nil {
		enforced.Version, err = security.ParseVersion(text)
	}
	return enforced, err == nil && level != security.LevelPrivileged
}

type securityCheck struct {
	evaluator policy.Evaluator
	level     security.LevelVersion
	pod       *Pod
}

func newSecurityCheck(evaluator policy.Evaluator, level security.LevelVersion, pod *Pod) securityCheck {
	hidden := model.IsUnknown(pod.Raw["securityContext"]) ||
		slices.ContainsFunc(pod.Containers, func(c *Container) bool { return model.IsUnknown(c.Raw["securityContext"]) })
	if hidden { // A placeholder may stand for what restricted demands. Baseline only forbids.
		level.Level = security.LevelBaseline
	}
	return securityCheck{evaluator, level, pod}
}

func (c securityCheck) run() InsecurePod {
	insecure := InsecurePod{
		Object: c.pod.Object, Namespace: c.pod.Namespace, RuntimeClass: model.Text(c.pod.Raw, "runtimeClassName"),
		Violations: c.violations(c.pod.Spec),
	}
	if len(insecure.Violations) > 0 {
		insecure.Path = c.culprit(strings.Join(insecure.Violations, ""))
	}
	return insecure
}

func (c securityCheck) violations(spec corev1.PodSpec) []string {
	// A volume without a source defaults to an emptyDir, which every level allows.
	spec.Volumes = slices.DeleteFunc(slices.Clone(spec.Volumes), func(v corev1.Volume) bool { return v.VolumeSource == corev1.VolumeSource{} })
	pod := corev1.Pod{Spec: spec}
	pod.Annotations = c.pod.Annotations
	var violations []string
	for _, result := range c.evaluator.EvaluatePod(c.level, &pod.ObjectMeta, &pod.Spec) {
		if !result.Allowed && !model.IsUnknown(result.ForbiddenDetail) {
			violations = append(violations, fmt.Sprintf("%s (%s)", result.ForbiddenReason, result.ForbiddenDetail))
		}
	}
	return violations
}

// culprit finds a field without which the complaint is shorter, since the checks name no fields.
func (c securityCheck) culprit(complaint string) model.Path {
	for _, field := range securityFields(c.pod) {
		spec, _ := Decode[corev1.PodSpec](model.Set(c.pod.Raw, field, nil))
		if len(strings.Join(c.violations(spec), "")) < len(complaint) {
			return c.pod.Path.With(field...)
		}
	}
	for _, container := range c.pod.Containers {
		if strings.Contains(complaint, fmt.Sprintf("%q", container.Name)) {
			return container.Path.With("securityContext")
		}
	}
	return c.pod.Path
}

// securityFields lists the fields that a pod sets and a level may forbid, from the pod's spec.
func securityFields(pod *Pod) []model.Path {
	var fields []model.Path
	for _, key := range []string{"hostNetwork", "hostPID", "hostIPC"} {
		if pod.Raw[key] == true {
			fields = append(fields, model.Path{key})
		}
	}
	addContext := func(path model.Path, holder map[string]any) {
		for _, key := range sortedKeys(model.Map(holder, "securityContext")) {
			fields = append(fields, path.With("securityContext", key))
		}
	}
	addContext(nil, pod.Raw)
	for _, container := range pod.Containers {
		path := container.Path[len(pod.Path):]
		addContext(path, container.Raw)
		for i, port := range container.Spec.Ports {
			if port.HostPort != 0 {
				fields = append(fields, path.With("ports", i, "hostPort"))
			}
		}
	}
	for i := range pod.Spec.Volumes {
		fields = append(fields, model.Path{"volumes", i})
	}
	return fields
}
