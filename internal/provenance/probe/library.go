package probe

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/gitlint/gitlint/internal/model"
)

// library is a chart's templates, each parsed when it is first needed.
type library struct {
	parts  []model.ChartPart
	parsed map[string]map[string]*parse.Tree
	// definers names the file of each definition.
	definers map[string]string
}

var definitionName = regexp.MustCompile(`^define\s+"([^"]+)"`)

func newLibrary(parts []model.ChartPart) *library {
	l := &library{parts: parts, parsed: map[string]map[string]*parse.Tree{}, definers: map[string]string{}}
	// As in Helm, a chart's definitions replace those of its subcharts.
	for _, part := range slices.Backward(parts) {
		if !part.Enabled {
			continue
		}
		for _, file := range slices.Backward(slices.Sorted(maps.Keys(part.Templates))) {
			text := part.Templates[file]
			for at := bytes.Index(text, []byte("define")); at >= 0; at = bytes.Index(text, []byte("define")) {
				if match := definitionName.FindSubmatch(text[at:min(at+256, len(text))]); match != nil {
					l.definers[string(match[1])] = file
				}
				text = text[at+1:]
			}
		}
	}
	return l
}

func (l *library) part(file string) model.ChartPart {
	for _, part := range l.parts {
		if _, holds := part.Templates[file]; holds {
			return part
		}
	}
	return model.ChartPart{}
}

func (l *library) text(file string) []byte { return l.part(file).Templates[file] }

func (l *library) valuesKey(file string) model.Path { return model.PathOf(l.part(file).ValuesKey...) }

// repositoryFile is empty for a file that is not in the repository.
func (l *library) repositoryFile(file string) string {
	part := l.part(file)
	if part.Dir == "" {
		return ""
	}
	return strings.TrimPrefix(part.Dir+"/", "./") + strings.TrimPrefix(file, part.Prefix)
}

func (l *library) trees(file string) map[string]*parse.Tree {
	if _, known := l.parsed[file]; !known {
		l.parsed[file] = parseTrees(file, string(l.text(file)))
	}
	return l.parsed[file]
}

// definition finds what include can name: a definition, or a whole file.
func (l *library) definition(name string) *parse.Tree {
	return l.trees(cmp.Or(l.definers[name], name))[name]
}

// parseTrees is nil for text that is no template.
func parseTrees(name, text string) map[string]*parse.Tree {
	trees, top := map[string]*parse.Tree{}, parse.New(name)
	top.Mode = parse.SkipFuncCheck
	if _, err := top.Parse(text, "", "", trees); err != nil {
		return nil
	}
	return trees
}
