package model

import (
	"context"
	"errors"
)

// Rerenderer renders parts of a cluster again, for the stages that must prove what controls a field.
// Its renders are cached like any other, and it is safe for concurrent use.
type Rerenderer interface {
	// Writers lists what shaped an object, first to last. For a chart's object, these are the
	// post-renderers that selected it; the chart itself is no writer.
	Writers(ctx context.Context, object *Object) ([]Writer, error)
	// Vary renders a release with a change. A chart that refuses the change gives ErrRefused.
	Vary(ctx context.Context, owner *Owner, change Variation) ([]*Object, error)
	// Chart returns the content of a release's chart.
	Chart(ctx context.Context, owner *Owner) (*ChartContent, error)
	// Remember returns what compute gave for an equal key, in any cluster or run. The key must hold
	// all that compute reads.
	Remember(key []string, compute func() ([]byte, error)) ([]byte, error)
}

// ErrRefused marks a variation that the chart's templates or its post-renderers do not accept.
var ErrRefused = errors.New("the chart refuses the variation")

// Variation is a change to a release, made for one render. The values schema is not checked.
type Variation struct {
	// Values replaces Release.Values where it is not nil.
	Values map[string]any
	// Templates replaces chart files, named as Object.Template is.
	Templates map[string][]byte
	// For limits the render to the template and phase of one object, which is much faster.
	For *Object
	// SkipPostRenderers shows what the chart itself makes.
	SkipPostRenderers bool
}

// ChartContent is a chart as one release uses it. It must not be changed.
type ChartContent struct {
	// Defaults are the values of the chart and its enabled subcharts, each under its alias.
	Defaults map[string]any
	// Shipped is what Defaults would be without valuesFiles. It is nil for a release that has none.
	Shipped map[string]any
	// Final lays the release's values over the defaults, as Helm does for the templates.
	Final func() (map[string]any, error)
	// Parts has the top chart first, then each subchart, enabled or not.
	Parts []ChartPart
}

// ChartPart is a chart or one of its subcharts.
type ChartPart struct {
	// Prefix is where Object.Template puts its files: "" or "charts/ALIAS/".
	Prefix string
	// ValuesKey is where its values lie in the release's values.
	ValuesKey []string
	Enabled   bool
	// Dir is its folder if it is in the repository.
	Dir string
	// Conditions are the values keys and tags that switch its subcharts.
	Conditions []string
	// Templates are named as Object.Template is, helpers included.
	Templates map[string][]byte
	// CRDs are the files of its crds/ folder.
	CRDs   [][]byte
	Schema []byte
	// ValuesText is its values.yaml.
	ValuesText []byte
}

// WriterKind says how a writer's text relates to the object.
type WriterKind string

// The kinds of writer.
const (
	// WriterResource is the document that declares the object. The text may hold several.
	WriterResource WriterKind = "resource"
	// WriterGenerator is an entry of configMapGenerator or secretGenerator.
	WriterGenerator WriterKind = "generator"
	// WriterPatch is a strategic merge or JSON patch whose target selected the object.
	WriterPatch WriterKind = "patch"
	// WriterSettings is a mapping with kustomize's or Flux's transformer settings (namespace,
	// labels, images, replicas, replacements, commonMetadata…) that the object passed through.
	WriterSettings WriterKind = "settings"
)

// Writer is a piece of YAML that took part in making an object. It lies in a repository file or in
// a field of a Flux object; with neither, it is outside the repository.
type Writer struct {
	Kind   WriterKind
	File   string
	Holder *Object
	// Source and SourceFile are set in place of File for a file of another source.
	Source     *Source
	SourceFile string
	// Path leads from the file's or the holder's top to the writer: a mapping, a list, or a string
	// that holds YAML. It is empty where the writer is the whole file.
	Path Path
	// Declared picks the document in text that has several: its identity as written there.
	Declared Ref
}
