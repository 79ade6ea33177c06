package discover

import (
	"path"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// Labels has a name for people for each cluster that is only called "cluster", or the like: that of
// the nearest folder above it that says more, or else the repository's.
func Labels(clusters []model.EntryPoint, stated func(name string) bool, repository func() (string, error)) (model.Labels, error) {
	labels := model.Labels{}
	for _, cluster := range clusters {
		if !isGeneric(cluster.Name) || cluster.Fragment || stated(cluster.Name) {
			continue
		}
		dir := homeOf(cluster.Path)
		label := path.Base(dir)
		if dir == "." {
			var err error
			if label, err = repository(); err != nil {
				return nil, err
			}
		}
		isTaken := slices.ContainsFunc(clusters, func(other model.EntryPoint) bool { return other.Name == label || labels[other.Name] == label })
		if label != "" && !isGeneric(label) && !isTaken {
			labels[cluster.Name] = label
		}
	}
	return labels, nil
}
