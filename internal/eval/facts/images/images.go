// Package images asks registries about the images that pods pull.
package images

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

const parallelRequests = 16

// Facts is input.internal.images. It is empty unless the user lets gitlint ask. A rule needs its parts one by one.
type Facts struct {
	// Missing lists the images that the registry does not have, or about which it said nothing.
	Missing []Pull `json:"missing"`
	// Users lists the containers under runAsNonRoot that leave the user to an image in which it is root or a name.
	Users []User `json:"users"`
}

// Pull is an image of a container or of a volume.
type Pull struct {
	// Object is the key of the workload, and Path leads to the reference.
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	Image  string     `json:"image"`
	// Name is the container's or the volume's.
	Name string `json:"name"`
	// Judged is false where the registry said nothing.
	Judged bool `json:"judged"`

	// container is nil for a volume.
	container *facts.Container
}

// User is the user that an image gives a container.
type User struct {
	// Container is the place in input.containers, and NonRoot leads to the runAsNonRoot that counts.
	Container int        `json:"container"`
	NonRoot   model.Path `json:"non_root"`
	// Name is empty for user 0.
	Name string `json:"name"`
}

// Build asks about each image that the base does not use in the same way.
func Build(ctx context.Context, source *facts.Source) (out Facts, err error) {
	if source.Registry == nil {
		return out, nil
	}
	head, base := pulls(source.Head), pulls(source.Base)
	if source.Needs["images.missing"] {
		err = ask(ctx, head, base, source.Registry.HasImage, func(pull Pull, found, judged bool) {
			pull.Judged = judged
			if !judged || !found {
				out.Missing = append(out.Missing, pull)
			}
		})
	}
	if err != nil || !source.Needs["images.users"] || slices.ContainsFunc(source.Cluster.Objects, isOfOpenShift) {
		return out, err
	}
	head, base = slices.DeleteFunc(head, mayBeAnyUser), slices.DeleteFunc(base, mayBeAnyUser)
	err = ask(ctx, head, base, source.Registry.ImageUser, func(pull Pull, user string, judged bool) {
		name, _, _ := strings.Cut(user, ":")
		id, notNumber := strconv.ParseInt(name, 10, 64)
		if notNumber == nil {
			name = ""
		}
		if _, nonRoot := pull.container.Security("runAsNonRoot"); judged && id == 0 {
			out.Users = append(out.Users, User{Container: pull.container.Index, NonRoot: nonRoot, Name: name})
		}
	})
	return out, err
}

// isOfOpenShift recognises a cluster that gives each pod a user.
func isOfOpenShift(object *model.Object) bool {
	return strings.HasSuffix(object.Group(), ".openshift.io")
}

// mayBeAnyUser is true where the kubelet does not look at the image's user.
func mayBeAnyUser(pull Pull) bool {
	c := pull.container
	if c == nil || !c.Pod.BuiltIn() || model.Text(c.Pod.Raw, "os", "name") == string(corev1.Windows) {
		return true
	}
	nonRoot, _ := c.Security("runAsNonRoot")
	user, _ := c.Security("runAsUser")
	return nonRoot != true || user != nil
}

// ask puts a question once for each image that only head has, and hands the answers to note in head's order.
func ask[T any](
	ctx context.Context, head, base []Pull, question func(context.Context, string) (T, bool, error), note func(Pull, T, bool),
) error {
	type answer struct {
		value  T
		judged bool
	}
	answers := map[string]*answer{}
	for _, pull := range base {
		answers[pull.Image] = nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, pull := range head {
		if _, seen := answers[pull.Image]; !seen {
			a := &answer{}
			answers[pull.Image] = a
			group.Go(func() (err error) {
				a.value, a.judged, err = question(ctx, pull.Image)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, pull := range head {
		if a := answers[pull.Image]; a != nil {
			note(pull, a.value, a.judged)
		}
	}
	return nil
}

// pulls lists the images that a node will pull as they are written.
func pulls(f *facts.Revision) []Pull {
	if f == nil {
		return nil
	}
	var all []Pull
	for _, pod := range f.Pods {
		add := func(pull Pull, policy corev1.PullPolicy) {
			// An operator may add a tag to a bare name, and Istio's injector replaces "auto".
			completed := !strings.Contains(path.Base(pull.Image), ":") && (!pod.BuiltIn() || pull.Image == "auto")
			settled, err := pod.ParseImage(pull.Image, pull.Path)
			if settled && err == nil && !completed && policy != corev1.PullNever {
				pull.Object = pod.Object
				all = append(all, pull)
			}
		}
		mounted := map[string]bool{}
		for _, c := range pod.Containers {
			add(Pull{Path: c.Path.With("image"), Image: c.Image, Name: c.Name, container: c}, c.Spec.ImagePullPolicy)
			for _, mount := range c.Spec.VolumeMounts {
				mounted[mount.Name] = true
			}
		}
		for i, volume := range pod.Spec.Volumes {
			if image := volume.Image; image != nil && mounted[volume.Name] {
				at := pod.Path.With("volumes", i, "image", "reference")
				add(Pull{Path: at, Image: image.Reference, Name: volume.Name}, image.PullPolicy)
			}
		}
	}
	return all
}
