package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestPrePushJudgesWhatIsPushed(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.git("switch", "--create", "bad")
	w.edit(hookFile, "backoffLimit: 3", "backoffLimit: 0")
	w.git("commit", "--all", "--message", "fault")
	w.git("switch", "--create", "waived")
	w.write(".gitlint.yaml", "version: 1\nrules:\n  hook-zero-backoff: off\n")
	w.git("add", "--all")
	w.git("commit", "--message", "waiver")
	w.git("switch", "main")
	const push = "PRE_COMMIT_FROM_REF=main PRE_COMMIT_TO_REF="
	w.run(push+"bad pre-commit clusters").exits(ExitBlocked, "[hook-zero-backoff]").lacks("[hook-undersized]")
	w.run(push + "waived pre-commit").exits(ExitClean)
	w.run(push+"absent pre-commit").exits(ExitTrouble, "no revision absent")
	w.run("PRE_COMMIT_LOCAL_BRANCH=refs/heads/bad pre-commit").exits(ExitBlocked, "[hook-zero-backoff]", "[hook-undersized]")

	w.git("switch", "bad")
	w.run(push + "main pre-commit").exits(ExitClean)
	w.edit(hookFile, "backoffLimit: 0", "backoffLimit: 3")
	w.git("add", "--all")
	w.run(push+"HEAD pre-commit").exits(ExitBlocked, "[hook-zero-backoff]")
}

func TestBatchesOfOneRunPrintOneReport(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	var long []string
	for i := range minSplitBytes / 100 {
		long = append(long, fmt.Sprintf("notes/%0100d.yaml", i))
		w.write(long[i], "")
	}
	const hook = "PRE_COMMIT=1 pre-commit clusters "
	for range 2 {
		w.run(hook+strings.Join(long, " ")).exits(ExitBlocked, "[hook-undersized]")
		w.run(hook + "apps/search.yaml").exits(ExitBlocked).lacks("[hook-undersized]")
	}
	w.edit(hookFile, "backoffLimit: 3", "backoffLimit: 0")
	w.run(hook+"apps/search.yaml").exits(ExitBlocked, "[hook-zero-backoff]")
	w.run(hook+hookFile).exits(ExitBlocked, "[hook-zero-backoff]")
}

func TestHookJudgesWhatIsStaged(t *testing.T) {
	t.Parallel()
	const good, bad, rule = "backoffLimit: 3", "backoffLimit: 0", "[hook-zero-backoff]"
	w := newWorkspace(t, "hook-undersized")
	w.edit(hookFile, good, bad)
	w.git("add", "--all")
	w.edit(hookFile, bad, good)
	w.run("pre-commit").exits(ExitBlocked, rule)
	w.run("pre-commit --fix").exits(ExitBlocked, rule)

	// Neither a config nor a policy counts before it is staged.
	w.write(".gitlint.yaml", "rules: {hook-zero-backoff: off}\npolicies: [policy]\n")
	w.write("policy/p.rego", "package main\n\ndeny contains \"no\" if false\n")
	w.run("pre-commit").exits(ExitBlocked, rule)
	w.git("add", ".gitlint.yaml")
	w.run("pre-commit").exits(ExitTrouble, "policy does not exist")
	w.git("add", "policy")
	w.write("policy/p.rego", "not Rego")
	w.write(".gitlint.yaml", "not a config")
	w.run("pre-commit").exits(ExitClean)
	w.run("pre-commit --config .gitlint.yaml --policy policy").exits(ExitClean)

	w.write("apps/draft.yaml", "kind: [")
	w.write("clusters/prod/kustomization.yaml", "resources: [absent.yaml]")
	w.git("add", "--intent-to-add", "apps/draft.yaml", "clusters/prod/kustomization.yaml")
	w.run("pre-commit").exits(ExitClean)
}

func TestHookCountsInAMergeOnlyWhatNeitherParentHad(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.git("switch", "--create", "other")
	w.edit(hookFile, "backoffLimit: 3", "backoffLimit: 0")
	w.git("commit", "--all", "--message", "fault")
	w.git("switch", "main")
	w.git("merge", "--no-ff", "--no-commit", "other")
	w.run("pre-commit").exits(ExitClean)
	w.write("apps/broken.yaml", "kind: [")
	w.git("add", "--all")
	w.run("pre-commit").exits(ExitBlocked, "[render-failed]")
}
