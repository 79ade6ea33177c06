package references

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// The ways to be a near miss.
const (
	byHash       = "hash"
	byKind       = "kind"
	byNamespace  = "namespace"
	byTypo       = "typo"
	bySuffix     = "suffix"
	byFamily     = "family"
	byKey        = "key"
	byWorkload   = "workload"
	byTargetPort = "targetPort"
)

// nearMiss finds what a reference most likely means, trying the surest ways first. The more likely it is
// that the target exists unseen, the fewer ways count.
func (r *resolver) nearMiss(reference cluster.Reference, doubt doubtLevel) (*NearMiss, cluster.Provider) {
	for _, way := range []struct {
		how  string
		upTo doubtLevel
		find func(cluster.Reference, doubtLevel) []cluster.Provider
	}{
		{byHash, likelyExists, r.hashed},
		{byKind, couldExist, r.ofRelatedKind},
		{byNamespace, couldExist, r.elsewhere},
		{byTypo, mayWellExist, r.misspelt},
		{bySuffix, couldExist, r.suffixed},
		{byFamily, couldExist, r.ofOneFamily},
	} {
		if doubt > way.upTo {
			continue
		}
		if found := way.find(reference, doubt); len(found) > 0 {
			meant := r.Canonical(found[0].ID)
			if meant.Namespace == cluster.Any {
				meant.Namespace = reference.To.Namespace
			}
			near := &NearMiss{How: way.how, Text: meant.String()}
			if len(found) == 1 {
				near.Set = settings(reference, meant, way.how)
			}
			return near, found[0]
		}
	}
	return nil, cluster.Provider{}
}

// settings makes a reference name another object, where it has plain fields for that.
func settings(reference cluster.Reference, meant cluster.ID, how string) []Setting {
	written, _ := reference.Path.Get(reference.From.Manifest)
	holder, _ := reference.Holder.Get(reference.From.Manifest)
	switch {
	case written != reference.To.Name || how == byHash || how == byFamily:
		return nil
	case how == byTypo || how == bySuffix:
		return []Setting{{reference.Path, meant.Name}}
	case reference.Holder == nil || reference.Path[len(reference.Path)-1] != "name":
		return nil
	case how == byNamespace:
		return []Setting{{reference.Holder.With("namespace"), meant.Namespace}}
	case reference.Role == cluster.RolePod || meant.Group != reference.To.Group && model.Text(holder, "apiVersion") != "":
		return nil
	}
	return []Setting{{reference.Holder.With("kind"), meant.Kind}}
}

// candidates lists one provider for each like name in the target's place.
func (r *resolver) candidates(to cluster.ID, like func(name string) bool) []cluster.Provider {
	return slices.DeleteFunc(r.Neighbours(to.GroupKind(), to.Namespace), func(p cluster.Provider) bool { return !like(p.ID.Name) })
}

func (r *resolver) hashed(reference cluster.Reference, _ doubtLevel) []cluster.Provider {
	if !slices.Contains(dataKinds, reference.To.GroupKind()) {
		return nil
	}
	return r.candidates(reference.To, func(name string) bool { return cluster.WithoutHash(name) == cluster.WithoutHash(reference.To.Name) })
}

var dataKinds = []schema.GroupKind{{Kind: "Secret"}, {Kind: "ConfigMap"}}

func (r *resolver) ofRelatedKind(reference cluster.Reference, _ doubtLevel) []cluster.Provider {
	kinds := reference.Kinds
	if reference.Role == cluster.RolePod && slices.Contains(dataKinds, reference.To.GroupKind()) {
		kinds = dataKinds
	}
	var found []cluster.Provider
	for _, kind := range kinds {
		id := cluster.ID{Group: kind.Group, Kind: kind.Kind, Namespace: cmp.Or(reference.To.Namespace, reference.From.Namespace), Name: reference.To.Name}
		// A Flux object and what it applies often share a name, so that is no sign.
		if providers := r.Lookup(id).Providers; len(providers) > 0 && (reference.Role != cluster.RoleHealth || kind.Group == reference.To.Group) {
			found = append(found, providers[0])
		}
	}
	return r.unused(found)
}

func (r *resolver) elsewhere(reference cluster.Reference, _ doubtLevel) []cluster.Provider {
	namesakes := slices.DeleteFunc(slices.Clone(r.Namesakes(reference.To.GroupKind(), reference.To.Name)), func(p cluster.Provider) bool { return p.Object == reference.From })
	namesakes = slices.CompactFunc(namesakes, func(a, b cluster.Provider) bool { return a.ID == b.ID })
	// A name that several namespaces have is a convention.
	if !reference.NamesNamespace || len(namesakes) != 1 || !cluster.Settled(namesakes[0].ID.Namespace) {
		return nil
	}
	return r.unused(namesakes)
}

func (r *resolver) misspelt(reference cluster.Reference, _ doubtLevel) []cluster.Provider {
	found := r.candidates(reference.To, func(name string) bool { return model.IsTypo(reference.To.Name, name) })
	return r.unused(slices.DeleteFunc(found, func(p cluster.Provider) bool { return p.Object == reference.From }))
}

func (r *resolver) suffixed(reference cluster.Reference, doubt doubtLevel) []cluster.Provider {
	to, traits := reference.To, r.Traits(reference.To.GroupKind())
	// Classes, namespaces and owners come in families whose members differ by a suffix.
	if traits.Shared && (traits.Supplied || doubt > noDoubt) || to.Kind == "Namespace" || reference.Role == cluster.RoleDependency {
		return nil
	}
	found := r.candidates(to, func(name string) bool { return hasSuffixMore(name, to.Name) || hasSuffixMore(to.Name, name) })
	return r.unused(slices.DeleteFunc(found, func(p cluster.Provider) bool {
		if p.Incidental {
			return true
		}
		// So do the Services and workloads of one app, of which an unseen chart may bring more.
		family := doubt > noDoubt && (to.Kind == "Service" || to.Group != "") && !sameRelease(p.Object, reference.From)
		return family || p.Object == reference.From
	}))
}

// ofOneFamily finds the issuers, stores and the like whose names differ in the last word alone. A repository
// that declares one member of such a family seldom gets another from a chart.
func (r *resolver) ofOneFamily(reference cluster.Reference, _ doubtLevel) []cluster.Provider {
	to, traits := reference.To, r.Traits(reference.To.GroupKind())
	if !traits.Shared || traits.Supplied || to.Group == "" || r.Cluster.Fragment || reference.Role == cluster.RoleDependency {
		return nil
	}
	stem := func(name string) string { return name[:max(0, strings.LastIndex(name, "-"))] }
	return slices.DeleteFunc(r.candidates(to, func(name string) bool {
		// Flux's objects are named after apps and vendors, which share words by chance.
		return stem(name) == to.Name || name == stem(to.Name) || !cluster.IsFluxGroup(to.Group) && stem(name) != "" && stem(name) == stem(to.Name)
	}), func(p cluster.Provider) bool { return p.Incidental || p.Object == reference.From })
}

func sameRelease(a, b *model.Object) bool {
	return a.Owner != nil && a.Owner == b.Owner && a.Owner.Release != nil
}

func hasSuffixMore(longer, shorter string) bool {
	suffix, found := strings.CutPrefix(longer, shorter+"-")
	return found && !strings.Contains(suffix, "-")
}

// unused keeps the candidates that nothing else names. What many objects share is meant to be named again.
func (r *resolver) unused(found []cluster.Provider) []cluster.Provider {
	return slices.DeleteFunc(found, func(p cluster.Provider) bool {
		id := r.Canonical(p.ID)
		if r.Traits(id.GroupKind()).Shared || p.Object == nil {
			return false
		}
		anywhere := id
		anywhere.Namespace = cluster.Any
		return id.Namespace == cluster.Any || r.used[id] || r.used[anywhere] || r.mentioned(id, p.Object)
	})
}

// mentioned looks for a name in the fields that no table lists: flags, unknown resources, the values of
// an unrendered release.
func (r *resolver) mentioned(id cluster.ID, provider *model.Object) bool {
	return slices.ContainsFunc(slices.Concat(r.inNamespace[id.Namespace], r.inNamespace[""]), func(object *model.Object) bool {
		if object == provider || object.Kind == "CustomResourceDefinition" {
			return false
		}
		if object.Kind == "HelmRelease" {
			owner := r.ownerOf(object)
			return owner != nil && !owner.Rendered && mentions(object.Manifest["spec"], id)
		}
		// What names a claim without being a pod most often backs it up.
		return id.Kind != "PersistentVolumeClaim" && mentions(object.Manifest["spec"], id)
	})
}

// kindHints match a field or a text that speaks of a kind, besides the kind's own name.
var kindHints = map[string]*regexp.Regexp{
	"Secret":                regexp.MustCompile(`secret|certificate|credential`),
	"PersistentVolumeClaim": regexp.MustCompile(`claim|pvc`),
	"Service":               regexp.MustCompile(`service(\.|$|name|ref)|://|\.svc`),
}

// mentions reports whether a value holds an object's name as a word, where the field or the text around
// it speaks of its kind. A bare name proves nothing, since all the objects of an app tend to share it.
func mentions(value any, id cluster.ID) bool {
	found := false
	model.WalkLeaves(value, func(path model.Path, leaf any) {
		text, _ := leaf.(string)
		if found || !strings.Contains(text, id.Name) || text != id.Name && !slices.Contains(strings.FieldsFunc(text, endsName), id.Name) {
			return
		}
		context := strings.ToLower(fmt.Sprint(strings.ReplaceAll(text, id.Name, ""), " ", path[max(0, len(path)-2):]))
		if hint := kindHints[id.Kind]; hint != nil {
			found = hint.MatchString(context)
		} else {
			found = strings.Contains(context, strings.ToLower(id.Kind))
		}
	})
	return found
}

func endsName(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// similarOwner finds an owner of the name but of the other kind, or else one of a like name.
func (r *resolver) similarOwner(reference cluster.Reference) *Named {
	to := reference.To
	var names []string
	for _, owner := range r.Cluster.Owners {
		switch {
		case owner.Object == reference.From:
		case owner.Name == to.Name && owner.Kind != to.Kind:
			return new(named(cluster.IDOf(owner.Ref)))
		case owner.Kind == to.Kind && owner.Namespace == to.Namespace:
			names = append(names, owner.Name)
		}
	}
	to.Name = model.Nearest(to.Name, names)
	if to.Name == "" {
		return nil
	}
	return new(named(to))
}
