package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// NoCommit is the base of a repository's first commit. Its tree is empty.
const NoCommit = ""

// MergeHead names the other parent of a merge that is under way. The work tree descends from it already.
const MergeHead = "MERGE_HEAD"

// Resolve finds the commit that rev names.
func (r *Repo) Resolve(ctx context.Context, rev string) (commit string, found bool, err error) {
	// No ref starts with a dash or a caret; git would read an option or an exclusion.
	if rev == "" || strings.ContainsAny(rev[:1], "-^") || strings.Contains(rev, "\x00") {
		return "", false, nil
	}
	out, err := r.run(ctx, "rev-parse", "--quiet", "--verify", rev+"^{commit}")
	if exitCode(err) != 0 {
		return "", false, nil
	}
	return strings.TrimSpace(out), err == nil, err
}

// MergeBase finds where HEAD and ref parted. Before the first commit, "HEAD" gives NoCommit.
// Where the clone lacks the base, the error names the command that gets it.
func (r *Repo) MergeBase(ctx context.Context, ref string) (string, error) {
	head, born, err := r.Resolve(ctx, cmp.Or(r.Head, "HEAD"))
	if err != nil {
		return "", err
	}
	if !born {
		return NoCommit, r.checkUnborn(ctx, ref)
	}
	if ref == "HEAD" && r.Head == "" {
		return head, nil
	}
	target, found, err := r.Resolve(ctx, ref)
	if err != nil {
		return "", err
	}
	if !found {
		return "", r.unknownBase(ctx, ref)
	}
	if ref == MergeHead && r.Head == "" {
		return target, nil
	}
	if fork, err := r.ForkPoint(ctx, target, head); fork != "" || err != nil {
		return fork, err
	}
	if ancestor, err := r.descendsFrom(head, target); ancestor || err != nil {
		return target, err
	}
	return "", r.unrelatedBase(ctx, ref)
}

// ForkPoint is the last commit that two revisions share. It is empty where the clone shows none.
func (r *Repo) ForkPoint(ctx context.Context, a, b string) (string, error) {
	out, err := r.run(ctx, "merge-base", a, b)
	if exitCode(err) == 1 {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

// checkUnborn tells a branch without commits from a HEAD whose commit is lost.
func (r *Repo) checkUnborn(ctx context.Context, ref string) error {
	if _, err := r.run(ctx, "rev-parse", "--quiet", "--verify", "HEAD"); exitCode(err) != 1 {
		return errors.Join(errors.New("the commit that HEAD names cannot be read; see `git fsck`"), err)
	}
	if ref != "HEAD" && ref != "@" {
		return fmt.Errorf("this branch has no commit yet, so it shares no history with the base %q; use --base HEAD", ref)
	}
	return nil
}

// descendsFrom reads the commits themselves, because they still name the parents that a shallow
// clone hides. So a pull request's merge commit and its base are enough, each fetched at depth 1.
func (r *Repo) descendsFrom(head, ancestor string) (bool, error) {
	seen := map[string]bool{head: true}
	for queue := []string{head}; len(queue) > 0; queue = queue[1:] {
		commit, err := r.objects.read(r, queue[0])
		if errors.Is(err, errObjectMissing) {
			continue
		}
		if err != nil {
			return false, err
		}
		header, _, _ := strings.Cut(string(commit), "\n\n")
		for line := range strings.SplitSeq(header, "\n") {
			if parent, ok := strings.CutPrefix(line, "parent "); ok && !seen[parent] {
				if parent == ancestor {
					return true, nil
				}
				seen[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	return false, nil
}

// clone is what decides which fetch repairs a missing base.
type clone struct {
	shallow bool
	remotes []string
}

func (r *Repo) describe(ctx context.Context) (clone, error) {
	shallow, err := r.run(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return clone{}, err
	}
	remotes, err := r.run(ctx, "remote")
	return clone{shallow: strings.TrimSpace(shallow) == "true", remotes: split(remotes, "\n")}, err
}

func (r *Repo) unknownBase(ctx context.Context, ref string) error {
	if ref == "" || strings.ContainsAny(ref[:1], "-^") || strings.Contains(ref, "..") {
		return fmt.Errorf("the base %q is not the name of a branch, tag or commit", ref)
	}
	c, err := r.describe(ctx)
	if err != nil {
		return err
	}
	tracking := c.defaultRemote() + "/" + ref
	_, found, err := r.Resolve(ctx, "refs/remotes/"+tracking)
	if err != nil {
		return err
	}
	if found {
		return fmt.Errorf("the base %q is not in this clone, but %q is: use --base %s", ref, tracking, quote(tracking))
	}
	return fmt.Errorf("the base %q is not in this clone; check the name, or get it with: %s", ref, c.fetchFor(ref))
}

func (r *Repo) unrelatedBase(ctx context.Context, ref string) error {
	c, err := r.describe(ctx)
	if err != nil {
		return err
	}
	if !c.shallow {
		return fmt.Errorf("the base %q and HEAD have no commit in common", ref)
	}
	return fmt.Errorf("this clone is too shallow to show where HEAD left the base %q; get the history with: git fetch --unshallow %s",
		ref, quote(c.defaultRemote()))
}

func (c clone) defaultRemote() string {
	if len(c.remotes) == 0 || slices.Contains(c.remotes, "origin") {
		return "origin"
	}
	return c.remotes[0]
}

// fetchFor spells a fetch after which ref resolves, also in a clone of a single branch.
func (c clone) fetchFor(ref string) string {
	command := "git fetch "
	if c.shallow {
		command += "--unshallow "
	}
	name := ref
	if at := strings.IndexAny(ref, "~^"); at >= 0 {
		name = ref[:at]
	}
	name = strings.TrimPrefix(name, "refs/remotes/")
	remote := c.defaultRemote()
	for _, known := range slices.Concat(c.remotes, []string{remote}) {
		if branch, ok := strings.CutPrefix(name, known+"/"); ok {
			return command + quote(known) + " " + quote("+refs/heads/"+branch+":refs/remotes/"+name)
		}
	}
	switch {
	case name == "HEAD" || name == "@":
		return command + quote(remote)
	case regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`).MatchString(name):
		return command + quote(remote) + " " + name
	case strings.HasPrefix(name, "refs/"):
		return command + quote(remote) + " " + quote(name+":"+name)
	default:
		// The name may be a branch's or a tag's.
		return command + "--tags " + quote(remote) + " " + quote(name+":"+name)
	}
}

// quote makes a word safe to paste into a shell.
func quote(word string) string {
	if regexp.MustCompile(`^[\w+:/.@-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Trailer is the value of one trailer, and the commit that has it.
type Trailer struct{ Commit, Value string }

// Trailers has Git read the trailers with a key in each commit since base, the oldest first. Complete is
// false where a shallow clone may hide some of those commits.
func (r *Repo) Trailers(ctx context.Context, base, key string) (_ []Trailer, complete bool, err error) {
	if base == NoCommit {
		return nil, true, nil
	}
	since := base + ".." + cmp.Or(r.Head, "HEAD")
	trailers, cut, err := r.trailersIn(ctx, key, since)
	if err != nil || !cut {
		return trailers, true, err
	}
	if c, err := r.describe(ctx); err != nil || !c.shallow {
		return trailers, true, err
	}
	// The base's history is cut too, so one of its own commits can pass for a new one. Those are older than the cut.
	ends, err := r.run(ctx, "rev-list", "--timestamp", "--max-parents=0", "--max-count=1", base, "--")
	if err != nil {
		return nil, false, err
	}
	newest, _, _ := strings.Cut(ends, " ")
	trailers, _, err = r.trailersIn(ctx, key, "--max-age="+newest, since)
	return trailers, false, err
}

// trailersIn also reports whether one of the commits has no parent.
func (r *Repo) trailersIn(ctx context.Context, key string, commits ...string) (trailers []Trailer, cut bool, err error) {
	list := []string{"rev-list", "--reverse", "--parents", "--encoding=UTF-8", "--format=%(trailers:key=" + key + ",unfold)"}
	out, err := r.run(ctx, slices.Concat(list, commits, []string{"--"})...)
	commit := ""
	for _, line := range split(out, "\n") {
		if ids, isHeader := strings.CutPrefix(line, "commit "); isHeader {
			commit, _, _ = strings.Cut(ids, " ")
			cut = cut || commit == ids
		} else if _, value, found := strings.Cut(line, ":"); found {
			trailers = append(trailers, Trailer{commit, strings.TrimSpace(value)})
		}
	}
	return trailers, cut, err
}
