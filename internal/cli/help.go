package cli

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/pflag"
)

const helpWidth = 110

const introduction = `gitlint renders a Flux repository as Flux would, Helm hooks included, and reports what will fail.

Usage:
  gitlint [PATH…] [flags]
  gitlint COMMAND [flags]

A PATH that holds clusters lints them whole. Any other PATH lints the clusters that read it, and
reports on what comes from it. The default is the current folder.

Examples:
  gitlint ./clusters                       Check every cluster
  gitlint ./clusters --base origin/main    Block only on what this branch adds
  gitlint apps/shop --fix                  Check one app, and make the proven edits
  gitlint explain hook-undersized          Read why a rule fires
`

const exitCodes = `
Exit codes:
  0  nothing is at or above --fail-on
  1  something is
  2  gitlint could not do its job: usage, config, policy, base revision, or nothing to lint
`

func helpCommand() command {
	return command{name: "help", arguments: "[COMMAND]", summary: "Show a command's help", setup: withoutFlags(printHelp)}
}

func printHelp(_ context.Context, s *session) error {
	c := commands()[0]
	if len(s.args) > 0 {
		var found bool
		if c, found = commandNamed(s.args[0]); !found {
			return fmt.Errorf("there is no command %q; 'gitlint help' lists them", s.args[0])
		}
	}
	s.stdout.printf("%s", helpFor(c))
	return nil
}

func helpFor(c command) string {
	var help strings.Builder
	isDefault := c.name == commands()[0].name
	if isDefault {
		help.WriteString(introduction + "\nCommands:\n")
		for _, other := range commands() {
			fmt.Fprintf(&help, "  %-12s%s\n", other.name, other.summary)
		}
	} else {
		usage := strings.TrimSpace(c.name + " " + c.arguments)
		fmt.Fprintf(&help, "%s\n\nUsage:\n  gitlint %s [flags]\n", strings.TrimSpace(c.summary+".\n\n"+c.about), usage)
	}
	if own, _ := new(session).ownFlags(c); own.HasFlags() {
		help.WriteString("\nFlags:\n" + usages(own))
	}
	help.WriteString("\nFlags of every command:\n" + usages(new(session).globalFlags()))
	if isDefault {
		help.WriteString(exitCodes)
	}
	return help.String()
}

// usages drops what pflag appends to each switch.
func usages(flags *pflag.FlagSet) string {
	const noise = "[=true|false]"
	return strings.ReplaceAll(flags.FlagUsagesWrapped(helpWidth), noise, strings.Repeat(" ", len(noise)))
}

func versionCommand() command {
	return command{name: "version", summary: "Show gitlint's version", setup: withoutFlags(printVersion)}
}

// version comes from the build info, since `go install` and pre-commit set no linker flags.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func printVersion(_ context.Context, s *session) error {
	s.stdout.printf("gitlint %s (for Flux; %s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}
