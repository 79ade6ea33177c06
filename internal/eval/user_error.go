package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/gitlint/gitlint/internal/model"
)

// explain words OPA's errors as "file:line: cause", one a line.
func explain(err error) error {
	if failure, isEval := errors.AsType[*topdown.Error](err); isEval && failure.Location != nil {
		return fmt.Errorf("%s: %s", position(failure.Location), failure.Message)
	}
	all, isList := errors.AsType[ast.Errors](err)
	if !isList {
		return err
	}
	var lines []string
	for _, one := range all {
		line := compileMessage(one)
		if one.Location != nil && one.Location.Row > 0 {
			line = position(one.Location) + ": " + line
		} else if one.Location != nil {
			line = one.Location.File + ": " + line
		}
		lines = append(lines, line)
	}
	return errors.New(strings.Join(slices.Compact(lines), "\n"))
}

// locate puts an error that has no position of its own at the rule that was running.
func locate(err error, rule string) error {
	if failure, isEval := errors.AsType[*topdown.Error](err); isEval && failure.Location != nil {
		return explain(err)
	}
	return fmt.Errorf("%s: %w", rule, err)
}

func (r rule) blame(err error, cluster string) error {
	return fmt.Errorf("%w (rule %s, cluster %s)", locate(err, r.file), r.Name, cluster)
}

func compileMessage(err *ast.Error) string {
	if name, undefined := strings.CutPrefix(err.Message, "undefined function "); undefined && slices.Contains(withheld, name) {
		return name + " is not available: policies get no network, files or environment"
	}
	message := err.Message
	if detail, isRef := err.Details.(*ast.RefErrInvalidDetail); isRef {
		var keys []string
		for _, key := range detail.OneOf {
			if text, isText := key.(ast.String); isText {
				keys = append(keys, string(text))
			}
		}
		written, _ := detail.Ref[detail.Pos].Value.(ast.String)
		if slices.Contains(removedKeys, string(written)) && slices.Contains(keys, "by_kind") {
			return removal(string(written))
		}
		if nearest := model.Nearest(string(written), keys); nearest != "" {
			message += fmt.Sprintf("; did you mean %q?", nearest)
		} else if len(keys) > 0 {
			message += "; the keys there are " + strings.Join(keys, ", ")
		}
	}
	return strings.ReplaceAll(message, "data."+typedInput+".value", "input")
}
