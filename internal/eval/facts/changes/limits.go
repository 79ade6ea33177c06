package changes

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// LimitChange is a container whose effective memory limit is not the base's.
type LimitChange struct {
	// Container is the container's place in input.containers, which has the new limit.
	Container int `json:"container"`
	// Before is absent where the container had no limit.
	Before *facts.Amount `json:"before"`
	// RenamedFrom names the workload as the base had it, if that differs.
	RenamedFrom string `json:"renamed_from,omitempty"`
	// OldSetting is the line that set the higher limit, if the repository still has it.
	OldSetting *facts.Place `json:"old_setting"`
	// Overridden is true where that line gives way to a setting that is meant to come after it.
	Overridden bool `json:"overridden"`
}

func (c comparison) limits(ctx context.Context) ([]LimitChange, error) {
	var changes []LimitChange
	for _, container := range c.Head.Containers {
		workload := container.Pod.Workload
		old := c.predecessorOf[workload]
		now, limited := container.MemoryLimit()
		if old == nil || !limited || c.Head.IsRepeat(workload) || cluster.ValuesObscured(old.Owner, workload.Owner) {
			continue
		}
		previous := c.counterpart(old, container)
		if previous == nil {
			continue
		}
		before, wasLimited := previous.MemoryLimit()
		if wasLimited && before.Value == now.Value || c.limitObscured(previous, before, now) {
			continue
		}
		change := LimitChange{Container: container.Index}
		if old.ID() != workload.ID() && c.Change.Before(workload) != old {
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

// traceLimit looks for the line that set the higher limit, and for one that overrides it.
func (c comparison) traceLimit(ctx context.Context, change *LimitChange, before, after *facts.Container) error {
	if c.History == nil {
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

// isDefaultOf reports whether a file is the workload's own manifest, or its chart's template or values,
// which every patch and value overrides.
func isDefaultOf(workload *model.Object, file string) bool {
	if workload.Owner == nil || workload.Owner.Release == nil {
		return file == workload.File
	}
	dir := workload.Owner.Release.Chart.Dir
	return dir != "" && tree.Within(file, dir) &&
		(path.Base(file) == "values.yaml" || strings.Contains("/"+file, "/templates/"))
}

func memoryLimitPlace(revision *facts.Revision, container *facts.Container) model.Place {
	if at := container.Limits["memory"].DefaultAt; at != nil {
		return model.Place{Object: revision.Object(at.Object), Path: at.Path}
	}
	return model.Place{Object: container.Pod.Workload, Path: container.Path.With("resources", "limits", "memory")}
}

// limitObscured reports whether the old limit is unknown, or one side failed to render the
// LimitRange that supplies the other's.
func (c comparison) limitObscured(previous *facts.Container, before, now facts.Amount) bool {
	return facts.Hides(previous.UnknownLimits, "memory") ||
		before.DefaultAt != nil && c.Change.HiddenInHead(c.Base.Object(before.DefaultAt.Object)) ||
		now.DefaultAt != nil && c.Change.HiddenInBase(c.Head.Object(now.DefaultAt.Object))
}

// counterpart finds a container in the base's workload, by name. Charts often name a container
// after its workload, so that both are renamed together.
func (c comparison) counterpart(old *model.Object, container *facts.Container) *facts.Container {
	workload := container.Pod.Workload
	pods, at := c.Base.PodsOf(old), slices.Index(c.Head.PodsOf(workload), container.Pod)
	if len(pods) != len(c.Head.PodsOf(workload)) {
		return nil
	}
	for _, name := range []string{container.Name, strings.Replace(container.Name, workload.Name, old.Name, 1)} {
		if i := slices.IndexFunc(pods[at].Containers, func(other *facts.Container) bool { return other.Name == name }); i >= 0 {
			return pods[at].Containers[i]
		}
	}
	return nil
}

// predecessors maps each workload to what it was in the base. One that is new by its identity is
// recognised by its images, and by its name, its file or at least its kind.
func (c comparison) predecessors() map[*model.Object]*model.Object {
	withImages := func(trait func(*model.Object) string) func(*model.Object) string {
		return func(object *model.Object) string {
			if images := c.imagesOf(object); images != nil {
				return fmt.Sprint(trait(object), images)
			}
			return ""
		}
	}
	predecessors := map[*model.Object]*model.Object{}
	for _, pair := range c.Change.Pairs(
		withImages(func(o *model.Object) string { return o.Name }),
		withImages(func(o *model.Object) string { return o.Template + o.File }),
		withImages(func(o *model.Object) string { return fmt.Sprint(o.Kind, o.Hook != nil) }),
	) {
		predecessors[pair.After] = pair.Before
	}
	return predecessors
}

// imagesOf lists the repositories of a workload's main images, without registry and version. The
// workload is of either revision.
func (c comparison) imagesOf(workload *model.Object) []string {
	var images []string
	for _, pod := range slices.Concat(c.Base.PodsOf(workload), c.Head.PodsOf(workload)) {
		for _, container := range pod.Containers {
			if container.Role == facts.RoleApp {
				images = append(images, shell.ParseImage(container.Image).Name())
			}
		}
	}
	slices.Sort(images)
	return images
}
