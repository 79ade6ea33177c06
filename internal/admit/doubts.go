package admit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// oldestEmulated is as far back as Kubernetes' feature gates reproduce a version.
const oldestEmulated = kube.NewestMinor - 3

// methodOf says how an owner applies its objects. An upgrade keeps its release's last method.
func (c *check) methodOf(owner *model.Owner) model.ApplyMethod {
	if owner == nil || owner.Release == nil {
		return model.ByFlux
	}
	spec := owner.Object.Manifest["spec"]
	install := model.Field(spec, "install", "serverSideApply")
	switch {
	case !c.Head.Flux.AtLeast(2, 8, 0):
		return model.HelmClientSide
	case install == true || model.Text(spec, "upgrade", "serverSideApply") == "enabled":
		return model.HelmServerSide
	case install == false || c.Head.Flux.Gates["UseHelm3Defaults"]:
		return model.HelmClientSide
	case c.newReleases()[owner]:
		return model.HelmServerSide
	}
	return model.HelmEither
}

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
	isExcused, doubt, isOld := c.excuses(r), c.doubts(r, problems), hasLike(older)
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
		fault := model.Fault{Problem: problem, Doubt: doubt(problem, written)}
		if fault.Doubt == "" && !isOld(problem) {
			fault.Doubt = "the cluster is older than the " + c.Head.Kube.Text + " that gitlint assumed (set kubeVersion)"
		}
		fault.Widespread = r.source.Origin == fromCatalogue && c.isWidespread(r, problem)
		r.refuse(fault)
	}
	return nil
}

// isWidespread reports whether an unknown field is like no other, and several objects have it already.
func (c *check) isWidespread(r *request, problem model.Problem) bool {
	const several = 3
	if problem.Kind != model.UnknownField || problem.Meant != "" || problem.Belongs != nil {
		return false
	}
	widespread, _ := c.widespread.Get(r.GVK.String()+problem.Path.String(), func() (bool, error) {
		users := 0
		for _, other := range cmp.Or(c.Base, c.Head).Objects {
			if !other.Is(r.GVK.Group, r.GVK.Kind) {
				continue
			}
			if _, has := problem.Path.Get(other.Manifest); has {
				users++
			}
		}
		return users >= several, nil
	})
	return widespread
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
		problem.Kind == model.Unsupported && lastKey(problem.Path) == "kind" &&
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

// doubts returns a function that says in which state of the cluster one of the problems does not arise, or gives "".
func (c *check) doubts(r *request, all []model.Problem) func(problem model.Problem, written bool) string {
	paths, newer := pathsByKind(all), c.newerSchema(r.source)
	var besideGated pathSet
	for _, problem := range all {
		if problem.Kind == model.GatedField {
			besideGated.add(problem.Path[:len(problem.Path)-1])
		}
	}
	return func(problem model.Problem, written bool) string {
		// A field that was left out can make the server miss it, or something that refers to it.
		mayFollow := func(kind model.ProblemKind) bool { return problem.Kind != model.WrongType && problem.Kind != kind }
		followsGated := mayFollow(model.GatedField) && (paths(model.GatedField).reaches(problem.Path) ||
			besideGated.covers(problem.Path) || problem.Kind == model.NotFound && besideGated.reaches(nil))
		followsUnknown := mayFollow(model.UnknownField) && paths(model.UnknownField).reaches(problem.Path)
		switch {
		case problem.Kind == model.OutOfRange:
			return "the API server's --service-node-port-range allows it"
		case followsGated:
			return "a feature gate is turned on"
		case newer != "" && (problem.Kind == model.UnknownField && (problem.Dropped || problem.ServerSideOnly) || followsUnknown):
			return newer
		case newer != "" && r.source.Origin != fromCatalogue && problem.Kind == model.Unsupported:
			return newer
		case !written || problem.Kind == model.Missing || problem.Kind == model.NotFound ||
			problem.Kind == model.BrokenRule && strings.Contains(problem.Rule, "has("):
			return c.doubtOfAbsence(r, problem.Path)
		}
		return ""
	}
}

// doubtOfAbsence names what may give the object a field that it lacks.
func (c *check) doubtOfAbsence(r *request, path model.Path) string {
	switch {
	case c.isShared(r.object):
		return "the object exists already and has the field"
	case c.Head.Fragment && r.object.Template == "":
		return "an overlay adds the field"
	case r.source.Origin == fromKubernetes && !isFillable(path):
		return ""
	}
	if name := c.mutatorOf(r); name != "" {
		return name + " fills the field in"
	}
	return ""
}

// newerSchema says how the cluster may know more fields than a schema does, or gives "".
func (c *check) newerSchema(from source) string {
	switch {
	case from.Origin == fromCatalogue:
		return "the cluster's CRD is newer than the catalogue's schema"
	case from.Origin == fromFlux && c.Head.Flux.AtLeast(2, fluxapi.NewestMinor+1, 0):
		return fmt.Sprintf("it is new since Flux 2.%d, the newest that gitlint knows", fluxapi.NewestMinor)
	case from.Origin == fromKubernetes && c.Head.Kube.Minor > kube.NewestMinor:
		return fmt.Sprintf("it is new since Kubernetes 1.%d, the newest that gitlint knows", kube.NewestMinor)
	}
	return ""
}

// isShared reports whether a manifest may be only a part of an object that something else makes.
func (c *check) isShared(object *model.Object) bool {
	if object.Owner == nil || object.Owner.Release != nil {
		return false
	}
	return cluster.WritesWhenResumed(object) == cluster.WritesMerged || c.shared()[cluster.IDOf(object.Ref)]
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
