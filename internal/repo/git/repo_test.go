package git

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

// folder is a repository that a test builds.
type folder struct {
	t   *testing.T
	dir string
}

func tempFolder(t *testing.T) folder {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return folder{t, dir}
}

func newRepo(t *testing.T) folder {
	t.Helper()
	f := tempFolder(t)
	f.git("init", "--initial-branch=main")
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f folder) git(args ...string) string {
	f.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "maintenance.auto=false", "-c", "user.name=t", "-c", "user.email=t@example.test"}, args...)...)
	cmd.Dir = f.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_")
	})
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f folder) write(name, text string) {
	f.t.Helper()
	full := filepath.Join(f.dir, name)
	must(f.t, os.MkdirAll(filepath.Dir(full), 0o755))
	must(f.t, os.WriteFile(full, []byte(text), 0o644))
}

func (f folder) commit(name, text string) string {
	f.t.Helper()
	f.write(name, text)
	f.git("add", "--all")
	f.git("commit", "--message", name)
	return f.git("rev-parse", "HEAD")
}

func (f folder) clone(flags ...string) folder {
	f.t.Helper()
	f.git("config", "uploadpack.allowFilter", "true")
	f.git("config", "uploadpack.allowAnySHA1InWant", "true")
	copied := tempFolder(f.t)
	copied.git(slices.Concat([]string{"clone"}, flags, []string{"file://" + filepath.ToSlash(f.dir), "."})...)
	return copied
}

func (f folder) open() *Repo {
	f.t.Helper()
	repo, err := Require(f.t.Context(), f.dir)
	must(f.t, err)
	f.t.Cleanup(func() { must(f.t, repo.Close()) })
	return repo
}

func (f folder) wantBase(ref, want string) {
	f.t.Helper()
	if got, err := f.open().MergeBase(f.t.Context(), ref); got != want || err != nil {
		f.t.Errorf("MergeBase(%q) = %q, %v; want %q", ref, got, err, want)
	}
}

// follow runs the command that an error advises.
func (f folder) follow(err error) {
	f.t.Helper()
	if err == nil {
		f.t.Fatal("want an error")
	}
	_, command, found := strings.Cut(err.Error(), "with: git ")
	if !found {
		f.t.Fatalf("no advice in %q", err)
	}
	f.git(strings.Fields(command)...)
}

func (f folder) contents() map[string]string {
	f.t.Helper()
	files := map[string]string{}
	must(f.t, fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(f.dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func TestOpenWithoutGit(t *testing.T) {
	plain := tempFolder(t)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(plain.dir))
	if repo, err := Open(t.Context(), plain.dir); repo != nil || err != nil {
		t.Errorf("outside a repository: %v, %v", repo, err)
	}
	if _, err := Require(t.Context(), plain.dir); err == nil || !strings.Contains(err.Error(), "not a git repository") {
		t.Errorf("Require: %v", err)
	}
	f := newRepo(t)
	t.Setenv("PATH", "")
	if repo, err := Open(t.Context(), f.dir); repo != nil || err != nil {
		t.Errorf("without the program: %v, %v", repo, err)
	}
}

func TestHookOfALinkedWorktree(t *testing.T) {
	main, other, linked := newRepo(t), newRepo(t), tempFolder(t)
	main.commit("apps/a.yaml", "a")
	other.commit("b.yaml", "b")
	main.git("worktree", "add", linked.dir)
	head := linked.commit("apps/c.yaml", "c")
	gitDir := linked.git("rev-parse", "--absolute-git-dir")

	// Under `commit -a` and `commit PATH`, only a temporary index shows what is being committed.
	linked.write("staged.yaml", "")
	linked.write("forgotten.yaml", "")
	linked.git("add", "staged.yaml")
	must(t, os.Rename(filepath.Join(gitDir, "index"), filepath.Join(gitDir, "next-index.lock")))
	t.Setenv("GIT_DIR", gitDir)
	t.Setenv("GIT_INDEX_FILE", filepath.Join(gitDir, "next-index.lock"))

	repo := folder{t, filepath.Join(linked.dir, "apps")}.open()
	if repo.Root != linked.dir {
		t.Errorf("Root = %s, want %s", repo.Root, linked.dir)
	}
	linked.wantBase("HEAD", head)
	if got, err := repo.Untracked(t.Context()); !slices.Equal(got, []string{"forgotten.yaml"}) || err != nil {
		t.Errorf("Untracked = %v, %v", got, err)
	}
	if got, err := other.open().Staged(t.Context()); len(got) > 0 || err != nil {
		t.Errorf("another repository was read with the hook's index: Staged = %v, %v", got, err)
	}
}

func TestWorkTreeApartFromItsRepository(t *testing.T) {
	f, apart := newRepo(t), tempFolder(t)
	head := f.commit("a.yaml", "a")
	t.Setenv("GIT_DIR", filepath.Join(f.dir, ".git"))
	t.Setenv("GIT_WORK_TREE", apart.dir)
	apart.wantBase("main", head)
}

func TestRemotesAndTags(t *testing.T) {
	f := newRepo(t)
	f.commit("a", "a")
	if got, err := f.open().Remotes(t.Context()); got != nil || err != nil {
		t.Errorf("Remotes = %v, %v", got, err)
	}
	f.git("remote", "add", "origin", "short:team/fleet")
	f.git("config", "url.https://git.example.test/.insteadOf", "short:")
	f.git("tag", "release/v1")
	if got, err := f.open().Remotes(t.Context()); !slices.Equal(got, []string{"https://git.example.test/team/fleet", "short:team/fleet"}) || err != nil {
		t.Errorf("Remotes = %v, %v", got, err)
	}
	if got, err := f.open().Tags(t.Context()); !slices.Equal(got, []string{"release/v1"}) || err != nil {
		t.Errorf("Tags = %v, %v", got, err)
	}
}

func TestUnbornHead(t *testing.T) {
	f := newRepo(t)
	f.wantBase("HEAD", NoCommit)
	files, err := f.open().Tree(t.Context(), NoCommit)
	must(t, err)
	if entries, err := files.List("."); len(entries) != 0 || err != nil {
		t.Errorf("List = %v, %v", entries, err)
	}
	if _, err := f.open().MergeBase(t.Context(), "origin/main"); err == nil {
		t.Error("another base must not count as empty")
	}
}

func TestBaseThatIsNoName(t *testing.T) {
	f := newRepo(t)
	f.commit("a", "a")
	for _, ref := range []string{"", "--all", "--output=x", "^main", "main..HEAD"} {
		if _, err := f.open().MergeBase(t.Context(), ref); err == nil || !strings.Contains(err.Error(), "not the name") {
			t.Errorf("%q: %v", ref, err)
		}
	}
}

// forked has a main and a topic that parted at fork, and a merge of the two.
func forked(t *testing.T) (f folder, fork, tip string) {
	t.Helper()
	f = newRepo(t)
	fork = f.commit("a", "1")
	f.git("tag", "v1")
	f.git("checkout", "-b", "topic")
	f.commit("b", "1")
	f.commit("b", "2")
	f.git("checkout", "main")
	tip = f.commit("a", "2")
	f.git("checkout", "-b", "merge")
	f.git("merge", "--no-edit", "topic")
	return f, fork, tip
}

func TestMergeBase(t *testing.T) {
	f, fork, tip := forked(t)
	f.wantBase("main", tip)
	f.wantBase("HEAD^1", tip)
	f.git("checkout", "topic")
	f.wantBase("main", fork)

	shallow := f.clone("--depth=1", "--branch=merge")
	shallow.git("fetch", "--depth=1", "origin", tip)
	shallow.wantBase(tip, tip)
}

func TestAdviceRepairsAMissingBase(t *testing.T) {
	f, fork, tip := forked(t)
	for _, ref := range []string{"origin/main", "main", "v1", tip, "HEAD~2", "origin/main~1"} {
		shallow := f.clone("--depth=1", "--branch=topic")
		_, err := shallow.open().MergeBase(t.Context(), ref)
		shallow.follow(err)
		shallow.wantBase(ref, fork)
	}
	tips := f.clone("--depth=1", "--branch=topic", "--no-single-branch")
	_, err := tips.open().MergeBase(t.Context(), "origin/main")
	tips.follow(err)
	tips.wantBase("origin/main", fork)
	if _, err := tips.open().MergeBase(t.Context(), "main"); err == nil || !strings.Contains(err.Error(), "--base origin/main") {
		t.Errorf("a branch that only the remote has: %v", err)
	}
}

func TestTreeShowsRegularFilesOnly(t *testing.T) {
	f := newRepo(t)
	first := f.commit("apps/é b.yaml", "text")
	blob := f.git("rev-parse", "HEAD:apps/é b.yaml")
	f.write("large", strings.Repeat("x", tree.MaxFileBytes+1))
	f.git("add", "large")
	f.git("update-index", "--add", "--cacheinfo", "120000,"+blob+",link", "--cacheinfo", "160000,"+first+",module")
	f.git("commit", "--message", "more")

	files, err := f.open().Tree(t.Context(), "HEAD")
	must(t, err)
	if got, err := files.List("."); !slices.Equal(got, []tree.Entry{{Name: "apps", IsDir: true}, {Name: "large"}, {Name: "module", IsDir: true}}) || err != nil {
		t.Errorf("List = %v, %v", got, err)
	}
	if _, err := files.List("module"); err == nil || !strings.Contains(err.Error(), "git submodule update") {
		t.Errorf("a submodule that is not checked out: %v", err)
	}
	if _, err := files.Read("large"); !errors.Is(err, tree.ErrTooLarge) {
		t.Errorf("large: %v", err)
	}
	if got, err := files.Read("apps/é b.yaml"); string(got) != "text" || err != nil {
		t.Errorf("after a refusal: %q, %v", got, err)
	}
	if _, err := files.Read("link"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("link: %v", err)
	}
}

func TestPartialCloneIsNotFilledIn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a file:// remote")
	}
	f := newRepo(t)
	f.commit("kept", "same")
	old := f.commit("a", "old")
	f.commit("a", "new")
	partial := f.clone("--filter=blob:none")
	partial.git("config", "maintenance.auto", "false") // The advised fetch would repack in the background.
	before := partial.contents()

	files, err := partial.open().Tree(t.Context(), old)
	must(t, err)
	_, missing := files.Read("a")
	if missing == nil || errors.Is(missing, fs.ErrNotExist) {
		t.Fatalf("an absent blob gave %v", missing)
	}
	if got, err := files.Read("kept"); string(got) != "same" || err != nil {
		t.Errorf("kept = %q, %v", got, err)
	}
	if !maps.Equal(before, partial.contents()) {
		t.Error("the repository changed")
	}

	partial.follow(missing)
	files, err = partial.open().Tree(t.Context(), old)
	must(t, err)
	if got, err := files.Read("a"); string(got) != "old" || err != nil {
		t.Errorf("after the advised fetch: %q, %v", got, err)
	}
}
