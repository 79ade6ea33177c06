package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/gitlint/gitlint/internal/model"
)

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
	for _, settings := range [][]model.Setting{control.Set, control.Keep} {
		for _, setting := range settings {
			restoreIndexes(setting.Path)
		}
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
