package helm

import (
	"context"
	"testing"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

const strictSchema = `{"additionalProperties": false, "required": ["host"], "properties": {
	"host": {"type": "string"}, "db": {}, "global": {}, "ports": {"items": {"type": "integer"}}}}`

func TestValuesSchema(t *testing.T) {
	request := requestFor(t, files{
		"values.schema.json": strictSchema, "values.yaml": "host: a",
		"Chart.yaml":              chartFile("shop", "dependencies: [{name: store, alias: db, version: 1.2.0, condition: db.enabled}]"),
		"charts/store/Chart.yaml": chartFile("store", ""), "charts/store/values.schema.json": `{"properties": {"size": {"minimum": 1}}}`,
	})
	for values, key := range map[string]model.Path{
		"ports: [80, http]": {"ports", 1}, "hots: a": {"hots"}, "host: null": {}, "db: {size: 0}": {"db", "size"},
		"ports: [80, 443.0]": nil, "db: {size: 0, enabled: false}": nil, "ports: [" + model.UnknownMarker + "]": nil,
	} {
		request.Values, request.SkipSchema = parsed(t, values), false
		if key != nil {
			wantFailure(t, attempt(t, newRenderer(), request).Failure, manifest.Failure{Message: "break the chart's schema", Cause: CauseSchema, Values: key})
			request.SkipSchema = true
		}
		render(t, request)
	}
	request.Values, request.SkipSchema, request.ValuesUnknown = parsed(t, "host: null"), false, true
	render(t, request)
}

func TestSchemaReadsNoFile(t *testing.T) {
	for _, schema := range []string{`{"$ref": "file:///values/other.json"}`, `{"$ref": "../other.json"}`} {
		request := requestFor(t, files{"values.schema.json": schema, "other.json": "{}"})
		wantFailure(t, attempt(t, newRenderer(), request).Failure, manifest.Failure{File: "values.schema.json", Cause: CauseChart, Message: "no such file"})
	}
}

func TestRemoteSchemaIsCheckedOnceItIsAtHand(t *testing.T) {
	disk := cache.Open(t.TempDir())
	request := requestFor(t, files{
		"values.schema.json": `{"properties": {"port": {"$ref": "https://schemas.example.test/s.json#/$defs/port"}}}`, "values.yaml": "port: http",
	})
	r := newRenderer()
	r.Memo = memo.New(disk)
	if result := attempt(t, r, request); result.Failure != nil || len(result.Unknown) != 1 || result.Unknown[0].Severity != model.Info {
		t.Errorf("got %+v", result)
	}
	r = newRenderer()
	r.Memo, r.File = memo.New(disk), func(context.Context, string) ([]byte, error) {
		return []byte(`{"$defs": {"port": {"type": "integer"}}}`), nil
	}
	wantFailure(t, attempt(t, r, request).Failure, manifest.Failure{Message: "want integer", Cause: CauseSchema, Values: model.Path{"port"}})
}
