package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/report"
)

func listCommand() command {
	return command{
		name:      "list",
		arguments: "clusters|releases|images [PATH…]",
		summary:   "List clusters, Helm releases or container images",
		about:     "Clusters are listed without rendering anything.",
		formats:   []string{"text", "json"},
		words:     []string{"clusters", "releases", "images"},
		setup: func(flags *pflag.FlagSet) action {
			failOn := failOnFlag(flags)
			base := flags.String("base", "", "list only the images that a cluster gains since the merge base of `REF` and HEAD")
			return func(ctx context.Context, s *session) error {
				if flags.Changed("base") { // The variable that a CI job sets for lint must not shorten a list.
					s.selection.Base = *base
				}
				return list(ctx, s, failOn())
			}
		},
	}
}

func list(ctx context.Context, s *session, failOn model.Severity) error {
	what, err := s.word()
	if err != nil {
		return err
	}
	if s.selection.Base != "" && what != "images" {
		return s.usagef("--base is for list images")
	}
	return s.withRun(ctx, s.args[1:], func(run *lint.Session) error {
		switch what {
		case "clusters":
			return listClusters(ctx, s, run)
		case "images":
			return listImages(ctx, s, run, failOn)
		}
		return listReleases(ctx, s, run, failOn)
	})
}

type row interface{ cells() []string }

// printRows prints a JSON array, or a table under the header.
func printRows[R row](s *session, rows []R, header ...string) error {
	if s.format == "json" {
		return report.JSON(s.stdout, append([]R{}, rows...))
	}
	var lines []string
	if len(header) > 0 {
		lines = append(lines, strings.Join(header, "\t")+"\n")
	}
	for _, r := range rows {
		cells := r.cells()
		for i, cell := range cells {
			cells[i] = report.Line(cmp.Or(cell, "-"))
		}
		lines = append(lines, strings.Join(cells, "\t")+"\n")
	}
	table := tabwriter.NewWriter(s.stdout, 0, 0, 2, ' ', 0)
	if _, err := table.Write([]byte(strings.Join(lines, ""))); err != nil {
		return err
	}
	return table.Flush()
}

type clusterRow struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

func (r clusterRow) cells() []string { return []string{r.Name, r.Path} }

func listClusters(ctx context.Context, s *session, run *lint.Session) error {
	clusters, err := run.Clusters(ctx, s.selection)
	if err != nil {
		return err
	}
	rows := make([]clusterRow, len(clusters))
	for i, cluster := range clusters {
		rows[i] = clusterRow{cluster.Name, cluster.Path}
	}
	return printRows(s, rows, "NAME", "PATH")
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

func listReleases(ctx context.Context, s *session, run *lint.Session, failOn model.Severity) error {
	rendering, err := run.Render(ctx, s.selection, "")
	if err != nil {
		return err
	}
	clusters, err := masked(rendering)
	if err != nil {
		return err
	}
	if err := printRows(s, releasesOf(clusters), "CLUSTER", "NAMESPACE", "NAME", "CHART", "VERSION"); err != nil {
		return err
	}
	return s.reportGaps(rendering.Report, failOn)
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

type imageRow query.Image

func (r imageRow) cells() []string { return []string{r.Image} }

func listImages(ctx context.Context, s *session, run *lint.Session, failOn model.Severity) error {
	base, head, err := run.RenderChange(ctx, s.selection, "")
	if err != nil {
		return err
	}
	var before []*model.Cluster
	if base != nil {
		if before, err = masked(base); err != nil {
			return err
		}
		if hidden := unrendered(base.Report); hidden > 0 {
			head.Report.Notes = append(head.Report.Notes,
				report.Count(hidden, "owner")+" of the base could not be rendered, so some of these images may not be new")
		}
	}
	clusters, err := masked(head)
	if err != nil {
		return err
	}
	var rows []imageRow
	for _, image := range query.Images(clusters, before) {
		rows = append(rows, imageRow(image))
	}
	if err := printRows(s, rows); err != nil {
		return err
	}
	return s.reportGaps(head.Report, failOn)
}
