package helm

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

var hookEvents = []string{
	"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete", "post-delete", "test",
}

// classify tells hooks from manifests, and adds what Helm adds to the latter. As in Helm, one
// unknown event drops the whole object.
func (j *job) classify(objects []Object) []Object {
	var kept []Object
	for _, object := range objects {
		annotations := model.Map(map[string]any(object.Body), "metadata", "annotations")
		if _, isHook := annotations[hookAnnotation]; !isHook {
			object.Body = withMetadata(object.Body, "labels", map[string]string{"app.kubernetes.io/managed-by": "Helm"})
			object.Body = withMetadata(object.Body, "annotations", map[string]string{
				"meta.helm.sh/release-name": j.Name, "meta.helm.sh/release-namespace": j.Namespace,
			})
		} else if object.Hook = readHook(annotations); object.Hook == nil {
			continue
		}
		if object.Hook != nil && model.RefOf(object.Body).Name == "" {
			generated := model.Text(map[string]any(object.Body), "metadata", "generateName")
			object.Body, object.Hook.NameVaries = model.Set(object.Body, model.PathOf("metadata", "name"), generated+"xxxxx"), true
		}
		kept = append(kept, j.trimmed(object))
	}
	return kept
}

func readHook(annotations map[string]any) *model.Hook {
	words := func(name string) []string {
		if annotations[name] == nil {
			return nil
		}
		list := strings.Split(strings.ToLower(fmt.Sprint(annotations[name])), ",")
		for i := range list {
			list[i] = strings.TrimSpace(list[i])
		}
		return list
	}
	hook := &model.Hook{DeletePolicies: words("helm.sh/hook-delete-policy")}
	for _, event := range words(hookAnnotation) {
		if event == "test-success" {
			event = "test"
		}
		if !slices.Contains(hookEvents, event) {
			return nil
		}
		hook.Events = append(hook.Events, event)
	}
	if hook.Events == nil {
		return nil
	}
	if weight, err := strconv.Atoi(fmt.Sprint(annotations["helm.sh/hook-weight"])); err == nil {
		hook.Weight = weight
	}
	return hook
}

// merge gives the upgrade's objects, then those that only the install has. A hook that differs
// between the two is kept in both forms.
func (j *job) merge(install, upgrade *phaseOutput) []Object {
	installed := map[model.Ref]Object{}
	for _, object := range install.objects {
		installed[model.RefOf(object.Body)] = object
	}
	var merged []Object
	shared := map[model.Ref]bool{}
	for _, object := range upgrade.objects {
		ref := model.RefOf(object.Body)
		twin, found := installed[ref]
		shared[ref] = found && (install == upgrade || object.Hook == nil || sameHook(object, twin))
		if !shared[ref] {
			object.Phase = model.Upgrade
		}
		if !found && object.Hook != nil && secondRevision.MatchString(ref.Name) {
			object.Hook.NameVaries = true
		}
		merged = append(merged, j.named(object, upgrade.funcs))
	}
	for _, object := range install.objects {
		if !shared[model.RefOf(object.Body)] {
			object.Phase = model.Install
			merged = append(merged, j.named(object, install.funcs))
		}
	}
	pairRenamed(merged)
	return merged
}

// secondRevision tells the revision in the name of a hook that has no install's form to compare with.
var secondRevision = regexp.MustCompile(`-(r|rev|v)?2$`)

func sameHook(a, b Object) bool {
	return reflect.DeepEqual(a.Hook, b.Hook) && reflect.DeepEqual(a.Body["spec"], b.Body["spec"])
}

var trailingHash = regexp.MustCompile(`-[0-9a-f]{6,}$`)

// named works out the part of an object's name that outlives a revision and a chart version.
func (j *job) named(object Object, funcs *templateFuncs) Object {
	name := model.RefOf(object.Body).Name
	stable := funcs.withoutVarying(name)
	if object.Hook != nil {
		object.Hook.NameVaries = object.Hook.NameVaries || stable != name
		if hash := trailingHash.FindString(stable); strings.ContainsAny(hash, digits) {
			stable = strings.TrimSuffix(stable, hash)
		}
	}
	for _, version := range []string{j.result.ChartVersion, j.chart.Metadata.AppVersion} {
		version = strings.TrimPrefix(version, "v")
		if strings.Contains(version, ".") {
			stable = strings.NewReplacer(version, "", strings.ReplaceAll(version, ".", "-"), "").Replace(stable)
		}
	}
	object.StableName = stable
	return object
}

// pairRenamed finds the objects whose names hold the revision: 1 on the install, 2 on the upgrade.
func pairRenamed(objects []Object) {
	for i := range objects {
		for k := 0; objects[i].Phase == model.Install && k < len(objects) && objects[k].Phase != model.Install; k++ {
			a, b := &objects[i], &objects[k]
			if b.Phase != model.Upgrade || a.Template != b.Template || a.Body["kind"] != b.Body["kind"] {
				continue
			}
			common, differs := withoutRevision(a.StableName, b.StableName)
			if differs || a.StableName == b.StableName && model.RefOf(a.Body).Name != model.RefOf(b.Body).Name {
				a.StableName, b.StableName = common, common
				if a.Hook != nil && b.Hook != nil {
					a.Hook.NameVaries, b.Hook.NameVaries = true, true
				}
			}
		}
	}
}

func withoutRevision(install, upgrade string) (common string, differs bool) {
	for i := 0; len(install) == len(upgrade) && i < len(install); i++ {
		if install[i] == '1' && upgrade[i] == '2' && install[:i] == upgrade[:i] && install[i+1:] == upgrade[i+1:] {
			return install[:i] + install[i+1:], true
		}
	}
	return install, false
}
