package eval_test

import (
	"fmt"

	"github.com/gitlint/gitlint/internal/model"
)

// hookJob is a Job of the namespace ns, and a hook unless events is empty.
func hookJob(name, events, spec, pod string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: ns, annotations: {helm.sh/hook: "%s"}},
		spec: {template: {spec: {%s}}, %s}}`, name, events, pod, spec)
}

// hookObject is an object of the core group, and a hook unless events is empty.
func hookObject(kind, name, events string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: ns, annotations: {helm.sh/hook: "%s"}}}`, kind, name, events)
}

// podWorkload is a Deployment, DaemonSet or StatefulSet whose pods have the label app=name.
func podWorkload(kind, name, pod string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: ns},
		spec: {template: {metadata: {labels: {app: %[2]s}}, spec: {%s}}}}`, kind, name, pod)
}

// released builds the release shop with these objects.
func released(spec string, documents ...string) func(*wiring) {
	return func(w *wiring) {
		release := w.release(w.root, "shop", spec)
		for _, document := range documents {
			w.apply(release, document)
		}
	}
}

// changed lets a test set what only the renderer would, on the objects that follow the HelmRelease.
func changed(build func(*wiring), change func(w *wiring, objects []*model.Object)) func(*wiring) {
	return func(w *wiring) {
		build(w)
		change(w, w.Objects[1:])
	}
}
