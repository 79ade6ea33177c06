package policies_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

const bootstrap = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec:
  interval: 1m
  ref: {branch: main}
  url: ssh://git@git.example.test/platform/fleet
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec:
  interval: 10m
  path: ./clusters/prod
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
`

// example is the state of a repository, and the command that lints it. CONTRIBUTING.md has the format.
type example struct {
	files, base map[string]string
	args        []string
}

func shippedRules(t *testing.T) []model.Rule {
	t.Helper()
	engine, err := eval.New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return engine.Rules()
}

// TestPages lints the bad and the good example of each rule's page.
func TestPages(t *testing.T) {
	for _, rule := range shippedRules(t) {
		t.Run(rule.Name, func(t *testing.T) {
			bad, good := readPage(t, rule)
			repo := bad.repository(t)
			if findings := repo.lint(bad.args...); len(ofRule(findings, rule.Name)) == 0 {
				t.Fatalf("the bad example gets only %v", summaries(findings))
			}
			if rule.Fixable {
				repo.lint(append(bad.args, "--fix")...)
				if left := ofRule(repo.lint(bad.args...), rule.Name); len(left) > 0 {
					t.Errorf("--fix leaves %v", summaries(left))
				}
			}
			findings := slices.DeleteFunc(good.repository(t).lint(good.args...), func(f model.Finding) bool {
				return f.Rule != rule.Name && f.Severity != model.Error
			})
			if len(findings) > 0 {
				t.Errorf("the good example gets %v", summaries(findings))
			}
		})
	}
}

func readPage(t *testing.T, rule model.Rule) (bad, good example) {
	t.Helper()
	layout := regexp.MustCompile(`(?s)^# ` + rule.Name + `\n.*\n## Why\n.*\n## Bad\n(.*)\n## Good\n(.*)\n## Fix\n`)
	sections := layout.FindStringSubmatch(strings.ReplaceAll(rule.Page, "\r\n", "\n"))
	if sections == nil {
		t.Fatal("the page lacks its title, or one of the sections Why, Bad, Good and Fix")
	}
	bad = example{
		files: map[string]string{"clusters/prod/flux-system/gotk-sync.yaml": bootstrap}, args: []string{"./clusters"},
	}
	bad.base = maps.Clone(bad.files)
	bad.lay(sections[1], true)
	good = example{files: maps.Clone(bad.files), base: maps.Clone(bad.base), args: bad.args}
	good.lay(sections[2], false)
	return bad, good
}

// lay adds the blocks of a section.
func (e *example) lay(section string, alsoInBase bool) {
	block := regexp.MustCompile("(?ms)^```\\w*\n(?:\\$ gitlint ([^\n]*)|# (\\S+)(?: \\((base|new|deleted)\\))?)\n(.*?)^```")
	ownBase := map[string]bool{}
	for _, parts := range block.FindAllStringSubmatch(section, -1) {
		command, file, mark, text := parts[1], parts[2], parts[3], parts[4]
		switch {
		case command != "":
			e.args = strings.Fields(command)
		case mark == "base":
			e.base[file], ownBase[file] = text, true
		case mark == "deleted":
			delete(e.files, file)
		default:
			e.files[file] = text
			if alsoInBase && mark == "" && !ownBase[file] {
				e.base[file] = text
			}
		}
	}
}

// repository has the base on the branch main, and the example on a branch that follows it.
func (e *example) repository(t *testing.T) *repository {
	t.Helper()
	repo := newRepository(t)
	if slices.Contains(e.args, "--base") {
		repo.write(e.base)
		repo.git("add", "--all")
		repo.git("commit", "--message", "base")
		repo.git("switch", "--create", "change")
		repo.git("rm", "-r", ".")
	}
	if slices.Contains(e.args, "--check-images") {
		registry := sourcetest.New(t)
		registry.AddArtifact("shop", "1.0.0")
		repo.write(map[string]string{".gitlint.yaml": "version: 1\nmirrors: {oci://registry.example.test: " + registry.URL + "}\n"})
		repo.env = append(repo.env, "HTTPS_PROXY="+registry.URL) // Any other request stays on loopback too.
	}
	repo.write(e.files)
	return repo
}
