package helm

import "testing"

// The results are those of `helm template` 3.19.0.
func TestOlderHelmKeepsTheNullsOfAChartsDefaults(t *testing.T) {
	chart := printing("{{ toJson .Values }}", files{
		"Chart.yaml":            chartFile("shop", "dependencies: [{name: db, version: 1.2.0}]"),
		"values.yaml":           "{top: null, gone: 1, both: null, nested: {kept: null, gone: 1, both: null}, alone: {kept: null}, db: {auth: null, extra: null}}",
		"charts/db/Chart.yaml":  chartFile("db", ""),
		"charts/db/values.yaml": "{auth: true, own: null, size: 1, gone: 1}",
	})
	for values, want := range map[string]string{
		"{gone: null, both: null, new: null, nested: {gone: null, both: null, new: null}}": `{"alone":{"kept":null},` +
			`"db":{"extra":null,"global":{},"gone":1,"size":1},"nested":{"kept":null,"new":null},"new":null,"top":null}`,
		"{db: {gone: null}}": `{"alone":{"kept":null},"both":null,"db":{"extra":null,"global":{},"size":1},` +
			`"gone":1,"nested":{"both":null,"gone":1,"kept":null},"top":null}`,
	} {
		request := requestFor(t, chart)
		request.HelmVersion, request.Values = "v3.19.0", parsed(t, values)
		wantEqual(t, printed(t, render(t, request)), want)
	}
}
