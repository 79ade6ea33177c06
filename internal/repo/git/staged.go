package git

import "context"

// Staged lists the files in which the next commit would differ from HEAD.
func (r *Repo) Staged(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "diff", "--cached", "--name-only", "--no-renames", "--no-ext-diff", "-z")
	return split(out, "\x00"), err
}
