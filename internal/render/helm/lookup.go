package helm

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/gitlint/gitlint/internal/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// lookupQuery is a call of lookup. An empty name asks for a list.
type lookupQuery struct {
	model.Ref
	file string
}

func (q lookupQuery) matches(fields map[string]any, defaultNamespace string) bool {
	ref := model.RefOf(fields)
	clusterScoped, _ := kube.Scope(ref.Group(), ref.Kind)
	return ref.Is(q.Group(), q.Kind) && (q.Name == "" || q.Name == ref.Name) &&
		(q.Namespace == "" || clusterScoped || q.Namespace == cmp.Or(ref.Namespace, defaultNamespace))
}

// lookup finds the cluster's externals and, on an upgrade, what the install made.
func (s *standIns) lookup(apiVersion, kind, namespace, name string) map[string]any {
	query := lookupQuery{model.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}, s.file}
	candidates := slices.Clone(s.job.Existing)
	for _, object := range s.installed {
		if object.Hook == nil || !slices.Contains(object.Hook.DeletePolicies, "hook-succeeded") {
			candidates = append(candidates, object.Body)
		}
	}
	var found []any
	for _, fields := range candidates {
		if query.matches(fields, s.job.Namespace) {
			found = append(found, s.asStored(fields))
		}
	}
	switch {
	case len(found) == 0:
		s.missed = append(s.missed, query)
		return map[string]any{}
	case name == "":
		return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "items": found}
	}
	return model.Map(found[0])
}

func (s *standIns) asStored(fields map[string]any) map[string]any {
	stored, ref := model.Clone(fields), model.RefOf(fields)
	if clusterScoped, _ := kube.Scope(ref.Group(), ref.Kind); !clusterScoped && ref.Namespace == "" {
		stored = model.Set(stored, model.PathOf("metadata", "namespace"), s.job.Namespace)
	}
	if ref.Is("", "Secret") {
		data := map[string]any{}
		for key, entry := range manifest.Data(stored) {
			data[key] = base64.StdEncoding.EncodeToString([]byte(entry.Text))
		}
		stored["data"] = data
		delete(stored, "stringData")
	}
	return stored
}

// wouldFind reports whether a lookup that found nothing would find one of the objects.
func (s *standIns) wouldFind(objects []Object) bool {
	return slices.ContainsFunc(s.missed, func(query lookupQuery) bool {
		return slices.ContainsFunc(objects, func(object Object) bool { return query.matches(object.Body, s.job.Namespace) })
	})
}
