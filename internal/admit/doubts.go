package admit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// oldestEmulated is as far back as Kubernetes' feature gates reproduce a version.
const oldestEmulated = kube.NewestMinor - 3

// methodOf says how an owner applies its objects: to a running cluster and, where that differs, to a new one.
func (c *check) methodOf(owner *model.Owner) model.ApplyMethod {
	if owner == nil || owner.Release == nil {
		return model.ByFlux
	}
	install := cluster.InstallMethod(c.Head.Flux, owner)
	_, next := c.upgrades.UpgradeMethods(owner)
	switch {
	case install == model.HelmClientSide:
		return next
	case next == model.HelmServerSide || c.newReleases()[owner]:
		return model.HelmServerSide
	}
	return model.HelmEither
}

const inExternals = "under `externals` in .gitlint.yaml"

func assume(kind model.AssumptionKind, format string, args ...any) []model.Assumption {
	return []model.Assumption{{Kind: kind, Text: fmt.Sprintf(format, args...)}}
}

var assumesServerSide = assume(model.AssumesApplyMethod, "Helm applies the release on the server's side, as it does one "+
	"installed by Flux 2.8 or later; `upgrade.serverSideApply: disabled` avoids that")

// findNewReleases lists the owners that the base surely lacks.
func (c *check) findNewReleases() map[*model.Owner]bool {
	if c.change == nil {
		return nil
	}
	// An owner whose folder comes with the change has applied nothing yet.
	unrendered, folder := c.Base.Unrendered(), model.PathOf("spec", "path")
	for _, gap := range c.Base.Gaps {
		if gap.Rule != model.RenderFailed || gap.Subject == nil || !slices.Equal(gap.At.Path, folder) {
			continue
		}
		now := c.change.HeadOwner(gap.Subject.ID())
		if now != nil && model.Text(now.Object.Manifest, "spec", "path") == model.Text(gap.Subject.Manifest, "spec", "path") {
			delete(unrendered, gap.Subject.ID())
		}
	}
	added := map[*model.Owner]bool{}
	for _, owner := range c.Head.Owners {
		added[owner] = c.change.BaseOwner(owner.ID()) == nil && !unrendered.Hides(owner.Object)
	}
	return added
}

// addFaults puts an object's problems into their cluster, which may excuse some and cast doubt on others.
func (c *check) addFaults(ctx context.Context, r *request, problems []model.Problem) error {
	for _, path := range r.object.LostMetadata {
		detail := fmt.Sprintf("it is not text, so Flux drops all of the object's own %v", path[1])
		r.refuse(model.Fault{Problem: model.Problem{Path: path, Kind: model.LostMetadata, Dropped: true, Detail: detail}})
	}
	if len(problems) == 0 {
		return nil
	}
	whole, err := r.whole()
	older := problems
	if err == nil && r.source.Origin == fromKubernetes && c.Head.Kube.Origin == model.Assumed {
		_, older, err = c.created(ctx, r, oldestEmulated)
	}
	if err != nil {
		return err
	}
	isRatcheted, err := c.ratcheted(ctx, r)
	if err != nil {
		return err
	}
	isExcused, assumed, isOld := c.excuses(r), c.assumptions(r, problems), hasLike(older)
	for _, problem := range problems {
		value, written := problem.Path.Get(whole.Manifest)
		if r.method == model.HelmClientSide && problem.ServerSideOnly {
			problem.Dropped = true
			if problem.Kind != model.UnknownField || isEmpty(value) || problem.Path[0] == "status" {
				continue
			}
		}
		if isExcused(problem, value) {
			continue
		}
		fault := model.Fault{Problem: problem, Assumes: assumed(problem, value, written)}
		switch {
		case fault.Assumes != nil:
		case !isOld(problem):
			fault.Assumes = c.assumesVersion()
		case isRatcheted(problem):
			fault.Assumes = assume(model.AssumesNewCluster, "the cluster is new; a running object keeps a value that its CRD stops allowing")
		}
		if r.method == model.HelmEither && problem.ServerSideOnly {
			fault.Assumes = slices.Concat(fault.Assumes, assumesServerSide)
		}
		r.refuse(fault)
	}
	return nil
}

// assumesVersion is for what rests on the version of Kubernetes. It is empty where the version is known.
func (c *check) assumesVersion() []model.Assumption {
	if c.Head.Kube.Origin != model.Assumed {
		return nil
	}
	return assume(model.AssumesVersion, "the cluster runs Kubernetes %s; if not, set `kubeVersion` in .gitlint.yaml", c.Head.Kube.Text)
}

// ratcheted returns a test for the problems that the server lets a running object keep, once the change has
// narrowed its CRD.
func (c *check) ratcheted(ctx context.Context, r *request) (func(model.Problem) bool, error) {
	const ratchetsSince = 30
	isRunning := r.old != nil && r.old.APIVersion == r.object.APIVersion && c.change.Stays(r.object)
	isChanged := func(crd *model.Object) bool { return !c.IsExternal(crd) && !c.isUnchanged(crd) }
	if !isRunning || c.Head.Kube.Minor < ratchetsSince || !slices.ContainsFunc(c.Definitions(r.GVK.GroupKind()), isChanged) {
		return hasLike(nil), nil
	}
	key := []any{"ratchet", r.content(), contentOf(r.old)}
	v, err := c.ask(ctx, task{Minor: c.Head.Kube.Minor, Source: r.source, Ratchet: true}, key, func(t *task) error {
		t.Object, t.Old = r.sent, &sent{Manifest: r.old.Manifest, ByFlux: r.ByFlux, Pending: r.Pending}
		return nil
	})
	return hasLike(v.Problems), err
}

// excuses returns a test for the problems that are not the object's own: the render has stopped at
// the field already, or the value is not the one that the cluster would get.
func (c *check) excuses(r *request) func(problem model.Problem, value any) bool {
	var refused, undefined pathSet
	for _, path := range c.refused[r.object] {
		if len(path) > 1 {
			refused.add(path)
		}
	}
	for _, use := range r.object.Variables {
		if use.Undefined && c.Head.Flux.StrictSubstitution {
			undefined.add(use.Path)
		}
	}
	return func(problem model.Problem, value any) bool {
		path, isOfValue := problem.Path, problem.Kind != model.UnknownField && problem.Kind != model.BrokenRule
		return refused.has(path) || isOfValue && refused.touches(path) || undefined.touches(path) ||
			restsOnUnknownValues(r.object.Owner, problem, value) || isOperatorsKind(r, problem, value)
	}
}

// isOperatorsKind is true for the kinds that Flux Operator adds to the CRDs of alerts and receivers as it installs them.
func isOperatorsKind(r *request, problem model.Problem, value any) bool {
	return r.source.Origin == fromFlux && (r.GVK.Kind == "Alert" || r.GVK.Kind == "Receiver") &&
		problem.Kind == model.Unsupported && problem.Path.LastKey() == "kind" &&
		slices.Contains([]any{"FluxInstance", "ResourceSet", "ResourceSetInputProvider"}, value)
}

// restsOnUnknownValues is true for what a chart makes of a value that is missing, or of a
// placeholder that it turns into a number.
func restsOnUnknownValues(owner *model.Owner, problem model.Problem, value any) bool {
	if owner == nil || owner.Release == nil || problem.Kind == model.UnknownField {
		return false
	}
	release := owner.Release
	blank := isZero(value) || strings.Contains(fmt.Sprint(value), "<nil>") || strings.Contains(fmt.Sprint(value), "<no value>")
	return release.ValuesUnknown && blank || value == int64(0) && model.IsUnknown(release.Values)
}

// assumptions returns a function that says what one of an object's problems rests on.
func (c *check) assumptions(r *request, all []model.Problem) func(problem model.Problem, value any, written bool) []model.Assumption {
	paths, schema := pathsByKind(all), c.assumesSchema(r.source)
	var besideGated pathSet
	for _, problem := range all {
		if problem.Kind == model.GatedField {
			besideGated.add(problem.Path[:len(problem.Path)-1])
		}
	}
	return func(problem model.Problem, value any, written bool) []model.Assumption {
		// A field that was left out can make the server miss it, or something that refers to it.
		mayFollow := func(kind model.ProblemKind) bool { return problem.Kind != model.WrongType && problem.Kind != kind }
		followsGated := mayFollow(model.GatedField) && (paths(model.GatedField).reaches(problem.Path) ||
			besideGated.covers(problem.Path) || problem.Kind == model.NotFound && besideGated.reaches(nil))
		followsUnknown := mayFollow(model.UnknownField) && paths(model.UnknownField).reaches(problem.Path)
		switch {
		case problem.Kind == model.OutOfRange:
			return assume(model.AssumesOutside, "the API server has the default --service-node-port-range")
		case followsGated:
			return assume(model.AssumesOutside, "the API server has the default feature gates")
		case schema != nil && (followsUnknown || newerMayTake(r.source, problem, value)):
			return schema
		case !written || problem.Kind == model.Missing || problem.Kind == model.NotFound ||
			problem.Kind == model.BrokenRule && strings.Contains(problem.Rule, "has("):
			return c.assumesAbsence(r, problem)
		case r.source.Origin != fromKubernetes && problem.Kind != model.UnknownField && !problem.ServerSideOnly && problem.Meant == "":
			return c.assumesUnwritten(r, namesOn(problem.Path), false)
		}
		return nil
	}
}

// newerMayTake reports whether a newer schema may lack a problem. None changes a type, or adds a typo of a listed value.
func newerMayTake(from source, problem model.Problem, value any) bool {
	switch {
	case problem.Kind == model.UnknownField:
		return problem.Dropped || problem.ServerSideOnly
	case problem.Kind == model.Unsupported:
		written := model.Text(value) // Values such as TLS1.2 and TLS1.3 are one slip apart, too.
		return model.Mistyped(written, []string{problem.Meant}) == "" ||
			strings.ContainsAny(written, "0123456789") && !model.IsTypo(written, problem.Meant)
	case problem.Kind == model.WrongType || strings.Contains(problem.Detail, "must be of type"):
		return false
	}
	return from.Origin == fromCatalogue && !problem.Path.HasPrefix(model.PathOf("metadata")) && !slices.Contains(problem.Path, "labels")
}

// assumesAbsence names what may give the object a field that it lacks.
func (c *check) assumesAbsence(r *request, problem model.Problem) []model.Assumption {
	switch {
	case c.isShared(r.object):
		return assume(model.AssumesOutside, "the object does not exist already, with the field from another manager")
	case c.Head.Fragment && r.object.Template == "":
		return assume(model.AssumesCluster, "no overlay adds the field")
	case r.source.Origin == fromKubernetes && !isFillable(problem.Path):
		return nil
	}
	return c.assumesUnwritten(r, slices.Concat(namesOn(problem.Path), namesIn(problem.Rule)), true)
}

// assumesSchema is empty unless the cluster may know more than a schema does.
func (c *check) assumesSchema(from source) []model.Assumption {
	switch {
	case from.Origin == fromCatalogue:
		return assume(model.AssumesSchema, "the catalogue is as new as the cluster's CRD; if not, put that CRD %s", inExternals)
	case from.Origin == fromFlux && c.Head.Flux.AtLeast(2, from.FluxMinor+1, 0):
		return assume(model.AssumesSchema, "the API is as in Flux 2.%d, the newest that gitlint knows", from.FluxMinor)
	case from.Origin == fromKubernetes && c.Head.Kube.Minor > kube.NewestMinor:
		return assume(model.AssumesSchema, "the API is as in Kubernetes 1.%d, the newest that gitlint knows", kube.NewestMinor)
	}
	return nil
}

// isShared reports whether a manifest may be only a part of an object that something else makes.
func (c *check) isShared(object *model.Object) bool {
	if object.Owner == nil || object.Owner.Release != nil {
		return false
	}
	id := cluster.IDOf(object.Ref)
	if cluster.WritesWhenResumed(object) == cluster.WritesMerged || c.shared()[id] {
		return true
	}
	// Any chart that was not rendered may make it, so a sign is needed: only metadata, or the release's name.
	isBare := len(object.Manifest) <= len([]string{"apiVersion", "kind", "metadata"})
	return slices.ContainsFunc(c.Hiders(id), func(owner *model.Owner) bool {
		return owner.Release != nil && !owner.Rendered && (isBare || owner.Name == object.Name)
	})
}

// findShared lists the objects that more than one owner applies, or that also exist outside Git.
func (c *check) findShared() map[cluster.ID]bool {
	shared := map[cluster.ID]bool{}
	for _, object := range slices.Concat(c.Head.Objects, c.Head.Externals) {
		first := c.Find(object.Group(), object.Kind, object.Namespace, object.Name)
		if cluster.Applied(object) && first != nil && first.Owner != object.Owner {
			shared[cluster.IDOf(object.Ref)] = true
		}
	}
	return shared
}

// maskSecrets takes the server's words out of each fault in a value that comes from a Secret, since
// they can quote a part of it, or name its nearest neighbour.
func maskSecrets(object *model.Object, faults []model.Fault) []model.Fault {
	if len(faults) == 0 || object.Owner == nil {
		return faults
	}
	secrets := secret.Flowed(object.Owner)
	for i, fault := range faults {
		value, _ := fault.Path.Get(object.Manifest)
		given := formOf(value)
		if given == mapping || given == list || given == anyForm || fault.Kind == model.UnknownField || fault.Class == model.OfAPI {
			continue
		}
		if written := fmt.Sprint(value); secrets.Hide(written) != written {
			faults[i].Meant, faults[i].Detail = "", "its value, which comes from a Secret, is invalid"
			if fault.Kind == model.WrongType {
				faults[i].Detail = "its value, which comes from a Secret, has the wrong type"
			}
		}
	}
	return faults
}
