package helm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

const causeLookup = "lookup"

// CauseRefused marks a failure that the chart raised itself, with required or fail.
const CauseRefused = "refused"

var (
	templatePlace = regexp.MustCompile(`[^\s(/:]+/((?:charts/[^\s/]+/)*templates/[^:\n]+):(\d+)(?::\d+)?`)
	ownMessage    = regexp.MustCompile(`(?s)^execution error at \([^)]*\): (.*)`)
	parseMessage  = regexp.MustCompile(`(?s)^parse error at \([^)]*\): (.*)`)
	lastFrame     = regexp.MustCompile(`(?s).*executing "[^"]*" at <(.*?)>:\s+(.*)`)
	addedCall     = regexp.MustCompile(`\(` + funcText + ` ([^()]*)\)|\{\{gitlint\w+[^}]*\}\}`)
)

// templateFailure keeps the innermost cause of Helm's message, which repeats for each include.
func (j *job) templateFailure(err error, funcs *standIns) *manifest.Failure {
	text, failure := err.Error(), &manifest.Failure{}
	if places := templatePlace.FindAllStringSubmatch(text, -1); places != nil {
		place := places[len(places)-1]
		if strings.HasPrefix(text, "execution error") {
			place = places[0]
		}
		if line, err := strconv.Atoi(place[2]); err == nil {
			failure.File, failure.Line = place[1], line
		}
	}
	if own := ownMessage.FindStringSubmatch(text); own != nil {
		text, failure.Cause = own[1], CauseRefused
	} else if parsed := parseMessage.FindStringSubmatch(text); parsed != nil {
		text = parsed[1]
	} else if frame := lastFrame.FindStringSubmatch(text); frame != nil {
		text = fmt.Sprintf("%s (at %s)", strings.TrimSpace(frame[2]), frame[1])
	}
	failure.Message = manifest.Shorten(addedCall.ReplaceAllString(text, "$1"))
	for _, query := range funcs.missed {
		j.result.Missed = append(j.result.Missed, query.Ref)
	}
	// A template that fails after it looked in vain for an object may work on the cluster.
	if at := slices.IndexFunc(funcs.missed, func(q lookupQuery) bool { return q.file == funcs.file && !funcs.mayCreate(q) }); at >= 0 {
		failure.Unchecked, failure.Cause = true, causeLookup
		failure.Message += fmt.Sprintf(" (the template looked up %s, which only the cluster can answer)", describe(funcs.missed[at].Ref))
		failure.Help = "list a stand-in for that object under the cluster's `externals` in .gitlint.yaml"
	}
	return failure
}

// mayCreate reports whether an install looks for one of the release's own objects, which no
// cluster has yet.
func (s *standIns) mayCreate(query lookupQuery) bool {
	return s.installed == nil && strings.HasPrefix(query.Name, s.job.Name)
}

func describe(ref model.Ref) string {
	if ref.Name == "" {
		return "every " + ref.Kind
	}
	return ref.String()
}
