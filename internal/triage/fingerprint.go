package triage

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Fingerprint is a finding's identity across revisions: the rule, the subject, the field with list
// items by name, and the rule's own key. It holds no cluster, line or message, and a file's name
// only where there is no object, so it survives moved lines, renamed files and chart bumps.
//
// Baselines store fingerprints, so what goes into one is fixed by the baseline's version.
func Fingerprint(v model.Verdict) string {
	subject := cmp.Or(v.Subject, v.At.Object)
	holder, file := "", ""
	if id := identity(v.At.Object); id != identity(subject) {
		holder = id
	}
	if subject == nil {
		file = v.At.File
	}
	return digest(v.Rule, identity(subject), holder, file, field(v.At), v.At.Values.String(), v.Key)
}

func identity(object *model.Object) string {
	if object == nil {
		return ""
	}
	return strings.Join([]string{object.Group(), object.Kind, object.Namespace, cmp.Or(object.StableName, object.Name)}, "/")
}

func field(at model.Place) string {
	if at.Object == nil || at.File != "" {
		return at.Path.String()
	}
	text := at.Path.In(at.Object.Manifest)
	if at.Object.Name == "" || at.Object.StableName == "" {
		return text
	}
	// Charts often name a container after its Job, revision and all.
	return strings.ReplaceAll(text, "[name="+at.Object.Name+"]", "[name="+at.Object.StableName+"]")
}

func digest(parts ...string) string {
	var text []byte
	for _, part := range parts {
		text = append(strconv.AppendInt(text, int64(len(part)), 10), ':')
		text = append(text, part...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// numbered tells apart the findings of one cluster that share a fingerprint.
func numbered(fingerprint string, n int) string {
	if n == 1 {
		return fingerprint
	}
	return fingerprint + "-" + strconv.Itoa(n)
}

func unnumbered(fingerprint string) string {
	plain, _, _ := strings.Cut(fingerprint, "-")
	return plain
}

// fault is what findings must share to be shown as one.
type fault struct {
	fingerprint, message, reason string
	severity                     model.Severity
	location                     model.Position
}

func faultOf(f model.Finding) fault {
	return fault{f.Fingerprint, f.Message, f.Reason, f.Severity, f.Location}
}

// merge sorts findings and joins the equal ones. Numbering fingerprints cluster by cluster keeps
// them the same in a shard as in the whole.
func merge(findings []model.Finding) []model.Finding {
	slices.SortStableFunc(findings, compare)
	type occurrence struct {
		cluster string
		fault
	}
	seen := map[occurrence]bool{}
	counts := map[Known]int{}
	index := map[fault]int{}
	var merged []model.Finding
	for _, f := range findings {
		here, known := occurrence{clusterOf(f), faultOf(f)}, knownOf(f)
		if seen[here] {
			continue
		}
		seen[here] = true
		counts[known]++
		f.Fingerprint = numbered(f.Fingerprint, counts[known])
		if at, found := index[faultOf(f)]; found {
			merged[at].Clusters = append(merged[at].Clusters, f.Clusters...)
			merged[at].Assumes = sharedAssumptions(merged[at], f)
			continue
		}
		index[faultOf(f)] = len(merged)
		f.Clusters = append([]string{}, f.Clusters...)
		merged = append(merged, f)
	}
	for _, f := range merged {
		slices.Sort(f.Clusters)
	}
	return merged
}

// sharedAssumptions leaves out what only one of two clusters assumes, since the other has the fault without it.
func sharedAssumptions(a, b model.Finding) []model.Assumption {
	return slices.DeleteFunc(slices.Clone(a.Assumes), func(one model.Assumption) bool {
		return !slices.ContainsFunc(b.Assumes, func(other model.Assumption) bool { return one.Kind == other.Kind })
	})
}

func compare(a, b model.Finding) int {
	if order := cmp.Or(
		strings.Compare(a.Location.File, b.Location.File),
		cmp.Compare(a.Location.Line, b.Location.Line),
		cmp.Compare(a.Location.Column, b.Location.Column),
		cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
		strings.Compare(a.Rule, b.Rule),
	); order != 0 {
		return order
	}
	return cmp.Or(
		strings.Compare(id(a.Object), id(b.Object)),
		strings.Compare(a.Field, b.Field),
		strings.Compare(a.Message, b.Message),
		strings.Compare(a.Fingerprint, b.Fingerprint),
		strings.Compare(clusterOf(a), clusterOf(b)),
		strings.Compare(id(a.Owner), id(b.Owner)),
	)
}

func id(ref *model.Ref) string {
	if ref == nil {
		return ""
	}
	return ref.ID()
}
