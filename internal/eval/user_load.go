package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/model"
)

// parsePolicies parses the user's Rego files.
func parsePolicies(files []Policy, withTests bool) (map[string]*ast.Module, error) {
	modules := map[string]*ast.Module{}
	for _, file := range files {
		if path.Ext(file.Name) != ".rego" || !withTests && strings.HasSuffix(file.Name, "_test.rego") {
			continue
		}
		module, err := parsePolicy(file)
		if err != nil {
			return nil, err
		}
		modules[file.Name] = module
	}
	return modules, nil
}

// parsePolicy takes Rego v1, or else v0. Where neither fits, the one that got further has the say.
func parsePolicy(file Policy) (*ast.Module, error) {
	source := strings.TrimPrefix(string(file.Data), "\ufeff")
	parse := func(version ast.RegoVersion) (*ast.Module, error) {
		return ast.ParseModuleWithOpts(file.Name, source, ast.ParserOptions{RegoVersion: version, ProcessAnnotation: true})
	}
	module, err := parse(ast.RegoV1)
	if err == nil {
		return module, nil
	}
	module, oldErr := parse(ast.RegoV0)
	if oldErr == nil {
		return module, nil
	}
	if firstLine(oldErr) > firstLine(err) {
		err = oldErr
	}
	return nil, explain(err)
}

func firstLine(err error) int {
	if all, isList := errors.AsType[ast.Errors](err); isList && len(all) > 0 && all[0].Location != nil {
		return all[0].Location.Row
	}
	return 0
}

// packageSteps is a package's path without "data".
func packageSteps(module *ast.Module) []string {
	var steps []string
	for _, term := range module.Package.Path[1:] {
		step, _ := term.Value.(ast.String)
		steps = append(steps, string(step))
	}
	return steps
}

func ruleName(r *ast.Rule) string { return r.Head.Ref()[0].Value.String() }

func position(at *ast.Location) string { return fmt.Sprintf("%s:%d", at.File, at.Row) }

// ownRules finds the user's rules: each package under gitlint.rules, which may span several files.
func ownRules(modules map[string]*ast.Module, builtin []rule) ([]rule, error) {
	packages := map[string][]*ast.Module{}
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		module := modules[file]
		steps := packageSteps(module)
		if len(steps) >= 2 && steps[0] == "gitlint" && steps[1] == "rules" && !strings.HasSuffix(steps[len(steps)-1], "_test") {
			packages[module.Package.String()] = append(packages[module.Package.String()], module)
		}
	}
	taken := map[string]string{}
	for _, r := range builtin {
		taken[r.Name] = "a built-in rule"
	}
	var rules []rule
	var needs []string
	if mayRead(modules, "change") { // Any of them may be a rule's helper.
		needs = []string{"change"}
	}
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		r, err := ownRule(packages[name])
		if err == nil && taken[r.Name] != "" {
			err = fmt.Errorf("the name %q is taken by %s", r.Name, taken[r.Name])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", position(packages[name][0].Package.Location), err)
		}
		taken[r.Name] = "the rule at " + r.file
		r.Needs = needs
		rules = append(rules, r)
	}
	return rules, nil
}

func ownRule(modules []*ast.Module) (rule, error) {
	steps := packageSteps(modules[0])
	if len(steps) == 2 {
		return rule{}, errors.New(`the package lacks the rule's name, as in gitlint.rules["team-label"]`)
	}
	name := steps[len(steps)-1]
	r := rule{
		Rule:     model.Rule{Name: name, Category: "custom", Severity: model.Error, Title: name},
		findings: dataRef(append(steps, "findings")...),
	}
	for _, module := range modules {
		if i := slices.IndexFunc(module.Rules, func(r *ast.Rule) bool { return ruleName(r) == "findings" }); i >= 0 {
			r.file = cmp.Or(r.file, position(module.Rules[i].Location))
		}
		for _, block := range module.Annotations {
			if block.Scope != "package" {
				continue
			}
			if err := r.describe(block); err != nil {
				return r, err
			}
		}
	}
	if r.file == "" {
		return r, fmt.Errorf("the rule %q defines no `findings`; helpers belong in a package outside gitlint.rules", name)
	}
	r.Page = fmt.Sprintf("# %s\n\n%s\n\nThis rule is your own, at %s.\n", name, cmp.Or(r.Description, r.Title), r.file)
	return r, nil
}

func (r *rule) describe(block *ast.Annotations) error {
	r.Title, r.Description = cmp.Or(block.Title, r.Title), strings.TrimSpace(block.Description)
	r.Fixable = block.Custom["fixable"] == true
	if severity, set := block.Custom["severity"]; set {
		r.Severity = model.Severity(fmt.Sprint(severity))
		if r.Severity.Rank() == 0 && r.Severity != model.Off {
			return fmt.Errorf("custom.severity is %q; use error, warning, info or off", r.Severity)
		}
	}
	if options, set := block.Custom["options"]; set {
		var isMap bool
		if r.Options, isMap = options.(map[string]any); !isMap {
			return errors.New("custom.options is not a mapping of options to their defaults")
		}
	}
	return nil
}

// mayRead reports whether modules name a key of the input, take the input whole or compute a key.
func mayRead(modules map[string]*ast.Module, key string) bool {
	reads := false
	for _, module := range modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			if ref.HasPrefix(ast.InputRootRef) {
				named, isNamed := ref[min(1, len(ref)-1)].Value.(ast.String)
				reads = reads || !isNamed || string(named) == key
			}
			return false
		})
	}
	return reads
}

// isRepeatable looks at every mention of a function, so that one named in a `with` counts too.
func isRepeatable(modules map[string]*ast.Module) bool {
	repeatable := true
	for _, module := range modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			builtin := ast.BuiltinMap[ref.String()]
			// The checks of certificates compare with the clock, and OPA does not mark them.
			readsClock := builtin != nil && strings.HasPrefix(builtin.Name, "crypto.x509.parse_and_verify")
			repeatable = repeatable && !readsClock && (builtin == nil || !builtin.Nondeterministic)
			return false
		})
	}
	return repeatable
}
