package kyverno

import (
	"cmp"
	"encoding/json"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/model"
)

type generation struct {
	product
	Foreach []struct {
		product
		loop
	}
}

type product struct {
	APIVersion, Kind, Name, Namespace string
	Data, Clone                       map[string]any
}

// generate leaves out what it cannot work out. The table of makers still lets references to that resolve.
func (l *legacy) generate(rule *rule, r *engine.Request) (all []engine.Generated) {
	s := l.scopeOf(rule, r)
	if holds, _, _ := s.holds(rule.Preconditions); !holds || len(r.Unseen(rule.reads)) > 0 {
		return nil
	}
	all = rule.Generate.fill(s)
	for _, each := range rule.Generate.Foreach {
		scopes, _ := each.iterate(s)
		for _, inner := range scopes {
			all = append(all, each.fill(inner)...)
		}
	}
	return all
}

func (p *product) fill(s *scope) []engine.Generated {
	manifest := model.Set(p.Data, model.PathOf("apiVersion"), cmp.Or(p.APIVersion, "v1"))
	manifest = model.Set(manifest, model.PathOf("kind"), p.Kind)
	manifest = model.Set(manifest, model.PathOf("metadata", "name"), p.Name)
	manifest = model.Set(manifest, model.PathOf("metadata", "namespace"), cmp.Or(p.Namespace, s.policy.Namespace))
	filled, err := s.fill([]any{manifest, p.Clone})
	mayCopySecret := s.request.Header.Kind.Kind == "Secret" && model.Mentions(p.Data, "{{")
	if err != nil || p.Kind == "" || p.Name == "" || mayCopySecret {
		return nil
	}
	var generated engine.Generated
	if generated.JSON, err = json.Marshal(model.List(filled)[0]); err != nil {
		return nil
	}
	if source := model.List(filled)[1]; len(p.Clone) > 0 {
		generated.CloneOf = &engine.Lookup{
			APIVersion: model.Text(manifest, "apiVersion"), Kind: p.Kind,
			Namespace: model.Text(source, "namespace"), Name: model.Text(source, "name"),
		}
	}
	return []engine.Generated{generated}
}
