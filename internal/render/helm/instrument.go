package helm

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitlint/gitlint/internal/model"
)

// Functions that instrument adds to templates. They print nothing.
const (
	// funcPhase starts a block that can tell an install from an upgrade.
	funcPhase = "gitlintPhase"
	// funcFile starts each file.
	funcFile = "gitlintFile"
	// funcText instruments the text that tpl is about to run.
	funcText = "gitlintText"
)

// funcLookupAny stands for a lookup of which a condition asks only whether it finds anything.
const funcLookupAny = "gitlintLookupAny"

type instrumentedFile struct {
	file         *common.File
	readsAllAPIs bool
}

// instrumentTemplates swaps each template of the job's chart for its instrumented form.
func (j *job) instrumentTemplates() {
	needed := j.neededTemplates()
	eachPart(j.chart, "", func(part *chart.Chart, prefix string) {
		var templates []*common.File
		for _, file := range part.Templates {
			if needed != nil && !needed[prefix+file.Name] {
				continue
			}
			made, known := j.loaded.instrumented[file]
			if data, replaced := j.Templates[prefix+file.Name]; replaced {
				made = instrumentFile(&common.File{Name: file.Name, Data: data})
			} else if !known {
				made = instrumentFile(file)
				j.loaded.instrumented[file] = made
			}
			templates, j.readsAllAPIs = append(templates, made.file), j.readsAllAPIs || made.readsAllAPIs
		}
		part.Templates = templates
		j.readsAllAPIs = j.readsAllAPIs || len(model.Texts(part.Values, readsAllAPIs)) > 0
	})
	j.readsAllAPIs = j.readsAllAPIs || len(model.Texts(j.Values, readsAllAPIs)) > 0
}

func instrumentFile(file *common.File) instrumentedFile {
	text := instrument(string(file.Data))
	if !isPartial(file.Name) {
		text = fmt.Sprintf("{{%s %q .}}", funcFile, file.Name) + text
	}
	return instrumentedFile{&common.File{Name: file.Name, Data: []byte(text)}, readsAllAPIs(text)}
}

func isPartial(name string) bool { return strings.HasPrefix(path.Base(name), "_") }

// neededTemplates is nil for all. Under Only, it has that template, those that define something,
// and those whose names any of these mention.
func (j *job) neededTemplates() map[string]bool {
	if j.Only == "" {
		return nil
	}
	needed, others := map[string]bool{}, []string{}
	var text bytes.Buffer
	eachPart(j.chart, "", func(part *chart.Chart, prefix string) {
		for _, file := range part.Templates {
			if name := prefix + file.Name; name == j.Only || isPartial(name) || bytes.Contains(file.Data, []byte(`define "`)) {
				needed[name] = true
				text.Write(file.Data)
			} else {
				others = append(others, name)
			}
		}
	})
	// One pass for each extension: a large chart has hundreds of names, and much text.
	mentions := map[string][][]byte{}
	for _, name := range others {
		end, quoted := path.Ext(name)+`"`, []byte(path.Base(name)+`"`)
		if mentions[end] == nil {
			mentions[end] = bytes.SplitAfter(text.Bytes(), []byte(end))
		}
		needed[name] = slices.ContainsFunc(mentions[end], func(piece []byte) bool { return bytes.HasSuffix(piece, quoted) })
	}
	return needed
}

func readsAllAPIs(text string) bool {
	return strings.Count(text, "APIVersions") > strings.Count(text, "APIVersions.Has")
}

// phaseWords matches a use of .Release other than its name, namespace and service. Passing it on
// whole counts where it is printed, walked, or read by a computed key.
var phaseWords = regexp.MustCompile(`IsUpgrade|IsInstall|\.Revision\b|"Revision"|to\w*(Yaml|Json) (\$?\.Release\b[^.]|\$[ )])|\.Release +[|$.(]|\.Release\||range [^.]*\.Release `)

type action struct {
	// start and end enclose the whole action, and code is what stands between its delimiters.
	start, end int
	code       string
	trimsAfter bool
}

// instrument adds calls that let a render be observed. It keeps every line's number
// and leaves the output as it was.
func instrument(text string) string {
	actions := scanActions(text)
	var out strings.Builder
	out.Grow(len(text) + len(text)/8)
	outside, depth, defining := false, 0, false
	position := 0
	for i, a := range actions {
		out.WriteString(text[position:a.start])
		keyword := firstWord(a.code)
		out.WriteString(instrumentTpl(instrumentLookup(text[a.start:a.end], keyword)))
		position = a.end
		if keyword == "define" {
			defining = true
			if reads := blockReadsPhase(actions[i:]); reads && a.trimsAfter {
				out.WriteString("{{" + funcPhase + " -}}")
			} else if reads {
				out.WriteString("{{" + funcPhase + "}}")
			}
		}
		outside = outside || !defining && mayReadPhase(a.code)
		depth += nesting(keyword)
		if depth <= 0 {
			defining = false
		}
	}
	out.WriteString(text[position:])
	if outside {
		return "{{" + funcPhase + "}}" + out.String()
	}
	return out.String()
}

func mayReadPhase(code string) bool {
	return (strings.Contains(code, "Re") || strings.Contains(code, "Is") || strings.Contains(code+" ", "$ ") || strings.Contains(code, "$)")) && phaseWords.MatchString(code+" ")
}

func nesting(keyword string) int {
	switch keyword {
	case "define", "block", "range", "if", "with":
		return 1
	case "end":
		return -1
	}
	return 0
}

func blockReadsPhase(actions []action) bool {
	depth := 0
	for _, a := range actions {
		if mayReadPhase(a.code) {
			return true
		}
		depth += nesting(firstWord(a.code))
		if depth == 0 {
			break
		}
	}
	return false
}

func firstWord(code string) string {
	end := 0
	for end < len(code) && isWordByte(code[end]) {
		end++
	}
	return code[:end]
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// scanActions finds each {{…}}. A comment's code is empty.
func scanActions(text string) []action {
	var actions []action
	for position := 0; ; {
		offset := strings.Index(text[position:], "{{")
		if offset < 0 {
			return actions
		}
		a := action{start: position + offset}
		from := a.start + 2
		if len(text) > from+1 && text[from] == '-' && isSpace(text[from+1]) {
			from += 2
		}
		if strings.HasPrefix(text[from:], "/*") {
			length := strings.Index(text[from:], "*/")
			if length < 0 {
				return actions
			}
			from += length + 2
		}
		to := from
		for to < len(text) && !strings.HasPrefix(text[to:], "}}") {
			to = skipToken(text, to)
		}
		if to >= len(text) {
			return actions // Helm reports the unclosed action.
		}
		a.end, a.trimsAfter = to+2, to-from >= 2 && text[to-1] == '-' && isSpace(text[to-2])
		if a.trimsAfter {
			to--
		}
		a.code, position = strings.TrimSpace(text[from:to]), a.end
		actions = append(actions, a)
	}
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

// skipToken steps over one byte, or over a whole quoted literal.
func skipToken(text string, at int) int {
	quote := text[at]
	if quote != '"' && quote != '`' && quote != '\'' {
		return at + 1
	}
	for at++; at < len(text) && text[at] != quote; at++ {
		if text[at] == '\\' && quote != '`' {
			at++
		}
	}
	return min(at+1, len(text))
}

// testedLookup matches a lookup whose whole result goes to if, not, empty or len.
var testedLookup = regexp.MustCompile(`([ ({](?:if|not|empty|len) +\()lookup( [^()|]*\) *(?:\)|-?\}\}))|([ {]if +)lookup( [^()|]*\}\})`)

// instrumentLookup marks the lookups that a condition only tests. Charts list a kind in this way to see whether they
// have a cluster, and must not be rendered again for each change to an object of that kind.
func instrumentLookup(code, keyword string) string {
	if keyword != "if" && keyword != "else" || !strings.Contains(code, "lookup") {
		return code
	}
	return testedLookup.ReplaceAllString(code, "${1}${3}"+funcLookupAny+"${2}${4}")
}

// instrumentTpl turns `tpl X` into `tpl (gitlintText X)`.
func instrumentTpl(code string) string {
	if !strings.Contains(code, "tpl") || strings.HasPrefix(strings.TrimLeft(code, "{- \t\r\n"), "/*") {
		return code
	}
	for at := 1; at+4 < len(code); at = skipToken(code, at) {
		before := code[at-1]
		if !strings.HasPrefix(code[at:], "tpl") || !isSpace(code[at+3]) || isWordByte(before) || before == '.' || before == '$' {
			continue
		}
		from := at + 4
		for from < len(code) && isSpace(code[from]) {
			from++
		}
		if to := operandEnd(code, from); to > from && code[from] != '-' {
			code = code[:from] + "(" + funcText + " " + code[from:to] + ")" + code[to:]
		}
	}
	return code
}

func operandEnd(code string, at int) int {
	for depth := 0; at < len(code); at = skipToken(code, at) {
		switch b := code[at]; {
		case b == '(':
			depth++
		case b == ')' && depth > 0:
			depth--
		case depth == 0 && (isSpace(b) || b == ')' || b == '|' || b == '}'):
			return at
		}
	}
	return 0
}
