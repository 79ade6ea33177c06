package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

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
