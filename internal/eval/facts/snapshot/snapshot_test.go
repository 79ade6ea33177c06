package snapshot_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func TestWhatFluxTakesBack(t *testing.T) {
	const (
		ssa      = "kustomize.toolkit.fluxcd.io/ssa"
		noDrift  = "helm.toolkit.fluxcd.io/driftDetection"
		pointer  = "/spec/template/spec/containers/1/resources"
		interval = "error at the next interval"
		upgrade  = "error at the next upgrade"
	)
	for name, test := range map[string]struct {
		// owner is the spec of the Kustomization, or of the HelmRelease.
		owner, marker, manager, want string
		liveMarkers                  map[string]string
		helm, suspended, notInGit    bool
		overridden                   []string
	}{
		"raised":                      {want: interval},
		"by Flux":                     {manager: "kustomize-controller"},
		"by a controller":             {manager: "rightsizer", want: "warning at the next interval"},
		"suspended":                   {suspended: true},
		"created once":                {marker: ssa + ": IfNotPresent"},
		"created once, only live":     {liveMarkers: map[string]string{ssa: "IfNotPresent"}, want: interval},
		"ignored live":                {liveMarkers: map[string]string{ssa: "ignore"}},
		"disabled live":               {liveMarkers: map[string]string{"kustomize.toolkit.fluxcd.io/reconcile": "disabled"}},
		"merged":                      {marker: ssa + ": Merge", want: interval},
		"ignore rule":                 {owner: "ignore: [{paths: [" + pointer + "], target: {kind: Deploy.*}}]"},
		"ignore rule for another":     {owner: "ignore: [{paths: [" + pointer + "], target: {name: shop}}]", want: interval},
		"ignore rule elsewhere":       {owner: "ignore: [{paths: [/spec/replicas]}]", want: interval},
		"added":                       {notInGit: true, want: "warning at the next interval"},
		"added and merged":            {notInGit: true, marker: ssa + ": Merge"},
		"added by a controller":       {notInGit: true, manager: "rightsizer"},
		"added by an overridden one":  {notInGit: true, manager: "rightsizer", overridden: []string{"rightsizer"}, want: "warning at the next interval"},
		"release":                     {helm: true, want: upgrade},
		"release, added":              {helm: true, notInGit: true},
		"release, added and replaced": {helm: true, notInGit: true, owner: "upgrade: {force: true, serverSideApply: disabled}", want: "warning at the next upgrade"},
		"drift correction":            {helm: true, owner: "driftDetection: {mode: enabled}", want: interval},
		"drift warning":               {helm: true, owner: "driftDetection: {mode: warn}", want: upgrade},
		"drift ignored":               {helm: true, owner: "driftDetection: {mode: enabled, ignore: [{paths: ['']}]}", want: upgrade},
		"drift switched off":          {helm: true, owner: "driftDetection: {mode: enabled}", marker: noDrift + ": disabled", want: upgrade},
	} {
		t.Run(name, func(t *testing.T) {
			limits := "memory: 256Mi"
			if test.notInGit {
				limits = ""
			}
			cluster := evaltest.Cluster(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: team, annotations: {%s}},
  spec: {template: {spec: {containers: [{name: proxy}, {name: app, resources: {limits: {%s}}}]}}}}`, test.marker, limits))
			owner := cluster.Owners[0]
			owner.Suspended, owner.Object.Manifest["spec"] = test.suspended, evaltest.Object(t, "{"+test.owner+"}").Manifest
			if test.helm {
				owner.Release = &model.Release{}
			}
			cluster.Flux.OverrideManagers = map[string][]string{"kustomize-controller": test.overridden}
			writer := []model.FieldManager{{Name: cmp.Or(test.manager, "kubectl-edit"), Operation: "Update"}}
			cluster.Live = &model.Snapshot{Workloads: []model.LiveWorkload{{
				APIVersion: "apps/v1", Kind: "Deployment", Namespace: "team", Name: "web", Annotations: test.liveMarkers, Managers: writer,
				Containers: []model.LiveContainer{{
					Name: "app", List: "spec.template.spec.containers", Limits: map[string]model.LiveQuantity{"memory": {Value: "1Gi", Managers: writer}},
				}},
			}}}
			got := ""
			for _, verdict := range ruletest.Verdicts(t, "live-resources-reverted", eval.Request{Cluster: cluster}) {
				_, when, _ := strings.Cut(strings.TrimSuffix(verdict.Message, " of the release"), " at the ")
				got += fmt.Sprint(verdict.Severity, " at the ", when)
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
