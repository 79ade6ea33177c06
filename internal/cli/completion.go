package cli

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
)

//go:embed completions
var completionTemplates embed.FS

// vocabulary is what the scripts complete. Each list is words with spaces between them.
type vocabulary struct {
	Names    string
	Commands []commandWords
	// TakeValue lists the flags that are followed by a value.
	TakeValue string
}

type commandWords struct {
	Name, Flags, Words string
	// Choices has the values of the flags that have a fixed set, by the flag's spelling.
	Choices map[string]string
}

func (s *session) printCompletion(context.Context) error {
	shell, err := s.word()
	if err != nil {
		return err
	}
	engine, err := eval.New(nil, nil)
	if err != nil {
		return err
	}
	var rules []string
	for _, rule := range engine.Rules() {
		rules = append(rules, rule.Name)
	}
	script, err := template.ParseFS(completionTemplates, "completions/"+shell+".tmpl")
	if err != nil {
		return fmt.Errorf("read the script for %s: %w", shell, err)
	}
	return script.Execute(s.stdout, vocabularyOf(rules))
}

func vocabularyOf(rules []string) vocabulary {
	v := vocabulary{Names: strings.Join(commandNames(), " ")}
	computed := map[string][]string{"explain": rules, "help": commandNames()}
	takeValue := map[string]bool{}
	for _, c := range commands() {
		words := commandWords{Name: c.name, Choices: map[string]string{}}
		words.Words = strings.Join(slices.Concat(c.words, computed[c.name]), " ")
		if namesAfter[c.name] != "" {
			words.Words = fromRepository
		}
		flagsOf(c).VisitAll(func(flag *pflag.Flag) {
			words.Flags = strings.TrimSpace(words.Flags + " --" + flag.Name)
			for _, spelling := range []string{"--" + flag.Name, "-" + flag.Shorthand} {
				if spelling == "-" || flag.NoOptDefVal != "" {
					continue
				}
				takeValue[spelling] = true
				if fixed, is := flag.Value.(choice); is {
					words.Choices[spelling] = strings.Join(fixed.choices, " ")
				} else if namesAfter[spelling] != "" && c.name != "snapshot" {
					words.Choices[spelling] = fromRepository
				}
			}
		})
		v.Commands = append(v.Commands, words)
	}
	v.TakeValue = strings.Join(model.SortedKeys(takeValue), " ")
	return v
}

// namesCommand is how a completion script asks for the repository's names. The words before the cursor follow it.
const namesCommand = "__names"

// fromRepository stands in a script for the words that namesCommand prints.
const fromRepository = "@"

// clusterNames are the only names that need no render.
const clusterNames query.Among = "cluster"

// namesAfter says which names follow a flag, or a command as its first argument.
var namesAfter = map[string]query.Among{
	"values": query.Releases, "why": query.Objects, "--owner": query.Owners, "--kind": query.Kinds,
	"--namespace": query.Namespaces, "-n": query.Namespaces, "--cluster": clusterNames, "--between": clusterNames,
}

// plainName is a name that no shell needs quoted.
var plainName = regexp.MustCompile(`^\w[\w./:-]*$`)

// printNames uses only the cache, and gives up before the user does. What it has rendered by then stays cached.
func (s *session) printNames(ctx context.Context, words []string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// bash splits --flag=value into three words.
	words = slices.DeleteFunc(words, func(word string) bool { return word == "=" })
	var pending string
	if last := len(words) - 1; last >= 0 && strings.HasPrefix(words[last], "-") && takesNextWord(words[last]) {
		words, pending = words[:last], words[last]
	}
	err := s.parse(words)
	among := namesAfter[cmp.Or(pending, s.command.name)]
	if err != nil || among == "" {
		return err
	}
	if err := s.settle(); err != nil {
		return err
	}
	s.options.Offline = true
	return s.withRun(ctx, nil, func(run *lint.Session) error {
		names, err := s.namesIn(ctx, run, among)
		for _, name := range names {
			if plainName.MatchString(name) {
				s.stdout.printf("%s\n", name)
			}
		}
		return err
	})
}

func (s *session) namesIn(ctx context.Context, run *lint.Session, among query.Among) (names []string, err error) {
	if among == clusterNames {
		clusters, err := run.Clusters(ctx, lint.Selection{Paths: []string{"."}})
		for _, cluster := range clusters {
			names = append(names, cluster.Name)
		}
		return names, err
	}
	asked, err := run.Ask(ctx, s.selection)
	if err != nil {
		return nil, err
	}
	return asked.Names(among), nil
}
