// Package secret keeps the values of Secrets out of what gitlint prints. It finds them in manifests,
// and recognises them in text in which a chart, a variable or a library has respelt them.
package secret

import (
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Masked stands for a Secret's value in every output.
const Masked = "***"

// Mask recognises some values. The zero Mask recognises none.
type Mask []table

// table has spellings by their first bytes.
type table map[string][]spelling

// New makes a Mask for the values.
func New(values ...string) Mask {
	t := table{}
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		for _, s := range spellings(value) {
			t[s.text[:shortest]] = append(t[s.text[:shortest]], s)
		}
	}
	if len(t) == 0 {
		return nil
	}
	return Mask{t}
}

// Hide replaces each value in a text.
func (m Mask) Hide(text string) string {
	var found []span
	m.scan(text, func(_ spelling, at span) { found = append(found, at) })
	if found == nil {
		return text
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	end := 0
	for i, at := range found {
		if i == 0 || at.start > end {
			out.WriteString(text[end:at.start] + Masked)
		}
		end = max(end, at.end)
	}
	return out.String() + text[end:]
}

// Ref hides the values in an object's name and namespace.
func (m Mask) Ref(ref model.Ref) model.Ref {
	ref.Namespace, ref.Name = m.Hide(ref.Namespace), m.Hide(ref.Name)
	return ref
}

// Found lists the values that a text holds.
func (m Mask) Found(text string) []string {
	var values []string
	m.scan(text, func(s spelling, _ span) { values = append(values, s.value) })
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func (m Mask) scan(text string, visit func(spelling, span)) {
	if len(m) == 0 {
		return
	}
	views := []view{{text: text}}
	if mayBeEscaped(text) {
		views = append(views, unescaped(text))
	}
	for _, v := range views {
		for start := 0; start+shortest <= len(v.text); start++ {
			for _, t := range m {
				for _, s := range t[v.text[start:start+shortest]] {
					if at, matches := s.matchAt(v, start); matches {
						visit(s, v.original(at))
					}
				}
			}
		}
	}
}

func (s spelling) matchAt(v view, start int) (span, bool) {
	at := span{start, start}
	for at.end < len(v.text) && at.end-start < len(s.text) && v.text[at.end] == s.text[at.end-start] {
		at.end++
	}
	if at.end-start < s.least || s.least < long && (v.joins(at.start) || v.joins(at.end)) {
		return at, false
	}
	// The characters around a part of an encoded text hold some of its bits.
	for s.encoded && v.joins(at.start) {
		at.start--
	}
	for s.encoded && v.joins(at.end) {
		at.end++
	}
	return at, true
}
