package triage

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/model"
)

// AcceptTrailer is the key of the commit trailer that accepts a finding.
const AcceptTrailer = "Gitlint-Accept"

// Acceptance sets aside the findings of a rule about changes, for one change.
type Acceptance struct {
	Rule string
	// Object is a waiver's glob. Without one, all of the rule's findings are accepted.
	Object string
	// Reason is what the suppressed findings say.
	Reason string
}

var acceptanceForm = regexp.MustCompile(`(?s)^([^=\s]*)(=|\s*)(.*)$`)

// ParseAcceptance reads "RULE", "RULE=OBJECT" or "RULE OBJECT".
func ParseAcceptance(text, reason string, rules []model.Rule) (Acceptance, error) {
	parts := acceptanceForm.FindStringSubmatch(strings.TrimSpace(text))
	a := Acceptance{Rule: parts[1], Object: parts[3], Reason: reason}
	rule, known := Input{Rules: rules}.rule(a.Rule)
	switch {
	case !known:
		return a, errors.New(config.UnknownRule(a.Rule, rules))
	case !isAboutChanges(rule):
		return a, fmt.Errorf("%s is no rule about changes, so its finding would outlast this one; mend it, or waive it", a.Rule)
	case parts[2] != "" && a.Object == "": // An unset variable in a script must not accept everything.
		return a, errors.New("the object is empty")
	case !doublestar.ValidatePattern(a.Object):
		return a, fmt.Errorf("%q is neither a name nor a valid pattern", a.Object)
	}
	return a, nil
}

func isAboutChanges(rule model.Rule) bool { return slices.Contains(rule.Needs, model.NeedsBase) }

// accepted gives the reason of the first acceptance that covers a finding.
func (in Input) accepted(f model.Finding) string {
	for _, a := range in.Accepted {
		if a.Rule == f.Rule && namesObject(a.Object, nameOf(f), f) {
			return a.Reason
		}
	}
	return ""
}

// nameOf is the ID of a finding's object, or the file of a finding that has none.
func nameOf(f model.Finding) string {
	if f.Object == nil {
		return f.Location.File
	}
	return f.Object.ID()
}

// offerAcceptance gives each finding of a rule about changes the trailer that accepts it. Findings with one
// cause are printed as one, so they get one trailer.
func (in Input) offerAcceptance(findings []model.Finding) {
	groups, byOwner := map[[3]string][]*model.Finding{}, map[[2]string]int{}
	for i, f := range findings {
		if rule, _ := in.rule(f.Rule); !isAboutChanges(rule) {
			continue
		}
		key := [3]string{f.Rule, f.Cause}
		if f.Cause == "" {
			key[2] = nameOf(f)
		}
		groups[key] = append(groups[key], &findings[i])
		byOwner[[2]string{f.Rule, id(f.Owner)}]++
	}
	for _, members := range groups {
		rule, pattern := members[0].Rule, patternFor(members, byOwner)
		trailer := strings.TrimSpace(AcceptTrailer + ": " + rule + " " + pattern)
		advice := "if this is meant, end a commit message with the trailer " + trailer
		if in.Committing {
			advice = fmt.Sprintf("if this is meant, commit with GITLINT_FLUX_ACCEPT='%s' git commit --trailer '%s'",
				strings.TrimSuffix(rule+"="+pattern, "="), trailer)
		}
		for _, f := range members {
			f.Accept, f.AcceptAdvice = trailer, advice
		}
	}
}

// patternFor names the findings' objects. For many it names their owners, unless those have other findings too.
func patternFor(members []*model.Finding, byOwner map[[2]string]int) string {
	const fewObjects = 3
	var objects, owners []string
	for _, f := range members {
		objects, owners = append(objects, nameOf(*f)), append(owners, id(f.Owner))
	}
	objects, owners = model.Sorted(objects), model.Sorted(owners)
	ofOwners := 0
	for _, owner := range owners {
		ofOwners += byOwner[[2]string{members[0].Rule, owner}]
	}
	names := objects
	if len(objects) > fewObjects && ofOwners == len(members) && owners[0] != "" {
		names = owners
	}
	for i, name := range names {
		names[i] = unquotable.ReplaceAllString(globSyntax.ReplaceAllString(name, `\$0`), "?")
	}
	if len(names) == 1 {
		return names[0]
	}
	return "{" + strings.Join(names, ",") + "}"
}

var (
	globSyntax = regexp.MustCompile(`[\\*?\[\]{},]`)
	// unquotable is what would end a trailer, a word of the variable or a shell's quotes.
	unquotable = regexp.MustCompile(`[\pZ\pC']`)
)
