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
	case !c.Cluster.Flux.AtLeast(2, 8, 0):
		return model.HelmClientSide
	case install == true || model.Text(spec, "upgrade", "serverSideApply") == "enabled":
		return model.HelmServerSide
	case install == false || c.Cluster.Flux.Gates["UseHelm3Defaults"]:
		return model.HelmClientSide
	case c.added[owner]:
		return model.HelmServerSide
	}
	return model.HelmEither
}

// newReleases lists the releases that the base surely lacks.
func newReleases(head, base *model.Cluster) map[*model.Owner]bool {
	had, unrendered, added := map[string]bool{}, base.Unrendered(), map[*model.Owner]bool{}
	for _, owner := range base.Owners {
		had[owner.ID()] = true
	}
	// An owner whose folder comes with the change has applied nothing yet.
	for _, gap := range base.Gaps {
		if gap.Rule == model.RenderFailed && gap.Subject != nil && slices.Equal(gap.At.Path, model.PathOf("spec", "path")) && slices.ContainsFunc(head.Owners, func(now *model.Owner) bool {
			return now.Ref == gap.Subject.Ref && model.Text(now.Object.Manifest, "spec", "path") == model.Text(gap.Subject.Manifest, "spec", "path")
		}) {
			delete(unrendered, gap.Subject.ID())
		}
	}
	for _, owner := range head.Owners {
		added[owner] = !had[owner.ID()] && !unrendered.Hides(owner.Object)
	}
	return added
}

// faults puts an object's problems into their cluster, which may excuse some and cast doubt on others.
func (c *check) faults(ctx context.Context, s submission, from source, problems []model.Problem) ([]model.Fault, error) {
	var faults []model.Fault
	for _, path := range s.LostMetadata {
		faults = append(faults, model.Fault{Object: s.Object, Method: s.method, Problem: model.Problem{
			Path: path, Kind: model.LostMetadata, Dropped: true, Detail: fmt.Sprintf("it is not text, so Flux drops all of the object's own %v", path[1]),
		}})
	}
	if len(problems) == 0 {
		return faults, nil
	}
	whole, err := s.Whole()
	if err != nil {
		return nil, err
	}
	older := problems
	if from.origin == fromKubernetes && c.Cluster.Kube.Origin == model.Assumed {
		if _, older, err = c.created(ctx, s, oldestEmulated); err != nil {
			return nil, err
		}
	}
	for _, problem := range problems {
		value, written := problem.Path.Get(whole)
		if s.method == model.HelmClientSide && problem.ServerSideOnly {
			if problem.Dropped = true; problem.Kind != model.UnknownField || isEmpty(value) || problem.Path[0] == "status" {
				continue
			}
		}
		if c.isReported(s, problem) || restsOnUnknownValues(s, problem, value) || isOperatorsKind(s, from, problem, value) {
			continue
		}
		fault := model.Fault{Object: s.Object, Problem: problem, Method: s.method, Doubt: c.doubt(s, from, problem, written, problems)}
		if fault.Doubt == "" && !hasLike(older, problem) {
			fault.Doubt = "the cluster is older than the " + c.Cluster.Kube.Text + " that gitlint assumed (set kubeVersion)"
		}
		fault.Widespread = from.origin == fromCatalogue && c.isWidespread(s.Object, problem)
		faults = append(faults, masked(fault))
	}
	return faults, nil
}

// isWidespread reports whether an unknown field is like no other, and several objects have it already.
func (c *check) isWidespread(object *model.Object, problem model.Problem) bool {
	const several = 3
	if problem.Kind != model.UnknownField || problem.Meant != "" || problem.Belongs != nil {
		return false
	}
	users := 0
	for _, other := range cmp.Or(c.base, c.Index).OfKind(object.Group(), object.Kind) {
		if _, has := problem.Path.Get(other.Manifest); has {
			users++
		}
	}
	return users >= several
}

// isReported is true where the render has already stopped at this field.
func (c *check) isReported(s submission, problem model.Problem) bool {
	return slices.ContainsFunc(c.refused[s.Object], func(path model.Path) bool {
		return len(path) > 1 && (slices.Equal(path, problem.Path) || problem.Kind != model.UnknownField && problem.Kind != model.BrokenRule && related(path, problem.Path))
	}) || c.Cluster.Flux.StrictSubstitution && slices.ContainsFunc(s.Variables, func(use model.VariableUse) bool {
		return use.Undefined && related(use.Path, problem.Path)
	})
}

// isOperatorsKind is true for the kinds that Flux Operator adds to the CRDs of alerts and receivers as it installs them.
func isOperatorsKind(s submission, from source, problem model.Problem, value any) bool {
	return from.origin == fromFlux && (s.Kind == "Alert" || s.Kind == "Receiver") && problem.Kind == model.Unsupported && lastKey(problem.Path) == "kind" &&
		slices.Contains([]any{"FluxInstance", "ResourceSet", "ResourceSetInputProvider"}, value)
}

// restsOnUnknownValues is true for what a chart makes of a value that is missing, or of a
// placeholder that it turns into a number.
func restsOnUnknownValues(s submission, problem model.Problem, value any) bool {
	if s.Owner == nil || s.Owner.Release == nil || problem.Kind == model.UnknownField {
		return false
	}
	release := s.Owner.Release
	blank := isZero(value) || strings.Contains(fmt.Sprint(value), "<nil>") || strings.Contains(fmt.Sprint(value), "<no value>")
	return release.ValuesUnknown && blank || value == int64(0) && model.IsUnknown(release.Values)
}

func (c *check) doubt(s submission, from source, problem model.Problem, written bool, all []model.Problem) string {
	lacks := !written || problem.Kind == model.Missing || problem.Kind == model.NotFound ||
		problem.Kind == model.BrokenRule && strings.Contains(problem.Rule, "has(")
	// followsFrom reports whether the problem may be the absence of a field that was left out.
	followsFrom := func(kind model.ProblemKind) bool {
		return problem.Kind != model.WrongType && slices.ContainsFunc(all, func(other model.Problem) bool {
			return other.Kind == kind && problem.Kind != kind &&
				(other.Path.HasPrefix(problem.Path) || kind == model.GatedField && (problem.Kind == model.NotFound || problem.Path.HasPrefix(other.Path[:len(other.Path)-1])))
		})
	}
	newer := c.newerSchema(from)
	switch {
	case problem.Kind == model.OutOfRange:
		return "the API server's --service-node-port-range allows it"
	case followsFrom(model.GatedField):
		return "a feature gate is turned on"
	case newer != "" && (problem.Kind == model.UnknownField && (problem.Dropped || problem.ServerSideOnly) || followsFrom(model.UnknownField)):
		return newer
	case newer != "" && from.origin != fromCatalogue && problem.Kind == model.Unsupported:
		return newer
	case !lacks:
		return ""
	case c.isShared(s.Object):
		return "the object exists already and has the field"
	case c.Cluster.Fragment && s.Template == "":
		return "an overlay adds the field"
	}
	if name := c.mutatorOf(c.targetOf(s, from)); name != "" {
		return name + " fills the field in"
	}
	return ""
}

// newerSchema says how the cluster may know more fields than a schema does, or gives "".
func (c *check) newerSchema(from source) string {
	switch {
	case from.origin == fromCatalogue:
		return "the cluster's CRD is newer than the catalogue's schema"
	case from.origin == fromFlux && c.Cluster.Flux.AtLeast(2, fluxapi.NewestMinor+1, 0):
		return fmt.Sprintf("it is new since Flux 2.%d, the newest that gitlint knows", fluxapi.NewestMinor)
	case from.origin == fromKubernetes && c.Cluster.Kube.Minor > kube.NewestMinor:
		return fmt.Sprintf("it is new since Kubernetes 1.%d, the newest that gitlint knows", kube.NewestMinor)
	}
	return ""
}

// isShared reports whether a manifest may be only a part of an object that something else makes.
func (c *check) isShared(object *model.Object) bool {
	if object.Owner == nil || object.Owner.Release != nil {
		return false
	}
	return cluster.WritesWhenResumed(object) == cluster.WritesMerged || slices.ContainsFunc(c.OfKind(object.Group(), object.Kind), func(other *model.Object) bool {
		return other.Owner != object.Owner && other.Name == object.Name && other.Namespace == object.Namespace
	})
}

// masked takes the server's words out of a fault in a value that comes from a Secret, since they
// can quote a part of it, or name its nearest neighbour.
func masked(fault model.Fault) model.Fault {
	value, _ := fault.Path.Get(fault.Object.Manifest)
	if given := formOf(value); fault.Object.Owner == nil || given == mapping || given == list || given == anyForm || fault.Kind == model.UnknownField {
		return fault
	}
	if written := fmt.Sprint(value); secret.Flowed(fault.Object.Owner).Hide(written) != written {
		fault.Meant, fault.Detail = "", "its value, which comes from a Secret, is invalid"
		if fault.Kind == model.WrongType {
			fault.Detail = "its value, which comes from a Secret, has the wrong type"
		}
	}
	return fault
}
