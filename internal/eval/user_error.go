package eval

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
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
		if nearest := model.Nearest(string(written), keys); nearest != "" {
			message += fmt.Sprintf("; did you mean %q?", nearest)
		} else if len(keys) > 0 {
			message += "; the keys there are " + strings.Join(keys, ", ")
		}
	}
	return strings.ReplaceAll(message, "data."+typedInput+".value", "input")
}

// secretsOf lists a Secret's values in each spelling that a message may give them.
func secretsOf(object *model.Object) []string {
	if object == nil || !object.Is("", "Secret") {
		return nil
	}
	var values []string
	for _, field := range []string{"data", "stringData"} {
		for _, value := range model.Map(object.Manifest, field) {
			text := fmt.Sprint(value)
			values = append(values, text)
			if plain, err := base64.StdEncoding.DecodeString(text); field == "data" && err == nil {
				values = append(values, string(plain), strings.TrimSpace(string(plain)))
			}
		}
	}
	return withQuoted(values)
}

func withQuoted(values []string) []string {
	for _, value := range values {
		if quoted := strconv.Quote(value); quoted[1:len(quoted)-1] != value {
			values = append(values, quoted[1:len(quoted)-1])
		}
	}
	return values
}

func clusterSecrets(clusters ...*model.Cluster) []string {
	var values []string
	for _, cluster := range clusters {
		if cluster == nil {
			continue
		}
		for _, object := range slices.Concat(cluster.Objects, cluster.Externals) {
			values = append(values, secretsOf(object)...)
		}
		for _, owner := range cluster.Owners {
			values = append(values, withQuoted(slices.Clone(owner.Secrets))...)
		}
	}
	return values
}

// redactVerdicts masks what a user's policy copied from a Secret. Another Secret's short value is
// left alone, since it is more likely an ordinary word.
func redactVerdicts(verdicts []model.Verdict, secrets []string) {
	const shortest = 8
	long := slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return len(secret) < shortest })
	for i := range verdicts {
		verdict := &verdicts[i]
		hidden := slices.Concat(long, secretsOf(verdict.Subject))
		verdict.Message, verdict.Help = model.Redact(verdict.Message, hidden), model.Redact(verdict.Help, hidden)
		for j := range verdict.Related {
			verdict.Related[j].Label = model.Redact(verdict.Related[j].Label, hidden)
		}
	}
}
