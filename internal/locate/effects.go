package locate

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// effects are the fields that a verdict's remedy asks for.
func (t *tracer) effects(v model.Verdict) []model.Effect {
	object := v.At.Object
	if v.Remedy == nil || object == nil {
		return nil
	}
	at, inValues := v.At.Path, len(v.At.Values) > 0
	if inValues {
		at = valuesField(v.At.Values)
	}
	var places []model.Place
	for _, setting := range v.Remedy.Set {
		if inValues {
			setting.Path = valuesField(setting.Path)
		}
		places = append(places, model.Place{Object: object, Path: setting.Path})
	}
	if v.Remedy.Rename != "" && len(at) > 0 {
		places = append(places, bothNames(model.Place{Object: object, Path: at}, v.Remedy.Rename)...)
	}
	// One wrong name may be used in several places.
	wrong, _ := at.Get(object.Manifest)
	for _, related := range v.Related {
		if related.Object == nil || related.File != "" || related.InBase {
			continue
		}
		if value, _ := related.Path.Get(related.Object.Manifest); model.Text(value) != "" && model.Text(value) == model.Text(wrong) {
			places = append(places, related)
		}
	}
	var effects []model.Effect
	isOwner := slices.ContainsFunc(t.cluster.Owners, func(owner *model.Owner) bool { return owner.Object == object })
	for _, place := range places {
		effect := effectOn(place)
		effect.Below = isOwner && place.Object == object
		effects = append(effects, effect)
	}
	if v.Remedy.Flag != "" {
		effect := effectOn(v.At)
		effect.Flag = v.Remedy.Flag
		effects = append(effects, effect)
	}
	return effects
}

// carries notes the fields through which an edit reaches the finding's own.
func (a *answer) carries(places ...model.Place) {
	for _, place := range places {
		a.fix.Effects = append(a.fix.Effects, effectOn(place))
	}
}

func effectOn(at model.Place) model.Effect {
	object := at.Object.Ref
	object.Name = cmp.Or(at.Object.StableName, object.Name)
	return model.Effect{Object: object, Field: at.Path.String()}
}
