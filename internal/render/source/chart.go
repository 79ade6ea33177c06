package source

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitlint/gitlint/internal/cache"
)

const helmLoginHelp = "log in with `helm repo add NAME URL --username … --password-stdin`; " +
	"gitlint reads Helm's repositories.yaml"

// ChartRequest names a chart in a Helm repository.
type ChartRequest struct {
	URL string
	// OCI is for a repository of type oci, and Insecure lets it use plain HTTP.
	OCI, Insecure bool
	// Version is a version or a range; empty means the newest.
	Name, Version string
}

// Chart gets the version of a chart that Flux would choose.
func (c *Client) Chart(ctx context.Context, chart ChartRequest) (*Archive, error) {
	question{Chart: chart}.record(ctx)
	chart.URL, chart.Version = strings.TrimRight(chart.URL, "/"), cmp.Or(chart.Version, "*")
	if hasScheme := strings.HasPrefix(chart.URL, "oci://"); hasScheme != chart.OCI {
		mismatch := missing("a HelmRepository has type oci if, and only if, its URL begins with oci://")
		return nil, about(chart.describe(chart.URL), mismatch)
	}
	if chart.OCI {
		return c.registryChart(ctx, chart)
	}
	from := c.mirrored(chart.URL)
	return c.archive(ctx, request{
		what:    chart.describe(describe(chart.URL, from)),
		key:     chartKey(from, chart.Name, chart.Version),
		inspect: inspectChart,
		download: func(ctx context.Context, reuse bool) (record, error) {
			return c.downloadChart(ctx, from, chart, reuse)
		},
	})
}

func (r ChartRequest) describe(repository string) string {
	if r.Version == "*" {
		return fmt.Sprintf("chart %s from %s", r.Name, repository)
	}
	return fmt.Sprintf("chart %s %s from %s", r.Name, r.Version, repository)
}

func chartKey(repository, name, version string) cache.Key {
	return cache.KeyOf("chart", repository, name, version)
}

func (c *Client) downloadChart(ctx context.Context, from string, chart ChartRequest, reuse bool) (record, error) {
	repository, err := parseWebURL(from)
	if err != nil {
		return record{}, err
	}
	login, err := c.helmLoginFor(repository)
	if err != nil {
		return record{}, err
	}
	charts, err := c.indexes.Do(ctx, from, func() (*index, error) { return downloadIndex(ctx, repository, login) })
	if err != nil {
		return record{}, err
	}
	if from == chart.URL { // Flux does not read the mirror's index.
		if err := charts.unknownField(); err != nil {
			return record{}, err
		}
	}
	chosen, err := charts.pick(chart.Name, chart.Version)
	if err != nil {
		return record{}, err
	}
	exactKey := chartKey(from, chart.Name, chosen.version)
	found, known := c.recall(exactKey, inspectChart)
	if chosen.digest == found.Digest {
		found.Announced = chosen.digest
	}
	if !reuse || !known || chosen.digest != found.Announced || !found.isProven() && !c.isFresh(found, false) {
		if found, err = c.downloadPackage(ctx, repository, login, chosen); err != nil {
			return record{}, err
		}
		// Whoever pins the version that a range gave needs no download.
		found.Pinned = isFullVersion(chosen.version)
		if err := c.remember(exactKey, found); err != nil {
			return record{}, err
		}
	}
	found.Pinned = isFullVersion(chart.Version)
	return found, nil
}

func downloadIndex(ctx context.Context, repository *url.URL, login helmLogin) (*index, error) {
	header := http.Header{"Accept-Encoding": {"gzip"}}
	data, err := get(ctx, login, repository.JoinPath("index.yaml"), header, helmLoginHelp)
	if isMissing(err) {
		// Hosts hide private repositories this way, and Flux may have a login.
		return nil, lasting("%v for index.yaml", err).
			withHelp("check the URL; if the repository is private, " + helmLoginHelp)
	}
	if err != nil {
		return nil, err
	}
	return parseIndex(data)
}

func (c *Client) downloadPackage(ctx context.Context, repository *url.URL, login helmLogin, chosen *indexEntry) (
	record, error,
) {
	found := record{Version: chosen.version, Announced: chosen.digest, Condition: whole}
	link, err := url.Parse(chosen.link)
	switch {
	case err != nil || chosen.link == "":
		return record{}, missing("the index gives no usable URL for version %s", chosen.version)
	case link.Scheme == "oci":
		return record{}, missing("the index points to %s, and Flux follows no oci:// link from an index", chosen.link).
			withHelp("use a HelmRepository of type oci, or an OCIRepository")
	case link.IsAbs():
		found.Link, found.Via = chosen.link, c.mirrored(chosen.link)
		if link, err = parseWebURL(found.Via); err != nil {
			return record{}, about(found.Via, err)
		}
	default:
		link = repository.JoinPath("/").ResolveReference(link)
		link.RawQuery = repository.RawQuery
	}
	through, err := c.forPackage(login, link, found.Via != found.Link)
	if err != nil {
		return record{}, err
	}
	data, err := get(ctx, through, link, nil, helmLoginHelp)
	if err != nil {
		return record{}, err
	}
	if damage := inspectChart(data); damage != nil {
		// With the index's digest it was published so, and fails in Flux too. Helm will say why.
		if digestOf(data) != chosen.digest {
			err := failed("%s sent something other than a chart archive, or only a part of one: %v", link.Host, damage)
			return record{}, err.withHelp("nothing was kept; try again, " +
				"and check whether a proxy or a login page answers in the host's place")
		}
		found.Condition = damaged
	}
	found.Digest = c.keep(data)
	return found, nil
}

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
