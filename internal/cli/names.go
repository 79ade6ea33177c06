package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/query"
)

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
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "=" }) // As bash splits flags.
	var pending string
	if last := len(words) - 1; last >= 0 && strings.HasPrefix(words[last], "-") && takesNextWord(words[last]) {
		words, pending = words[:last], words[last]
	}
	s.command, words = findCommand(words)
	among := namesAfter[pending]
	if pending == "" {
		among = namesAfter[s.command.name]
	}
	flags, _ := s.declareFlags(s.command)
	if err := flags.Parse(words); err != nil || among == "" {
		return err
	}
	if err := s.settle(flags); err != nil {
		return err
	}
	s.options.Offline = true
	return s.withRun(ctx, nil, func(run *lint.Session) error {
		names, err := namesIn(ctx, run, s.selection, among)
		for _, name := range names {
			if plainName.MatchString(name) {
				s.stdout.printf("%s\n", name)
			}
		}
		return err
	})
}

func namesIn(ctx context.Context, run *lint.Session, selection lint.Selection, among query.Among) (names []string, err error) {
	if among == clusterNames {
		clusters, err := run.Clusters(ctx, lint.Selection{Paths: []string{"."}})
		for _, cluster := range clusters {
			names = append(names, cluster.Name)
		}
		return names, err
	}
	asked, err := run.Ask(ctx, selection)
	if err != nil {
		return nil, err
	}
	return asked.Names(among), nil
}
