package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/gitlint/gitlint/internal/model"
)

// conftest holds the deny, violation and warn rules of the user's policies.
type conftest struct {
	checks []*check
	// readsFile is true where a policy asks for data.conftest.file.
	readsFile bool
}

// check is all definitions of one name in one package.
type check struct {
	namespace string
	// suffix is what an exception calls the check.
	suffix              string
	severity            model.Severity
	document, exception ast.Ref
	// definitions are the rules' positions, as file:line.
	definitions []string
	// combines is true where it takes the input for a list of files.
	combines bool
}

func findConftest(modules map[string]*ast.Module) (*conftest, error) {
	checkName := regexp.MustCompile(`^(deny|violation|warn)((?:_[a-zA-Z0-9]+)*)$`)
	found := &conftest{readsFile: dataRoots(modules)["conftest"]}
	byDocument := map[string]*check{}
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		steps := packageSteps(modules[file])
		for _, r := range modules[file].Rules {
			name := checkName.FindStringSubmatch(ruleName(r))
			if name == nil || steps[0] == "gitlint" || len(r.Head.Args) > 0 {
				continue
			}
			if len(r.Head.Ref()) > 1 && r.Head.Value != nil && ast.Boolean(true).Equal(r.Head.Value.Value) {
				return nil, fmt.Errorf("%s: this makes %s an object, which never fails; write `%[2]s contains msg if`",
					position(r.Location), name[0])
			}
			document := dataRef(steps...).Append(ast.StringTerm(name[0]))
			c := byDocument[document.String()]
			if c == nil {
				c = &check{
					namespace: strings.Join(steps, "."), suffix: strings.TrimPrefix(name[2], "_"), severity: model.Error,
					document: document, exception: dataRef(steps...).Append(ast.StringTerm("exception")),
				}
				if name[1] == "warn" {
					c.severity = model.Warning
				}
				byDocument[document.String()] = c
				found.checks = append(found.checks, c)
			}
			c.definitions = append(c.definitions, position(r.Location))
			c.combines = c.combines || readsCombinedFiles(modules[file])
		}
	}
	return found, nil
}

// readsCombinedFiles recognises `input[_].contents`, and `some file in input` with `file.contents`.
func readsCombinedFiles(module *ast.Module) bool {
	var iterates, opens bool
	ast.WalkTerms(module, func(term *ast.Term) bool {
		switch v := term.Value.(type) {
		case ast.Call:
			isMember := v[0].Value.Compare(ast.Member.Ref()) == 0 || v[0].Value.Compare(ast.MemberWithKey.Ref()) == 0
			iterates = iterates || isMember && v[len(v)-1].String() == "input"
		case ast.Ref:
			iterates = iterates || len(v) > 1 && v.HasPrefix(ast.InputRootRef) && !v[1].IsGround()
			opens = opens || slices.ContainsFunc(v, ast.StringTerm("contents").Equal)
		}
		return false
	})
	return iterates && opens
}

// conftestRequest is a cluster as conftest's policies see it: one object at a time.
type conftestRequest struct {
	Objects []conftestObject
	// Namespaces are the packages whose checks run.
	Namespaces []string
	Lenient    bool
}

type conftestObject struct {
	Name, File string
	Manifest   []byte
}

// denial is a result of a check. Object is a place in the request.
type denial struct {
	Object                   int
	Severity                 model.Severity
	Message, Definition, Key string
}

func newConftestRequest(objects []*model.Object, options map[string]any) (*conftestRequest, error) {
	o := &conftestRequest{Lenient: options["ignore_builtin_errors"] == true}
	for _, namespace := range model.List(options, "namespaces") {
		o.Namespaces = append(o.Namespaces, fmt.Sprint(namespace))
	}
	for _, object := range objects {
		manifest, err := object.WholeStored()
		if err != nil {
			return nil, err
		}
		data, err := json.Marshal(manifest)
		if err != nil {
			return nil, fmt.Errorf("encode %s: %w", object.Ref, err)
		}
		o.Objects = append(o.Objects, conftestObject{object.String(), cmp.Or(object.File, object.Template), data})
	}
	return o, nil
}

func (u *userPolicies) denials(
	o *conftestRequest, cluster string, starting func(position string), output *printed,
) ([]denial, error) {
	checks := slices.DeleteFunc(slices.Clone(u.conftest.checks), func(c *check) bool {
		return !slices.Contains(o.Namespaces, c.namespace) && !slices.Contains(o.Namespaces, "*")
	})
	if len(checks) == 0 {
		return nil, u.conftest.idle(len(u.own) > 0)
	}
	if i := slices.IndexFunc(checks, func(c *check) bool { return c.combines }); i >= 0 {
		return nil, fmt.Errorf("%s: this policy is written for conftest's --combine and would never fail here; "+
			"make it a rule under gitlint.rules, which sees all objects in input.objects", checks[i].definitions[0])
	}
	sessions := make([]*session, len(o.Objects))
	for i, object := range o.Objects {
		manifest, err := lazyJSON(object.Manifest)
		if err != nil {
			return nil, err
		}
		sessions[i] = u.on(manifest)
		sessions[i].lenient, sessions[i].printer = o.Lenient, output
		if u.conftest.readsFile {
			sessions[i].with = []*ast.With{fileOf(object.File)}
		}
	}
	var denials []denial
	for _, c := range checks {
		starting(c.definitions[0])
		for i, run := range sessions {
			found, err := c.denials(context.Background(), run, i)
			if err != nil {
				return nil, fmt.Errorf("%w (on %s in cluster %s)%s",
					locate(err, c.definitions[0]), o.Objects[i].Name, cluster, builtinHint(err))
			}
			denials = append(denials, found...)
		}
	}
	return denials, nil
}

// idle is the error for policies of which none would run, which must not look like a pass.
func (c *conftest) idle(hasOwnRules bool) error {
	switch {
	case hasOwnRules:
		return nil
	case len(c.checks) == 0:
		return errors.New("the policies define no rule: no package under gitlint.rules, and no deny, violation or warn")
	}
	first := c.checks[0]
	return fmt.Errorf("%s: no policy would run; list the package %q under rules.conftest.namespaces in .gitlint.yaml",
		first.definitions[0], first.namespace)
}

func builtinHint(err error) string {
	failure, isEval := errors.AsType[*topdown.Error](err)
	if isEval && (failure.Code == topdown.BuiltinErr || failure.Code == topdown.TypeErr) {
		return "; conftest hides such errors, and so does rules.conftest.ignore_builtin_errors"
	}
	return ""
}

func fileOf(file string) *ast.With {
	return &ast.With{
		Target: ast.NewTerm(dataRef("conftest", "file")),
		Value: ast.ObjectTerm(
			ast.Item(ast.StringTerm("name"), ast.StringTerm(path.Base(file))),
			ast.Item(ast.StringTerm("dir"), ast.StringTerm(path.Dir(file))),
		),
	}
}

func (c *check) denials(ctx context.Context, run *session, object int) ([]denial, error) {
	value, err := run.value(ctx, c.document)
	results := members(value)
	if err != nil || len(results) == 0 {
		return nil, err
	}
	if lifted, err := c.lifted(ctx, run); lifted || err != nil {
		return nil, err
	}
	// A second, traced run tells which definition gave which result.
	origins := &originTracer{check: c, of: map[string]int{}}
	traced := *run
	traced.cache, traced.tracer, traced.printer = topdown.NewVirtualCache(), origins, nil
	if _, err := traced.value(ctx, c.document); err != nil {
		return nil, err
	}
	var denials []denial
	for _, result := range results {
		message, err := conftestMessage(result)
		if err != nil {
			return nil, err
		}
		if origin := origins.of[result.String()]; message != "" {
			denials = append(denials, denial{object, c.severity, message, c.definitions[origin], fmt.Sprint(c.document, "#", origin)})
		}
	}
	return denials, nil
}

func (c *check) lifted(ctx context.Context, run *session) (bool, error) {
	exceptions, err := run.value(ctx, c.exception)
	return slices.ContainsFunc(members(exceptions), func(names *ast.Term) bool {
		return slices.ContainsFunc(members(names.Value), ast.StringTerm(c.suffix).Equal)
	}), err
}

// members lists a set or an array. Anything else has none.
func members(value ast.Value) []*ast.Term {
	var terms []*ast.Term
	if collection, ok := value.(interface{ Foreach(func(*ast.Term)) }); ok {
		collection.Foreach(func(term *ast.Term) { terms = append(terms, term) })
	}
	return terms
}

// conftestMessage is empty for a result that conftest passes over.
func conftestMessage(result *ast.Term) (string, error) {
	if fields, isObject := result.Value.(ast.Object); isObject {
		result = fields.Get(ast.StringTerm("msg"))
		if result == nil || ast.ValueName(result.Value) != "string" {
			return "", errors.New(`a result is an object without a string "msg"`)
		}
	}
	message, _ := result.Value.(ast.String)
	return string(message), nil
}

// originTracer notes, for each result of a check, the first definition that gives it.
type originTracer struct {
	check *check
	of    map[string]int
}

func (*originTracer) Enabled() bool { return true }

func (*originTracer) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (t *originTracer) TraceEvent(event topdown.Event) {
	r, isRule := event.Node.(*ast.Rule)
	if !isRule || event.Op != topdown.ExitOp || r.Head.Key == nil {
		return
	}
	if origin := slices.Index(t.check.definitions, position(r.Location)); origin >= 0 {
		result := event.Plug(r.Head.Key).String()
		if earlier, seen := t.of[result]; !seen || origin < earlier {
			t.of[result] = origin
		}
	}
}
