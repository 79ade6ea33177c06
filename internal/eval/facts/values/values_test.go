package values_test

import (
	"testing"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func TestRepeatedValues(t *testing.T) {
	layer := func(targetPath string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			holder := c.Apply(c.Root, `{apiVersion: v1, kind: ConfigMap, metadata: {name: values}}`)
			c.Release(c.Root, "shop", "").Release.Layers = []model.ValuesLayer{
				{Holder: holder, Path: model.PathOf("data", "values"), TargetPath: targetPath, Text: "a: 1\na: 2\n"},
			}
		}
	}
	ruletest.Run(t, "values-suspect", map[string]ruletest.Case{
		"in values":       {layer(""), "warning shop data.values.a"},
		"in a single one": {layer("config"), ""},
	})
}

func TestPrintedMappings(t *testing.T) {
	printing := func(kind, data string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			owner := c.Release(c.Root, "shop", "")
			owner.Release.Values = evaltest.Object(t, `{db: {password: {secretRef: {name: a}}, user: {name: b}}}`).Manifest
			owner.Release.MayPrintMapping = kind == "ConfigMap"
			c.Apply(owner, `{apiVersion: v1, kind: `+kind+`, metadata: {name: a, namespace: ns}, data: {`+data+`}}`)
		}
	}
	const found = "warning shop "
	ruletest.Run(t, "values-suspect", map[string]ruletest.Case{
		"only the outermost":      {printing("ConfigMap", `a: "url=map[secretRef:map[name:a]]/x"`), found},
		"two in one text":         {printing("ConfigMap", `a: "map[name:b] map[name:a]"`), found + "; " + found},
		"in a Secret's base64":    {printing("Secret", `a: bWFwW25hbWU6Yl0=`), found},
		"no value of the release": {printing("ConfigMap", `a: "map[name:c] map["`), ""},
	})
}
