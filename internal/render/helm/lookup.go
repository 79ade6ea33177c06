package helm

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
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
	if model.Text(stored, "data") == model.UnknownMarker {
		stored["data"] = placeholdersFor(s.job.loaded.chart)
	}
	if ref.Is("", "Secret") {
		data := map[string]any{}
		for key, entry := range cluster.Data(stored) {
			data[key] = base64.StdEncoding.EncodeToString([]byte(entry.Text))
		}
		stored["data"] = data
		delete(stored, "stringData")
	}
	return stored
}

// WithUnknownData is an entry of Request.Existing that has every key which a template names.
func WithUnknownData(ref model.Ref) map[string]any {
	return map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name, "namespace": ref.Namespace}, "data": model.UnknownMarker}
}

var dataKey = regexp.MustCompile(`(?:\.data|"data"\)?)(?:\.| +")([\w.-]+)`)

func placeholdersFor(c *chart.Chart) map[string]any {
	data := map[string]any{}
	for _, template := range c.Templates {
		for _, match := range dataKey.FindAllSubmatch(template.Data, -1) {
			data[string(match[1])] = model.UnknownMarker
		}
	}
	for _, subchart := range c.Dependencies() {
		maps.Copy(data, placeholdersFor(subchart))
	}
	return data
}

// wouldFind reports whether a lookup that found nothing would find one of the objects.
func (s *standIns) wouldFind(objects []Object) bool {
	return slices.ContainsFunc(s.missed, func(query lookupQuery) bool {
		return slices.ContainsFunc(objects, func(object Object) bool { return query.matches(object.Body, s.job.Namespace) })
	})
}
