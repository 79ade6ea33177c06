package diff

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// Bump is a chart or an image that comes, goes or changes its version.
type Bump struct {
	// Name is the chart's, or the image's without its tag.
	Name string `json:"name"`
	// Before and After are empty on the side that lacks it. Before has the old name too, if that differs.
	Before string `json:"before"`
	After  string `json:"after"`
	// Owner is the HelmRelease of a chart, and what applies an image.
	Owner model.Ref `json:"owner"`
}

// versioned is a chart or an image at one version.
type versioned struct{ name, version string }

func bumpOf(old, now versioned, owner model.Ref) Bump {
	bump := Bump{Name: cmp.Or(now.name, old.name), Before: old.version, After: now.version, Owner: owner}
	if old.name != "" && old.name != bump.Name {
		bump.Before = old.name + ":" + old.version
	}
	return bump
}

// chartBumps covers the releases whose IDs are shown.
func chartBumps(change *cluster.Change, masks *secret.Masks, shown map[string]bool) []Bump {
	before, after := releasesOf(change.Base), releasesOf(change.Head)
	var bumps []Bump
	for _, id := range model.KeysOfBoth(before, after) {
		old, now := before[id], after[id]
		if !shown[id] || old == nil && change.HiddenInBase(now.Object) || now == nil && change.HiddenInHead(old.Object) {
			continue
		}
		// A range cannot be compared with the version that it picked.
		picked := (old == nil || old.Rendered) && (now == nil || now.Rendered)
		owner := cmp.Or(now, old)
		mask := masks.In(owner.Object)
		if from, to := chartOf(old, picked, mask), chartOf(now, picked, mask); from.version != to.version || picked && from != to {
			bumps = append(bumps, bumpOf(from, to, mask.Ref(owner.Ref)))
		}
	}
	return bumps
}

func releasesOf(rendered *model.Cluster) map[string]*model.Owner {
	releases := map[string]*model.Owner{}
	for _, owner := range rendered.Owners {
		if owner.Release != nil {
			releases[owner.ID()] = owner
		}
	}
	return releases
}

func chartOf(owner *model.Owner, picked bool, mask secret.Mask) versioned {
	if owner == nil {
		return versioned{}
	}
	chart := owner.Release.Chart
	if !picked {
		chart.Version = cmp.Or(chart.Wanted, "*")
	}
	return versioned{mask.Hide(cmp.Or(chart.Name, owner.Name)), mask.Hide(chart.Version)}
}

// imageInText is a tagged image with a registry, alone or as a flag's value. Operators take their
// operands' images that way.
var imageInText = regexp.MustCompile(`^(?:--?[\w.-]+=)?((?:[a-z0-9-]+\.)+[a-z]+(?::\d+)?/[a-z0-9._/-]+(?::\w[\w.-]*|@sha256:\w+)+)$`)

// imageSet holds the images of some manifests.
type imageSet map[versioned]bool

func (s imageSet) add(value any, key string) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			s.add(item, key)
		}
	case []any:
		for _, item := range v {
			s.add(item, "")
		}
	case string:
		if key == "image" && v != "" && !strings.ContainsAny(v, " \n") {
			s[splitImage(v)] = true
		} else if match := imageInText.FindStringSubmatch(v); match != nil {
			s[splitImage(match[1])] = true
		}
	}
}

func splitImage(image string) versioned {
	name, digest, pinned := strings.Cut(image, "@")
	tag := ""
	if at := strings.LastIndex(name, ":"); at > strings.LastIndex(name, "/") {
		name, tag = name[:at], name[at+1:]
	}
	if pinned {
		tag += "@" + digest
	}
	return versioned{name, cmp.Or(tag, "latest")}
}

// without lists, in order, the images that the other set lacks.
func (s imageSet) without(other imageSet) []versioned {
	images := slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(image versioned) bool { return other[image] })
	slices.SortFunc(images, func(a, b versioned) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.version, b.version))
	})
	return images
}

// imageBumps pairs the images that went with those that came, in each changed object. The objects
// that one owner adds and removes count as one, since a renamed workload keeps its images.
func imageBumps(objects []Object) []Bump {
	type sides struct {
		owner         model.Ref
		before, after imageSet
	}
	var all []*sides
	replaced := map[model.Ref]*sides{}
	for _, object := range objects {
		owner := *cmp.Or(object.Owner, &object.Object)
		s := replaced[owner]
		if s == nil || object.Change == Changed {
			s = &sides{owner, imageSet{}, imageSet{}}
			all = append(all, s)
			if object.Change != Changed {
				replaced[owner] = s
			}
		}
		maps.Copy(s.before, object.imagesBefore)
		maps.Copy(s.after, object.imagesAfter)
	}
	var bumps []Bump
	for _, s := range all {
		bumps = append(bumps, pairImages(s.before.without(s.after), s.after.without(s.before), s.owner)...)
	}
	return model.Distinct(bumps)
}

// pairImages pairs by name, and then by the name's last part, which a move to another registry keeps.
func pairImages(gone, come []versioned, owner model.Ref) []Bump {
	var bumps []Bump
	for _, part := range []func(string) string{path.Clean, path.Base} {
		come = slices.DeleteFunc(come, func(now versioned) bool {
			at := slices.IndexFunc(gone, func(old versioned) bool { return part(old.name) == part(now.name) })
			if at >= 0 {
				bumps, gone = append(bumps, bumpOf(gone[at], now, owner)), slices.Delete(gone, at, at+1)
			}
			return at >= 0
		})
	}
	for _, now := range come {
		bumps = append(bumps, bumpOf(versioned{}, now, owner))
	}
	for _, old := range gone {
		bumps = append(bumps, bumpOf(old, versioned{}, owner))
	}
	return bumps
}
