package facts

import (
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitlint/gitlint/internal/model"
)

// UpgradeCauses holds what can upgrade a release while its manifests stay the same.
type UpgradeCauses struct {
	// Release is the HelmRelease's key.
	Release string `json:"release"`
	// Floating is present where the chart's version can move with no commit.
	Floating *FloatingVersion `json:"floating"`
	// Revision is present under reconcileStrategy: Revision with a Git source.
	Revision       *RevisionStrategy `json:"revision"`
	PreserveValues bool              `json:"preserve_values"`
	// OwnValues are the valuesFrom entries that name an object of the release itself.
	OwnValues []OwnValues `json:"own_values"`
	// Retries is spec.upgrade.remediation.retries.
	Retries int `json:"retries"`
	// Remediates is false under the strategy RetryOnFailure, which ignores Retries.
	Remediates bool `json:"remediates"`
}

// FloatingVersion is a chart version that is not pinned.
type FloatingVersion struct {
	// Wanted is the range or tag as written; it is empty where none is.
	Wanted string `json:"wanted"`
	// Tag is true where Wanted is a registry's tag that is no version.
	Tag bool  `json:"tag"`
	At  Place `json:"at"`
}

// RevisionStrategy describes the Git source of a chart that is rebuilt for each revision.
type RevisionStrategy struct {
	At Place `json:"at"`
	// FollowsBranch is false for a source that names a tag or a commit.
	FollowsBranch bool `json:"follows_branch"`
	// Shared is true where the source holds more than this chart.
	Shared bool `json:"shared"`
}

// OwnValues is a valuesFrom entry and the release's object that it names.
type OwnValues struct {
	Path   model.Path `json:"path"`
	Object string     `json:"object"`
}

func upgradeCauses(source *Source) []UpgradeCauses {
	shared := sourcesWithSeveralUses(source.Cluster)
	var all []UpgradeCauses
	for _, owner := range source.Cluster.Owners {
		if owner.Release == nil || owner.Suspended {
			continue
		}
		chart, upgrade := owner.Release.Chart, model.Map(owner.Object.Manifest, "spec", "upgrade")
		retries, _ := model.Field(upgrade, "remediation", "retries").(int64)
		strategy := model.Text(upgrade, "strategy", "name")
		causes := UpgradeCauses{
			Release:        source.Head.Key(owner.Object),
			Floating:       floatingVersion(source, owner),
			PreserveValues: upgrade["preserveValues"] == true,
			OwnValues:      ownValues(source.Head, owner),
			Retries:        int(retries),
			Remediates:     strategy == "RemediateOnFailure" || strategy == "" && !source.Cluster.Flux.Gates["DefaultToRetryOnFailure"],
		}
		if chart.Revisioned && (chart.Dir != "" || owner.Source != nil && owner.Source.Kind == "GitRepository") {
			causes.Revision = &RevisionStrategy{
				At: source.Place(chart.StrategyAt), FollowsBranch: followsBranch(owner.Source),
				Shared: chart.Dir != "" || shared[owner.Source] || !isWholeSource(owner),
			}
		}
		all = append(all, causes)
	}
	return all
}

func floatingVersion(source *Source, owner *model.Owner) *FloatingVersion {
	wanted, at := owner.Release.Chart.Wanted, owner.Release.Chart.PickedAt
	floats, ref := owner.Release.Chart.Floating, map[string]any(nil)
	if owner.Source != nil {
		ref = model.Map(owner.Source.Manifest, "spec", "ref")
		if tags := model.Text(ref, "semver"); owner.Source.Kind == "GitRepository" && tags != "" && ref["commit"] == nil && ref["name"] == nil {
			wanted, floats = tags, !exactVersion(tags)
			at = model.Place{Object: owner.Source, Path: model.PathOf("spec", "ref", "semver")}
		}
	}
	if !floats || model.IsUnknown(wanted) {
		return nil
	}
	return &FloatingVersion{Wanted: wanted, Tag: ref["tag"] == wanted && ref["semver"] == nil, At: source.Place(at)}
}

func exactVersion(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimLeft(version, "=v"))
	return err == nil
}

// isWholeSource reports whether a release's chart lies at the top of its Git repository.
func isWholeSource(owner *model.Owner) bool {
	folder, named := model.Field(owner.Object.Manifest, "spec", "chart", "spec", "chart").(string)
	return named && path.Join("/", folder) == "/"
}

// sourcesWithSeveralUses finds the sources that a Kustomization, or several charts, are read from.
func sourcesWithSeveralUses(cluster *model.Cluster) map[*model.Object]bool {
	shared := map[*model.Object]bool{}
	firstChart := map[*model.Object]string{}
	for _, owner := range cluster.Owners {
		chart := model.Text(owner.Object.Manifest, "spec", "chart", "spec", "chart")
		if first, seen := firstChart[owner.Source]; owner.Release == nil || seen && first != chart {
			shared[owner.Source] = true
		}
		firstChart[owner.Source] = chart
	}
	return shared
}

// followsBranch takes a source that Git does not declare for the bootstrap's, which follows one.
func followsBranch(repository *model.Object) bool {
	if repository == nil {
		return true
	}
	ref := model.Map(repository.Manifest, "spec", "ref")
	switch {
	case ref["commit"] != nil:
		return false
	case ref["name"] != nil:
		return strings.HasPrefix(model.Text(ref, "name"), "refs/heads/")
	}
	return ref["semver"] == nil && ref["tag"] == nil
}

func ownValues(facts *Revision, owner *model.Owner) []OwnValues {
	entries := model.List(owner.Object.Manifest, "spec", "valuesFrom")
	// With spec.kubeConfig, values are read in one cluster and the objects made in another.
	if len(entries) == 0 || facts.Cluster.Remote {
		return nil
	}
	made := map[objectName]*model.Object{}
	for _, object := range owner.Objects {
		if Applied(object) {
			made[nameOf(object)] = object
		}
	}
	var own []OwnValues
	for i, entry := range entries {
		if object := made[objectName{"", model.Text(entry, "kind"), owner.Namespace, model.Text(entry, "name")}]; object != nil {
			own = append(own, OwnValues{Path: model.Path{"spec", "valuesFrom", i, "name"}, Object: facts.Key(object)})
		}
	}
	return own
}
