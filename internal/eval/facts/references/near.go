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
	byChart      = "chart"
	byFamily     = "family"
	byKey        = "key"
	byTargetPort = "targetPort"
)

// nearMiss finds what a reference most likely means, trying the surest ways first. The better something
// unseen explains the name, the fewer ways count.
func (r *resolver) nearMiss(reference cluster.Reference, u *unseen) (*NearMiss, cluster.Provider) {
	suffixed := func(reference cluster.Reference) []cluster.Provider { return r.suffixed(reference, u.couldMake()) }
	hasNamesake, isExplained := slices.Contains(u.names, reference.To.Name), u.accountsFor(reference.To.Name)
	for _, way := range []struct {
		how    string
		unless bool
		find   func(cluster.Reference) []cluster.Provider
	}{
		{byHash, false, r.hashed},
		{byKind, isExplained, r.ofRelatedKind},
		{byNamespace, isExplained, r.elsewhere},
		{byTypo, hasNamesake, r.misspelt},
		{bySuffix, isExplained, suffixed},
		{byChart, isExplained, r.ofChart},
		{byFamily, isExplained, r.ofOneFamily},
	} {
		if way.unless {
			continue
		}
		found := way.find(reference)
		if len(found) == 0 {
			continue
		}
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
	return nil, cluster.Provider{}
}

// settings makes a reference name another object, where it has plain fields for that.
func settings(reference cluster.Reference, meant cluster.ID, how string) []model.Setting {
	written, _ := reference.Path.Get(reference.From.Stored())
	holder, _ := reference.Holder.Get(reference.From.Stored())
	switch {
	case written != reference.To.Name || how == byHash || how == byFamily:
		return nil
	case how == byTypo || how == bySuffix || how == byChart:
		return []model.Setting{{Path: reference.Path, Value: meant.Name}}
	case reference.Holder == nil || reference.Path.Last() != "name":
		return nil
	case how == byNamespace:
		return []model.Setting{{Path: reference.Holder.With("namespace"), Value: meant.Namespace}}
	case meant.Group != reference.To.Group && model.Text(holder, "apiVersion") != "":
		return nil
	}
	return []model.Setting{{Path: reference.Holder.With("kind"), Value: meant.Kind}}
}

var dataKinds = []schema.GroupKind{{Kind: "Secret"}, {Kind: "ConfigMap"}}

// hashed finds the name with or without the hash of a kustomize generator.
func (r *resolver) hashed(reference cluster.Reference) []cluster.Provider {
	if !slices.Contains(dataKinds, reference.To.GroupKind()) {
		return nil
	}
	return r.candidates(reference, nameKey{byHash, cluster.WithoutHash(reference.To.Name)})
}

// ofRelatedKind finds the name under another kind that the field can name.
func (r *resolver) ofRelatedKind(reference cluster.Reference) []cluster.Provider {
	var found []cluster.Provider
	for _, kind := range reference.Kinds {
		// A Flux object and what it applies often share a name, so that is no sign.
		if reference.Role == cluster.RoleHealth && kind.Group != reference.To.Group {
			continue
		}
		id := reference.To
		id.Group, id.Kind, id.Namespace = kind.Group, kind.Kind, cmp.Or(id.Namespace, reference.From.Namespace)
		if providers := r.Lookup(id).Providers; len(providers) > 0 {
			found = append(found, providers[0])
		}
	}
	return r.unused(found)
}

// elsewhere finds the name in one other namespace. A name that several namespaces have is a convention.
func (r *resolver) elsewhere(reference cluster.Reference) []cluster.Provider {
	namesakes := slices.Clone(r.Namesakes(reference.To.GroupKind(), reference.To.Name))
	namesakes = slices.DeleteFunc(namesakes, func(p cluster.Provider) bool { return p.Object == reference.From || p.OnlyFills })
	namesakes = slices.CompactFunc(namesakes, func(a, b cluster.Provider) bool { return a.ID == b.ID })
	if !reference.NamesNamespace || len(namesakes) != 1 || !cluster.Settled(namesakes[0].ID.Namespace) {
		return nil
	}
	return r.unused(namesakes)
}

func (r *resolver) misspelt(reference cluster.Reference) []cluster.Provider {
	return r.unused(r.typos(reference))
}

// suffixed finds the name with one word more or less.
func (r *resolver) suffixed(reference cluster.Reference, mayBeUnseen bool) []cluster.Provider {
	to, traits := reference.To, r.Traits(reference.To.GroupKind())
	// Classes, namespaces and owners come in families whose members differ by a suffix.
	if traits.Shared && (traits.Supplied || mayBeUnseen) || to.Kind == "Namespace" || reference.Role == cluster.RoleDependency {
		return nil
	}
	// So do the Services and workloads of one app, of which an unseen chart may bring more.
	inFamily := mayBeUnseen && (to.Kind == "Service" || to.Group != "")
	// And so do Secrets, of which people make some by hand.
	inFamily = inFamily || to.Kind == "Secret" && !r.isAdded(to)
	found := r.candidates(reference, nameKey{byName, stem(to.Name)}, nameKey{byFamily, to.Name})
	return r.unused(slices.DeleteFunc(found, func(p cluster.Provider) bool {
		return p.Incidental || inFamily && !sameRelease(p.Object, reference.From)
	}))
}

// ofChart finds the Services of a release whose chart has the name that a route gives as its backend.
func (r *resolver) ofChart(reference cluster.Reference) []cluster.Provider {
	to := reference.To
	if reference.Role != cluster.RoleBackend {
		return nil
	}
	var found []cluster.Provider
	for _, object := range r.in(to.Namespace).ofChart[to.Name] {
		if object.Is(to.Group, to.Kind) {
			found = append(found, cluster.Provider{ID: cluster.IDOf(object.Ref), Object: object})
		}
	}
	return found
}

// strayValues describes the values that nothing reads, beside a release whose own are missing. Only a
// Kustomization with one release shows for which they are meant.
func (r *resolver) strayValues(reference cluster.Reference, u *unseen) string {
	release, to := reference.From, reference.To
	entry, _ := reference.Holder.Get(release.Manifest)
	isValuesFile := slices.Contains(reference.Holder, any("valuesFrom")) && model.Text(entry, "targetPath") == ""
	if release.Kind != "HelmRelease" || release.Owner == nil || !isValuesFile || u.accountsFor(to.Name) {
		return ""
	}
	key := cmp.Or(model.Text(entry, "valuesKey"), "values.yaml")
	var found []cluster.Provider
	for _, object := range release.Owner.Objects {
		if object.Kind == release.Kind && object != release {
			return ""
		}
		if !object.Is(to.Group, to.Kind) {
			continue
		}
		if _, hasKey := cluster.Data(object.Stored())[key]; hasKey {
			found = append(found, cluster.Provider{ID: cluster.IDOf(object.Ref), Object: object})
		}
	}
	if found = r.unused(found); len(found) == 0 {
		return ""
	}
	return fmt.Sprintf("nothing reads the %s of %s, which is applied with it", key, found[0].Object)
}

// ofOneFamily finds the issuers, stores and the like whose names differ in the last word alone. A repository
// that declares one member of such a family seldom gets another from a chart.
func (r *resolver) ofOneFamily(reference cluster.Reference) []cluster.Provider {
	to, traits := reference.To, r.Traits(reference.To.GroupKind())
	if !traits.Shared || traits.Supplied || to.Group == "" || r.Cluster.Fragment || reference.Role == cluster.RoleDependency {
		return nil
	}
	keys := []nameKey{{byName, stem(to.Name)}, {byFamily, to.Name}}
	// Flux's objects are named after apps and vendors, which share words by chance.
	if !cluster.IsFluxGroup(to.Group) && stem(to.Name) != "" {
		keys = append(keys, nameKey{byFamily, stem(to.Name)})
	}
	found := r.candidates(reference, keys...)
	return slices.DeleteFunc(found, func(p cluster.Provider) bool { return p.Incidental })
}

// stem is a name without its last word, or "" if it has only one.
func stem(name string) string { return name[:max(0, strings.LastIndex(name, "-"))] }

func sameRelease(a, b *model.Object) bool {
	return a.Owner != nil && a.Owner == b.Owner && a.Owner.Release != nil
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
	return slices.ContainsFunc(slices.Concat(r.in(id.Namespace).spelling()[id.Name], r.in("").spelling()[id.Name]), func(object *model.Object) bool {
		if object == provider {
			return false
		}
		if object.Kind == "HelmRelease" {
			owner := r.ownerOf(object)
			return owner != nil && !owner.Rendered && mentions(object.Stored()["spec"], id)
		}
		// What names a claim without being a pod most often backs it up.
		return id.Kind != "PersistentVolumeClaim" && mentions(object.Stored()["spec"], id)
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
	return slices.ContainsFunc(model.TextsWith(value, id.Name), func(found model.Found) bool {
		text, path := model.Text(found.Value), found.Path
		if text != id.Name && !slices.Contains(strings.FieldsFunc(text, endsName), id.Name) {
			return false
		}
		context := strings.ToLower(fmt.Sprint(strings.ReplaceAll(text, id.Name, ""), " ", path[max(0, len(path)-2):]))
		if hint := kindHints[id.Kind]; hint != nil {
			return hint.MatchString(context)
		}
		return strings.Contains(context, strings.ToLower(id.Kind))
	})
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

// subjects lists the bindings that miss an account of their own owner by its namespace or by a slip. Any other
// subject that does not exist does no harm.
func (r *resolver) subjects() []Broken {
	type grant struct {
		account cluster.ID
		role    string
	}
	roleOf := func(binding *model.Object) string { return model.Text(binding.Stored(), "roleRef", "name") }
	var references []cluster.Reference
	granted := map[grant]bool{}
	for _, binding := range slices.Concat(r.OfKind(rbacGroup, "RoleBinding"), r.OfKind(rbacGroup, "ClusterRoleBinding")) {
		for i, subject := range model.List(binding.Stored(), "subjects") {
			to := cluster.ID{Kind: model.Text(subject, "kind"), Namespace: cmp.Or(model.Text(subject, "namespace"), binding.Namespace), Name: model.Text(subject, "name")}
			granted[grant{to, roleOf(binding)}] = true
			if to.Kind == "ServiceAccount" && binding.Owner != nil && r.active(binding) {
				references = append(references, cluster.Reference{
					From: binding, Holder: model.Path{"subjects", i}, Path: model.Path{"subjects", i, "name"}, To: to, Role: roleSubject, Need: model.Wanted,
				})
			}
		}
	}
	var broken []Broken
	for _, reference := range references {
		to, binding, answer := reference.To, reference.From, r.Lookup(reference.To)
		if answer.Presence == cluster.Present || answer.Unsettled || slices.Contains(r.unseenMakers(reference, answer).names, to.Name) {
			continue
		}
		misspelt := r.typos(reference)
		for _, meant := range slices.Concat(r.Namesakes(to.GroupKind(), to.Name), misspelt) {
			if meant.Object == nil || meant.Object.Owner != binding.Owner || !r.used[meant.ID] || granted[grant{meant.ID, roleOf(binding)}] {
				continue
			}
			b, how := r.broken(reference, lacksObject), byTypo
			if meant.ID.Name == to.Name {
				b.Path, how = reference.Holder.With("namespace"), byNamespace
			}
			b.Near = &NearMiss{How: how, Text: meant.ID.String(), Set: settings(reference, meant.ID, how)}
			b.Related = r.place(meant.Object, "gets none of these rights", "metadata", "name")
			broken = append(broken, b)
			break
		}
	}
	return broken
}
