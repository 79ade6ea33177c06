package workloads

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// BadImage is an image reference that does not parse.
type BadImage struct {
	// Container is the place in input.containers.
	Container int `json:"container"`
	// Reason is the parser's, without the reference.
	Reason string `json:"reason"`
}

// RootUser is a container whose effective runAsUser is 0.
type RootUser struct {
	// Container is the place in input.containers, and Path leads to the runAsUser that counts.
	Container int        `json:"container"`
	Path      model.Path `json:"path"`
	// NonRoot leads to the runAsNonRoot that counts, if that is true.
	NonRoot model.Path `json:"non_root,omitempty"`
}

// SealedMount is a mount inside a read-only emptyDir to which no container writes.
type SealedMount struct {
	// Container is the place in input.containers.
	Container int `json:"container"`
	// Inner and Outer are the two mounts' places in volumeMounts.
	Inner int `json:"inner"`
	Outer int `json:"outer"`
	// InnerPath and OuterPath are where they are mounted.
	InnerPath string `json:"inner_path"`
	OuterPath string `json:"outer_path"`
}

func sealedMounts(pod *facts.Pod) []SealedMount {
	empty := map[string]bool{}
	for _, volume := range pod.Spec.Volumes {
		empty[volume.Name] = volume.EmptyDir != nil
	}
	for _, container := range pod.Containers {
		for _, mount := range container.Spec.VolumeMounts {
			empty[mount.Name] = empty[mount.Name] && mount.ReadOnly && mount.SubPath+mount.SubPathExpr == ""
		}
	}
	var sealed []SealedMount
	for _, container := range pod.Containers {
		mounts, at := container.Spec.VolumeMounts, map[string]int{}
		for i, mount := range mounts {
			at[path.Join("/", mount.MountPath)] = i
		}
		for i, mount := range mounts {
			for dir := path.Dir(path.Join("/", mount.MountPath)); dir != "/"; dir = path.Dir(dir) {
				outer, isMounted := at[dir]
				if isMounted && empty[mounts[outer].Name] && !model.IsUnknown(mount.MountPath) {
					sealed = append(sealed, SealedMount{container.Index, i, outer, mount.MountPath, dir})
				}
				if isMounted {
					break
				}
			}
		}
	}
	return sealed
}

func (out *Facts) addStart(pod *facts.Pod, variablesPending bool) {
	out.SealedMounts = append(out.SealedMounts, sealedMounts(pod)...)
	onWindows := pod.Spec.OS != nil && pod.Spec.OS.Name == corev1.Windows
	for _, container := range pod.Containers {
		if _, err := container.ParseImage(variablesPending); err != nil {
			_, reason, _ := strings.Cut(err.Error(), `": `)
			out.BadImages = append(out.BadImages, BadImage{Container: container.Index, Reason: reason})
		}
		if user, at := container.Security("runAsUser"); user == int64(0) && !onWindows {
			found := RootUser{Container: container.Index, Path: at}
			if nonRoot, at := container.Security("runAsNonRoot"); nonRoot == true {
				found.NonRoot = at
			}
			out.RootUsers = append(out.RootUsers, found)
		}
	}
}
