package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Masks knows where the values of a cluster's Secrets may turn up. Most are ordinary words, such as a
// user's name, so a value is masked only where it has flowed. A credential is masked everywhere.
// Masks is for one goroutine.
type Masks struct {
	secrets []*model.Object
	// flowed has the values that reached each owner, by its ID.
	flowed      map[string][]string
	owners      map[string]Mask
	credentials func() Mask
}

// Of takes a cluster's revisions, since a value may be secret in only one of them. Any may be nil.
func Of(revisions ...*model.Cluster) *Masks {
	m := &Masks{flowed: map[string][]string{}, owners: map[string]Mask{}}
	for _, c := range revisions {
		for ; c != nil; c = c.Hub {
			for _, owner := range c.Owners {
				m.flowed[owner.ID()] = append(m.flowed[owner.ID()], withoutIdentity(owner.Secrets, owner.Object)...)
			}
			m.secrets = append(m.secrets, slices.DeleteFunc(slices.Concat(c.Objects, c.Externals), func(o *model.Object) bool { return !o.Is("", "Secret") })...)
		}
	}
	m.credentials = sync.OnceValue(m.findCredentials)
	return m
}

// withoutIdentity drops what Git spells as the object's name or namespace, which a mask would only give away.
func withoutIdentity(values []string, object *model.Object) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return len(object.Variables) == 0 && (value == object.Name || value == object.Namespace)
	})
}

var credentialKey = regexp.MustCompile(credentialName + `$`)

func (m *Masks) findCredentials() Mask {
	var values []string
	for _, object := range m.secrets {
		for key, entry := range cluster.Data(object.Manifest) {
			// A chart's stock password is often its own name.
			isWord := strings.Trim(entry.Text, "abcdefghijklmnopqrstuvwxyz\n") == ""
			if credentialKey.MatchString(key) && len(entry.Text) >= long && !isWord {
				values = append(values, entry.Text)
			}
		}
	}
	return New(values...)
}

func (m *Masks) ofOwner(id string) Mask {
	if _, known := m.owners[id]; !known {
		m.owners[id] = New(m.flowed[id]...)
	}
	return m.owners[id]
}

// In masks what the manifests of the objects may hold, apart from a Secret's own data. Any may be nil.
func (m *Masks) In(objects ...*model.Object) Mask {
	mask := slices.Clone(m.credentials())
	var values, owners []string
	for i, object := range objects {
		if object == nil || slices.Contains(objects[:i], object) {
			continue
		}
		if object.Owner != nil && !slices.Contains(owners, object.Owner.ID()) {
			owners, mask = append(owners, object.Owner.ID()), append(mask, m.ofOwner(object.Owner.ID())...)
		}
		for _, field := range object.Manifest {
			values = append(values, withoutIdentity(embedded(field), object)...)
		}
	}
	return append(mask, New(values...)...)
}

// About masks what a message about the objects may quote: also a Secret's data, and an owner's inputs.
func (m *Masks) About(objects ...*model.Object) Mask {
	mask := m.In(objects...)
	for _, object := range objects {
		switch {
		case object == nil:
		case object.Is("", "Secret"):
			mask = append(mask, New(withoutIdentity(Data(object.Manifest), object)...)...)
		default:
			mask = append(mask, m.ofOwner(object.ID())...)
		}
	}
	return mask
}

// All masks every value, for text from a policy, which can quote anything. Without short, it spares
// the values that are more likely ordinary words.
func (m *Masks) All(short bool) Mask {
	var values []string
	for _, object := range m.secrets {
		values = append(values, Data(object.Manifest)...)
	}
	for _, flowed := range m.flowed {
		values = append(values, flowed...)
	}
	return New(slices.DeleteFunc(values, func(value string) bool { return !short && len(value) < long })...)
}
