package model_test

import (
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func TestWeighed(t *testing.T) {
	outside := []model.Assumption{{Kind: model.AssumesOutside, Text: "nothing else makes it"}}
	guessed := &model.Cluster{Guessed: "this folder is a cluster"}
	for name, test := range map[string]struct {
		harm             model.Severity
		assumes          []model.Assumption
		cluster          *model.Cluster
		configured, want model.Severity
		assumptions      int
	}{
		"certain":                 {model.Error, nil, &model.Cluster{}, "", model.Error, 0},
		"assumed":                 {model.Error, outside, nil, "", model.Warning, 1},
		"never raised":            {model.Info, outside, nil, "", model.Info, 1},
		"the config decides":      {model.Error, outside, guessed, model.Error, model.Error, 2},
		"in a guessed cluster":    {model.Error, nil, guessed, "", model.Warning, 1},
		"reached from such a hub": {model.Error, nil, &model.Cluster{Hub: guessed}, "", model.Warning, 1},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := model.Verdict{Severity: test.harm, Assumes: test.assumes}
			for range 2 { // Weighing again changes nothing.
				verdict = verdict.Weighed(test.cluster, test.configured)
				if verdict.Severity != test.want || len(verdict.Assumes) != test.assumptions {
					t.Errorf("got %s with %v", verdict.Severity, verdict.Assumes)
				}
			}
		})
	}
}
