package locate

import (
	"github.com/gitlint/gitlint/internal/model"
)

// effects are the fields that a verdict's remedy asks for.
func effects(v model.Verdict) []model.Effect {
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
	var found []model.Effect
	for _, place := range places {
		effect := model.EffectOn(place.Object, place.Path)
		effect.Below = true
		found = append(found, effect)
	}
	if v.Remedy.Flag != "" {
		effect := model.EffectOn(object, v.At.Path)
		effect.Flag = v.Remedy.Flag
		found = append(found, effect)
	}
	return found
}

// carries notes the fields through which an edit reaches the finding's own.
func (a *answer) carries(places ...model.Place) {
	for _, place := range places {
		a.fix.Effects = append(a.fix.Effects, model.EffectOn(place.Object, place.Path))
	}
}
