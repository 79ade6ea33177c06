package yamlpos

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/gitlint/gitlint/internal/model"
)

// Apply makes edits to one file and leaves every other byte as it is. Each edit of a field is proved
// by parsing the result. A field that an alias or a merge key brings in is changed at its anchor.
func Apply(data []byte, edits []model.Edit) ([]byte, error) {
	text, stored := decode(data), encodingOf(data)
	if !bytes.Equal(stored.encode(text), data) {
		return nil, errors.New("the file is not valid UTF-16")
	}
	fields := slices.DeleteFunc(slices.Clone(edits), isTextEdit)
	text, err := replaceTexts(text, edits)
	if err != nil || len(fields) == 0 {
		return stored.encode(text), err
	}
	file, err := parse(text)
	if err != nil {
		return nil, err
	}
	regions, err := file.editRegions(fields)
	if err != nil {
		return nil, err
	}
	var edited strings.Builder
	done := 0
	for _, region := range regions {
		edited.WriteString(text[done:region.start] + region.text)
		done = region.end
	}
	return stored.encode(edited.String() + text[done:]), nil
}

func isTextEdit(edit model.Edit) bool { return edit.Action == model.ReplaceText }

// replaceTexts works from the end, so that one edit does not move the next.
func replaceTexts(text string, edits []model.Edit) (string, error) {
	edits = slices.DeleteFunc(slices.Clone(edits), func(edit model.Edit) bool { return !isTextEdit(edit) })
	slices.SortStableFunc(edits, func(a, b model.Edit) int { return cmp.Or(b.Line-a.Line, b.Column-a.Column) })
	index, limit := indexLines(text), len(text)
	for _, edit := range slices.CompactFunc(edits, model.Edit.Equal) {
		start := index.offset(edit.Line, edit.Column)
		if start+len(edit.Old) > limit || !strings.HasPrefix(text[start:], edit.Old) {
			return "", errNoPlace
		}
		value := strings.ReplaceAll(edit.Value, "\n", lineEnding(text, start))
		text, limit = text[:start]+value+text[start+len(edit.Old):], start
	}
	return text, nil
}

// editRegions edits each document by itself, so that the cost does not grow with the file.
func (f *File) editRegions(edits []model.Edit) ([]splice, error) {
	byDocument := map[int][]model.Edit{}
	for _, edit := range edits {
		if len(edit.At) == 0 || edit.At[0].Index < 0 || edit.At[0].Index >= len(f.documents) {
			return nil, errNoPlace
		}
		byDocument[edit.At[0].Index] = append(byDocument[edit.At[0].Index], edit)
	}
	var regions []splice
	for _, index := range slices.Sorted(maps.Keys(byDocument)) {
		start, end := f.documentStart(index), f.documentStart(index+1)
		text, err := f.editDocument(start, end, byDocument[index])
		if err != nil {
			return nil, err
		}
		// The next document's marker must still start a line.
		if end < len(f.lines.text) && !strings.HasSuffix(text, f.lines.text[end-1:end]) {
			return nil, errUnproved
		}
		regions = append(regions, splice{start, end, text})
	}
	return regions, nil
}

// documentStart is the offset of the "---" that opens a document.
func (f *File) documentStart(index int) int {
	if index == 0 {
		return 0
	}
	if index == len(f.documents) {
		return len(f.lines.text)
	}
	// An empty document is placed at whatever follows it.
	top := f.documents[index]
	line := top.yaml.Line
	if top.isAbsent() && top.yaml.Column == 1 {
		line--
	}
	for line > 1 && !opensDocument(f.yamlLines.line(line)) {
		line--
	}
	return f.yamlLines.offset(line, 1)
}

func opensDocument(line string) bool {
	return strings.HasPrefix(line, "---") && (len(line) == 3 || isSpace(line[3]) || line[3] >= 0x80)
}

// editDocument gives the new text of the document between two offsets.
func (f *File) editDocument(start, end int, edits []model.Edit) (_ string, err error) {
	if len(f.documents) > 1 {
		if f, err = parse(f.lines.text[start:end]); err != nil {
			return "", err
		}
	}
	if len(f.documents) == 0 {
		return "", errNoPlace
	}
	// One parse proves a whole run of edits, where they keep out of each other's way.
	for len(edits) > 0 {
		planned, ways := f.independent(edits)
		count := max(len(ways), 1)
		var edited *File
		if count > 1 {
			edited = f.proved(planned, ways...)
		}
		if edited == nil {
			if edited, err = f.editInTurn(edits[:count]); err != nil {
				return "", err
			}
		}
		f, edits = edited, edits[count:]
	}
	return f.lines.text, nil
}

// independent works out the first edits, up to one that fails, has nothing to do or shares a target.
func (f *File) independent(edits []model.Edit) (planned changes, ways []splice) {
	if len(edits) == 1 {
		return nil, nil
	}
	planned, style := changes{}, layoutOf(f.documents[0].yaml)
	for _, edit := range edits {
		next, err := f.changeFor(edit, style)
		if err != nil || next.target == nil || planned[next.target.yaml].target != nil {
			break
		}
		planned[next.target.yaml], ways = next, append(ways, next.ways[0])
	}
	return planned, ways
}

func (f *File) editInTurn(edits []model.Edit) (*File, error) {
	for _, edit := range edits {
		next, err := f.changeFor(edit, layoutOf(f.documents[0].yaml))
		if next.target != nil {
			f, _, err = f.firstProved(next)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

// changeFor works out an edit of the file's first document, whichever the edit names.
func (f *File) changeFor(edit model.Edit, style layout) (change, error) {
	value, err := parseValue(edit.Value)
	if err != nil {
		return change{}, err
	}
	return f.documents[0].changeFor(edit.At[1:], edit.Action, value, style)
}

// Preview returns the lines that Apply would change.
func Preview(data []byte, edits []model.Edit) ([]model.Hunk, error) {
	edited, err := Apply(data, edits)
	return compare(edits[0].File, 1, Lines(data), Lines(edited)), err
}

// Preview is the function of that name for edits of fields. It does not parse the whole file again.
func (f *File) Preview(edits []model.Edit) ([]model.Hunk, error) {
	regions, err := f.editRegions(edits)
	var hunks []model.Hunk
	for _, region := range regions {
		line, _ := f.lines.position(region.start)
		before := splitLines(f.lines.text[region.start:region.end])
		hunks = append(hunks, compare(edits[0].File, line, before, splitLines(region.text))...)
	}
	return hunks, err
}

// compare lists the differences in a part of a file that starts at a line.
func compare(file string, line int, before, after []string) []model.Hunk {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after, line = before[1:], after[1:], line+1
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	var hunks []model.Hunk
	for _, run := range difflib.NewMatcher(before, after).GetOpCodes() {
		if run.Tag != 'e' {
			// Empty sides are nil, which is what a cached finding holds.
			removed, added := slices.Concat(before[run.I1:run.I2]), slices.Concat(after[run.J1:run.J2])
			hunks = append(hunks, model.Hunk{File: file, Line: line + run.I1, Removed: removed, Added: added})
		}
	}
	return hunks
}
