package diff

import (
	"fmt"
	"reflect"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// masker hides a Secret's data, and the values that flowed from a Secret into another object.
type masker struct{ secret.Mask }

// pair masks two revisions of an object, so that a hidden value that changed still differs.
// An absent object gives nil.
func (m masker) pair(old, now *model.Object) (before, after any) {
	if old != nil {
		before = old.Manifest
	}
	if now != nil {
		after = now.Manifest
	}
	return m.value(before, after, false, " (before)"), m.value(after, before, false, " (after)")
}

func (m masker) value(value, other any, hidden bool, mark string) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		isSecret := model.Text(v, "kind") == "Secret" && model.Text(v, "apiVersion") == "v1"
		fields := make(map[string]any, len(v))
		for key, item := range v {
			hide := hidden || isSecret && (key == "data" || key == "stringData") || key == lastApplied
			fields[m.Hide(key)] = m.value(item, model.Field(other, key), hide, mark)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			counterpart, _ := model.Path{i}.Get(other)
			items[i] = m.value(item, counterpart, hidden, mark)
		}
		return items
	}
	masked, changed := m.leaf(value, hidden)
	if !changed {
		return value
	}
	if otherMasked, _ := m.leaf(other, hidden); other != nil && otherMasked == masked && !reflect.DeepEqual(value, other) {
		return masked + mark
	}
	return masked
}

// lastApplied repeats a whole object, a Secret's values included.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

func (m masker) leaf(value any, hidden bool) (masked string, changed bool) {
	if hidden {
		return secret.Masked, true
	}
	text := fmt.Sprint(value)
	masked = m.Hide(text)
	return masked, masked != text
}
