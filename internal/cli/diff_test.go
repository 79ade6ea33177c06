package cli

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/report/diff"
)

// newDiffWorkspace has one committed cluster, with a ConfigMap and a Secret, in fleet/prod.
func newDiffWorkspace(t *testing.T) *workspace {
	t.Helper()
	w := newWorkspace(t, "ci")
	w.write("fleet/prod/sync.yaml", `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec:
  path: ./fleet/prod
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
`)
	w.write("fleet/prod/shop.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, namespace: team}, data: {currency: EUR}}
---
{apiVersion: v1, kind: Secret, metadata: {name: shop, namespace: team}, stringData: {password: hunter1111}}
`)
	w.git("add", "--all")
	w.git("commit", "--message", "cluster")
	return w
}

func TestDiff(t *testing.T) {
	w := newDiffWorkspace(t)
	w.run("diff fleet").exits(ExitTrouble, "needs --base")
	w.run("diff fleet --base origin/main").exits(ExitTrouble, "git fetch")
	w.run("diff fleet --base HEAD").exits(ExitClean, "No rendered object differs in 1 cluster")
	w.run("diff fleet --base HEAD^").exits(ExitClean, "prod (cluster added)", "3 added").lacks("hunter")

	w.edit("fleet/prod/shop.yaml", "EUR", "CHF")
	w.edit("fleet/prod/shop.yaml", "1111", "2222")
	command, _ := commandNamed("diff")
	for _, format := range command.formats {
		w.run("diff fleet --base HEAD --format "+format).exits(ExitClean, "-  currency: EUR", "+  currency: CHF", "*** (after)").lacks("hunter")
	}

	w.write("fleet/prod/broken.yaml", "a: [")
	w.run("diff fleet --base HEAD").exits(ExitBlocked, "was not rendered after the change").lacks("removed (")
	w.run("diff fleet --base HEAD --fail-on never").exits(ExitClean, "incomplete")
}

func TestMarkdownDiffOnlyNamesWhatIsRelabelled(t *testing.T) {
	w := newDiffWorkspace(t)
	w.edit("fleet/prod/shop.yaml", "team}, data", "team, labels: {helm.sh/chart: shop-1.2.1}}, data")
	w.run("diff fleet --base HEAD --format markdown").exits(ExitClean, "only the version labels changed", "`ConfigMap team/shop`").lacks("@@")
	w.edit("fleet/prod/shop.yaml", "EUR", "CHF")
	w.run("diff fleet --base HEAD --format markdown").exits(ExitClean, "shop-1.2.1", "CHF").lacks("only the")
}

func TestDiffShowsNewCiphertext(t *testing.T) {
	w := newDiffWorkspace(t)
	w.edit("fleet/prod/sync.yaml", "  prune: true\n", "  prune: true\n  decryption: {provider: sops}\n")
	w.edit("fleet/prod/shop.yaml", "hunter1111}", `"ENC[AES256_GCM,data:b2xk,type:str]"}, sops: {mac: "ENC[AES256_GCM,data:bWFj,type:str]"}`)
	w.git("commit", "--all", "--message", "encrypt")
	w.edit("fleet/prod/sync.yaml", "  prune: true\n", "  prune: true\n  patches: [{target: {kind: Secret}, patch: '- {op: add, path: /immutable, value: true}'}]\n")
	w.run("diff fleet --base HEAD").exits(ExitClean, "+immutable: true").lacks("the encrypted content changed")
	w.edit("fleet/prod/shop.yaml", "b2xk", "bmV3")
	w.run("diff fleet --base HEAD").exits(ExitClean, "+immutable: true", "the encrypted content changed")
	w.git("checkout", "fleet/prod/sync.yaml")
	w.run("diff fleet --base HEAD").exits(ExitClean, "Secret team/shop changed", "the encrypted content changed")
}

func TestDiffFollowsARenamedCluster(t *testing.T) {
	w := newDiffWorkspace(t)
	w.git("mv", "fleet/prod", "fleet/live")
	w.edit("fleet/live/sync.yaml", "prod", "live")
	for _, pick := range []string{"fleet", "fleet/live", "fleet --cluster live", "fleet --shard 1/2"} {
		var result diff.Result
		w.run("diff --base HEAD --format json " + pick).exits(ExitClean).decode(&result)
		if len(result.Clusters) != 1 || len(result.Clusters[0].Objects) != 1 || strings.Join(result.Clusters[0].Objects[0].Fields, " ") != "spec.path" {
			t.Errorf("%s: %+v", pick, result)
		}
	}
}

func TestRemovedClusterIsNamed(t *testing.T) {
	w := newDiffWorkspace(t)
	w.write("fleet/edge/sync.yaml", strings.Replace(w.read("fleet/prod/sync.yaml"), "prod", "edge", 1))
	w.git("add", "--all")
	w.git("commit", "--message", "edge")
	w.git("rm", "-r", "fleet/prod")
	w.run("fleet --base HEAD").exits(ExitClean, "removes the cluster prod")
	w.run("diff fleet --base HEAD").exits(ExitClean, "prod (cluster removed)", "3 removed")
	w.run("fleet/edge --base HEAD").exits(ExitClean).lacks("prod")
}
