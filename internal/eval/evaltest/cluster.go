// Package evaltest builds clusters from YAML, so that a test can run rules without rendering.
package evaltest

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitlint/gitlint/internal/model"
)

// Cluster returns a cluster named prod, on Kubernetes 1.34, in which one Kustomization applies the
// documents. An object with a helm.sh/hook annotation is a hook that runs on each of its events
// but "test".
func Cluster(tb testing.TB, documents ...string) *model.Cluster {
	tb.Helper()
	root := Object(tb, `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: flux-system, namespace: flux-system}}`)
	owner := &model.Owner{Ref: root.Ref, Object: root, Synthetic: true, Rendered: true}
	seen := map[string]int{}
	for document := range strings.SplitSeq(strings.Join(documents, "\n---\n"), "\n---\n") {
		if strings.TrimSpace(document) == "" {
			continue
		}
		object := Object(tb, document)
		object.Owner = owner
		if seen[object.ID()]++; seen[object.ID()] > 1 {
			object.Key = fmt.Sprintf("%s#%d", object.ID(), seen[object.ID()])
		}
		owner.Objects = append(owner.Objects, object)
	}
	return &model.Cluster{
		Name: "prod", Path: "clusters/prod", Objects: owner.Objects, Owners: []*model.Owner{owner},
		Kube: model.Version{Major: 1, Minor: 34, Text: "1.34.0", Origin: model.FromFlag},
		Flux: model.Flux{Version: model.Version{Major: 2, Minor: 9, Text: "2.9.0", Origin: model.FromFlag}},
	}
}

// Object parses one document.
func Object(tb testing.TB, document string) *model.Object {
	tb.Helper()
	var manifest map[string]any
	if err := yaml.Unmarshal([]byte(document), &manifest); err != nil {
		tb.Fatalf("%v in:\n%s", err, document)
	}
	ref := model.RefOf(manifest)
	object := &model.Object{Ref: ref, Key: ref.ID(), StableName: ref.Name, Manifest: manifest}
	if events := model.Text(manifest, "metadata", "annotations", "helm.sh/hook"); events != "" {
		object.Hook = &model.Hook{Events: strings.Split(events, ",")}
		for _, event := range object.Hook.Events {
			if event != "test" {
				object.Hook.Runs = append(object.Hook.Runs, event)
			}
		}
	}
	return object
}
