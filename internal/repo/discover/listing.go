package discover

import "slices"

// IsManifest is true for a file of objects, unless it is a patch or a part of a component.
func (l *Layout) IsManifest(file string) bool {
	inComponent := len(l.referrers[file]) > 0 && !slices.ContainsFunc(l.referrers[file], func(dir string) bool { return l.kustomizations[dir] != "Component" })
	return slices.Contains(l.manifests, file) && !l.patches[file] && !inComponent
}

// IsListed is true for a file or folder that a kustomization has among its resources or components.
func (l *Layout) IsListed(name string) bool { return len(l.referrers[name]) > 0 }

// KustomizationIn gives a folder's kustomization file, or "".
func (l *Layout) KustomizationIn(dir string) string { return l.kustomizationFiles[dir] }
