package references

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

var address = regexp.MustCompile(`([a-z0-9][a-z0-9-]*)\.([a-z0-9][a-z0-9-]*)\.svc\b`)

// addresses finds NAME.NAMESPACE.svc in any text, where the change removes that Service. Without a base
// an address says nothing, since half of them name what operators make.
func (r *resolver) addresses() []Broken {
	if r.base == nil {
		return nil
	}
	var broken []Broken
	for _, object := range r.Cluster.Objects {
		if !r.speaks(object) {
			continue
		}
		for _, text := range model.TextsWith(object.Stored(), ".svc") {
			for _, match := range addressesIn(model.Text(text.Value)) {
				reference := cluster.Reference{From: object, Path: text.Path, To: cluster.ID{Kind: "Service", Namespace: match[2], Name: match[1]}, Role: roleAddress}
				// A field of the tables is reported for itself.
				if r.base.Lookup(reference.To).Presence != cluster.Present || r.names(object, reference.To) {
					continue
				}
				for _, b := range r.check(reference) {
					b.Text, b.Near, b.Unknown = match[0], nil, !b.Removed
					broken = append(broken, b)
				}
			}
		}
	}
	return broken
}

// speaks is false where an object's text is secret, is only a description, or reaches other objects that are read.
func (r *resolver) speaks(object *model.Object) bool {
	switch object.Kind {
	case "Secret", "CustomResourceDefinition", "Certificate":
		return false
	case "HelmRelease", "Kustomization", "ResourceSet":
		if owner := r.ownerOf(object); owner == nil || owner.Rendered {
			return false
		}
	}
	return r.active(object)
}

func (r *resolver) names(object *model.Object, target cluster.ID) bool {
	return r.asked[target] && slices.Contains(r.targetsOf(object), target)
}

// addressesIn searches only the words that may be one, since the text may be a whole dashboard.
func addressesIn(text string) (matches [][]string) {
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, ".svc") {
			matches = append(matches, address.FindAllStringSubmatch(word, -1)...)
		}
	}
	return matches
}

const imageGroup = "image.toolkit.fluxcd.io"

// marker is the comment by which a field asks for an ImagePolicy's pick. A line that is all comment has no field.
// https://fluxcd.io/flux/components/image/imageupdateautomations/#marking-images-for-update
var marker = regexp.MustCompile(`^\s*[^#\s].*#\s*\{\s*"\$imagepolicy"\s*:\s*"(([a-z0-9.-]+):([a-z0-9.-]+))[:"]`)

// markers lists the image markers, in the files that an automation updates, for which it finds no policy.
func (r *resolver) markers() ([]Broken, error) {
	all, root := r.OfKind(imageGroup, "ImageUpdateAutomation"), r.source.Root
	if len(all) == 0 || root == nil || r.Cluster.Fragment {
		return nil, nil
	}
	var files []string
	for _, owner := range r.Cluster.Owners {
		if owner.Release == nil {
			files = append(files, owner.Files...)
		}
	}
	var broken []Broken
	for _, file := range model.Sorted(files) {
		automations := slices.DeleteFunc(slices.Clone(all), func(automation *model.Object) bool {
			dir := tree.Clean(model.Text(automation.Stored(), "spec", "update", "path"))
			return cluster.Settled(dir) && !tree.Within(file, dir)
		})
		at := slices.IndexFunc(automations, func(automation *model.Object) bool { return automation.Owner != nil && r.active(automation) })
		if at < 0 || path.Ext(file) != ".yaml" && path.Ext(file) != ".yml" {
			continue
		}
		data, err := root.Repo.Read(file)
		if err != nil {
			return nil, fmt.Errorf("look for image markers: %w", err)
		}
		if bytes.Contains(data, []byte("$imagepolicy")) {
			broken = append(broken, r.markersIn(file, string(data), automations[at], automations)...)
		}
	}
	return broken, nil
}

func (r *resolver) markersIn(file, text string, first *model.Object, automations []*model.Object) []Broken {
	var broken []Broken
	for i, line := range strings.Split(text, "\n") {
		match := marker.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		to := cluster.ID{Group: imageGroup, Kind: "ImagePolicy", Namespace: match[2], Name: match[3]}
		reference := cluster.Reference{From: first, To: to, Role: roleMarker, Need: model.Wanted}
		found := r.check(reference)
		// An automation reads only the policies of its own namespace.
		reads := func(automation *model.Object) bool { return mayEqual(automation.Namespace, to.Namespace) }
		if len(found) == 0 && !slices.ContainsFunc(automations, reads) {
			found = []Broken{r.broken(reference, lacksAutomation)}
			found[0].Unknown = len(r.unseenMakers(reference, r.Absence(to, nil)).makers) > 0
		}
		for _, b := range found {
			b.At = &facts.Place{File: file, Line: i + 1, Column: strings.LastIndex(line, match[1]) + 1}
			broken = append(broken, b)
		}
	}
	return broken
}
