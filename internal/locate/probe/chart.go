// Package probe finds what controls a field of a chart's output. Reading the templates proposes
// values keys; only a render with a key changed proves one.
package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/templates"
)

// maxRenders bounds the renders for one finding.
const maxRenders = 40

// Chart probes one release. It is for one goroutine.
type Chart struct {
	rerenderer model.Rerenderer
	owner      *model.Owner
	library    *templates.Library
	// values are the chart's defaults under the release's own.
	values   map[string]any
	readings map[string]*templates.Reading
	renders  map[string][]*model.Object
}

// New makes a Chart, which loads the release's chart only when it has to.
func New(rerenderer model.Rerenderer, owner *model.Owner) *Chart {
	return &Chart{rerenderer: rerenderer, owner: owner, readings: map[string]*templates.Reading{}, renders: map[string][]*model.Object{}}
}

func overlaid(defaults, supplied map[string]any) map[string]any {
	values := make(map[string]any, len(defaults)+len(supplied))
	maps.Copy(values, defaults)
	for key, value := range supplied {
		if below := model.Map(defaults[key]); below != nil && model.Map(value) != nil {
			value = overlaid(below, model.Map(value))
		}
		values[key] = value
	}
	return values
}

// Outcome says what is known about a field's source.
type Outcome int

// The outcomes. NotFound means that the search was cut short, and says nothing about the chart.
const (
	NotFound Outcome = iota
	Found
	HardCoded
)

// Control is the answer for one finding.
type Control struct {
	Outcome Outcome
	// Key is the values key that controls the field.
	Key model.Path
	// Set is the change to the values that a render has shown to carry out the remedy. Keep must be
	// set first, where it is missing: defaults that the change would otherwise displace.
	Set, Keep []model.Setting
	// Text is what to look for in a key that holds a block of text.
	Text string
	// Why says what cut the search short.
	Why string
}

// search is the work for one finding. Its paths are those of the object before the post-renderers.
type search struct {
	*Chart
	*templates.Reading
	ctx    context.Context
	object *model.Object
	// whole is set where the object's template cannot be rendered without the others.
	whole, checked bool
	left           int
	// given are the switches that are on while markers are planted.
	given []model.Setting
	// cut is why the search cannot be trusted to have seen everything.
	cut error
	// fault is a cut that may not come again, such as an interrupt.
	fault error
}

var (
	errBound    = fmt.Errorf("%d renders did not settle it", maxRenders)
	errUnread   = errors.New("the templates are too involved to follow")
	errUnsteady = errors.New("the object does not come out the same in another render")
)

func (c *Chart) search(ctx context.Context, object *model.Object) (*search, error) {
	if c.library == nil {
		content, err := c.rerenderer.Chart(ctx, c.owner)
		if err != nil {
			return nil, fmt.Errorf("load the chart: %w", err)
		}
		c.library, c.values = templates.NewLibrary(content.Parts), overlaid(content.Defaults, c.owner.Release.Values)
	}
	if c.readings[object.Template] == nil {
		c.readings[object.Template] = c.library.Read(object.Template, c.values)
	}
	return &search{Chart: c, Reading: c.readings[object.Template], ctx: ctx, object: object, left: maxRenders}, nil
}

// failed is the answer where no key was found.
func (s *search) failed() Control {
	if s.checkAlone(); s.cut == nil && s.Partial {
		s.cut = errUnread
	}
	if s.cut != nil {
		return Control{Why: s.cut.Error()}
	}
	return Control{Outcome: HardCoded}
}

// checkAlone makes sure that a refusal is the fault of a change, and reports whether it had to
// move on to rendering the whole chart for that.
func (s *search) checkAlone() (widened bool) {
	if s.checked {
		return false
	}
	s.checked = true
	if s.vary(nil, nil) != nil {
		return false
	}
	if s.whole = true; s.vary(nil, nil) == nil && s.cut == nil {
		s.cut = errUnsteady
	}
	return true
}

// render returns the object's manifest under changed values or templates, or nil where the chart
// refuses them or leaves the object out.
func (s *search) render(settings []model.Setting, files map[string][]byte) map[string]any {
	manifest := s.vary(settings, files)
	if manifest == nil && s.checkAlone() {
		return s.vary(settings, files)
	}
	return manifest
}

func (s *search) vary(settings []model.Setting, files map[string][]byte) map[string]any {
	// Renders that are already known count too, so that no finding's answer depends on the others.
	if s.left--; s.left < 0 && s.cut == nil {
		s.cut = errBound
	}
	if s.cut != nil {
		return nil
	}
	change := model.Variation{Templates: files, SkipPostRenderers: true}
	if !s.whole {
		change.For = s.object
	}
	if len(settings) > 0 {
		change.Values = s.changed(settings)
	}
	id, err := json.Marshal([]any{s.whole, s.object.Template, s.object.Phase, settings, files})
	objects, known := s.renders[string(id)]
	if err == nil && !known {
		objects, err = s.rerenderer.Vary(s.ctx, s.owner, change)
	}
	if err != nil && !errors.Is(err, model.ErrRefused) {
		s.cut, s.fault = err, err
		return nil
	}
	s.renders[string(id)] = objects
	return s.among(objects)
}

// among finds the object in another render, in which a changed value may have renamed it.
func (s *search) among(objects []*model.Object) map[string]any {
	var alike []*model.Object
	for _, other := range objects {
		if other.Template != s.object.Template || other.Kind != s.object.Kind {
			continue
		}
		if other.Name == s.object.Name && other.Namespace == s.object.Namespace {
			return other.Manifest
		}
		if !slices.ContainsFunc(s.owner.Objects, func(known *model.Object) bool { return known.Ref == other.Ref }) {
			alike = append(alike, other)
		}
	}
	if len(alike) != 1 {
		return nil
	}
	return alike[0].Manifest
}

// changed is the release's values with settings.
func (s *search) changed(settings []model.Setting) map[string]any {
	values := s.owner.Release.Values
	for _, setting := range slices.Concat(s.displaced(settings), settings) {
		values = model.Set(values, setting.Path, setting.Value)
	}
	return values
}

// displaced lists the default lists that settings reach into, since Helm replaces a list whole.
func (s *search) displaced(settings []model.Setting) []model.Setting {
	var lists []model.Setting
	for _, setting := range settings {
		at := slices.IndexFunc(setting.Path, model.IsIndex)
		if at < 0 {
			continue
		}
		key := setting.Path[:at]
		if list, isDefault := key.Get(s.values); isDefault && !s.isSupplied(key) && !sets(lists, key) {
			lists = append(lists, model.Setting{Path: key, Value: list})
		}
	}
	return lists
}

func sets(settings []model.Setting, key model.Path) bool {
	return slices.ContainsFunc(settings, func(setting model.Setting) bool { return slices.Equal(setting.Path, key) })
}

// field reads a field in another render. Without the list item that it lies in, that render says nothing.
func (s *search) field(manifest map[string]any, path model.Path) (value any, tells bool) {
	aligned, tells := path.Align(s.object.Manifest, manifest)
	if !tells || manifest == nil {
		return nil, false
	}
	value, _ = aligned.Get(manifest)
	return value, true
}

func (s *search) lookAt(path model.Path) func(map[string]any) (any, bool) {
	return func(manifest map[string]any) (any, bool) { return s.field(manifest, path) }
}

func (s *search) value(key model.Path) any {
	value, _ := key.Get(s.values)
	return value
}

func (s *search) isSupplied(key model.Path) bool {
	_, supplied := key.Get(s.owner.Release.Values)
	return supplied
}

// remembered answers a question about an object from the cache where it can, so that a warm run
// neither loads the chart nor reads its templates. The object's own content stands for all else
// that a render depends on.
func remembered[T any](ctx context.Context, c *Chart, object *model.Object, question []any, answer func(*search) T) (T, error) {
	var result T
	compute := func() ([]byte, error) {
		s, err := c.search(ctx, object)
		if err != nil {
			return nil, err
		}
		found := answer(s)
		if s.fault != nil {
			return nil, s.fault
		}
		return json.Marshal(found)
	}
	release := c.owner.Release
	key, err := json.Marshal([]any{release.Chart.Dir, release.Name, release.Values, object.Template, object.Phase, object.Manifest, question})
	if err != nil {
		return result, fmt.Errorf("encode the values: %w", err)
	}
	data, err := c.rerenderer.Remember([]string{"probe", release.Chart.Digest, string(key)}, compute)
	if err != nil {
		return result, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return result, decoder.Decode(&result)
}

func (c *Chart) control(ctx context.Context, object *model.Object, question []any, answer func(*search) Control) Control {
	control, err := remembered(ctx, c, object, question, answer)
	if err != nil {
		return Control{Why: err.Error()}
	}
	restoreIndexes(control.Key)
	for _, setting := range slices.Concat(control.Set, control.Keep) {
		restoreIndexes(setting.Path)
	}
	return control
}

func restoreIndexes(path model.Path) {
	for i, step := range path {
		if number, isNumber := step.(json.Number); isNumber {
			if index, err := number.Int64(); err == nil {
				path[i] = int(index)
			}
		}
	}
}
