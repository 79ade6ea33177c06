package templates

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/gitlint/gitlint/internal/model"
)

// Library is a chart's templates, each parsed when it is first needed.
type Library struct {
	parts  []model.ChartPart
	parsed map[string]map[string]*parse.Tree
	// definers names the file of each definition.
	definers map[string]string
}

var definitionName = regexp.MustCompile(`^define\s+"([^"]+)"`)

// NewLibrary indexes the definitions of a chart and its enabled subcharts.
func NewLibrary(parts []model.ChartPart) *Library {
	l := &Library{parts: parts, parsed: map[string]map[string]*parse.Tree{}, definers: map[string]string{}}
	// As in Helm, a chart's definitions replace those of its subcharts.
	for _, part := range slices.Backward(parts) {
		if !part.Enabled {
			continue
		}
		for _, file := range slices.Backward(model.SortedKeys(part.Templates)) {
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

func (l *Library) part(file string) model.ChartPart {
	for _, part := range l.parts {
		if _, holds := part.Templates[file]; holds {
			return part
		}
	}
	return model.ChartPart{}
}

// Text is the content of a template, named as Object.Template is.
func (l *Library) Text(file string) []byte { return l.part(file).Templates[file] }

// ValuesKey is where the values of a template's own chart lie among the release's.
func (l *Library) ValuesKey(file string) model.Path { return model.PathOf(l.part(file).ValuesKey...) }

// RepositoryFile is empty for a file that is not in the repository.
func (l *Library) RepositoryFile(file string) string {
	part := l.part(file)
	if part.Dir == "" {
		return ""
	}
	return strings.TrimPrefix(part.Dir+"/", "./") + strings.TrimPrefix(file, part.Prefix)
}

func (l *Library) trees(file string) map[string]*parse.Tree {
	if _, known := l.parsed[file]; !known {
		l.parsed[file] = parseTrees(file, string(l.Text(file)))
	}
	return l.parsed[file]
}

// definition finds what include can name: a definition, or a whole file.
func (l *Library) definition(name string) *parse.Tree {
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
