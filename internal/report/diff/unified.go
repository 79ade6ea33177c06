package diff

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"go.yaml.in/yaml/v3"
)

const contextLines = 3

// unified compares two manifests as YAML. Each hunk's header ends with the keys that enclose it.
func unified(before, after any) (string, error) {
	old, errOld := yamlLines(before)
	now, errNow := yamlLines(after)
	if err := errors.Join(errOld, errNow); err != nil {
		return "", err
	}
	var out strings.Builder
	write := func(sign string, lines []string) {
		for _, line := range lines {
			out.WriteString(sign + line + "\n")
		}
	}
	for _, hunk := range difflib.NewMatcher(old, now).GetGroupedOpCodes(contextLines) {
		first, last := hunk[0], hunk[len(hunk)-1]
		header := fmt.Sprintf("@@ -%s +%s @@ %s", span(first.I1, last.I2), span(first.J1, last.J2), enclosing(now, first.J1))
		out.WriteString(strings.TrimSpace(header) + "\n")
		for _, op := range hunk {
			if op.Tag == 'e' {
				write(" ", old[op.I1:op.I2])
			} else {
				write("-", old[op.I1:op.I2])
				write("+", now[op.J1:op.J2])
			}
		}
	}
	return out.String(), nil
}

func yamlLines(manifest any) ([]string, error) {
	if manifest == nil {
		return nil, nil
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(manifest)
	err = errors.Join(err, encoder.Close())
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n"), err
}

func span(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}

func enclosing(lines []string, at int) string {
	if at >= len(lines) {
		return ""
	}
	content := func(line string) (text string, depth int) {
		text = strings.TrimLeft(line, " -")
		return text, len(line) - len(text)
	}
	var keys []string
	_, depth := content(lines[at])
	for i := at - 1; i >= 0 && depth > 0; i-- {
		if text, indent := content(lines[i]); text != "" && indent < depth {
			key, _, _ := strings.Cut(text, ":")
			keys, depth = append(keys, key), indent
		}
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}
