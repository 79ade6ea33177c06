package triage

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	shown  = "small:2 prod"
	waived = "small:2 prod (waived: few CRDs)"
)

// comments has files whose second line has a finding, with the outcome for each.
var comments = map[string]string{
	"a:\nb: 1 # gitlint:ignore small few CRDs":                           waived,
	"# gitlint:ignore small few CRDs\nb: 1":                              waived,
	"\uFEFF  #gitlint:ignore small: few CRDs\r\nb: 1\r\n":                waived,
	"# gitlint:ignore small few CRDs\rb: 1\r":                            waived,
	"a:\nb: 'it''s' # gitlint:ignore small -- few CRDs":                  waived,
	"a:\nb: it's # renovate: x # gitlint:ignore small few CRDs":          waived,
	"{{- /* gitlint:ignore small few CRDs */ -}}\nb: 1":                  waived,
	"# gitlint:ignore small until the next chart\nb: 1":                  shown + " (waived: until the next chart)",
	"# gitlint:ignore small few CRDs, until 2027-01-15\nb: 1":            shown + " (waived: few CRDs, until 2027-01-15)",
	"# gitlint:ignore small few CRDs, until 2027-01-14\nb: 1":            "ignore-unused:1 the waiver of small expired on 2027-01-14; " + shown,
	"# gitlint:ignore small few CRDs until=soon\nb: 1":                   "ignore-unused:1 the waiver's until is not a date such as 2027-03-01; " + shown,
	"# gitlint:ignore small\nb: 1":                                       "ignore-unused:1 the waiver gives no reason, so it waives nothing; " + shown,
	"# gitlint:ignore small until=2099-01-01\nb: 1":                      "ignore-unused:1 the waiver gives no reason, so it waives nothing; " + shown,
	"# gitlint:ignore\nb: 1":                                             "ignore-unused:1 the waiver names no rule; write # gitlint:ignore RULE reason; " + shown,
	"# gitlint:ignore smal few CRDs\nb: 1":                               `ignore-unused:1 the waiver names an unknown rule "smal"; did you mean "small"?; ` + shown,
	"# gitlint:ignore fragile, small few CRDs\nb: 1":                     "ignore-unused:1 the waiver of fragile matches no finding; " + waived,
	"a:\nb: 1\n# gitlint:ignore small few CRDs":                          shown + "; ignore-unused:3 the waiver of small matches no finding",
	"a:\nb: \"x # gitlint:ignore small few CRDs\"":                       shown,
	"a:\nb: http://x/#gitlint:ignore small few CRDs":                     shown,
	"# gitlint:ignored small few CRDs\nb: 1":                             shown,
	"# see the manual on gitlint:ignore small and other waivers\nb: 1\n": shown,
}

func TestWaiverComments(t *testing.T) {
	for text, want := range comments {
		if got := outcome(t, input(t, "", text, finding("small", "prod", 2))); got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestCommentInUTF16(t *testing.T) {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("# gitlint:ignore small few CRDs\r\nb: 1\r\n")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, input(t, "", text, finding("small", "prod", 2)), waived)
}

func TestCommentWaivesOneLine(t *testing.T) {
	in := input(t, "", "a: 1 # gitlint:ignore small why\nb: 1", finding("small", "prod", 1), finding("small", "prod", 2))
	expect(t, in, "small:2 prod; small:1 prod (waived: why)")

	in = input(t, "", "# gitlint:ignore small why\n\nb: 1", finding("small", "prod", 3))
	expect(t, in, "ignore-unused:1 the waiver of small matches no finding; small:3 prod")
}

func TestCommentsStack(t *testing.T) {
	in := input(t, "", "# gitlint:ignore small one\n# gitlint:ignore fragile two\nb: 1", finding("small", "prod", 3), finding("fragile", "prod", 3))
	expect(t, in, "fragile:3 prod (waived: two); small:3 prod (waived: one)")
}

func TestIdleCommentDoesNotShowTheValueBeforeIt(t *testing.T) {
	kept, _, err := Apply(input(t, "", "pässword: hunter2 # gitlint:ignore small why"))
	if err != nil || len(kept) != 1 {
		t.Fatalf("got %v, %v", kept, err)
	}
	if f := kept[0]; f.Excerpt != strings.Repeat(" ", 18)+"# gitlint:ignore small why" || f.Location.Column != 19 {
		t.Errorf("got %q at column %d", f.Excerpt, f.Location.Column)
	}
}

func FuzzComments(f *testing.F) {
	for text := range comments {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		previous := 0
		for _, c := range scanComments([]byte(text)) {
			if c.at.Line <= previous || c.next <= c.at.Line || c.at.Column < 1 || c.at.EndColumn <= c.at.Column ||
				!strings.Contains(c.excerpt, marker) {
				t.Errorf("misplaced: %+v", c)
			}
			if c.defect == "" && (c.rules[0] == "" || strings.TrimSpace(c.Reason) == "") {
				t.Errorf("in force without a rule or a reason: %+v", c)
			}
			previous = c.at.Line
		}
	})
}
