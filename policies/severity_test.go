package policies_test

import (
	"bytes"
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/policies"
)

// harmDiffers says, for each rule or shared package that gives findings their own severities, how the harm differs.
// Doubt is no reason to be here: it belongs under a finding's `assumes`.
var harmDiffers = map[string]string{
	"admission-denied":        "a policy denies, or only warns or audits",
	"change-skips-hooks":      "the chart or its values change, or only the post-rendering",
	"crd-not-ordered":         "the owner fails for good, or until a retry finds the CRD",
	"field-ignored":           "a setting that the author wrote is lost, or a field is merely surplus",
	"force-recreates-data":    "this change has the object made anew, or only a later one could",
	"hook-undersized":         "the limit is fatal or only tight, and a rollback follows a failure anyway",
	"hook-zero-backoff":       "Flux gives up, or tries the action again",
	"hooks-disabled":          "an install's or upgrade's work is skipped, or a rollback's, or none",
	"job-ttl-race":            "the Job goes at once, or only loses a race",
	"limit-lowered":           "a setting stops applying unseen, or the author lowers it",
	"live-resources-reverted": "a raised memory limit is taken back, or something less vital",
	"patch-matches-nothing":   "a hook's only remedy is lost, or a patch is merely idle",
	"pod-cannot-start":        "pods are wanted now, or the workload is scaled to zero or suspended",
	"prune-destroys-data":     "data goes, or it stays behind or there is none",
	"quota-exceeded":          "a workload or an action is refused, or only a test or a surge",
	"references":              "a pod or a route fails, or goes on without what it names",
	"release-too-large":       "the release is over the limit, or near it",
	"two-owners":              "the owners undo each other, or their copies agree",
	"upgrade-without-change":  "any version may come, or only one of a chosen range",
	"values-key-unused":       "the change adds a setting that does nothing, or a key is merely surplus",
	"variable-undefined":      "Flux applies nothing, or leaves the text empty",
}

func TestNoRuleLowersItsSeverityForDoubt(t *testing.T) {
	err := fs.WalkDir(policies.Files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".rego" || strings.HasSuffix(name, "_test.rego") {
			return err
		}
		source, err := policies.Files.ReadFile(name)
		if bytes.Contains(source, []byte(`"severity"`)) && harmDiffers[path.Base(path.Dir(name))] == "" {
			t.Errorf("%s sets a finding's severity: state a doubt under `assumes`, or add to harmDiffers how the harm differs", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
