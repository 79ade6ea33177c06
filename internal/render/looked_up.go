package render

import (
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
)

// addLookedUp gives a request the objects that its templates looked up in vain, and that other owners
// apply or have made. It reports whether there are any.
func addLookedUp(in *lookup, out *result, request *helm.Request, missed []model.Ref) (added bool, err error) {
	if in.target() != in.home {
		return false, nil
	}
	isOwn := func(object *model.Object) bool { return object.Owner == out.identity.owner }
	for i, ref := range missed {
		if ref.Name == "" || slices.Contains(missed[:i], ref) {
			continue
		}
		key := cluster.IDOf(ref)
		found, err := in.ask(waitForAll, func(d *draft) []*model.Object {
			return slices.DeleteFunc(slices.Concat(d.find(key), d.makersOf(key)), isOwn)
		})
		switch {
		case err != nil:
			return false, err
		case len(found) == 0:
			continue
		case cluster.IDOf(found[0].Ref) == key:
			out.inherit(found[0])
			if ref.Is("", "Secret") {
				out.owner.Secrets = append(out.owner.Secrets, secret.Data(found[0].Manifest)...)
			}
			request.Existing = append(request.Existing, found[0].Manifest)
		default:
			out.unknown(model.Warning, out.owner.Release.Chart.PickedAt, ref.ID(),
				fmt.Sprintf("%s is made by %s, so %s looks up placeholders in it", ref, found[0], in.object), standInHelp)
			request.Existing = append(request.Existing, helm.WithUnknownData(ref))
		}
		added = true
		if model.IsUnknown(request.Existing[len(request.Existing)-1]) {
			request.ValuesUnknown, out.owner.Release.ValuesUnknown = true, true
		}
	}
	return added, nil
}
