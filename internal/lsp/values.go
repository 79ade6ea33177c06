package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/report"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// block is where a file holds a release's values.
type block struct {
	// markers counts the lines of "---" above it.
	markers int
	path    model.Path
}

// blockOf places a block of this text.
func (t text) blockOf(b query.Block) block {
	if len(b.Path) == 0 { // A values file may begin with a marker.
		return block{}
	}
	return block{t.outlineTo(protocol.Position{Line: uint32(b.Line)}).Markers, b.Path}
}

// keyAt is the values key to which an outline leads.
func (b block) keyAt(o *yamlpos.Outline) (key model.Path, inside bool) {
	if at := o.Path(); (o.Markers == b.markers || len(b.path) == 0) && at.HasPrefix(b.path) {
		return at[len(b.path):], true
	}
	return nil, false
}

// chart is what a block of values is handed to.
type chart struct {
	block
	top query.ChartKey
}

// chartsCache keeps a buffer's charts while nothing changes but its values.
type chartsCache struct {
	mu sync.Mutex
	// others counts the changes that were not typed in this buffer.
	others int
	frame  *string
	charts []chart
}

// outlineTo reads a text up to a position.
func (t text) outlineTo(at protocol.Position) *yamlpos.Outline {
	o := &yamlpos.Outline{}
	for n := range min(int(at.Line), len(t)) {
		if line := strings.TrimPrefix(t.line(n), byteOrderMark); !yamlpos.IsBlank(line) {
			o.Read(line)
		}
	}
	before, _ := t.cut(at)
	o.Read(strings.TrimPrefix(before, byteOrderMark))
	return o
}

// isValuesFile reports whether a file could be nothing but values.
func isValuesFile(name string, t text) bool {
	isManifest := slices.ContainsFunc(t, func(line string) bool {
		return strings.HasPrefix(strings.TrimLeft(line, byteOrderMark+`{"`), "apiVersion")
	})
	return !isManifest && !kustomization.IsFile(name) && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}

// valuesDepth counts the steps of a path in a manifest after which values may begin. It is 0 where none can.
func valuesDepth(at model.Path) int {
	if len(at) > 1 && (at[0] == "data" || at[0] == "stringData") {
		return 2
	}
	for i := 1; i < len(at); i++ {
		if at[i-1] == "spec" && at[i] == "values" {
			return i + 1
		}
	}
	return 0
}

var valuesLine = regexp.MustCompile(`^\s*values:`)

// frameOf is a file without its values: what is left picks the charts, and parses whatever is typed among the values.
func frameOf(name string, t text) (frame string, hasValues bool) {
	if isValuesFile(name, t) {
		return "", true
	}
	var kept strings.Builder
	var o yamlpos.Outline
	var last model.Path
	for n := range t {
		line := strings.TrimPrefix(t.line(n), byteOrderMark)
		if yamlpos.IsBlank(line) {
			continue
		}
		o.Read(line)
		at := o.Path()
		depth := valuesDepth(at)
		switch {
		case depth == 0:
			last = nil
		case slices.Equal(at[:depth], last):
			continue
		default: // The line with which the block begins.
			hasValues, last = true, at[:depth]
			if start := valuesLine.FindString(line); start != "" && at[depth-2] == "spec" {
				line = start + " {}"
			}
		}
		kept.WriteString(line + "\n")
	}
	return kept.String(), hasValues
}

// chartsOf finds the charts of the values in a file. It renders the file's frame. Where that shows no chart, since
// a patch needs the values or the frame is broken too, it renders the whole text, and at last the saved one.
func (st *state) chartsOf(ctx context.Context, name string) ([]chart, error) {
	t, b := st.textOf(name), st.buffers[name]
	frame, hasValues := frameOf(name, t)
	if !hasValues || b.decrypted {
		return nil, nil
	}
	cache := b.charts
	if cache == nil {
		cache = &chartsCache{}
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.frame != nil && *cache.frame == frame && cache.others == st.number-b.edits {
		return cache.charts, nil
	}
	var charts []chart
	var err error
	for _, content := range slices.Compact([]string{frame, t.String(), string(st.onDisk(name))}) {
		if len(charts) == 0 && ctx.Err() == nil && yamlpos.Check([]byte(content)) == nil {
			charts, err = st.chartsWith(ctx, name, content)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	cache.frame, cache.others, cache.charts = &frame, st.number-b.edits, charts
	return charts, err
}

// chartsWith renders the repository with another text for a file.
func (st *state) chartsWith(ctx context.Context, name, content string) (_ []chart, err error) {
	unsaved := st.unsaved()
	unsaved[name] = []byte(content)
	session, err := st.open(ctx, unsaved)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	asked, err := session.Ask(ctx, st.selection())
	if err != nil {
		return nil, err
	}
	blocks, err := asked.Blocks(ctx, name)
	if err != nil {
		return nil, err
	}
	tops, err := query.Charts(ctx, blocks)
	var charts []chart
	t := newText(content)
	for i, top := range tops {
		if top != nil {
			charts = append(charts, chart{t.blockOf(blocks[i]), *top})
		}
	}
	return charts, err
}

func (r request) mayBeValues(o *yamlpos.Outline) bool {
	return valuesDepth(o.Path()) > 0 || isValuesFile(r.name, r.text)
}

// keysAt follows an outline into each chart that it leads to.
func (r request) keysAt(ctx context.Context, o *yamlpos.Outline) ([]query.ChartKey, error) {
	if !r.mayBeValues(o) {
		return nil, nil
	}
	charts, err := r.chartsOf(ctx, r.name)
	var keys []query.ChartKey
	for _, c := range charts {
		// At the block's own key, the cursor is not among the values yet.
		if key, inside := c.keyAt(o); inside && (len(key) > 0 || !o.AfterKey) {
			keys = append(keys, c.top.Below(key...))
		}
	}
	return keys, err
}

// describe says what a chart says about a key.
func describe(manual query.KeyManual, chart string) string {
	lines := []string{manual.Description}
	if manual.HasDefault {
		lines = append(lines, "default: "+spell(manual.Default))
	}
	if len(manual.Types) > 0 {
		lines = append(lines, "type: "+strings.Join(manual.Types, " or "))
	}
	if len(manual.Choices) > 0 && manual.Choices[0] != true {
		lines = append(lines, "one of: "+spell(manual.Choices))
	}
	return strings.TrimSpace(strings.Join(append(lines, "chart: "+chart), "\n"))
}

// spell writes a masked value on one line, and cuts a long one short.
func spell(value any) string {
	const most = 300
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil { // YAML has numbers that JSON lacks, such as .inf.
		fmt.Fprint(&line, value)
	}
	runes := []rune(strings.TrimSpace(line.String()))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z_][\w./-]*$`)
	// restOfKey is what follows the cursor in a key that has its colon already.
	restOfKey = regexp.MustCompile(`^([\w./"'-]*):`)
)

// complete offers the keys that the charts know at the cursor, or after a key the values that it can take.
func (r request) complete(ctx context.Context) (any, error) {
	o, list := r.text.outlineTo(r.Position), &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	before, after := r.text.cut(r.Position)
	if strings.Contains(o.Rest, "#") || strings.HasSuffix(before, ":") {
		return list, nil
	}
	keys, err := r.keysAt(ctx, o)
	line := int(r.Position.Line)
	typed := protocol.Range{Start: positionAfter(line, strings.TrimSuffix(before, o.Rest)), End: positionAfter(line, before)}
	colon := ": "
	if rest := restOfKey.FindStringSubmatch(after); rest != nil && !o.AfterKey {
		typed.End, colon = positionAfter(line, before+rest[1]), ""
	}
	offered := map[string]bool{}
	offer := func(item protocol.CompletionItem, written string) {
		if item.Label = report.Lines(item.Label); !offered[item.Label] {
			offered[item.Label], item.TextEdit = true, &protocol.TextEdit{Range: typed, NewText: written}
			list.Items = append(list.Items, item)
		}
	}
	for _, key := range keys {
		for _, choice := range key.Manual().Choices {
			if word := spell(choice); !strings.Contains(word, secret.Masked) && !strings.HasSuffix(word, "…") {
				offer(protocol.CompletionItem{Label: strings.Trim(word, `"`), Kind: protocol.CompletionItemKindValue}, asYAML(choice))
			}
		}
		if o.AfterKey {
			continue
		}
		for _, name := range key.Names() {
			manual := key.Below(name).Manual()
			item := protocol.CompletionItem{Label: name, Kind: protocol.CompletionItemKindProperty}
			item.Documentation = plain(describe(manual, key.Chart))
			if manual.HasDefault && model.Map(manual.Default) == nil {
				item.Detail = protocol.NewOptional(report.Lines(spell(manual.Default)))
			}
			offer(item, asYAML(name)+colon)
		}
	}
	return list, err
}

// yamlWords are those that Helm's YAML takes for a switch or for nothing.
var yamlWords = strings.Fields("y n yes no on off true false null")

// asYAML spells a single value, in quotes where it needs them.
func asYAML(value any) string {
	switch word, isText := value.(string); {
	case !isText:
		return spell(value)
	case plainWord.MatchString(word) && !slices.Contains(yamlWords, strings.ToLower(word)):
		return word
	default:
		return strconv.Quote(word)
	}
}

// plain keeps what charts and users wrote from being taken for Markdown.
func plain(content string) *protocol.MarkupContent {
	return &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: report.Lines(content)}
}
