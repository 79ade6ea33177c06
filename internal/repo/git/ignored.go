package git

import (
	"context"
	"strings"
)

// Ignored lists the untracked files and folders that Git ignores.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	names := split(out, "\x00")
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], "/")
	}
	return names, err
}
