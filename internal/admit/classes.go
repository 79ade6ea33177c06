package admit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/helper"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// resourceReasons names the server's refusals of a request or limit by their words. Where one field
// has several, the first counts. The names are part of fingerprints.
var resourceReasons = []struct{ name, words string }{
	{"not-for-pods", "supported values"},
	{"unknown-name", "standard"}, {"unknown-name", "part "}, {"unknown-name", "consist of"},
	{"negative", "greater than or equal to 0"},
	{"fraction", "must be an integer"},
	{"part-of-a-page", "integer multiple"},
	{"pages-alone", "require cpu or memory"},
	{"no-limit", "Limit must be set"},
	{"below-limit", "must be equal to"},
	{"below-containers", "aggregate container"},
	{"above-pod", "pod limits of"},
	{"above-limit", "less than or equal to"},
}

func reasonRank(reason string) int {
	return slices.IndexFunc(resourceReasons, func(r struct{ name, words string }) bool { return r.name == reason })
}

var (
	// resourceField splits the server's name of a field into its holder, side and resource. A container's
	// limit that is above its pod's comes in a form of its own.
	resourceField = regexp.MustCompile(`^(.*?)\.resources(?:\.(limits|requests)(?:\[(.*)\])?|\.containers\[(\d+)\]\[(.*)\]\.limits)?$`)
	limitOf       = regexp.MustCompile(`equal to (\S+) limit of (\S+)$`)
)

// resourceProblems places and names a refusal of a pod's or a container's resources. The server does
// not always say which resource it means.
func (s sent) resourceProblems(err *field.Error) (problems []model.Problem, isResources bool) {
	parts := resourceField.FindStringSubmatch(err.Field)
	rank := slices.IndexFunc(resourceReasons, func(r struct{ name, words string }) bool { return strings.Contains(err.Detail, r.words) })
	if !s.builtIn || parts == nil || rank < 0 {
		return nil, false
	}
	holder, side, name, reason := resolve(s.Manifest, parts[1]), parts[2], parts[3], resourceReasons[rank].name
	if !s.isPodOrContainer(holder) {
		return nil, false
	}
	if index, indexErr := strconv.Atoi(parts[4]); indexErr == nil {
		holder, side, name = holder.With("containers", index), "limits", parts[5]
	}
	written, _ := holder.With("resources").Get(s.Manifest)
	add := func(side, name string) {
		problems = append(problems, model.Problem{
			Path: holder.With("resources", side, name), Kind: model.Invalid, Class: model.OfResources, Reason: reason,
			Detail: plainReason(err.Detail),
		})
	}
	switch compared := limitOf.FindStringSubmatch(err.Detail); {
	case compared != nil:
		request, requestErr := quantity.Parse(err.BadValue)
		if limit, limitErr := quantity.Parse(compared[2]); requestErr == nil && limitErr == nil && request.Cmp(limit) > 0 {
			reason = "above-limit"
		}
		add("requests", compared[1])
	case reason == "no-limit":
		for name := range model.Map(written, "requests") {
			if _, isLimited := model.Map(written, "limits")[name]; !isLimited && !helper.IsOvercommitAllowed(core.ResourceName(name)) {
				add("requests", name)
			}
		}
	case reason == "pages-alone":
		for _, side := range []string{"limits", "requests"} {
			for name := range model.Map(written, side) {
				if helper.IsHugePageResourceName(core.ResourceName(name)) {
					add(side, name)
				}
			}
		}
	case side == "requests" && reason != "below-containers" && model.Field(written, side, name) == nil:
		return nil, true // A request that defaults to its limit has the limit's faults.
	case name != "":
		add(side, name)
	}
	return problems, problems != nil
}

func (s sent) isPodOrContainer(path model.Path) bool {
	return slices.ContainsFunc(cluster.PodTemplatePaths(model.RefOf(s.Manifest), s.Manifest), func(template model.Path) bool {
		below := path[min(len(template)+1, len(path)):]
		return path.HasPrefix(template.With("spec")) &&
			(len(below) == 0 || len(below) == 2 && (below[0] == "containers" || below[0] == "initContainers"))
	})
}

// isResourceAmount reports whether the quantity at a path sizes a pod, a claim, a quota or a LimitRange.
func (s sent) isResourceAmount(path model.Path) bool {
	return s.Manifest["kind"] == "ResourceQuota" || s.Manifest["kind"] == "LimitRange" ||
		path.LastKey() == "sizeLimit" || len(path) > 2 && path[len(path)-3] == "resources"
}

func countsBytes(name string) bool {
	name = name[strings.LastIndex(name, ".")+1:]
	return helper.IsHugePageResourceName(core.ResourceName(name)) ||
		slices.Contains([]string{"memory", "storage", "ephemeral-storage", "sizeLimit"}, name)
}

// checkThousandths finds a size such as 128m, which the server takes. Kubernetes itself spells 1.2Gi
// as 1288490188800m, so only a tiny one is a mistake. A tiny quota shows in the pods that it refuses.
func (in *inspection) checkThousandths(value any) {
	written, _ := value.(string)
	if !strings.HasSuffix(written, "m") || !countsBytes(in.path.LastKey()) || in.Manifest["kind"] == "ResourceQuota" {
		return
	}
	const mebibyte = 1 << 20
	if size, err := quantity.Parse(written); err == nil && size.Sign() > 0 && size.CmpInt64(mebibyte) < 0 {
		in.report(model.Problem{
			Kind: model.Invalid, Class: model.OfQuantity, Reason: "thousandths",
			Detail: fmt.Sprintf("%s is %s bytes", written, strconv.FormatFloat(float64(size.MilliValue())/1000, 'f', -1, 64)),
		})
	}
}

// labelHolders lists the mappings of an object that hold labels, its own first.
func labelHolders(manifest map[string]any) []model.Path {
	ref, paths := model.RefOf(manifest), []model.Path{{"metadata", "labels"}}
	for _, template := range cluster.PodTemplatePaths(ref, manifest) {
		paths = append(paths, template.With("metadata", "labels"), template.With("spec", "nodeSelector"))
	}
	switch group := ref.Group(); {
	case ref.Is("", "Service"):
		paths = append(paths, model.PathOf("spec", "selector"))
	case ref.Is("batch", "CronJob"):
		paths = append(paths, model.PathOf("spec", "jobTemplate", "metadata", "labels"))
	case group == "apps" || group == "policy":
		paths = append(paths, model.PathOf("spec", "selector", "matchLabels"))
		for i := range model.List(manifest, "spec", "volumeClaimTemplates") {
			paths = append(paths, model.Path{"spec", "volumeClaimTemplates", i, "metadata", "labels"})
		}
	}
	return paths
}

// labelFault names the server's refusal of a label. It gives "" for a problem of any other field.
func labelFault(manifest map[string]any, problem model.Problem) string {
	path := problem.Path
	if len(path) < 2 || problem.Dropped || !slices.Contains([]any{"labels", "matchLabels", "nodeSelector", "selector"}, path[len(path)-2]) {
		return ""
	}
	value, _ := path.Get(manifest)
	switch written, isText := value.(string); {
	case problem.Kind != model.Invalid && problem.Kind != model.WrongType || value == nil:
		return ""
	case len(content.IsLabelKey(path.LastKey())) > 0:
		return "key"
	case !isText:
		return "not-text"
	case len(written) > content.LabelValueMaxLength:
		return "too-long"
	case len(content.IsLabelValue(written)) > 0:
		return "characters"
	}
	return ""
}

// classified gives the faults of an object's labels their class, and leaves one fault for each mistake:
// one for a label however often the object repeats it, and the classified one of each field.
func classified(object *model.Object, faults []model.Fault) []model.Fault {
	if len(faults) == 0 {
		return nil
	}
	holders := map[string]int{}
	for i, path := range slices.Backward(labelHolders(object.Manifest)) {
		holders[path.String()] = i
	}
	holderOf := func(path model.Path) (int, bool) {
		i, found := holders[path[:len(path)-1].String()]
		return i, found
	}
	labels, keys := map[string]model.Fault{}, map[string]bool{}
	var taken pathSet
	var kept, others []model.Fault
	for _, fault := range faults {
		if fault.Class != "" {
			if !taken.has(fault.Path) {
				kept = append(kept, fault)
			}
			taken.add(fault.Path)
			continue
		}
		reason := labelFault(object.Manifest, fault.Problem)
		if reason == "" {
			others = append(others, fault)
			continue
		}
		// Flux rewrites an object's own labels, and what is not text may not survive that.
		holder, isLabel := holderOf(fault.Path)
		if !isLabel || reason == "not-text" && holder == 0 {
			others = append(others, fault)
			continue
		}
		value, _ := fault.Path.Get(object.Manifest)
		label := fmt.Sprint(fault.Path.LastKey(), "=", value)
		if first, seen := labels[label]; seen {
			if earlier, _ := holderOf(first.Path); earlier <= holder {
				continue
			}
		}
		fault.Class, fault.Reason = model.OfLabel, reason
		labels[label], keys[fault.Path.LastKey()] = fault, true
	}
	kept = append(kept, slices.SortedFunc(maps.Values(labels), func(a, b model.Fault) int {
		return cmp.Compare(a.Path.String(), b.Path.String())
	})...)
	return append(kept, slices.DeleteFunc(others, func(fault model.Fault) bool {
		isRepeat := keys[fault.Path.LastKey()] && labelFault(object.Manifest, fault.Problem) != ""
		return isRepeat || taken.has(fault.Path) && !fault.Dropped && !fault.OnUpdate
	})...)
}
