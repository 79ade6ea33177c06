package triage

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gitlint/gitlint/internal/model"
)

func sampleBaseline(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/baseline-1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func withBaseline(t *testing.T, text string, findings ...model.Finding) Input {
	t.Helper()
	in := input(t, "", "", findings...)
	var err error
	if in.Baseline, err = ParseBaseline("baseline.json", []byte(text)); err != nil {
		t.Fatal(err)
	}
	return in
}

func TestBaselineVersion1(t *testing.T) {
	plain := sampleBaseline(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{plain, "\uFEFF" + plain, strings.ReplaceAll(plain, "\n", "\r\n"), wide} {
		// The baseline has small as an error in prod and staging, and fragile as a warning.
		in := withBaseline(t, text, finding("small", "prod", 7), finding("small", "dev", 7), finding("fragile", "prod", 9))
		expect(t, in, "small:7 dev; fragile:9 prod; small:7 prod ("+ReasonBaseline+")")
	}
}

func TestWritingABaseline(t *testing.T) {
	mild := finding("fragile", "prod", 3)
	mild.Severity = model.Warning
	kept, _, err := Apply(input(t, "", "", finding("small", "staging", 1), finding("small", "prod", 2), finding("small", "prod", 5), mild))
	if err != nil {
		t.Fatal(err)
	}
	if data, err := FormatBaseline(kept); err != nil || string(data) != sampleBaseline(t) {
		t.Errorf("got %s, %v", data, err)
	}
	empty, err := FormatBaseline(nil)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, withBaseline(t, string(empty), mild), "fragile:3 prod")
}

func TestBaselineDoesNotCoverAGapThatTheChangeTouches(t *testing.T) {
	gap := finding(model.NotRendered, "prod", 1)
	data, err := FormatBaseline([]model.Finding{gap})
	if err != nil {
		t.Fatal(err)
	}
	in := withBaseline(t, string(data), gap)
	expect(t, in, "not-rendered:1 prod ("+ReasonBaseline+")")
	in.InBase = map[Known]model.Severity{}
	expect(t, in, "not-rendered:1 prod")
}

var badBaselines = map[string]string{
	"":                                     "1: the baseline is not valid JSON",
	"{\n\"version\": 1,\n<<<<<<< HEAD":     "3: the baseline is not valid JSON",
	"{\n\"version\": 2, \"findings\": {}}": "2: version 2 needs a newer gitlint",
	"{\"version\": 1,\n\"findings\": 5}":   "2: a JSON number does not belong here",
	"{}":                                   "1: this is not a baseline",
	`{"version": 1, "findings": [], "suppressed": [], "coverage": {}}`:                   "1: this is not a baseline",
	"{\"version\": 1, \"findings\": [\n{\"rule\": \"small\", \"severity\": \"error\"}]}": "2: an entry needs a fingerprint",
}

func TestBadBaselines(t *testing.T) {
	for text, want := range badBaselines {
		if _, err := ParseBaseline("b.json", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), "b.json:"+want) {
			t.Errorf("%q:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func FuzzBaseline(f *testing.F) {
	f.Add(sampleBaseline(f))
	for text := range badBaselines {
		f.Add(text)
	}
	placed := regexp.MustCompile(`^b\.json:[1-9]\d*: \S`)
	f.Fuzz(func(t *testing.T, text string) {
		baseline, err := ParseBaseline("b.json", []byte(text))
		if err != nil {
			if !placed.MatchString(err.Error()) {
				t.Fatalf("the error names no line: %v", err)
			}
			return
		}
		for known, severity := range *baseline {
			if known.Fingerprint == "" || severity.Rank() == 0 {
				t.Errorf("accepted %+v at %q", known, severity)
			}
		}
	})
}
