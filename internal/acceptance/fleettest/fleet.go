// Package fleettest generates a Flux fleet of any size, for tests and benchmarks.
package fleettest

import (
	"fmt"
	"strings"
)

// Fleet is a repository with its charts. Every app has a base, two overlays and one Flux
// Kustomization in each cluster. A third of the releases differ in every cluster. Every tenth app
// has a Deployment that its quota refuses.
type Fleet struct {
	Clusters, Apps int
	// Patches, unless 0, gives each cluster one more Kustomization, which patches that many ConfigMaps one by one.
	Patches int
	// Variables, unless 0, gives each cluster a ConfigMap with that many, which every Kustomization reads. Each app
	// then has a dashboard that uses some.
	Variables int
	// URL is that of the Helm repository that serves the charts.
	URL string
}

// ChartVersion is every chart's.
const ChartVersion = "1.0.0"

// Environment is the overlay that a cluster uses.
func Environment(cluster int) string { return []string{"prod", "staging"}[cluster%2] }

// Refused is the number of Deployments that a quota refuses.
func (f Fleet) Refused() int { return (f.Apps + 9) / 10 }

// Files is the repository.
func (f Fleet) Files() map[string]string {
	files := map[string]string{}
	for app := range f.Apps {
		f.addApp(files, app)
	}
	for cluster := range f.Clusters {
		dir := fmt.Sprint("clusters/c", cluster)
		files[dir+"/flux-system/gotk-sync.yaml"] = gitRepository + fmt.Sprintf(kustomization, "flux-system", dir)
		var apps strings.Builder
		for app := range f.Apps {
			fmt.Fprintf(&apps, kustomization, fmt.Sprint("app", app), fmt.Sprintf("apps/app%d/%s", app, Environment(cluster)))
			fmt.Fprintf(&apps, "  postBuild:\n    substitute: {CLUSTER: c%d}\n", cluster)
			if f.Variables > 0 {
				apps.WriteString("    substituteFrom: [{kind: ConfigMap, name: variables}]\n")
			}
		}
		if f.Patches > 0 {
			fmt.Fprintf(&apps, kustomization, "settings", "settings/"+Environment(cluster))
		}
		files[dir+"/apps.yaml"] = apps.String()
		if f.Variables > 0 {
			files[dir+"/variables.yaml"] = f.variables(cluster)
		}
	}
	if f.Patches > 0 {
		f.addSettings(files)
	}
	return files
}

func (f Fleet) variables(cluster int) string {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: variables, namespace: flux-system}\ndata:\n")
	for i := range f.Variables {
		fmt.Fprintf(&text, "  HOST_%d: host%[1]d.c%d.example.test\n", i, cluster)
	}
	return text.String()
}

// dashboard has Flux's variables among escaped ones of its own.
func (f Fleet) dashboard(app int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: dashboard, namespace: app%d}\ndata:\n  panels: |\n", app)
	for panel := range 40 {
		fmt.Fprintf(&text, "    - {source: '$${source}', query: 'up{host=${HOST_%d}, panel=%d}'}\n", (app+panel%3)%f.Variables, panel)
	}
	return text.String()
}

func (f Fleet) addSettings(files map[string]string) {
	const setting = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: setting%d, namespace: flux-system}\ndata: {site: %s}\n"
	var base, patches strings.Builder
	for i := range f.Patches {
		fmt.Fprintf(&base, setting, i, "any")
		fmt.Fprintf(&patches, "  - path: setting%d.yaml\n", i)
		for cluster := range 2 {
			files[fmt.Sprintf("settings/%s/setting%d.yaml", Environment(cluster), i)] = fmt.Sprintf(setting, i, Environment(cluster))
		}
	}
	files["settings/base.yaml"] = base.String()
	for cluster := range 2 {
		files["settings/"+Environment(cluster)+"/kustomization.yaml"] = "resources: [../base.yaml]\npatches:\n" + patches.String()
	}
}

func (f Fleet) addApp(files map[string]string, app int) {
	name, site, resources := fmt.Sprint("app", app), "any", "release.yaml"
	if app%3 == 0 {
		site = "${CLUSTER}"
	}
	fill := strings.NewReplacer("APP", name, "URL", f.URL, "SITE", site, "VERSION", ChartVersion).Replace
	files["apps/"+name+"/base/release.yaml"] = fill(release)
	if app%10 == 0 {
		files["apps/"+name+"/base/jobs.yaml"], resources = fill(refused), resources+", jobs.yaml"
	}
	if f.Variables > 0 {
		files["apps/"+name+"/base/dashboard.yaml"], resources = f.dashboard(app), resources+", dashboard.yaml"
	}
	files["apps/"+name+"/base/kustomization.yaml"] = "resources: [" + resources + "]\n"
	for cluster := range 2 {
		files["apps/"+name+"/"+Environment(cluster)+"/kustomization.yaml"] = fmt.Sprintf(overlay, 3-cluster)
	}
}

// Chart is the chart of an app: a hook and 4 to 11 workloads. Every fifth has a CRD of 60 kB.
func Chart(app int) map[string]string {
	files := map[string]string{
		"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: app%d\nversion: %s\n", app, ChartVersion), "values.yaml": values,
		"templates/_helpers.tpl": helpers, "templates/hook.yaml": hook,
	}
	for part := range 4 + app%8 {
		files[fmt.Sprintf("templates/part-%d.yaml", part)] = strings.ReplaceAll(workload, "PART", fmt.Sprint("part-", part))
	}
	if app%5 == 0 {
		var fields strings.Builder
		for field := range 300 {
			fmt.Fprintf(&fields, "            field%d:\n              type: string\n              description: %s\n", field, strings.Repeat(fmt.Sprintf("Setting %d of the thing. ", field), 6))
		}
		files["templates/crd.yaml"] = crd + fields.String()
	}
	return files
}
