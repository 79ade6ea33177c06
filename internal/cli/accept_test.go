package cli

import "testing"

func TestDeletionIsAcceptedOnce(t *testing.T) {
	t.Parallel()
	const (
		old     = "PersistentVolumeClaim/default/old"
		flag    = "prune-destroys-data=" + old
		trailer = "Gitlint-Accept: prune-destroys-data " + old
		lint    = "clusters --base base "
	)
	w := newWorkspace(t, "clean")
	w.write("clusters/data/root.yaml", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization,
  metadata: {name: flux-system, namespace: flux-system},
  spec: {interval: 10m, path: ./clusters/data, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}}`)
	for _, name := range []string{"old", "live"} {
		w.write("clusters/data/"+name+".yaml", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: `+name+`, namespace: default},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	}
	w.git("add", "--all")
	w.git("commit", "--message", "claims", "--trailer", "Gitlint-Accept: prune-destroys-data")
	w.git("tag", "base")

	w.git("rm", "clusters/data/old.yaml")
	w.run("pre-commit clusters").exits(ExitBlocked, "GITLINT_FLUX_ACCEPT='"+flag+"' git commit --trailer '"+trailer+"'")
	w.run("GITLINT_FLUX_ACCEPT=" + flag + " pre-commit clusters").exits(ExitClean)
	w.git("commit", "--message", "delete", "--message", trailer, "--message", "That line is only quoted.")
	w.run(lint).exits(ExitBlocked, trailer)
	w.run(lint + "--accept limit-lowered").exits(ExitBlocked)
	w.run(lint + "--accept limit-lowered --accept " + flag).exits(ExitClean)

	w.git("commit", "--allow-empty", "--message", "meant", "--trailer", trailer)
	w.run(lint+"--format json").exits(ExitClean, `"reason": "accepted in commit `)
	w.run("PRE_COMMIT_FROM_REF=base PRE_COMMIT_TO_REF=HEAD pre-commit clusters").exits(ExitClean)
	w.run("PRE_COMMIT_FROM_REF=base PRE_COMMIT_TO_REF=HEAD~ pre-commit clusters").exits(ExitBlocked)
	w.git("rm", "clusters/data/live.yaml")
	w.run(lint).exits(ExitBlocked, "default/live").lacks("default/old")

	w.run(lint+"--accept object-invalid").exits(ExitTrouble, "no rule about changes")
	w.run(lint+"--accept prune-destroy-data").exits(ExitTrouble, "did you mean")
	w.run(lint+"--accept prune-destroys-data=").exits(ExitTrouble, "the object is empty")
	w.run(lint+"--accept prune-destroys-data=[").exits(ExitTrouble, "valid pattern")
	w.git("commit", "--message", "wrong", "--trailer", "Gitlint-Accept: not-rendered")
	w.run(lint).exits(ExitTrouble, "of commit", "no rule about changes")
}
