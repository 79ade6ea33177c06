package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/cluster/live"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
)

// variablePrefix keeps clear of the commit-message linter's GITLINT_* variables.
const variablePrefix = "GITLINT_FLUX_"

// flagValues holds what the flags say. Each command declares those that it reads.
type flagValues struct {
	options   lint.Options
	selection lint.Selection
	// part narrows render and diff.
	part query.Part
	live live.Options

	format, colorMode, cacheDir string
	wantsHelp, wantsVersion     bool
	// failOn is the lowest severity that blocks.
	failOn model.Severity
	// phase is empty without --phase.
	phase                       model.Phase
	between                     []string
	outputs                     []output
	markdownBytes               int
	writeBaseline, snapshotFile string
	fix, showSecrets, allValues bool
}

// fromEnvironment lists the flags that a variable may set. None of them writes or reveals anything.
var fromEnvironment = []string{
	"accept", "base", "baseline", "cache-dir", "color", "config", "fail-on", "fleet", "flux-version", "jobs",
	"kube-version", "offline", "render-timeout",
}

func variableFor(flag string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func newFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("gitlint", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	return flags
}

func (s *session) allFlags(c command) *pflag.FlagSet {
	flags := s.ownFlags(c)
	flags.AddFlagSet(s.globalFlags())
	return flags
}

// flagsOf is a command's flags for looking at, not for parsing.
func flagsOf(c command) *pflag.FlagSet { return new(session).allFlags(c) }

func (s *session) ownFlags(c command) *pflag.FlagSet {
	flags := newFlagSet()
	if len(c.formats) > 0 {
		flags.VarP(newChoice(&s.format, c.formats...), "format", "f",
			"print as `FORMAT`: "+strings.Join(c.formats, ", "))
	}
	if c.flags != nil {
		c.flags(s, flags)
	}
	return flags
}

// globalFlags are accepted by every command, so that a script can pass the same ones to each.
func (s *session) globalFlags() *pflag.FlagSet {
	flags, o := newFlagSet(), &s.options
	flags.StringVarP(&o.Dir, "directory", "C", "", "run as if started in `DIR`")
	flags.StringVar(&o.ConfigFile, "config", "",
		"read the config from `FILE`, not from "+config.FileName+" at the root")
	flags.StringVar(&o.Fleet, "fleet", "", "judge this repository in the clusters of `FLEET`, a folder or a Git URL")
	flags.Func("cluster", "take only the cluster called `NAME`", s.setCluster)
	flags.Func("shard", "take part `I/N` of the clusters, counting from 1", s.setShard)
	flags.Func("kube-version", "render for Kubernetes `VERSION`", setVersion(&o.KubeVersion))
	flags.Func("flux-version", "render as Flux `VERSION` does", setVersion(&o.FluxVersion))
	flags.StringVar(&s.selection.Live, "live", "", "compare with the cluster snapshot in `FILE`")
	flags.StringArrayVar(&o.Policies, "policy", nil, "load your own Rego rules from `DIR` (repeatable)")
	flags.BoolVar(&o.Offline, "offline", false, "open no connection; use only the cache")
	flags.StringVar(&s.cacheDir, "cache-dir", "", "keep downloads and results in `DIR`")
	flags.DurationVar(&o.RenderTimeout, "render-timeout", 0, "give up on one render after `DURATION`, such as 90s")
	flags.IntVarP(&o.Jobs, "jobs", "j", 0, "do `N` things at once (default: one for each core)")
	flags.Var(newChoice(&s.colorMode, "auto", "always", "never"), "color", "use colour `WHEN`: auto, always, never")
	flags.BoolVarP(&s.wantsHelp, "help", "h", false, "show this help")
	flags.BoolVar(&s.wantsVersion, "version", false, "show gitlint's version")
	return flags
}

// settle fills in what the flags left open, and makes file names absolute.
func (s *session) settle() error {
	flags, o := s.flags, &s.options
	// An unset variable in a CI script must not switch checks off.
	for _, name := range []string{"base", "fleet", "live"} {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
			return s.usagef("--%s is empty", name)
		}
	}
	for _, name := range fromEnvironment {
		flag, value := flags.Lookup(name), s.getenv(variableFor(name))
		if flag == nil || flag.Changed || value == "" {
			continue
		}
		if name == "base" && flags.Changed("write-baseline") {
			continue // A baseline lists every finding, whatever base a CI job has set.
		}
		var err error
		if list, repeatable := flag.Value.(pflag.SliceValue); repeatable {
			err = list.Replace(strings.Fields(value))
		} else {
			err = flag.Value.Set(value)
		}
		if err != nil {
			return fmt.Errorf("%s=%s: %w", variableFor(name), value, err)
		}
	}
	if s.failOn == "never" {
		s.failOn = model.Off
	}
	if o.Jobs < 0 || o.RenderTimeout < 0 {
		return s.usagef("--jobs and --render-timeout cannot be negative")
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return fmt.Errorf("find the working directory: %w", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("--directory: there is no folder %s", o.Dir)
	}
	o.Dir = dir
	for _, name := range []*string{&o.ConfigFile, &s.cacheDir, &s.selection.Live, &s.selection.Baseline} {
		*name = s.path(*name)
	}
	for i, policy := range o.Policies {
		o.Policies[i] = s.path(policy)
	}
	return nil
}

func (s *session) usagef(format string, args ...any) error {
	help := "gitlint " + s.command.name + " --help"
	if s.command.name == defaultCommand {
		help = "gitlint --help"
	}
	return fmt.Errorf("%s\nRun '%s' for usage", fmt.Sprintf(format, args...), help)
}

func (s *session) flagError(err error) error {
	unknown, is := errors.AsType[*pflag.NotExistError](err)
	if !is || unknown.GetSpecifiedShortnames() != "" {
		return s.usagef("%v", err)
	}
	name := unknown.GetSpecifiedName()
	for _, other := range commands() {
		if flagsOf(other).Lookup(name) != nil {
			return s.usagef("--%s is a flag of %s, not of %s", name, other.name, s.command.name)
		}
	}
	var names []string
	s.flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if nearest := model.Nearest(name, names); nearest != "" {
		return s.usagef("unknown flag --%s; did you mean --%s?", name, nearest)
	}
	return s.usagef("unknown flag --%s", name)
}

// choice is a flag with a fixed set of values, the default first.
type choice struct {
	value   *string
	choices []string
}

func newChoice(value *string, choices ...string) choice {
	*value = choices[0]
	return choice{value, choices}
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "choice" }

func (c choice) Set(text string) error {
	if err := checkChoice(text, c.choices); err != nil {
		return err
	}
	*c.value = text
	return nil
}

func checkChoice(text string, choices []string) error {
	if slices.Contains(choices, text) {
		return nil
	}
	return fmt.Errorf("use one of %s", strings.Join(choices, ", "))
}

func (s *session) failOnFlag(flags *pflag.FlagSet) {
	flags.Var(newChoice((*string)(&s.failOn), "error", "warning", "info", "never"), "fail-on",
		"exit 1 on a finding at or above `LEVEL`: error, warning, info, never")
}

func (s *session) phaseFlag(flags *pflag.FlagSet) {
	flags.Var(choice{(*string)(&s.phase), []string{string(model.Install), string(model.Upgrade)}}, "phase",
		"render releases for `PHASE`: install, upgrade (default: upgrade, plus the hooks that only an install has)")
}

// setCluster refuses a second --cluster, which would silently replace the first.
func (s *session) setCluster(name string) error {
	if s.selection.Cluster != "" {
		return errors.New("it can be given only once")
	}
	s.selection.Cluster = name
	return nil
}

func (s *session) setShard(text string) error {
	first, second, _ := strings.Cut(text, "/")
	index, errIndex := strconv.Atoi(first)
	count, errCount := strconv.Atoi(second)
	if errIndex != nil || errCount != nil || index < 1 || index > count {
		return errors.New("write I/N with I from 1 to N, such as 2/4")
	}
	s.selection.Shard, s.selection.Shards = index, count
	return nil
}

func setVersion(version *string) func(string) error {
	return func(text string) error {
		if !config.IsVersion(text) {
			return errors.New("write MAJOR.MINOR or MAJOR.MINOR.PATCH")
		}
		*version = strings.TrimPrefix(text, "v")
		return nil
	}
}
