// Package secret keeps the values of Secrets out of what gitlint prints. It finds them in manifests, and
// recognises them in text in which a chart, a variable or a library has respelt them.
//
// What is printed leaves through one of two doors: findings through Masks.Finding, and rendered clusters through
// Sealed. Nothing may shorten text before that, since half a value is hard to recognise.
package secret

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Masked stands for a Secret's value in every output.
const Masked = "***"

// Mask recognises some values. The zero Mask recognises none.
type Mask []*table

// table has spellings in order, so that a search narrows them byte by byte, however many begin alike.
type table struct {
	spellings []spelling
	// starts has a bit for the first bytes of each spelling. It saves the search at nearly every place of a text.
	starts [startBits / 64]uint64
}

const startBits = 1 << 12

func startBit(text string) (word int, bit uint64) {
	hash := (int(text[0])*961 + int(text[1])*31 + int(text[2])) % startBits
	return hash / 64, 1 << (hash % 64)
}

// New makes a Mask for the values.
func New(values ...string) Mask {
	var all []spelling
	for _, value := range model.Sorted(values) {
		all = append(all, spellings(value)...)
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortFunc(all, func(a, b spelling) int { return cmp.Or(cmp.Compare(a.text, b.text), cmp.Compare(a.value, b.value)) })
	t := &table{}
	for _, s := range all {
		if last := len(t.spellings) - 1; last >= 0 && t.spellings[last].text == s.text {
			t.spellings[last].open = t.spellings[last].open || s.open
			t.spellings[last].recased = t.spellings[last].recased && s.recased
			continue
		}
		word, bit := startBit(s.text)
		t.starts[word] |= bit
		t.spellings = append(t.spellings, s)
	}
	return Mask{t}
}

// Hide replaces each value in a text.
func (m Mask) Hide(text string) string { return m.hideUnless(text, nil) }

// hideUnless leaves the matches that spared accepts.
func (m Mask) hideUnless(text string, spared func(span) bool) string {
	var found []span
	m.scan(text, func(_ spelling, at span) {
		if spared == nil || !spared(at) {
			found = append(found, at)
		}
	})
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

// Ref hides the values in an object's identity.
func (m Mask) Ref(ref model.Ref) model.Ref {
	ref.APIVersion, ref.Kind = m.hideType(ref.APIVersion), m.hideType(ref.Kind)
	ref.Namespace, ref.Name = m.Hide(ref.Namespace), m.Hide(ref.Name)
	return ref
}

// hideType is Hide for a kind or an apiVersion. A short value such as "apps" leaves "apps/v1" alone.
func (m Mask) hideType(text string) string {
	return m.hideUnless(text, func(at span) bool {
		return at.end-at.start < min(long, len(text)) || areOwnWords(text[at.start:at.end])
	})
}

// Found lists the values that a text holds.
func (m Mask) Found(text string) []string {
	var values []string
	m.scan(text, func(s spelling, _ span) { values = append(values, s.value) })
	return model.Sorted(values)
}

func (m Mask) scan(text string, visit func(spelling, span)) {
	if len(m) == 0 {
		return
	}
	// overlap is how far before the end of a match the next is looked for. More would be slow on repetitive text.
	const overlap = 64
	views := []view{{text: text}}
	if mayBeEscaped(text) {
		views = append(views, unescaped(text))
	}
	for _, v := range views {
		for _, t := range m {
			for start := 0; start+shortest <= len(v.text); start++ {
				if word, bit := startBit(v.text[start:]); t.starts[word]&bit == 0 {
					continue
				}
				if s, at := t.longestAt(v, start); at.end > 0 {
					visit(s, v.original(at))
					start = max(start, at.end-overlap)
				}
			}
		}
	}
}

// longestAt gives an empty span where no spelling begins at start.
func (t *table) longestAt(v view, start int) (found spelling, at span) {
	rest, open := t.spellings, false
	for end := start + 1; end <= len(v.text); end++ {
		depth, next := end-1-start, v.text[end-1]
		from := func(least int) int {
			return sort.Search(len(rest), func(i int) bool { return len(rest[i].text) > depth && int(rest[i].text[depth]) >= least })
		}
		if rest = rest[from(int(next)):from(int(next)+1)]; len(rest) == 0 {
			break
		}
		s, length := rest[0], end-start
		partOfName := s.recased && v.touchesUnderscore(span{start, end})
		whole := len(s.text) == length && !partOfName
		open = open || whole && s.open
		// A library may have cut the text that it quotes.
		hasEllipsis := strings.HasPrefix(v.text[end:], "…") || strings.HasPrefix(v.text[end:], "...")
		cut := hasEllipsis && length > shortest && !v.joins(start)
		if open || cut || whole && (length >= long || !v.joins(start) && !v.joins(end)) {
			found, at = s, span{start, end}
		}
	}
	// The characters around a part of an encoded text hold some of its bits.
	for found.encoded && v.joins(at.start) {
		at.start--
	}
	for found.encoded && (v.joins(at.end) || strings.HasPrefix(v.text[at.end:], "=")) {
		at.end++
	}
	return found, at
}
