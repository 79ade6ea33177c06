package admit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	security "k8s.io/pod-security-admission/api"
	checks "k8s.io/pod-security-admission/policy"

	"github.com/gitlint/gitlint/internal/model"
)

// Pod Security admission is on by default from this minor.
const podSecuritySince = 23

// podSecurityLink holds each pod to the level that its namespace enforces, and checks the labels that set it.
func (c *check) podSecurityLink() link {
	version := security.MajorMinorVersion(1, c.Head.Kube.Minor)
	evaluator := sync.OnceValues(func() (checks.Evaluator, error) { return checks.NewEvaluator(checks.DefaultChecks(), &version) })
	return func(ctx context.Context, r *request) error {
		if r.object.Is("", "Namespace") && !r.unsent {
			checkLevelLabels(r)
		}
		if r.GVK != podKind || version.Minor() < podSecuritySince {
			return nil
		}
		namespace, _ := c.namespace(r.Namespace)
		level, enforces := enforcedLevel(namespace)
		if !enforces {
			return nil
		}
		evaluate, err := evaluator()
		if err != nil {
			return fmt.Errorf("load the Pod Security checks: %w", err)
		}
		return c.typed(ctx, r, func(k *builtIn, in *inspection, object runtime.Object) error {
			if slices.ContainsFunc(in.blind, func(f blindField) bool { return f.placeholder && slices.Contains(f.path, "securityContext") }) {
				level.Level = security.LevelBaseline // A placeholder may stand for what restricted demands. Baseline only forbids.
			}
			violations := violationsOf(evaluate, level, object)
			if len(violations) == 0 {
				return nil
			}
			pod := model.InsecurePod{
				Object: r.object, Namespace: c.Find("", "Namespace", "", r.Namespace), Level: string(level.Level), Violations: violations,
				RuntimeClass: model.Text(r.Manifest, "spec", "runtimeClassName"),
			}
			baseline := security.LevelVersion{Level: security.LevelBaseline, Version: level.Version}
			if len(violationsOf(evaluate, baseline, object)) == 0 {
				pod.Assumes = c.assumesUnwritten(r, []string{"securityContext"}, false)
			}
			path, err := culprit(in.clean, strings.Join(violations, ""), func(without model.Path) (string, error) {
				object, err := k.typed(ctx, r.sent, model.Set(in.clean, without, nil))
				return strings.Join(violationsOf(evaluate, level, object), ""), err
			})
			pod.Path = r.at.With(path...)
			r.answers.InsecurePods = append(r.answers.InsecurePods, pod)
			return err
		})
	}
}

func checkLevelLabels(r *request) {
	labels := model.Map(r.Manifest, "metadata", "labels")
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		value, isText := labels[key].(string)
		if _, errs := security.PolicyToEvaluate(map[string]string{key: value}, security.Policy{}); isText && len(errs) > 0 && !r.Pending.In(value) {
			r.refuse(model.Fault{Problem: model.Problem{
				Path: model.PathOf("metadata", "labels", key), Kind: model.Invalid, Class: model.OfLabel, Reason: "pod-security",
			}})
		}
	}
}

// enforcedLevel passes over labels that do not parse: they are placeholders, or the namespace is refused.
func enforcedLevel(namespace map[string]any) (enforced security.LevelVersion, enforces bool) {
	labels := model.Map(namespace, "metadata", "labels")
	level, err := security.ParseLevel(model.Text(labels, security.EnforceLevelLabel))
	enforced = security.LevelVersion{Level: level, Version: security.LatestVersion()}
	if text := model.Text(labels, security.EnforceVersionLabel); text != "" && err == nil {
		enforced.Version, err = security.ParseVersion(text)
	}
	return enforced, err == nil && level != security.LevelPrivileged
}

func violationsOf(evaluator checks.Evaluator, level security.LevelVersion, object runtime.Object) []string {
	pod, isPod := object.(*corev1.Pod)
	if !isPod {
		return nil
	}
	var violations []string
	for _, result := range evaluator.EvaluatePod(level, &pod.ObjectMeta, &pod.Spec) {
		if !result.Allowed && !model.IsUnknown(result.ForbiddenDetail) {
			violations = append(violations, fmt.Sprintf("%s (%s)", result.ForbiddenReason, result.ForbiddenDetail))
		}
	}
	return violations
}

// culprit finds a field without which the complaint is shorter, since the checks name no fields.
// Failing that, it is where a setting is missing.
func culprit(pod map[string]any, complaint string, complaintWithout func(model.Path) (string, error)) (model.Path, error) {
	const mostTries = 64 // Each costs as much as the whole pod.
	fields, missing := securityFields(model.Map(pod, "spec"), complaint)
	for _, field := range fields[:min(len(fields), mostTries)] {
		if rest, err := complaintWithout(field); err != nil || len(rest) < len(complaint) {
			return field, err
		}
	}
	return missing, nil
}

// securityFields lists the fields that a level may forbid: the pod's own, and those of the containers and
// volumes that a complaint names. Missing is the security context of the first such container.
func securityFields(spec map[string]any, complaint string) (fields []model.Path, missing model.Path) {
	named := map[string]bool{}
	for _, quoted := range patterns().quoted.FindAllStringSubmatch(complaint, -1) {
		named[quoted[1]] = true
	}
	top := model.PathOf("spec")
	for _, key := range []string{"hostNetwork", "hostPID", "hostIPC"} {
		if spec[key] == true {
			fields = append(fields, top.With(key))
		}
	}
	addContext := func(path model.Path, holder any) {
		for _, key := range slices.Sorted(maps.Keys(model.Map(holder, "securityContext"))) {
			fields = append(fields, path.With("securityContext", key))
		}
	}
	addContext(top, spec)
	missing = top
	for _, list := range []string{"initContainers", "containers", "volumes"} {
		for i, item := range model.List(spec, list) {
			path := top.With(list, i)
			switch {
			case !named[model.Text(item, "name")]:
				continue
			case list == "volumes":
				fields = append(fields, path)
			case len(missing) == len(top):
				missing = path.With("securityContext")
			}
			addContext(path, item)
			for j, port := range model.List(item, "ports") {
				if !isZero(model.Field(port, "hostPort")) {
					fields = append(fields, path.With("ports", j, "hostPort"))
				}
			}
		}
	}
	return fields, missing
}
