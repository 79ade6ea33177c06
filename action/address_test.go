package action_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSetAddress(t *testing.T) {
	t.Parallel()
	need(t, "bash", "go")
	project := t.TempDir()
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (name == ".git" || name == "dist" || name == ".ci/tools"):
			return fs.SkipDir
		case entry.Type().IsRegular() && name != ".git" && name != "gitlint":
			write(t, filepath.Join(project, name), read(filepath.Join("..", name)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	git(t, project, "init")
	commit(t, project)
	run := func(args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), args[0], args[1:]...)
		command.Dir = project
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	// Neither name may stand here whole, or the script would change it.
	old := strings.TrimPrefix(run("go", "list", "-m"), "github.com/")
	account := "some-" + strings.ToLower(t.Name())
	run("bash", ".ci/set-address", "github.com/"+account+"/first")
	address := "github.com/" + account + "/flux.lint"
	run("bash", ".ci/set-address", address)

	if left := run("bash", "-c", `git grep -l -F -e "$0" -e "OWNER"/gitlint -e "$1" || test $? = 1`, old, account+"/first"); left != "" {
		t.Errorf("an old name is left in:\n%s", left)
	}
	if added := git(t, project, "ls-files", "--others"); added != "" {
		t.Errorf("left behind:\n%s", added)
	}
	if packages := run("go", "list", "-buildvcs=false", "-deps", "-test", "./..."); !strings.Contains(packages, address+"/cmd/gitlint\n") {
		t.Errorf("the command is not at the new address:\n%s", packages)
	}
	if manual := read(filepath.Join(project, "docs/ci.md")); !strings.Contains(manual, "uses: "+account+"/flux.lint@") || !strings.Contains(manual, "repo: https://"+address+"\n") {
		t.Error("the manual does not use the new address")
	}
}
