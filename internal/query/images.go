package query

import (
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Image is a container image, and where it runs.
type Image struct {
	Image    string   `json:"image"`
	Clusters []string `json:"clusters"`
	Objects  []string `json:"objects"`
}

// Images lists the images of masked clusters, but for those that the same cluster runs in the base.
func Images(clusters, base []*model.Cluster) []Image {
	byImage := map[string]Image{}
	for _, c := range clusters {
		before := map[string]bool{}
		if old := cluster.Named(base, c.Name); old != nil {
			eachImage(old, func(image string, _ *model.Object) { before[image] = true })
		}
		eachImage(c, func(image string, object *model.Object) {
			if !before[image] {
				known := byImage[image]
				byImage[image] = Image{image, append(known.Clusters, c.Name), append(known.Objects, object.ID())}
			}
		})
	}
	var images []Image
	for _, image := range slices.Sorted(maps.Keys(byImage)) {
		images = append(images, Image{image, model.Sorted(byImage[image].Clusters), model.Sorted(byImage[image].Objects)})
	}
	return images
}

func eachImage(c *model.Cluster, visit func(string, *model.Object)) {
	for _, object := range c.Objects {
		if runsContainers(object) {
			walkImages(object.Manifest["spec"], func(image string) { visit(image, object) })
		}
	}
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
