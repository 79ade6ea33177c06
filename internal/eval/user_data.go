package eval

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// loadData reads JSON and YAML files as `conftest --data` does: a file's keys lie in `data` where
// its folder lies in the policy folder. Only what a policy names is kept, because such folders also
// hold manifests for tests, whose keys would clash.
func loadData(files []Policy, modules map[string]*ast.Module) (map[string]any, error) {
	wanted := dataRoots(modules)
	data := map[string]any{}
	var unreadable error
	for _, file := range files {
		if !slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(file.Name)) {
			continue
		}
		folder := file.folder()
		if len(wanted) == 0 || len(folder) > 0 && !wanted[folder[0]] {
			continue
		}
		content, err := parseData(file)
		switch {
		case err != nil && len(folder) > 0:
			return nil, err
		case err != nil:
			unreadable = err
			continue
		case len(folder) > 0:
			content = model.Set(nil, model.PathOf(folder...), content)
		}
		fields, _ := content.(map[string]any)
		maps.DeleteFunc(fields, func(key string, _ any) bool { return !wanted[key] })
		if clash := mergeData(data, fields, "data"); clash != "" {
			return nil, fmt.Errorf("%s: another data file gives %s another value", file.Name, clash)
		}
	}
	return data, unreadable
}

// folder is the file's folder, from the policy folder.
func (p Policy) folder() []string {
	relative, inside := strings.CutPrefix(p.Name, path.Clean(p.Dir)+"/")
	if !inside && path.Clean(p.Dir) != "." || p.Dir == "" || path.Dir(relative) == "." {
		return nil
	}
	return strings.Split(path.Dir(relative), "/")
}

func parseData(file Policy) (any, error) {
	if problem := yamlpos.CheckLimits(file.Data); problem != nil {
		return nil, fmt.Errorf("%s:%d: %s", file.Name, problem.Line, problem.Message)
	}
	var content any
	err := yaml.Unmarshal(file.Data, &content)
	if err == nil {
		return content, nil
	}
	if problem := yamlpos.Check(file.Data); problem != nil {
		return nil, fmt.Errorf("%s:%d: %s", file.Name, problem.Line, problem.Message)
	}
	return nil, fmt.Errorf("%s: %w", file.Name, err)
}

// dataRoots are the keys of `data` that the policies name, other than their own packages.
func dataRoots(modules map[string]*ast.Module) map[string]bool {
	packages := map[string]bool{"data.gitlint.lib": true}
	for _, module := range modules {
		packages[module.Package.Path.String()] = true
	}
	roots := map[string]bool{}
	for _, module := range modules {
		visit := func(ref ast.Ref) bool {
			if len(ref) < 2 || !ref.HasPrefix(ast.DefaultRootRef) {
				return false
			}
			for end := range ref {
				if packages[ref[:end+1].String()] {
					return false
				}
			}
			if root, isKey := ref[1].Value.(ast.String); isKey {
				roots[string(root)] = true
			}
			return false
		}
		ast.WalkRefs(module, visit)
	}
	return roots
}

// mergeData adds from to into, and returns the first key on which they disagree.
func mergeData(into, from map[string]any, at string) string {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		old, taken := into[key]
		oldFields, oldIsMap := old.(map[string]any)
		fields, isMap := from[key].(map[string]any)
		switch {
		case !taken:
			into[key] = from[key]
		case oldIsMap && isMap:
			if clash := mergeData(oldFields, fields, at+"."+key); clash != "" {
				return clash
			}
		case !reflect.DeepEqual(old, from[key]):
			return at + "." + key
		}
	}
	return ""
}
