package variables

import (
	"regexp"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// definesItself reports whether a script or a dashboard has a variable of that name of its own.
func definesItself(text, name string) bool {
	// A script that assigns ${NAME} to NAME expects Flux to fill it in.
	assigned := `(?:^|[\s;(])` + name + `=(?:["']?[^"'$]|["']?\$[^{]|["']{2})`
	return regexp.MustCompile(assigned + `|\b(?:for|read(?: -\w+)*) ` + name + `\b|"name":\s*"` + name + `"`).MatchString(text)
}

// isInEnvironment reports whether a container that gets the object's text may have the variable in
// its environment, so that its shell or its program can fill it in.
func (f *finder) isInEnvironment(object *model.Object, name string) bool {
	isFile := object.Is("", "ConfigMap") || object.Is("", "Secret")
	for _, workload := range f.source.Cluster.Objects {
		isOwn := workload == object || workload.Owner.Object == object
		if !isOwn && (!isFile || workload.Namespace != object.Namespace) {
			continue
		}
		for _, pod := range cluster.Pods(workload) {
			if !isOwn && !model.Mentions(pod.Spec["volumes"], object.Name) {
				continue
			}
			for _, container := range slices.Concat(model.List(pod.Spec, "initContainers"), model.List(pod.Spec, "containers")) {
				if isFile && model.Field(container, "envFrom") != nil || slices.ContainsFunc(model.List(container, "env"), func(variable any) bool {
					return model.Text(variable, "name") == name && !model.Mentions(variable, "${"+name)
				}) {
					return true
				}
			}
		}
	}
	return false
}
