package cli

import (
	"context"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/report"
)

// command is one subcommand.
type command struct {
	name, arguments, summary string
	// about follows the summary in the command's help.
	about string
	// formats are the choices for --format, the default first. Without any, the flag is absent.
	formats []string
	// words are the choices for the first argument, for completion.
	words []string
	// flags, if set, declares the command's own flags.
	flags func(*session, *pflag.FlagSet)
	run   func(*session, context.Context) error
}

const defaultCommand = "lint"

// commands lists the commands in the order of the help.
func commands() []command {
	return []command{{
		name:      defaultCommand,
		arguments: "[PATH…]",
		summary:   "Report what will fail or do harm (the default command)",
		formats:   report.Formats(),
		flags:     (*session).lintFlags,
		run:       (*session).lint,
	}, {
		name:      "render",
		arguments: "[PATH…]",
		summary:   "Print what Flux would apply, hooks included",
		about: "--format input prints what your own rules see, as one JSON document for each cluster.\n" +
			"What could not be rendered goes to standard error, and makes the exit code 1.",
		formats: []string{"yaml", "json", "input"},
		flags:   (*session).renderFlags,
		run:     (*session).render,
	}, {
		name:      "diff",
		arguments: "--base REF|--between A,B [PATH…]",
		summary:   "Show how the rendered objects differ from the base's, or between two clusters",
		about: "The exit code is 0 whether or not they differ, " +
			"and 1 if the work tree could not be rendered in full.",
		formats: []string{"text", "markdown", "json"},
		flags:   (*session).diffFlags,
		run:     (*session).diff,
	}, {
		name:      "list",
		arguments: "clusters|releases|images [PATH…]",
		summary:   "List clusters, Helm releases or container images",
		about:     "Clusters are listed without rendering anything.",
		formats:   []string{"text", "json"},
		words:     []string{"clusters", "releases", "images"},
		flags:     (*session).listFlags,
		run:       (*session).list,
	}, {
		name:      "values",
		arguments: "[NAMESPACE/]RELEASE",
		summary:   "Print the values that a HelmRelease hands to Helm",
		about: "They are valuesFrom and spec.values, after patches and variables. " +
			"Clusters that agree share one document.",
		formats: []string{"yaml", "json"},
		flags:   (*session).valuesFlags,
		run:     (*session).values,
	}, {
		name:      "why",
		arguments: "KIND/[NAMESPACE/]NAME [FIELD]",
		summary:   "Show the line that sets a field, and the lines that it overrides",
		about: "Write FIELD as a finding does: 'spec.template.spec.containers[name=app].image'.\n" +
			"Without it, why shows the object's file and its chain of owners.",
		formats: []string{"text", "json"},
		flags:   (*session).failOnFlag,
		run:     (*session).why,
	}, {
		name:      "graph",
		arguments: "[PATH…]",
		summary:   "Show the owners, what makes each, and what each waits for",
		about:     "An owner is a Kustomization, HelmRelease or ResourceSet. Clusters that agree share one graph.",
		formats:   []string{"text", "mermaid", "dot", "json"},
		flags:     (*session).failOnFlag,
		run:       (*session).graph,
	}, {
		name:      "fetch",
		arguments: "[PATH…]",
		summary:   "Fill the cache, so that later runs work with --offline",
		about:     "Everything that can move is looked up anew: ranges, branches, versions and tags.",
		flags:     (*session).fetchFlags,
		run:       (*session).fetch,
	}, {
		name:    "rules",
		summary: "List the rules, your own included",
		formats: []string{"text", "json"},
		run:     (*session).listRules,
	}, {
		name:      "explain",
		arguments: "RULE",
		summary:   "Show a rule's reason, an example and the fix",
		run:       (*session).explain,
	}, {
		name:      "test",
		arguments: "[DIR]",
		summary:   "Run the Rego tests of your own policies",
		about: "Without DIR, the policies are those of --policy and of the config. " +
			"A failed test makes the exit code 1.",
		run: (*session).testPolicies,
	}, {
		name:    "snapshot",
		summary: "Record a running cluster's resources for --live",
		about: "It only reads, and keeps no Secret, image, argument or variable, so the file is safe to commit.\n" +
			"It covers the context's namespace, or all where the context names none.",
		flags: (*session).snapshotFlags,
		run:   (*session).snapshot,
	}, {
		name:      "pre-commit",
		arguments: "[DIR…] [FILE…]",
		summary:   "Lint as a Git hook: judge the staged change",
		about: "Each DIR is a PATH to lint. " +
			"The FILEs, which the pre-commit framework appends, only choose the base.\n" +
			"It is $PRE_COMMIT_FROM_REF if that is set, and HEAD during a commit or where every FILE is staged.\n" +
			"Otherwise, as under 'pre-commit run --all-files', there is none and every finding counts.\n" +
			"A staged change is judged as it will be committed, with the staged config and policies.\n" +
			"With $PRE_COMMIT_TO_REF, as during a push, that revision is judged in place of the work tree.",
		formats: report.Formats(),
		flags:   (*session).lintFlags,
		run:     (*session).preCommit,
	}, {
		name:    "lsp",
		summary: "Run a language server for an editor",
		about:   "It talks on standard input and output, and checks the folders that the editor names.",
		flags:   (*session).lspFlags,
		run:     (*session).serveEditor,
	}, {
		name:    "version",
		summary: "Show gitlint's version",
		run:     (*session).printVersion,
	}, {
		name:      "completion",
		arguments: "bash|zsh|fish|powershell",
		summary:   "Print a shell's completion script",
		about: "  bash, zsh:   source <(gitlint completion SHELL)\n" +
			"  fish:        gitlint completion fish | source\n" +
			"  PowerShell:  gitlint completion powershell | Out-String | Invoke-Expression",
		words: []string{"bash", "zsh", "fish", "powershell"},
		run:   (*session).printCompletion,
	}, {
		name:      "help",
		arguments: "[COMMAND]",
		summary:   "Show a command's help",
		run:       (*session).help,
	}}
}

// commandNamed gives the default command for a name that is no command's.
func commandNamed(name string) (_ command, found bool) {
	all := commands()
	at := slices.IndexFunc(all, func(c command) bool { return c.name == name })
	return all[max(at, 0)], at >= 0
}

func commandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}
