package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// PickVersion chooses as Flux does among a chart's versions: the one that is spelled like
// constraint, else the highest that meets it. An empty constraint means "*".
func PickVersion(constraint string, candidates []string) (string, error) {
	if constraint != "" && slices.Contains(candidates, constraint) {
		return constraint, nil
	}
	best, err := highest(constraint, candidates)
	if err != nil {
		return "", err
	}
	return best[0], nil
}

// parseVersion takes what Flux takes for a version: three numbers, perhaps after a "v" and with
// leading zeros, as in v2025.02.03.
func parseVersion(text string) (*semver.Version, bool) {
	version, err := semver.NewVersion(text)
	return version, err == nil && strings.Count(text, ".") >= 2
}

func isFullVersion(text string) bool {
	_, ok := parseVersion(text)
	return ok
}

// highest returns the best candidates that meet constraint. There are several if they differ only
// by a "v" or by build metadata.
func highest(constraint string, candidates []string) ([]string, error) {
	constraint = cmp.Or(constraint, "*")
	allowed, err := semver.NewConstraint(constraint)
	if err != nil {
		return nil, missing("%q is neither a version nor a range", constraint)
	}
	var best []string
	var top *semver.Version
	for _, candidate := range candidates {
		version, ok := parseVersion(candidate)
		switch {
		case !ok || !allowed.Check(version):
		case top == nil || version.GreaterThan(top):
			top, best = version, []string{candidate}
		case version.Equal(top):
			best = append(best, candidate)
		}
	}
	if best == nil {
		return nil, noMatch(constraint, candidates)
	}
	return best, nil
}

func noMatch(constraint string, candidates []string) *Error {
	err := missing("no version matches %q", constraint)
	if constraint == "*" {
		return err.withHelp(`a range matches a pre-release only if it names one, as ">=0.0.0-0" does`)
	}
	if newest, noneStable := highest("*", candidates); noneStable == nil {
		err.Message += fmt.Sprintf("; the newest is %s", newest[0])
	}
	return err
}
