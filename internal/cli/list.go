package cli

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/report"
)

func (s *session) listFlags(flags *pflag.FlagSet) {
	s.failOnFlag(flags)
	flags.StringVar(&s.selection.Base, "base", "",
		"list only the images that a cluster gains since the merge base of `REF` and HEAD")
}

func (s *session) list(ctx context.Context) error {
	what, err := s.word()
	switch {
	case err != nil:
		return err
	case !s.flags.Changed("base"): // The variable that a CI job sets for lint must not shorten a list.
		s.selection.Base = ""
	case what != "images":
		return s.usagef("--base is for list images")
	}
	return s.withRun(ctx, s.args[1:], func(run *lint.Session) error {
		if what == "clusters" {
			return s.listClusters(ctx, run)
		}
		base, head, err := run.RenderChange(ctx, s.selection, "")
		if err != nil {
			return err
		}
		clusters, err := s.printable(head)
		switch {
		case err != nil:
		case what == "releases":
			err = printRows(s, releasesOf(clusters), "CLUSTER\tNAMESPACE\tNAME\tCHART\tVERSION\n", releaseRow.cells)
		default:
			err = s.listImages(clusters, base, head.Report)
		}
		return s.conclude(err, head.Report, nil)
	})
}

// printRows prints a JSON array, or a table under the header.
func printRows[R any](s *session, rows []R, header string, cellsOf func(R) []string) error {
	if s.format == "json" {
		return report.JSON(s.stdout, append([]R{}, rows...))
	}
	lines := []string{header}
	for _, row := range rows {
		cells := cellsOf(row)
		for i, cell := range cells {
			cells[i] = report.Line(cmp.Or(cell, "-"))
		}
		lines = append(lines, strings.Join(cells, "\t")+"\n")
	}
	table := tabwriter.NewWriter(s.stdout, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, strings.Join(lines, ""))
	return cmp.Or(err, table.Flush())
}

func (s *session) listClusters(ctx context.Context, run *lint.Session) error {
	type row struct {
		Name string `json:"name"`
		Path string `json:"path"`
	}
	clusters, err := run.Clusters(ctx, s.selection)
	if err != nil {
		return err
	}
	var rows []row
	for _, cluster := range clusters {
		rows = append(rows, row{cluster.Name, cluster.Path})
	}
	return printRows(s, rows, "NAME\tPATH\n", func(r row) []string { return []string{r.Name, r.Path} })
}

type releaseRow struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Chart     string `json:"chart"`
	// Version is the one that was rendered, or else the one that was asked for.
	Version  string `json:"version"`
	Rendered bool   `json:"rendered"`
}

func (r releaseRow) cells() []string {
	return []string{r.Cluster, r.Namespace, r.Name, r.Chart, r.Version}
}

func releasesOf(clusters []*model.Cluster) []releaseRow {
	var rows []releaseRow
	for _, cluster := range clusters {
		// Objects are narrowed to the paths that were asked for; owners are not.
		shown := map[string]bool{}
		for _, object := range cluster.Objects {
			shown[object.ID()] = true
			if object.Owner != nil {
				shown[object.Owner.ID()] = true
			}
		}
		for _, owner := range cluster.Owners {
			if owner.Release == nil || !shown[owner.ID()] && !cluster.Remote {
				continue
			}
			chart, version := query.ChartOf(owner)
			rows = append(rows, releaseRow{cluster.Name, owner.Namespace, owner.Name, chart, version, owner.Rendered})
		}
	}
	slices.SortFunc(rows, func(a, b releaseRow) int { return slices.Compare(a.cells(), b.cells()) })
	return rows
}

// listImages leaves out the images of the base, if there is one.
func (s *session) listImages(clusters []*model.Cluster, base *lint.Rendering, gaps *model.Report) (err error) {
	var before []*model.Cluster
	if base != nil {
		if before, err = s.printable(base); err != nil {
			return err
		}
		if hidden := unrendered(base.Report); hidden > 0 {
			gaps.Notes = append(gaps.Notes, report.Count(hidden, "owner")+
				" of the base could not be rendered, so some of these images may not be new")
		}
	}
	return printRows(s, query.Images(clusters, before), "", func(i query.Image) []string { return []string{i.Image} })
}
