package discover

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// declaration is a Flux Kustomization, a ResourceSet or a FluxInstance as a file states it, before
// any patch.
type declaration struct {
	file string
	ref  model.Ref
	// path has * for each variable.
	path   string
	fields map[string]any
	// complete is false for what can only be a patch.
	complete           bool
	isRoot, isInstance bool
}

func (d declaration) object() *model.Object {
	return &model.Object{Ref: d.ref, Key: d.ref.ID(), Manifest: d.fields, File: d.file}
}

var (
	variable = regexp.MustCompile(`\$\{[^}]*\}|<<.*?>>`)
	// A controller's CRD or Deployment mentions the kinds too, and is slow to parse. A pattern that
	// starts with a fixed text is searched many times faster than one that starts with ^.
	otherKind = regexp.MustCompile(`\nkind: *(CustomResourceDefinition|Deployment|ClusterRole|ConfigMap|HelmRelease)\b`)
)

func (f *fileScan) readDeclarations(file string, data []byte) {
	for _, text := range strings.Split(strings.TrimPrefix(string(data), "---"), "\n---") {
		if !strings.Contains(text, "fluxcd.") || otherKind.MatchString("\n"+text) {
			continue
		}
		parsed, err := yamlpos.Parse([]byte(text))
		if err != nil || yamlpos.CheckLimits([]byte(text)) != nil {
			if fluxKind.MatchString(text) {
				f.declarations = append(f.declarations, declaration{file: file, path: ".", complete: true})
			}
			continue
		}
		for _, document := range parsed.Documents() {
			f.readDocument(file, model.Map(document.Value()))
		}
	}
}

func (f *fileScan) readDocument(file string, fields map[string]any) {
	for _, item := range model.List(fields, "items") {
		f.readDocument(file, model.Map(item))
	}
	d, spec := declaration{file: file, ref: model.RefOf(fields), fields: fields, path: "."}, model.Map(fields, "spec")
	switch {
	case d.ref.Is(model.KustomizeGroup, "Kustomization"):
		source := model.Text(spec, "sourceRef", "name")
		d.path, d.complete = pattern(model.Text(spec, "path")), source != ""
		if model.Text(spec, "sourceRef", "kind") == "ExternalArtifact" {
			d.path = "." // It is a path in what a generator makes.
		}
		// `flux bootstrap` names both after their namespace.
		d.isRoot = d.ref.Name == "flux-system" && (d.complete || d.path != ".") ||
			source == d.ref.Name && d.ref.Namespace == d.ref.Name && strings.Contains(file, "gotk-sync")
	case d.ref.Is(model.OperatorGroup, "FluxInstance"):
		d.path, d.isInstance = pattern(model.Text(spec, "sync", "path")), true
		d.complete, d.isRoot = spec["sync"] != nil, spec["sync"] != nil
	case d.ref.Is(model.OperatorGroup, "ResourceSet"):
		d.complete = true
		for _, resource := range model.List(spec, "resources") {
			if dir := pattern(model.Text(resource, "spec", "path")); dir != "." {
				f.copied = append(f.copied, dir)
			}
		}
	case d.ref.Kind == "ArtifactGenerator":
		for _, artifact := range model.List(spec, "artifacts") {
			for _, operation := range model.List(artifact, "copy") {
				_, from, _ := strings.Cut(model.Text(operation, "from"), "/")
				fixed := from[:strings.IndexAny(from+"*", "*?[{")]
				f.copied = append(f.copied, tree.Clean(fixed))
			}
		}
		return
	default:
		return
	}
	f.declarations = append(f.declarations, d)
}

func pattern(fluxPath string) string {
	return tree.Clean(variable.ReplaceAllString(cmp.Or(fluxPath, "."), "*"))
}
