package eval

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// finding is a member of a rule's `findings` set.
type finding struct {
	Object   string             `json:"object"`
	Path     model.Path         `json:"path"`
	Values   model.Path         `json:"values"`
	Text     string             `json:"text"`
	Message  string             `json:"message"`
	Severity model.Severity     `json:"severity"`
	Help     string             `json:"help"`
	Key      string             `json:"key"`
	Extent   float64            `json:"extent"`
	Cause    string             `json:"cause"`
	Assumes  []model.Assumption `json:"assumes"`
	// Base marks an Object that only the base revision has.
	Base    bool          `json:"base"`
	At      *facts.Place  `json:"at"`
	Related []facts.Place `json:"related"`
	Fix     *remedy       `json:"fix"`
}

// remedy is a finding's `fix`.
type remedy struct {
	Set       []model.Setting `json:"set"`
	Suggest   []model.Setting `json:"suggest"`
	Literal   bool            `json:"literal"`
	Flag      string          `json:"flag"`
	FlagValue string          `json:"flag_value"`
	Rename    string          `json:"rename"`
	Guess     bool            `json:"guess"`
}

// findings evaluates a rule. They are a JSON list, or nothing where the rule is undefined.
func (s *session) findings(ctx context.Context, r rule) ([]byte, error) {
	value, err := s.value(ctx, r.findings)
	if value == nil || err != nil {
		return nil, err
	}
	// Without CopyMaps, a part of the input that a finding holds would come back with Rego's own values in it.
	native, err := ast.JSONWithOpt(value, ast.JSONOpt{CopyMaps: true})
	if err != nil {
		return nil, err
	}
	if _, isList := native.([]any); !isList {
		return nil, errors.New("findings is not a set; write `findings contains {…} if {…}`")
	}
	return json.Marshal(native)
}

func verdictsOf(data []byte, r rule, source *facts.Source) ([]model.Verdict, error) {
	if len(data) == 0 {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	var findings []finding
	if err := decoder.Decode(&findings); err != nil {
		return nil, fmt.Errorf("a finding is malformed: %w", err)
	}
	var verdicts []model.Verdict
	for _, f := range findings {
		verdict, err := f.verdict(r, source)
		if err != nil {
			return nil, err
		}
		if judgeable(verdict, source.Head) {
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts, nil
}

// verdict resolves a finding's keys to objects.
func (f *finding) verdict(r rule, source *facts.Source) (model.Verdict, error) {
	verdict := model.Verdict{
		Rule: r.Name, Severity: cmp.Or(f.Severity, r.Severity), Message: f.Message, Help: f.Help, Key: f.Key,
		Extent: f.Extent, Cause: f.Cause, Assumes: f.Assumes,
	}
	switch {
	case f.Object == "" || f.Message == "":
		return verdict, errors.New(`a finding needs an "object" and a "message"`)
	case f.Severity != "" && f.Severity.Rank() == 0:
		return verdict, errors.New(`a finding's "severity" is not error, warning or info`)
	}
	for _, assumption := range f.Assumes {
		if err := assumption.Check(); err != nil {
			return verdict, err
		}
	}
	var err error
	own := facts.Place{Object: f.Object, Path: f.Path, Values: f.Values, Text: f.Text, Base: f.Base}
	if verdict.At, err = resolvePlace(own, source); err != nil {
		return verdict, err
	}
	verdict.Subject = verdict.At.Object
	if f.At != nil {
		if verdict.At, err = resolvePlace(f.withObject(*f.At), source); err != nil {
			return verdict, err
		}
	}
	for _, related := range f.Related {
		place, err := resolvePlace(f.withObject(related), source)
		if err != nil {
			return verdict, err
		}
		verdict.Related = append(verdict.Related, place)
	}
	verdict.Remedy, err = f.Fix.resolve()
	return verdict, err
}

// withObject lets a place that names neither an object nor a file mean the finding's own object.
func (f *finding) withObject(place facts.Place) facts.Place {
	if place.Object == "" && place.File == "" {
		place.Object, place.Base = f.Object, place.Base || f.Base
	}
	return place
}

func (r *remedy) resolve() (*model.Remedy, error) {
	if r == nil {
		return nil, nil
	}
	remedy := &model.Remedy{Flag: r.Flag, FlagValue: r.FlagValue, Rename: r.Rename, StartingPoints: r.Guess}
	switch {
	case len(r.Suggest) > 0:
		remedy.Kind = model.NearMissValues
	case r.Literal:
		remedy.Kind = model.LiteralText
	}
	for _, setting := range slices.Concat(r.Set, r.Suggest) {
		path, err := resolvePath(setting.Path)
		if err != nil {
			return nil, err
		}
		remedy.Set = append(remedy.Set, model.Setting{Path: path, Value: manifestValue(setting.Value)})
	}
	return remedy, nil
}

func resolvePlace(at facts.Place, source *facts.Source) (model.Place, error) {
	place := model.Place{File: at.File, Line: at.Line, Column: at.Column, Text: at.Text, Label: at.Label}
	if at.Object != "" {
		if !at.Base {
			place.Object = source.Head.Object(at.Object)
		}
		if place.Object == nil && source.Base != nil {
			place.Object, place.InBase = source.Base.Object(at.Object), true
		}
		if place.Object == nil {
			return place, fmt.Errorf("a finding names %q, which is no key of input.objects or input.owners", at.Object)
		}
	}
	var pathErr, valuesErr error
	place.Path, pathErr = resolvePath(at.Path)
	place.Values, valuesErr = resolvePath(at.Values)
	return place, cmp.Or(pathErr, valuesErr)
}

// resolvePath turns JSON's numbers back into list indexes.
func resolvePath(steps model.Path) (model.Path, error) {
	var path model.Path
	for _, step := range steps {
		switch s := manifestValue(step).(type) {
		case string:
			path = append(path, s)
		case int64:
			path = append(path, int(s))
		default:
			return nil, errors.New("a step of a finding's path is neither a key nor a list index")
		}
	}
	return path, nil
}

// manifestValue gives whole numbers the type that they have in a manifest.
func manifestValue(value any) any {
	switch v := value.(type) {
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < math.MaxInt64 {
			return int64(v)
		}
	case []any:
		for i, item := range v {
			v[i] = manifestValue(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = manifestValue(item)
		}
	}
	return value
}

// judgeable is false where a finding is about something outside Git, or rests on a placeholder.
// Only a single value counts as a placeholder's field: a container with one unknown variable can
// still lack resources.
func judgeable(verdict model.Verdict, rev *facts.Revision) bool {
	if rev.IsExternal(verdict.Subject) {
		return false
	}
	if verdict.At.Object == nil || verdict.At.File != "" || verdict.At.Text != "" {
		return true
	}
	value, _ := verdict.At.Path.Get(verdict.At.Object.Manifest)
	text, _ := value.(string)
	return !model.IsUnknown(text)
}
