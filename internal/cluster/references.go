package cluster

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/model"
)

// The roles of a reference. Most have none.
const (
	// RolePod is what a pod needs in order to start.
	RolePod        = "pod"
	RoleBackend    = "backend"
	RoleParent     = "parent"
	RoleHealth     = "health"
	RoleDependency = "dependency"
	// RoleClaim is the class of a claim, which needs it only until it is bound.
	RoleClaim      = "claim"
	RoleDecryption = "decryption"
	// RoleBackup copies its target, which is no use of it.
	RoleBackup = "backup"
	// RoleUnmounted is the source of a volume that no container mounts. The pod starts without it.
	RoleUnmounted = "unmounted"
	// RoleValues is a key in the values of an unrendered release, which the chart may not read.
	RoleValues = "values"
)

// Reference is a field by which one object names another.
type Reference struct {
	From *model.Object
	// Path leads to the name. Holder leads to the mapping that can also hold kind and namespace, if there is one.
	Path, Holder model.Path
	To           ID
	// Kinds are all that the field could name.
	Kinds []schema.GroupKind
	// NamesNamespace is true where the field could name another namespace.
	NamesNamespace bool
	Need           model.Need
	Role           string
	// Parts are the keys or ports that the target must have.
	Parts []Part
}

// The sorts of part.
const (
	PartKey     = "key"
	PartSubPath = "subPath"
	PartPort    = "port"
	// PartItem is a subPath of a volume whose items name its files.
	PartItem = "item"
)

// Part is a key or a port that a reference names.
type Part struct {
	Sort, Name string
	Path       model.Path
	// Among lists the files that a PartItem can name.
	Among []string
}

// References lists what an object names: through its pods, and through the fields of the tables.
func (x *Index) References(object *model.Object) []Reference {
	var references []Reference
	for _, pod := range x.PodTemplates(object) {
		references = append(references, x.PodReferences(object, pod.Path.With("spec"))...)
	}
	rows, listed := rowsFor(x.tables().references, object)
	if !listed && object.Namespace != "" && x.HasUnknownOperator(object) && !describesOtherObjects(object.Group()) {
		rows = x.tables().references[customFields]
	}
	inPods := references
	for _, reference := range x.referencesBy(rows, x.tables().readerOf(object), x.homeOf(object)) {
		if !slices.ContainsFunc(inPods, func(other Reference) bool { return slices.Equal(other.Path, reference.Path) }) {
			references = append(references, reference)
		}
	}
	return references
}

// ValuesReferences lists what a release's own values name by the keys that charts commonly have for that.
func (x *Index) ValuesReferences(release *model.Owner) []Reference {
	rows := x.tables().references[valuesFields]
	references := x.referencesBy(rows, x.tables().readerOf(release.Object), TargetNamespace(release))
	return slices.DeleteFunc(references, func(reference Reference) bool {
		for end := range reference.Path {
			if above, _ := reference.Path[:end].Get(release.Object.Manifest); model.Field(above, "enabled") == false {
				return true
			}
		}
		return false
	})
}

// homeOf is where an object's references lead unless they say otherwise. A cluster-scoped object's
// controller looks in a namespace of its own choice.
func (x *Index) homeOf(object *model.Object) string {
	return cmp.Or(x.Canonical(IDOf(object.Ref)).Namespace, Any)
}

func (x *Index) referencesBy(rows []model.ReferenceField, top rowReader, home string) []Reference {
	var references []Reference
	var keys []string
	allKeys := func() []string {
		if keys == nil {
			keys = appendKeys(make([]string, 0, 64), top.object.Stored())
		}
		return keys
	}
	for _, row := range rows {
		if !parseSteps(row.At).mayLeadAnywhere(allKeys) {
			continue
		}
		for _, found := range top.fields(row.At) {
			if reference, isOne := top.at(found).reference(row, home); isOne {
				reference.To = x.Canonical(reference.To)
				references = append(references, reference)
			}
		}
	}
	return references
}

func (r rowReader) reference(row model.ReferenceField, home string) (Reference, bool) {
	reference := Reference{From: r.object, Need: row.Need, Role: row.Role}
	reference.NamesNamespace = row.Namespace != "" || row.Format != ""
	name := r.item
	if holder := model.Map(r.item.value); holder != nil {
		names := r.fields(cmp.Or(row.Name, ".name"))
		if len(names) == 0 {
			return reference, false
		}
		name, reference.Holder = names[0], r.item.path
		reference.Parts = slices.Concat(r.parts(PartKey, cmp.Or(row.Key, ".key")), r.parts(PartPort, row.Port))
		if holder["optional"] == true {
			reference.Need = model.Optional
		}
	}
	for _, kind := range row.To {
		if kind != Any {
			reference.Kinds = append(reference.Kinds, schema.ParseGroupKind(kind))
		}
	}
	kind, isNamed := namedKind(model.Map(r.item.value), reference.Kinds, slices.Contains(row.To, Any))
	reference.Path, reference.To = name.path, idIn(kind, cmp.Or(r.first(row.Namespace), home), scalar(name.value))
	isOne := isNamed && r.allows(row.Conditions) && reference.readFormat(row.Format) && reference.To.Name != ""
	return reference, isOne
}

func (r rowReader) parts(sort, alternatives string) []Part {
	var parts []Part
	for expression := range strings.SplitSeq(alternatives, "|") {
		if expression == "" {
			continue
		}
		for _, found := range r.fields(expression) {
			if name := scalar(found.value); name != "" {
				parts = append(parts, Part{Sort: sort, Name: name, Path: found.path})
			}
		}
	}
	return parts
}

// namedKind reads a reference's kind and group, over the field's default. A kind that the field does not
// list belongs to an extension of which nothing is known, unless the field is open to any.
func namedKind(holder map[string]any, kinds []schema.GroupKind, open bool) (schema.GroupKind, bool) {
	group := cmp.Or(model.Text(holder, "group"), model.Text(holder, "apiGroup"))
	named, hasGroup := schema.GroupKind{Kind: model.Text(holder, "kind"), Group: group}, group != ""
	if group == "core" { // Traefik and others take that for the group without a name.
		named.Group = ""
	}
	if version := model.Text(holder, "apiVersion"); version != "" {
		named.Group, hasGroup = model.Ref{APIVersion: version}.Group(), true
	}
	for _, kind := range kinds {
		if (named.Kind == "" || named.Kind == kind.Kind) && (!hasGroup || named.Group == kind.Group) {
			return kind, true
		}
	}
	return named, open && hasGroup && named.Kind != "" && Settled(named.String())
}

// servicePort is "namespace/name:port", which options such as ":PROXY" may follow.
var servicePort = regexp.MustCompile(`^([a-z0-9-]+)/([a-z0-9-]+):([a-z0-9-]+)(:|$)`)

// readFormat splits a name that holds its namespace or port. It is false for a host outside the cluster,
// and for a text of another form.
func (r *Reference) readFormat(format string) bool {
	id := &r.To
	switch format {
	case "namespace/name:port":
		match := servicePort.FindStringSubmatch(id.Name)
		if match == nil {
			return false
		}
		id.Namespace, id.Name, r.Parts = match[1], match[2], []Part{{Sort: PartPort, Name: match[3], Path: r.Path}}
	case "namespace/name":
		if namespace, name, found := strings.Cut(id.Name, "/"); found {
			id.Namespace, id.Name = cmp.Or(strings.Trim(namespace, "."), id.Namespace), name
			return true
		}
		return !strings.Contains(id.Name, ".")
	case "host":
		labels := strings.Split(id.Name, ".")
		if len(labels) > 2 && labels[2] == "svc" {
			id.Namespace, id.Name = labels[1], labels[0]
			return true
		}
		return len(labels) == 1
	}
	return true
}

// The tables list the fields of a pod, of values and of unknown custom resources under these kinds,
// which no API has.
var (
	podFields       = schema.GroupKind{Kind: "PodSpec"}
	containerFields = schema.GroupKind{Kind: "Container"}
	volumeFields    = schema.GroupKind{Kind: "Volume"}
	valuesFields    = schema.GroupKind{Kind: "Values"}
	customFields    = schema.GroupKind{Kind: "CustomResource"}
)

// PodReferences lists what the pod spec at a path of an object names.
func (x *Index) PodReferences(object *model.Object, path model.Path) []Reference {
	spec, _ := path.Get(object.Stored())
	pod := PodTemplate{Path: path[:len(path)-1], Spec: model.Map(spec)}
	read := func(rows schema.GroupKind, at model.Path, value any) []Reference {
		found := x.referencesBy(x.tables().references[rows], x.tables().readerOf(object).at(field{at, value}), x.homeOf(object))
		for i := range found {
			found[i].Role = RolePod
		}
		return found
	}
	references := read(podFields, path, spec)
	mounts := map[string][]field{}
	for at, container := range pod.containers {
		references = append(references, read(containerFields, at, container)...)
		for i, mount := range model.List(container, "volumeMounts") {
			volume := model.Text(mount, "name")
			mounts[volume] = append(mounts[volume], field{at.With("volumeMounts", i), mount})
		}
	}
	for i, volume := range model.List(spec, "volumes") {
		mounted := mounts[model.Text(volume, "name")]
		for _, reference := range read(volumeFields, path.With("volumes", i), volume) {
			// The kubelet leaves out a volume that nothing mounts, but the scheduler still wants its claim.
			if mounted == nil && reference.To.Kind != "PersistentVolumeClaim" && reference.Need != model.Optional {
				reference.Need, reference.Role = model.Optional, RoleUnmounted
			}
			if model.Map(volume, "secret") != nil || model.Map(volume, "configMap") != nil {
				items := slices.Concat(model.List(volume, "secret", "items"), model.List(volume, "configMap", "items"))
				reference.Parts = append(reference.Parts, subPaths(mounted, items)...)
			}
			references = append(references, reference)
		}
	}
	return references
}

func subPaths(mounts []field, items []any) []Part {
	sort, files := PartSubPath, []string(nil)
	for _, item := range items {
		sort, files = PartItem, append(files, path.Clean(model.Text(item, "path")))
	}
	var parts []Part
	for _, mount := range mounts {
		name := path.Clean(model.Text(mount.value, "subPath"))
		mayHold := func(file string) bool { return strings.HasPrefix(file, name+"/") || !Settled(file) }
		if name != "." && !slices.ContainsFunc(files, mayHold) {
			parts = append(parts, Part{Sort: sort, Name: name, Path: mount.path.With("subPath"), Among: files})
		}
	}
	return parts
}
