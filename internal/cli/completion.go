package cli

import (
	"context"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/eval"
)

//go:embed completions
var completionTemplates embed.FS

func completionCommand() command {
	return command{
		name:      "completion",
		arguments: "bash|zsh|fish|powershell",
		summary:   "Print a shell's completion script",
		about: "  bash, zsh:   source <(gitlint completion SHELL)\n" +
			"  fish:        gitlint completion fish | source\n" +
			"  PowerShell:  gitlint completion powershell | Out-String | Invoke-Expression",
		words: []string{"bash", "zsh", "fish", "powershell"},
		setup: withoutFlags(printCompletion),
	}
}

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

func printCompletion(_ context.Context, s *session) error {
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
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
	}
	v := vocabulary{Names: strings.Join(names, " ")}
	computed := map[string][]string{"explain": rules, "help": names}
	takeValue := map[string]bool{}
	for _, c := range commands() {
		words := commandWords{Name: c.name, Words: strings.Join(slices.Concat(c.words, computed[c.name]), " "), Choices: map[string]string{}}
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
	v.TakeValue = strings.Join(slices.Sorted(maps.Keys(takeValue)), " ")
	return v
}
