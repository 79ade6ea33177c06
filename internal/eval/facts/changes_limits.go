package facts

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// LimitChange is a container whose effective memory limit is not the base's.
type LimitChange struct {
	// Container is the container's place in input.containers, which has the new limit.
	Container int `json:"container"`
	// Before is absent where the container had no limit.
	Before *Amount `json:"before"`
	// RenamedFrom names the workload as the base had it, if that differs.
	RenamedFrom string `json:"renamed_from,omitempty"`
	// OldSetting is the line that set the higher limit, if the repository still has it.
	OldSetting *Place `json:"old_setting"`
	// Overridden is true where that line gives way to a setting that is meant to come after it.
	Overridden bool `json:"overridden"`
}

func (c *comparison) limitChanges(ctx context.Context) ([]LimitChange, error) {
	var changes []LimitChange
	predecessors := c.predecessors()
	for _, container := range c.Head.Containers {
		workload := container.Pod.Workload
		old := predecessors[workload]
		now, limited := container.Limits["memory"]
		if old == nil || !limited || c.Head.isRepeat(workload) || valuesObscured(old.Owner, workload.Owner) {
			continue
		}
		previous := c.counterpart(old, container)
		if previous == nil {
			continue
		}
		before, wasLimited := previous.Limits["memory"]
		if wasLimited && before.Value == now.Value || c.limitObscured(previous, before, now) {
			continue
		}
		change := LimitChange{Container: container.Index}
		if stableID(old) != stableID(workload) {
			change.RenamedFrom = old.String()
		}
		if wasLimited {
			change.Before = &before
		}
		if wasLimited && now.Value < before.Value {
			if err := c.traceLimit(ctx, &change, previous, container); err != nil {
				return nil, fmt.Errorf("%s: %w", workload, err)
			}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (c *comparison) traceLimit(ctx context.Context, change *LimitChange, before, after *Container) error {
	if c.History == nil || !c.Needs["limit_changes"] {
		return nil
	}
	old := memoryLimitPlace(c.Base, before)
	old.InBase = true
	survivor, err := c.History.Survivor(ctx, old, before.Limits["memory"].Text)
	if survivor == nil || err != nil {
		return err
	}
	change.OldSetting = new(c.Place(*survivor))
	workload := after.Pod.Workload
	if change.Overridden = old.Object != before.Pod.Workload || isDefaultOf(workload, survivor.File); change.Overridden {
		return nil
	}
	written, err := c.History.Wrote(ctx, memoryLimitPlace(c.Head, after), after.Limits["memory"].Text)
	change.Overridden = written != nil && !isDefaultOf(workload, written.File)
	return err
}

// isDefaultOf reports whether every patch and value takes precedence over what a file says of a workload.
func isDefaultOf(workload *model.Object, file string) bool {
	if workload.Owner == nil || workload.Owner.Release == nil {
		return file == workload.File
	}
	dir := workload.Owner.Release.Chart.Dir
	return dir != "" && tree.Within(file, dir) && (path.Base(file) == "values.yaml" || strings.Contains("/"+file, "/templates/"))
}

func memoryLimitPlace(facts *Revision, container *Container) model.Place {
	if at := container.Limits["memory"].DefaultAt; at != nil {
		return model.Place{Object: facts.Object(at.Object), Path: at.Path}
	}
	return model.Place{Object: container.Pod.Workload, Path: container.Path.With("resources", "limits", "memory")}
}

// limitObscured reports whether the old limit is unknown, or one side failed to render the
// LimitRange that supplies the other's.
func (c *comparison) limitObscured(previous *Container, before, now Amount) bool {
	hidden := func(amount Amount, facts *Revision, other revisionIndex) bool {
		return amount.DefaultAt != nil && other.unrendered.Hides(facts.Object(amount.DefaultAt.Object))
	}
	return slices.Contains(previous.UnknownLimits, "memory") || slices.Contains(previous.UnknownLimits, AnyResource) ||
		hidden(before, c.Base, c.after) || hidden(now, c.Head, c.before)
}

// counterpart finds a container in the base's workload, by name. Charts often name a container
// after its workload, so that both are renamed together.
func (c *comparison) counterpart(old *model.Object, container *Container) *Container {
	workload := container.Pod.Workload
	pods, at := c.Base.PodsOf(old), slices.Index(c.Head.PodsOf(workload), container.Pod)
	if len(pods) != len(c.Head.PodsOf(workload)) {
		return nil
	}
	for _, name := range []string{container.Name, strings.Replace(container.Name, workload.Name, old.Name, 1)} {
		if i := slices.IndexFunc(pods[at].Containers, func(other *Container) bool { return other.Name == name }); i >= 0 {
			return pods[at].Containers[i]
		}
	}
	return nil
}

// predecessors pairs each workload with what it was in the base. Among those that came and went,
// ever looser likenesses are tried; each pairs only where it leaves no choice.
func (c *comparison) predecessors() map[*model.Object]*model.Object {
	pairs := map[*model.Object]*model.Object{}
	before, after := workloadsIn(c.Base), workloadsIn(c.Head)
	pair := func(likeness func(*Revision, *model.Object) string) {
		old, now := uniqueBy(c.Base, before, likeness), uniqueBy(c.Head, after, likeness)
		taken := map[*model.Object]bool{}
		for key, workload := range now {
			if workload != nil && old[key] != nil {
				pairs[workload], taken[old[key]] = old[key], true
			}
		}
		before = slices.DeleteFunc(before, func(o *model.Object) bool { return taken[o] })
		after = slices.DeleteFunc(after, func(o *model.Object) bool { return pairs[o] != nil })
	}
	pair(func(_ *Revision, o *model.Object) string { return o.ID() })
	pair(func(_ *Revision, o *model.Object) string { return stableID(o) })
	before = slices.DeleteFunc(before, c.after.unrendered.Hides)
	after = slices.DeleteFunc(after, c.before.unrendered.Hides)
	pair(func(_ *Revision, o *model.Object) string { return fmt.Sprint(o.NamespacedName(), o.Hook != nil) })
	pair(func(f *Revision, o *model.Object) string { return o.Kind + o.Name + imagesIn(f, o) })
	pair(func(f *Revision, o *model.Object) string { return o.Namespace + o.Template + o.File + imagesIn(f, o) })
	pair(func(f *Revision, o *model.Object) string { return o.Kind + selectorOf(o) + imagesIn(f, o) })
	pair(func(f *Revision, o *model.Object) string { return o.Kind + o.Namespace + imagesIn(f, o) })
	pair(func(f *Revision, o *model.Object) string { return o.Kind + imagesIn(f, o) })
	return pairs
}

func stableID(o *model.Object) string {
	return o.Kind + "/" + o.Namespace + "/" + cmp.Or(o.StableName, o.Name)
}

func selectorOf(o *model.Object) string {
	return fmt.Sprint(model.Field(o.Manifest, "spec", "selector"))
}

// imagesIn spells the repositories of a workload's main images, without registry and version.
func imagesIn(facts *Revision, workload *model.Object) string {
	var images []string
	for _, pod := range facts.PodsOf(workload) {
		for _, container := range pod.Containers {
			if container.Role == RoleApp {
				name := container.Image[strings.LastIndexByte(container.Image, '/')+1:]
				images = append(images, name[:strings.IndexAny(name+":", ":@")])
			}
		}
	}
	slices.Sort(images)
	return fmt.Sprint(images, workload.Hook != nil)
}

func workloadsIn(facts *Revision) []*model.Object {
	var workloads []*model.Object
	for _, pod := range facts.Pods {
		if !facts.isRepeat(pod.Workload) {
			workloads = append(workloads, pod.Workload)
		}
	}
	return slices.Compact(workloads)
}

// uniqueBy indexes objects; a key that several share gives nil.
func uniqueBy(facts *Revision, objects []*model.Object, keyOf func(*Revision, *model.Object) string) map[string]*model.Object {
	keyed := make(map[string]*model.Object, len(objects))
	for _, object := range objects {
		key := keyOf(facts, object)
		if _, shared := keyed[key]; shared {
			object = nil
		}
		keyed[key] = object
	}
	return keyed
}
