package eval

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/policies"
)

// rule is an entry of the catalogue with the way to evaluate it.
type rule struct {
	model.Rule
	// findings is nil for a rule that Go reports.
	findings ast.Ref
	// unjudged is the set of checks that a built-in rule could not make, each a list that starts with an object's key.
	unjudged ast.Ref
	// types names the options that shape facts.
	types map[string]facts.OptionType
	// file is where the rule is written, for errors.
	file string
}

// metadata is the part of a METADATA block that gitlint reads.
type metadata struct {
	Title       string `yaml:"title"`
	Description string `yaml:"description"`
	Custom      struct {
		Severity model.Severity              `yaml:"severity"`
		Fixable  bool                        `yaml:"fixable"`
		Options  map[string]any              `yaml:"options"`
		Types    map[string]facts.OptionType `yaml:"types"`
		Needs    []string                    `yaml:"needs"`
	} `yaml:"custom"`
}

var shippedRules = sync.OnceValues(func() ([]rule, error) {
	builtin, err := builtinRules()
	run, runErr := runRules()
	return slices.Concat(builtin, run), errors.Join(err, runErr)
})

func builtinRules() ([]rule, error) {
	files, err := fs.Glob(policies.Files, "gitlint/rules/*/*/rule.rego")
	if err != nil {
		return nil, fmt.Errorf("list the built-in rules: %w", err)
	}
	rules := make([]rule, len(files))
	for i, file := range files {
		if rules[i], err = builtinRule(file); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return rules, nil
}

// builtinRule reads the METADATA at the top of a rule without parsing its Rego, which takes far longer.
func builtinRule(file string) (rule, error) {
	source, err := policies.Files.ReadFile(file)
	if err != nil {
		return rule{}, err
	}
	rest, found := bytes.CutPrefix(source, []byte("# METADATA"))
	if !found {
		return rule{}, errors.New("the file does not begin with a METADATA block")
	}
	var block []byte
	for line := range bytes.Lines(bytes.TrimSpace(rest)) {
		if line[0] != '#' {
			break
		}
		block = append(block, line[1:]...)
	}
	var meta metadata
	if err := yaml.Unmarshal(block, &meta); err != nil {
		return rule{}, fmt.Errorf("METADATA: %w", err)
	}
	dir := path.Dir(file)
	page, err := policies.Files.ReadFile(path.Join(dir, "README.md"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return rule{}, err
	}
	name, category := path.Base(dir), path.Base(path.Dir(dir))
	return rule{
		Rule: model.Rule{
			Name: name, Category: category, Severity: meta.Custom.Severity, Title: meta.Title,
			Description: string(bytes.TrimSpace([]byte(meta.Description))), Options: meta.Custom.Options,
			Fixable: meta.Custom.Fixable, Needs: meta.Custom.Needs, Page: string(page),
		},
		findings: dataRef("gitlint", "rules", category, name, "findings"),
		unjudged: dataRef("gitlint", "rules", category, name, "unjudged"),
		types:    meta.Custom.Types,
		file:     file,
	}, nil
}

func dataRef(steps ...string) ast.Ref {
	ref := ast.Ref{ast.DefaultRootDocument}
	for _, step := range steps {
		ref = append(ref, ast.StringTerm(step))
	}
	return ref
}

// runRules are the rules that Go reports, because they are about the run and not about the cluster.
func runRules() ([]rule, error) {
	rules := []rule{
		{Rule: model.Rule{
			Name: model.NotRendered, Severity: model.Error, Title: "gitlint could not check this",
			Description: "A source is out of reach, or an input passes one of gitlint's limits.",
		}},
		{Rule: model.Rule{
			Name: model.IgnoreUnused, Severity: model.Warning, Title: "A waiver waives nothing",
			Description: "An ignore comment or an ignore entry of the config matches no finding.",
		}},
		{Rule: model.Rule{
			Name: model.FileNotApplied, Severity: model.Warning, Title: "Nothing applies a new file", Needs: []string{model.NeedsBase},
			Description: "The change adds a manifest or an app's folder that no cluster reads.",
		}},
		{Rule: model.Rule{
			Name: model.Conftest, Severity: model.Error, Title: "A conftest policy objects",
			Description: "A deny, violation or warn rule of your conftest policies matches a rendered object.",
			Options:     map[string]any{"namespaces": []any{"main"}, "ignore_builtin_errors": false},
		}},
	}
	for i := range rules {
		page, err := policies.Files.ReadFile("gitlint/rules/run/" + rules[i].Name + "/README.md")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the page of %s: %w", rules[i].Name, err)
		}
		rules[i].Category, rules[i].Page = "run", string(page)
	}
	return rules, nil
}
