package kyverno

import (
	"slices"
	"strings"

	"github.com/kyverno/kyverno/pkg/utils/kube"

	"github.com/gitlint/gitlint/internal/model"
)

// autogen adds, for each validating rule on pods, the rules that check the templates of their controllers.
func (l *legacy) autogen() error {
	if slices.ContainsFunc(l.rules, (*rule).stopsAutogen) {
		return nil
	}
	forms := []struct {
		prefix, template string
		kinds            []string
	}{
		{"autogen-", "spec.template", []string{"DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"}},
		{"autogen-cronjob-", "spec.jobTemplate.spec.template", []string{"CronJob"}},
	}
	for i, original := range l.rules {
		excludesKinds := slices.ContainsFunc(original.Exclude.filters(), func(f *filter) bool { return len(f.Resources.Kinds) > 0 })
		if !original.Match.hasPods() || excludesKinds && !original.Exclude.hasPods() || strings.HasPrefix(original.Name, "autogen-") {
			continue
		}
		for _, form := range forms {
			kinds := slices.DeleteFunc(slices.Clone(form.kinds), func(kind string) bool {
				return l.Controllers != nil && *l.Controllers != "all" && !slices.Contains(strings.Split(*l.Controllers, ","), kind)
			})
			if len(kinds) == 0 {
				continue
			}
			generated, err := original.forControllers(string(l.spec.Rules[i]), form.template, kinds)
			if err != nil {
				return err
			}
			const longestName = 63
			generated.Name = (form.prefix + original.Name)[:min(len(form.prefix+original.Name), longestName)]
			l.rules = append(l.rules, generated)
		}
	}
	return nil
}

// stopsAutogen is true for a rule that would not mean the same for a controller. It stops the whole policy's.
func (r *rule) stopsAutogen() bool {
	return r.Generate != nil || model.Mentions(r.Mutate, "patchesJson6902") ||
		slices.ContainsFunc(append(r.Match.filters(), r.Exclude.filters()...), func(f *filter) bool {
			wanted := &f.Resources
			return wanted.Name != "" || len(wanted.Names) > 0 || wanted.Selector != nil || wanted.Annotations != nil ||
				len(wanted.Kinds) > 1 && f.hasPods()
		})
}

func (f *filter) hasPods() bool { return kube.ContainsKind(f.Resources.Kinds, "Pod") }

func (c *criteria) hasPods() bool { return slices.ContainsFunc(c.filters(), (*filter).hasPods) }

// forControllers rewrites the rule's source as text, as Kyverno does.
func (r *rule) forControllers(source, template string, kinds []string) (*rule, error) {
	root := "request."
	if r.Validate != nil && r.Validate.CEL != nil {
		root = ""
	}
	for _, object := range []string{root + "object.", root + "oldObject."} {
		source = strings.NewReplacer(object+"spec", object+template+".spec", object+"metadata", object+template+".metadata").Replace(source)
	}
	generated, err := parseRule(source)
	generated.template = model.PathOf(strings.Split(template, ".")...)
	for _, f := range append(generated.Match.filters(), generated.Exclude.filters()...) {
		if f.hasPods() {
			f.Resources.Kinds = nil
			for _, kind := range kinds {
				f.Resources.Kinds = append(f.Resources.Kinds, controllerGroups[kind]+"/v1/"+kind)
			}
		} else if len(f.Resources.Kinds) > 0 { // The original rule answers for other kinds.
			f.Resources.Kinds = []string{"Pod/none"}
		}
	}
	if v := generated.Validate; v != nil {
		if v.Pattern != nil {
			v.Pattern = model.Set(nil, generated.template, v.Pattern)
		}
		for i, pattern := range v.AnyPattern {
			v.AnyPattern[i] = model.Set(nil, generated.template, pattern)
		}
	}
	return generated, err
}

var controllerGroups = map[string]string{
	"DaemonSet": "apps", "Deployment": "apps", "ReplicaSet": "apps", "StatefulSet": "apps", "CronJob": "batch", "Job": "batch",
}
