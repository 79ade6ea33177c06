package secret

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/policies"
)

// quotingRules pass on what a chart, a library or a cluster's policy said, after the first colon of their message.
var quotingRules = []string{model.RenderFailed, model.NotRendered, "admission-denied"}

var suggestion = regexp.MustCompile(`[;,] did you mean [^?]*\?`)

// Finding makes a finding safe to show, and then shortens a long message. It masks every text that a report can
// print, also those of fields that are added later. others are further objects that the finding may quote.
func (m *Masks) Finding(finding model.Finding, verdict model.Verdict, others ...*model.Object) model.Finding {
	places := append([]model.Place{verdict.At}, verdict.Related...)
	objects := append([]*model.Object{verdict.Subject}, others...)
	for _, place := range places {
		objects = append(objects, place.Object)
	}
	pieces := piecesAt(verdict.At)
	if mask := append(m.About(objects...), New(pieces...)...); len(mask) > 0 {
		quotable := sync.OnceValue(func() map[string]bool { return quotableWords(objects, places, pieces) })
		shown := mask.hideFinding(finding, verdict.At, quotable)
		names := m.In(cmp.Or(verdict.Subject, verdict.At.Object))
		shown.Object, shown.Owner = finding.Object, finding.Owner
		for _, ref := range []**model.Ref{&shown.Object, &shown.Owner} {
			if *ref != nil && names.Ref(**ref) != **ref {
				shown.MaskedIDs = append(shown.MaskedIDs, (*ref).ID())
				*ref = new(names.Ref(**ref))
			}
		}
		finding = shown
	}
	if slices.Contains(quotingRules, finding.Rule) || finding.Rule == "object-invalid" {
		finding.Message = shorten(finding.Message)
	}
	return finding
}

// usualVariable is a name as people give it to a variable: in capitals, or in small words with underscores.
var usualVariable = regexp.MustCompile(`^([A-Z]{2,}|[A-Z][A-Z\d]*(_[A-Z\d]+)+|[a-z][a-z\d]*(_[a-z\d]+)+)$`)

// IsPiece reports whether what Flux takes for an undefined variable may be a part of a Secret's password that
// happens to hold ${…}.
func IsPiece(object *model.Object, use model.VariableUse) bool {
	return use.Undefined && use.Path[0] != "metadata" && use.Raw != "${"+use.Name+"}" &&
		!usualVariable.MatchString(use.Name) && isSecret(object)
}

// piecesAt lists the names of such variables in the text that a place marks.
func piecesAt(at model.Place) []string {
	if at.Object == nil || at.Text == "" {
		return nil
	}
	var pieces []string
	for _, use := range at.Object.Variables {
		if strings.Contains(at.Text, use.Name) && IsPiece(at.Object, use) {
			pieces = append(pieces, use.Name)
		}
	}
	return pieces
}

func (m Mask) hideFinding(finding model.Finding, at model.Place, quotable func() map[string]bool) model.Finding {
	shown := finding
	hideTexts(reflect.ValueOf(&shown).Elem(), func(text string) string { return m.hideInSentence(text, 0, quotable) })
	shown.Rule, shown.Fingerprint, shown.Clusters = finding.Rule, finding.Fingerprint, finding.Clusters
	if slices.Contains(quotingRules, finding.Rule) {
		shown.Message = m.hideInSentence(finding.Message, strings.Index(finding.Message, ": "), quotable)
	}
	holdsValue := func(line string) bool { return m.Hide(line) != line }
	if holdsValue(shown.Excerpt) {
		shown.Excerpt = ""
	}
	// What a wrong value should be, such as 512Mi for 512mb, tells the value.
	value := valueAt(at)
	isSecret := value != "" && m.Hide(value) == Masked
	if isSecret {
		shown.Message = suggestion.ReplaceAllString(shown.Message, "")
	}
	if fix := shown.Fix; fix != nil {
		if isSecret && len(fix.Preview)+len(fix.Edits) > 0 {
			fix.Description = "correct the value, which comes from a Secret"
		}
		if isSecret || slices.ContainsFunc(fix.Preview, func(hunk model.Hunk) bool {
			return slices.ContainsFunc(slices.Concat(hunk.Removed, hunk.Added), holdsValue)
		}) {
			fix.Preview = nil
		}
	}
	return shown
}

// valueAt spells the single value at a place, or gives "".
func valueAt(at model.Place) string {
	if at.Object == nil || at.File != "" {
		return ""
	}
	switch value, _ := at.Path.Get(at.Object.Manifest); value.(type) {
	case nil, map[string]any, []any:
		return ""
	default:
		return fmt.Sprint(value)
	}
}

// hideTexts replaces each string that JSON would show, but for file names and keywords. It copies what it changes.
func hideTexts(v reflect.Value, hide func(string) string) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(hide(v.String()))
	case kind == reflect.Pointer && !v.IsNil():
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		v.Set(copied)
		hideTexts(v.Elem(), hide)
	case kind == reflect.Slice && v.Len() > 0:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			hideTexts(v.Index(i), hide)
		}
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[model.Position]():
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Tag.Get("json") != "-" {
				hideTexts(v.Field(i), hide)
			}
		}
	}
}

// Notes makes notes about a cluster safe to show. They may quote any of its objects.
func (m *Masks) Notes(notes []string) []string {
	var shown []string
	for _, note := range notes {
		shown = append(shown, shorten(m.hideAll(note)))
	}
	return shown
}

// Error is Notes for an error that ends the run. One that holds no value stays as it is.
func (m *Masks) Error(err error) error {
	if err == nil {
		return nil
	}
	if hidden := m.hideAll(err.Error()); hidden != err.Error() {
		return errors.New(hidden)
	}
	return err
}

func (m *Masks) hideAll(text string) string {
	return slices.Concat(m.all(), m.registries()).hideInSentence(text, 0, func() map[string]bool { return nil })
}

// shorten cuts the middle out of a long message, between words. Its end often says what follows from it.
func shorten(message string) string {
	const head, tail = 500, 200
	if len(message) <= head+tail+100 {
		return message
	}
	start, end := message[:head], message[len(message)-tail:]
	if at := strings.LastIndexAny(start, " \n"); at > 0 {
		start = start[:at]
	}
	return strings.ToValidUTF8(start+" … "+end[strings.IndexAny(end, " \n")+1:], "")
}

// hideInSentence is Hide for text that gitlint wrote, in which a value such as "memory" may also be a word of the
// sentence. A mask there would spoil the sentence and tell the value. So a match stays where it stands bare among
// gitlint's own words, unless the sentence may be quoting it. From the offset quoted on, if above 0, none stays.
func (m Mask) hideInSentence(text string, quoted int, quotable func() map[string]bool) string {
	const separators = " \n[]=(),;:`"
	return m.hideUnless(text, func(at span) bool {
		if quoted > 0 && at.end > quoted {
			return false
		}
		start, end := strings.LastIndexAny(text[:at.start], separators)+1, len(text)
		if next := strings.IndexAny(text[at.end:], separators); next >= 0 {
			end = at.end + next
		}
		isQuoted := strings.Count(text[:start], `"`)%2 == 1 || strings.HasSuffix(text[:start], "=")
		return !isQuoted && areOwnWords(strings.TrimSuffix(text[start:end], "'s")) &&
			slices.ContainsFunc(words(text[at.start:at.end]), func(word string) bool { return !quotable()[word] })
	})
}

// quotableWords are those that a rule may put into its message without quotes: names, and the values that it is about.
func quotableWords(objects []*model.Object, places []model.Place, more []string) map[string]bool {
	quotable := map[string]bool{}
	add := func(text string) {
		for _, word := range words(text) {
			quotable[word] = true
		}
	}
	add(strings.Join(more, " "))
	for _, place := range places {
		add(valueAt(place))
	}
	for _, object := range objects {
		if object == nil {
			continue
		}
		model.WalkLeaves(object.Manifest, func(path model.Path, leaf any) {
			if text, isText := leaf.(string); isText && nameField.MatchString(fmt.Sprint(path[len(path)-1])) {
				add(text)
			}
		})
		// A variable is the usual way for a Secret's value into another object.
		for _, use := range object.Variables {
			if text := valueAt(model.Place{Object: object, Path: use.Path}); !strings.ContainsAny(text, " \n") {
				add(text)
			}
		}
	}
	return quotable
}

var (
	nameField = regexp.MustCompile(`(?i)(name|namespace|key)$`)
	onlyWords = regexp.MustCompile(`^[a-zA-Z][a-zA-Z .,?-]*$`)
	codeBlock = regexp.MustCompile("(?s)```.*?```")
)

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

// areOwnWords reports whether a text consists of words that gitlint's messages and rule pages use.
func areOwnWords(text string) bool {
	return onlyWords.MatchString(text) &&
		!slices.ContainsFunc(words(text), func(word string) bool { return !vocabulary()[singular(word)] })
}

func singular(word string) string { return strings.TrimSuffix(word, "s") }

// otherWords are those of the messages that are written in Go, where no rule or page has them.
const otherWords = `account alias aliases annotate artifact authority available being body bracket broke cached catalogue
	checkout closed combine commas compared comparison compile connect copied cut damaged dashes decode decrypt defined
	dependencies depth directory disk dots download encode endless filter format full gave generated given graph greater
	history incomplete indentation inline layer library looked machine mapped nesting newest overlay packaged partial
	pattern publish refers regular removal repositories resolve sample sent signed slash slashes space stack started
	submodule support supported symbolic system tab temporary token took trust unexpected unreachable usable used
	username validated`

// vocabulary leaves out tests and examples, whose words may well be somebody's password.
var vocabulary = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{}
	add := func(text string) {
		for _, word := range words(text) {
			known[singular(word)] = true
		}
	}
	add(otherWords)
	err := fs.WalkDir(policies.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.rego") {
			return err
		}
		data, err := policies.Files.ReadFile(name)
		add(codeBlock.ReplaceAllString(string(data), ""))
		return err
	})
	if err != nil {
		panic(err) // The files are embedded.
	}
	return known
})
