package references

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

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
		misspelt := r.candidates(reference, func(name string) bool { return model.IsTypo(to.Name, name) })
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
