package ruletest

import (
	"fmt"

	"github.com/gitlint/gitlint/internal/model"
)

// Job is a Job of the namespace ns, and a hook unless events is empty.
func Job(name, events, spec, pod string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: ns, annotations: {helm.sh/hook: "%s"}},
		spec: {template: {spec: {%s}}, %s}}`, name, events, pod, spec)
}

// Core is an object of the core group, and a hook unless events is empty.
func Core(kind, name, events string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: ns, annotations: {helm.sh/hook: "%s"}}}`, kind, name, events)
}

// Workload is a Deployment, DaemonSet or StatefulSet whose pods have the label app=name.
func Workload(kind, name, pod string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: ns},
		spec: {template: {metadata: {labels: {app: %[2]s}}, spec: {%s}}}}`, kind, name, pod)
}

// Released builds the release shop with these objects.
func Released(spec string, documents ...string) func(*Cluster) {
	return func(c *Cluster) {
		release := c.Release(c.Root, "shop", spec)
		for _, document := range documents {
			c.Apply(release, document)
		}
	}
}

// Kustomized builds the Kustomization apps with these objects.
func Kustomized(spec string, documents ...string) func(*Cluster) {
	return func(c *Cluster) {
		apps := c.Kustomization(c.Root, "apps", spec)
		for _, document := range documents {
			c.Apply(apps, document)
		}
	}
}

// Changed lets a test set what only the renderer would, on the objects that follow the HelmRelease.
func Changed(build func(*Cluster), change func(c *Cluster, objects []*model.Object)) func(*Cluster) {
	return func(c *Cluster) {
		build(c)
		change(c, c.Objects[1:])
	}
}
