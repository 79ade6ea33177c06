package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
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
			return func(ctx context.Context, s *session) error { return list(ctx, s, failOn()) }
		},
	}
}

func list(ctx context.Context, s *session, failOn model.Severity) error {
	what, err := s.word()
	if err != nil {
		return err
	}
	if what == "clusters" {
		return s.withRun(ctx, s.args[1:], func(run *lint.Session) error { return listClusters(ctx, s, run) })
	}
	return s.withRendering(ctx, s.args[1:], "", failOn, false, func(_ *lint.Session, clusters []*model.Cluster) error {
		if what == "images" {
			return printRows(s, imagesOf(clusters))
		}
		return printRows(s, releasesOf(clusters), "CLUSTER", "NAMESPACE", "NAME", "CHART", "VERSION")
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
			chart := owner.Release.Chart
			name := cmp.Or(chart.Name, model.Text(owner.Object.Manifest, "spec", "chart", "spec", "chart"))
			rows = append(rows, releaseRow{cluster.Name, owner.Namespace, owner.Name, name, cmp.Or(chart.Version, chart.Wanted), owner.Rendered})
		}
	}
	slices.SortFunc(rows, func(a, b releaseRow) int { return slices.Compare(a.cells(), b.cells()) })
	return rows
}

type imageRow struct {
	Image    string   `json:"image"`
	Clusters []string `json:"clusters"`
	Objects  []string `json:"objects"`
}

func (r imageRow) cells() []string { return []string{r.Image} }

func imagesOf(clusters []*model.Cluster) []imageRow {
	byImage := map[string]imageRow{}
	for _, cluster := range clusters {
		for _, object := range cluster.Objects {
			if !runsContainers(object) {
				continue
			}
			walkImages(object.Manifest["spec"], func(image string) {
				r := byImage[image]
				byImage[image] = imageRow{image, append(r.Clusters, cluster.Name), append(r.Objects, object.ID())}
			})
		}
	}
	var rows []imageRow
	for _, image := range slices.Sorted(maps.Keys(byImage)) {
		rows = append(rows, imageRow{image, distinct(byImage[image].Clusters), distinct(byImage[image].Objects)})
	}
	return rows
}

// runsContainers is false for a hook that Flux never runs, and for kinds that only describe pods.
func runsContainers(object *model.Object) bool {
	if object.Hook != nil && len(object.Hook.Runs) == 0 {
		return false
	}
	return object.Kind != "CustomResourceDefinition" && object.Kind != "ClusterPolicy" && object.Kind != "Policy" &&
		object.Group() != model.HelmGroup && object.Group() != model.OperatorGroup
}

// walkImages finds lists of containers at any depth, since custom resources embed pods too.
func walkImages(value any, visit func(image string)) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			walkImages(item, visit)
		}
	case map[string]any:
		for _, container := range slices.Concat(model.List(v, "initContainers"), model.List(v, "containers")) {
			if image := model.Text(container, "image"); image != "" {
				visit(image)
			}
		}
		for _, item := range v {
			walkImages(item, visit)
		}
	}
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
