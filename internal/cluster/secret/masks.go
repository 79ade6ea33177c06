package secret

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
)

// Masks knows where the values of a cluster's Secrets may turn up. Most are ordinary words, such as a
// user's name, so a value is masked only where it has flowed. A credential is masked everywhere.
// Masks is for one goroutine, and does no work until it is asked.
type Masks struct {
	clusters []*model.Cluster
	// owners has each revision's owner of an ID.
	owners map[string][]*model.Owner

	byOwner  map[string]Mask
	byObject map[*model.Object]Mask
	// secrets lists the values of all Secrets.
	secrets                                       func() []entry
	credentials, externals, all, most, registries func() Mask
}

// entry is a value of a Secret. key is empty for a value that stands where a key belongs.
type entry struct{ key, text string }

// Of takes a cluster's revisions, since a value may be secret in only one of them. Any may be nil.
func Of(revisions ...*model.Cluster) *Masks {
	m := &Masks{owners: map[string][]*model.Owner{}, byOwner: map[string]Mask{}, byObject: map[*model.Object]Mask{}}
	for _, c := range revisions {
		for ; c != nil; c = c.Hub {
			m.clusters = append(m.clusters, c)
			for _, owner := range c.Owners {
				m.owners[owner.ID()] = append(m.owners[owner.ID()], owner)
			}
		}
	}
	m.secrets = sync.OnceValue(m.findSecrets)
	m.credentials = sync.OnceValue(func() Mask {
		var values []string
		for _, e := range m.secrets() {
			if e.isCredential() {
				values = append(values, e.text)
			}
		}
		const growth = 40 // Each value has many spellings.
		values = model.Sorted(values)
		size := growth * len(strings.Join(values, ""))
		return credentialMasks.Get(cache.KeyOf(values...), size, func() Mask { return New(values...) })
	})
	m.externals = sync.OnceValue(func() Mask {
		var values []string
		for _, c := range m.clusters {
			for _, object := range c.Externals {
				values = append(values, Data(object.Manifest)...)
			}
		}
		return New(slices.DeleteFunc(values, isShortWord)...)
	})
	m.all = sync.OnceValue(func() Mask { return New(m.values()...) })
	m.registries = sync.OnceValue(func() Mask { return New(registriesIn(m.values())...) })
	m.most = sync.OnceValue(func() Mask { return New(slices.DeleteFunc(m.values(), isShortWord)...) })
	return m
}

var credentialMasks = cache.NewShared[Mask](8 << 20)

// Prepare finds the credentials ahead of the first question. It may run beside the goroutine that asks.
func (m *Masks) Prepare() { m.credentials() }

// isSecret reports whether an object may be meant as a Secret, whatever slips its layout has.
func isSecret(object *model.Object) bool {
	e := exposureOf(object.Manifest)
	return e == anyField || e == anyData
}

func (m *Masks) findSecrets() []entry {
	var entries []entry
	seen := map[*model.Object]bool{}
	for _, c := range m.clusters {
		objects := slices.Concat(c.Objects, c.Externals)
		for _, owner := range c.Owners { // PATHs narrow a cluster's objects, but not its owners'.
			objects = append(objects, owner.Objects...)
		}
		for _, object := range objects {
			if !seen[object] && isSecret(object) {
				onlyStringData.visit("", object.Manifest, func(key, text string) { entries = append(entries, entry{key, text}) })
			}
			seen[object] = true
		}
	}
	return entries
}

func (m *Masks) values() []string {
	var values []string
	for _, e := range m.secrets() {
		values = append(values, e.text)
	}
	for _, owners := range m.owners {
		for _, owner := range owners {
			values = append(values, withoutIdentity(owner.Secrets, owner.Object)...)
		}
	}
	return values
}

// registryInImage finds the host in a value such as registry.example.com/team.
var registryInImage = regexp.MustCompile(`^([\w-]+[.:][\w.:-]+)/`)

// registriesIn lists the registry of each value that begins with one, since a note names that host alone.
func registriesIn(values []string) []string {
	var hosts []string
	for _, value := range values {
		for _, text := range []string{value, decoded(value)} {
			if match := registryInImage.FindStringSubmatch(text); match != nil {
				hosts = append(hosts, match[1])
			}
		}
	}
	return hosts
}

var (
	credentialKey = regexp.MustCompile(credentialName + `$`)
	// generated is one word with small letters, capitals and digits.
	generated = regexp.MustCompile(`^[\w+/=-]{12,}\n?$`)
)

func (e entry) isCredential() bool {
	has := func(letters string) bool { return strings.ContainsAny(e.text, letters) }
	switch {
	case e.key == "":
		return true
	// A chart's stock password is often its own name.
	case len(e.text) < long || isLowerCaseWord(e.text) || model.IsUnknown(decoded(e.text)):
		return false
	case isLowerCaseWord(decoded(e.text)) || !has(" \n") && areOwnWords(e.text):
		return false
	}
	isMixed := has("0123456789") && has(capitals) && has(strings.ToLower(capitals))
	return credentialKey.MatchString(e.key) ||
		decoded(e.text) == "" && isMixed && generated.MatchString(e.text)
}

// Credentials lists the texts in a release's values that would be masked everywhere if its chart put them in a Secret.
func Credentials(values map[string]any) []string {
	var texts []string
	model.WalkLeaves(values, func(path model.Path, leaf any) {
		key, _ := path[len(path)-1].(string)
		// existingSecret and its like hold the name of one.
		if e := (entry{cmp.Or(key, "item"), model.Text(leaf)}); e.isCredential() && !strings.HasPrefix(key, "existing") {
			texts = append(texts, e.text)
		}
	})
	return texts
}

const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

func isLowerCaseWord(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz\n") == ""
}

func isShortWord(text string) bool { return len(text) < long && isLowerCaseWord(text) }

// withoutIdentity drops what Git spells as the object's name or namespace, which a mask would only give away.
func withoutIdentity(values []string, object *model.Object) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return len(object.Variables) == 0 && (value == object.Name || value == object.Namespace)
	})
}

// flowedInto masks the values that reached an owner, in any revision.
func (m *Masks) flowedInto(id string) Mask {
	mask, known := m.byOwner[id]
	if !known {
		var values []string
		for _, owner := range m.owners[id] {
			values = append(values, withoutIdentity(owner.Secrets, owner.Object)...)
		}
		mask = New(values...)
		if strings.HasPrefix(id, "HelmRelease/") { // A chart can look up any of the config's externals.
			mask = append(mask, m.externals()...)
		}
		m.byOwner[id] = mask
	}
	return mask
}

// heldBy masks the Secrets that lie in an object, and the values that it hands to the Secrets that it renders.
func (m *Masks) heldBy(object *model.Object) Mask {
	mask, known := m.byObject[object]
	if known {
		return mask
	}
	values := append(Data(object.Manifest), m.writtenByMutators(object)...)
	for _, owner := range m.owners[object.ID()] {
		for _, made := range owner.Objects {
			// A Kustomization hands on only variables.
			if isSecret(made) && (owner.Kind != "Kustomization" || len(made.Variables) > 0) {
				values = append(values, slices.DeleteFunc(Data(made.Manifest), func(value string) bool {
					return len(value) < long || isLowerCaseWord(value) || strings.Contains(strings.TrimSpace(value), "\n")
				})...)
			}
		}
	}
	mask = New(withoutIdentity(values, object)...)
	m.byObject[object] = mask
	return mask
}

// writtenByMutators lists the values that admission puts into an object. A mutator can have them from anywhere.
func (m *Masks) writtenByMutators(object *model.Object) (values []string) {
	if object.Mutated == nil {
		return nil
	}
	for _, path := range model.Differences(object.Manifest, object.Mutated) {
		written, _ := path.Get(object.Mutated)
		values = append(values, m.all().Found(fmt.Sprint(path.Last(), " ", written))...)
	}
	return values
}

// In masks what the manifests of the objects may hold, apart from a Secret's own data. Any may be nil.
func (m *Masks) In(objects ...*model.Object) Mask {
	mask := slices.Clone(m.credentials())
	for _, object := range objects {
		if object != nil && object.Owner != nil {
			mask = append(mask, m.flowedInto(object.Owner.ID())...)
		}
		if object != nil && !isSecret(object) {
			mask = append(mask, m.heldBy(object)...)
		}
	}
	return model.Distinct(mask)
}

// About masks what a message about the objects may quote: also a Secret's data, and an owner's inputs.
func (m *Masks) About(objects ...*model.Object) Mask {
	mask := m.In(objects...)
	for _, object := range objects {
		if object != nil {
			mask = append(append(mask, m.heldBy(object)...), m.flowedInto(object.ID())...)
		}
	}
	return model.Distinct(mask)
}

// All masks every value, for text from a policy, which can quote anything. Without short, it spares
// the values that are more likely ordinary words.
func (m *Masks) All(short bool) Mask {
	if short {
		return m.all()
	}
	return m.most()
}

// flowed keeps the Mask for each list of Owner.Secrets that is still in use.
var flowed once.BySlice[string, Mask]

// Flowed masks the values that flow into an owner's objects. It is cheap to call for each of them.
func Flowed(owner *model.Owner) Mask {
	if owner == nil || len(owner.Secrets) == 0 {
		return nil
	}
	return flowed.Get(owner.Secrets, func() Mask { return New(owner.Secrets...) })
}
