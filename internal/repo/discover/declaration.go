package discover

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// declaration is a Flux Kustomization, a ResourceSet or a FluxInstance as a file states it, before
// any patch.
type declaration struct {
	Link
	Ref model.Ref
	// Fields are those of a root.
	Fields cache.Mapping
	// Complete is false for what can only be a patch.
	Complete           bool
	IsRoot, IsInstance bool
}

func (d declaration) object() *model.Object {
	return &model.Object{Ref: d.Ref, Key: d.Ref.ID(), Manifest: d.Fields, File: d.File}
}

var (
	variable      = regexp.MustCompile(`\$\{[^}]*\}|<<.*?>>`)
	pathField     = regexp.MustCompile(`\bpath: *["']?([^\s"',}]+)`)
	pathOperation = regexp.MustCompile(`/spec/path["',\s]+value["']?: *["']?((?:\$\{[^}]*\}|[^\s"',}])+)`)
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
		if err != nil {
			if fluxKind.MatchString(text) {
				f.Declarations = append(f.Declarations, declaration{Link: Link{File: file, Path: "."}, Complete: true})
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
	d, spec := declaration{Link: Link{File: file, Path: "."}, Ref: model.RefOf(fields)}, model.Map(fields, "spec")
	switch {
	case d.Ref.Is(model.KustomizeGroup, "Kustomization"):
		source := model.Text(spec, "sourceRef", "name")
		d.Path, d.Source, d.Complete = pattern(model.Text(spec, "path")), source, source != ""
		if model.Text(spec, "sourceRef", "kind") == "ExternalArtifact" {
			d.Path = "." // It is a path in what a generator makes.
		}
		// `flux bootstrap` names both after their namespace.
		d.IsRoot = d.Ref.Name == fluxSystem && (d.Complete || d.Path != ".") ||
			source == d.Ref.Name && d.Ref.Namespace == d.Ref.Name && strings.Contains(file, "gotk-sync")
		if !d.IsRoot {
			f.Links = append(f.Links, d.Link)
		}
	case d.Ref.Is(model.OperatorGroup, "FluxInstance"):
		d.Path, d.IsInstance = pattern(model.Text(spec, "sync", "path")), true
		d.Complete, d.IsRoot = spec["sync"] != nil, spec["sync"] != nil
	case d.Ref.Is(model.OperatorGroup, "ResourceSet"):
		d.Complete = true
		for _, resource := range slices.Concat(model.List(spec, "resources"), model.List(spec, "inputs")) {
			f.addLink(file, cmp.Or(model.Text(resource, "spec", "path"), model.Text(resource, "path")))
		}
		template := variable.ReplaceAllString(model.Text(spec, "resourcesTemplate"), "*")
		for _, match := range pathField.FindAllStringSubmatch(template, -1) {
			f.addLink(file, match[1])
		}
	case d.Ref.Kind == "ArtifactGenerator":
		for _, artifact := range model.List(spec, "artifacts") {
			for _, operation := range model.List(artifact, "copy") {
				_, from, _ := strings.Cut(model.Text(operation, "from"), "/")
				fixed := from[:strings.IndexAny(from+"*", "*?[{")]
				f.addLink(file, fixed)
			}
		}
		return
	default:
		return
	}
	if d.IsRoot {
		d.Fields = fields
	}
	f.Declarations = append(f.Declarations, d)
}

func (f *fileScan) addLink(file, fluxPath string) {
	f.Links = append(f.Links, Link{File: file, Path: pattern(fluxPath)})
}

// readPatches notes the paths that a kustomization's inline patches give to Flux Kustomizations.
func (f *fileScan) readPatches(file string, k *types.Kustomization) {
	for _, patch := range k.Patches {
		if patch.Target != nil && patch.Target.Name == fluxSystem {
			continue
		}
		if match := pathOperation.FindStringSubmatch(patch.Patch); match != nil {
			f.addLink(file, match[1])
		} else if strings.Contains(patch.Patch, "path:") {
			var inline fileScan
			inline.readDeclarations(file, []byte(patch.Patch))
			f.Links = append(f.Links, inline.Links...)
		}
	}
}

// readSyncs reads the values of the chart flux-instance, in a HelmRelease or in a file of their own.
func (f *fileScan) readSyncs(file string, data []byte) {
	parsed, err := yamlpos.Parse(data)
	if err != nil {
		return // The build that reads it says why.
	}
	for _, document := range parsed.Documents() {
		fields := document.Value()
		for _, values := range []any{fields, model.Field(fields, "spec", "values")} {
			if dir := model.Text(values, "instance", "sync", "path"); dir != "" {
				f.Syncs = append(f.Syncs, Link{File: file, Path: pattern(dir)})
			}
		}
	}
}

func pattern(fluxPath string) string {
	return tree.Clean(variable.ReplaceAllString(cmp.Or(fluxPath, "."), "*"))
}
