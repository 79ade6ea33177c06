package cli

import (
	"cmp"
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

func (s *session) help(context.Context) error {
	c, found := commandNamed(cmp.Or(s.args...))
	if !found && len(s.args) > 0 {
		return fmt.Errorf("there is no command %q; 'gitlint help' lists them", s.args[0])
	}
	s.printHelp(c)
	return nil
}

func (s *session) printHelp(c command) {
	if c.name == defaultCommand {
		s.stdout.printf("%s\nCommands:\n", introduction)
		for _, other := range commands() {
			s.stdout.printf("  %-12s%s\n", other.name, other.summary)
		}
	} else {
		usage := strings.TrimSpace(c.name + " " + c.arguments)
		s.stdout.printf("%s\n\nUsage:\n  gitlint %s [flags]\n", strings.TrimSpace(c.summary+".\n\n"+c.about), usage)
	}
	s.printFlags("Flags", new(session).ownFlags(c))
	s.printFlags("Flags of every command", new(session).globalFlags())
	if c.name == defaultCommand {
		s.stdout.printf("%s", exitCodes)
	}
}

func (s *session) printFlags(heading string, flags *pflag.FlagSet) {
	const noise = "[=true|false]" // pflag appends it to each switch.
	if flags.HasFlags() {
		usages := strings.ReplaceAll(flags.FlagUsagesWrapped(helpWidth), noise, strings.Repeat(" ", len(noise)))
		s.stdout.printf("\n%s:\n%s", heading, usages)
	}
}

// version comes from the build info, since `go install` and pre-commit set no linker flags.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func (s *session) printVersion(context.Context) error {
	s.stdout.printf("gitlint %s (for Flux; %s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}
