package secret

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Sealed is a rendered cluster as commands get it. What a command prints of it comes from Masked.
type Sealed struct {
	// Name is the cluster's, which holds no value.
	Name    string
	cluster *model.Cluster
}

// Seal keeps a cluster from being printed by mistake.
func Seal(cluster *model.Cluster) Sealed { return Sealed{cluster.Name, cluster} }

// Unmasked gives the cluster with its Secrets' values. A test lists the files that may call it.
func (s Sealed) Unmasked() *model.Cluster { return s.cluster }

// Masked gives a copy of the cluster that is safe to print. It has only the fields that are copied here, so a
// new field of the model stays empty until somebody has decided how to mask it.
func (s Sealed) Masked() (*model.Cluster, error) {
	from := s.cluster
	c := copier{masks: Of(from), objects: map[*model.Object]*model.Object{}, owners: map[*model.Owner]*model.Owner{}}
	shown := &model.Cluster{
		Name: s.Name, Path: from.Path, Remote: from.Remote, Fragment: from.Fragment, Kube: from.Kube, Flux: from.Flux,
		CRDCount: from.CRDCount, Tables: from.Tables, Live: from.Live,
		Objects: c.all(from.Objects), Externals: c.all(from.Externals),
	}
	for _, owner := range from.Owners {
		copied := c.owner(owner)
		copied.Objects, shown.Owners = c.all(owner.Objects), append(shown.Owners, copied)
	}
	return shown, c.err
}

// copier makes the masked copies of a cluster's objects and owners, which point at each other as the originals do.
type copier struct {
	masks   *Masks
	objects map[*model.Object]*model.Object
	owners  map[*model.Owner]*model.Owner
	err     error
}

func (c *copier) all(objects []*model.Object) []*model.Object {
	copies := make([]*model.Object, len(objects))
	for i, object := range objects {
		copies[i] = c.object(object)
	}
	return copies
}

func (c *copier) object(o *model.Object) *model.Object {
	if o == nil || c.objects[o] != nil {
		return c.objects[o]
	}
	mask, manifest := c.masks.In(o), o.Stored()
	shown := &model.Object{
		Ref: mask.Ref(o.Ref), StableName: mask.Hide(o.StableName), SchemaDigest: o.SchemaDigest, Schemas: o.Schemas,
		Hook: o.Hook, Template: o.Template, Phase: o.Phase, FromCRDFolder: o.FromCRDFolder, File: o.File, Encrypted: o.Encrypted,
	}
	shown.Key = shown.ID() + strings.TrimPrefix(o.Key, o.ID())
	if len(Flowed(o.Owner)) > 0 { // A value may have reached a CRD's schemas.
		var err error
		if manifest, err = o.WholeStored(); err != nil {
			c.err = err
		}
		shown.SchemaDigest, shown.Schemas = "", nil
	}
	c.objects[o] = shown
	shown.Manifest, shown.Owner = mask.Manifest(manifest, nil, ""), c.owner(o.Owner)
	return shown
}

func (c *copier) owner(o *model.Owner) *model.Owner {
	if o == nil || c.owners[o] != nil {
		return c.owners[o]
	}
	mask := c.masks.In(o.Object)
	shown := &model.Owner{Ref: mask.Ref(o.Ref), Synthetic: o.Synthetic, Rendered: o.Rendered, Suspended: o.Suspended, Files: o.Files}
	c.owners[o] = shown
	shown.Object, shown.Source = c.object(o.Object), c.object(o.Source)
	for _, needed := range o.DependsOn {
		needed = model.Dependency{Ref: mask.Ref(needed.Ref), Path: needed.Path, Found: c.owner(needed.Found)}
		shown.DependsOn = append(shown.DependsOn, needed)
	}
	if r := o.Release; r != nil {
		chart := model.Chart{Name: mask.Hide(r.Chart.Name), Version: mask.Hide(r.Chart.Version), Wanted: mask.Hide(r.Chart.Wanted)}
		shown.Release = &model.Release{
			Name: mask.Hide(r.Name), Namespace: mask.Hide(r.Namespace), StorageNamespace: mask.Hide(r.StorageNamespace), Chart: chart,
			Values: c.masks.About(o.Object).Manifest(r.Values, nil, ""), ValuesUnknown: r.ValuesUnknown, RecordBytes: r.RecordBytes,
		}
	}
	return shown
}

// Manifest hides the data of each Secret in a manifest, and the mask's values anywhere. Where the manifest differs
// from other only in what is hidden, mark follows the masked text. The result shares what it has not changed.
func (m Mask) Manifest(manifest, other map[string]any, mark string) map[string]any {
	hidden, _ := m.value(manifest, other, onlyStringData, mark)
	return model.Map(hidden)
}

func (m Mask) value(value, other any, e exposure, mark string) (_ any, changed bool) {
	switch v := value.(type) {
	case nil:
		return nil, false
	case map[string]any:
		return m.fields(v, other, e.of(v), mark)
	case []any:
		items := v
		for i, item := range v {
			counterpart, _ := model.Path{i}.Get(other)
			if hidden, differs := m.value(item, counterpart, e, mark); differs {
				if !changed {
					items, changed = slices.Clone(v), true
				}
				items[i] = hidden
			}
		}
		return items, changed
	}
	hidden, changed := m.leaf(value, e)
	if !changed {
		return value, false
	}
	if other != nil && !reflect.DeepEqual(value, other) {
		if otherHidden, _ := m.leaf(other, e); otherHidden == hidden {
			hidden += mark
		}
	}
	return hidden, true
}

func (m Mask) fields(fields map[string]any, other any, e exposure, mark string) (map[string]any, bool) {
	changes, hiddenKeys := map[string]any{}, map[string]string{}
	isValue := e.valueKeys(fields)
	for key, field := range fields {
		below := e.below(key, field)
		if text, isText := field.(string); isText && below != everything && (key == "apiVersion" || key == "kind") {
			if hidden := m.hideType(text); hidden != text {
				changes[key] = hidden
			}
		} else if hidden, differs := m.value(field, model.Field(other, key), below, mark); differs {
			changes[key] = hidden
		}
		if isValue[key] {
			hiddenKeys[key] = Masked
		} else if hidden := m.Hide(key); hidden != key && !areOwnWords(key) {
			hiddenKeys[key] = hidden
		}
	}
	if len(changes)+len(hiddenKeys) == 0 {
		return fields, false
	}
	shown, counts := maps.Clone(fields), map[string]int{}
	maps.Copy(shown, changes)
	for _, key := range slices.Sorted(maps.Keys(hiddenKeys)) {
		shown[numbered(hiddenKeys[key], counts)] = shown[key]
		delete(shown, key)
	}
	return shown, true
}

// numbered keeps names apart that are masked alike.
func numbered(name string, counts map[string]int) string {
	if counts[name]++; counts[name] > 1 {
		return fmt.Sprintf("%s#%d", name, counts[name])
	}
	return name
}

func (m Mask) leaf(value any, e exposure) (hidden string, changed bool) {
	if e == everything {
		return Masked, true
	}
	if len(m) == 0 {
		return "", false
	}
	text := fmt.Sprint(value)
	hidden = m.Hide(text)
	return hidden, hidden != text
}

// HideNames masks the names of remote clusters, which spell the namespace and the name of a kubeconfig's Secret.
func HideNames(clusters []*model.Cluster) {
	names, counts := map[*model.Cluster]string{}, map[string]int{}
	for _, c := range clusters { // A hub comes before the clusters that it reaches.
		names[c] = c.Name
		if c.Hub == nil {
			continue
		}
		hidden := strings.TrimPrefix(c.Name, names[c.Hub])
		for _, owner := range c.Owners {
			if model.Map(owner.Object.Manifest, "spec", "kubeConfig") != nil {
				hidden = Flowed(owner.Object.Owner).Hide(hidden)
			}
		}
		c.Name = numbered(c.Hub.Name+hidden, counts)
	}
}
