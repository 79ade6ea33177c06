// Package diff shows how the rendered objects of two revisions differ. No Secret's value is part of
// its results.
package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// Side is one revision as rendered.
type Side struct {
	Clusters []secret.Sealed
	// Gaps are the findings that say what could not be rendered or known.
	Gaps []model.Finding
}

// Change says what became of a cluster or an object.
type Change string

// The kinds of change.
const (
	Added     Change = "added"
	Removed   Change = "removed"
	Changed   Change = "changed"
	Unchanged Change = "unchanged"
)

// Result is the whole difference, and the JSON format.
type Result struct {
	Version int `json:"version"`
	// Between is set where the base is one cluster, and the head another.
	Between  []string  `json:"between,omitempty"`
	Clusters []Cluster `json:"clusters"`
	// NotRendered is what the comparison leaves out.
	NotRendered []Gap `json:"notRendered"`
}

// Cluster holds the objects that differ in one cluster.
type Cluster struct {
	Name    string   `json:"name"`
	Change  Change   `json:"change"`
	Objects []Object `json:"objects"`
	Charts  []Bump   `json:"charts,omitempty"`
	Images  []Bump   `json:"images,omitempty"`
}

// Object is the difference in one object.
type Object struct {
	Object     model.Ref  `json:"object"`
	Owner      *model.Ref `json:"owner,omitempty"`
	HookEvents []string   `json:"hookEvents,omitempty"`
	Change     Change     `json:"change"`
	// Kept says why a running cluster keeps a removed object.
	Kept string `json:"kept,omitempty"`
	// Fields names what differs in a changed object.
	Fields []string `json:"fields,omitempty"`
	// Diff is a unified diff of the object's YAML, without file names.
	Diff string `json:"diff"`
	// Summary is one line for a CRD or a large ConfigMap. Without Options.InFull it replaces Diff.
	Summary string `json:"summary,omitempty"`
	// Restarts is true for a workload whose pods the change replaces.
	Restarts bool `json:"restarts,omitempty"`

	imagesBefore, imagesAfter imageSet
}

// Gap is something that one revision could not render.
type Gap struct {
	// Revision is "base", "head" or "both".
	Revision string         `json:"revision"`
	Rule     string         `json:"rule"`
	Object   *model.Ref     `json:"object,omitempty"`
	Clusters []string       `json:"clusters"`
	Message  string         `json:"message"`
	Location model.Position `json:"location"`
}

// Compare pairs clusters by name and objects by identity. An object is neither added nor removed
// where the other side failed to render its owner.
func Compare(base, head Side, options Options) (*Result, error) {
	result := &Result{Version: 1, Between: options.Between, Clusters: []Cluster{}, NotRendered: gaps(base.Gaps, head.Gaps)}
	before, after := byName(base.Clusters), byName(head.Clusters)
	for _, name := range model.KeysOfBoth(before, after) {
		compared, err := compareCluster(before[name], after[name], options)
		if err != nil {
			return nil, fmt.Errorf("cluster %s: %w", name, err)
		}
		compared.Name = name
		result.Clusters = append(result.Clusters, compared)
	}
	return result, nil
}

func compareCluster(base, head *model.Cluster, options Options) (Cluster, error) {
	compared := Cluster{Change: changeOf(base != nil, head != nil), Objects: []Object{}}
	change, masks := cluster.NewChange(base, head), secret.Of(base, head)
	// shown has the IDs of the objects that the options take, and of their owners.
	shown := map[string]bool{}
	var differing []cluster.Pair
	for _, pair := range change.Pairs() {
		object := cmp.Or(pair.After, pair.Before)
		if !options.Takes(object) {
			continue
		}
		shown[object.ID()] = true
		if object.Owner != nil {
			shown[object.Owner.ID()] = true
		}
		if !pair.Hidden && !pair.Unchanged() {
			differing = append(differing, pair)
		}
	}
	slices.SortStableFunc(differing, func(a, b cluster.Pair) int { return slices.Compare(sortKey(a), sortKey(b)) })
	for _, pair := range differing {
		object, err := compareObject(pair, masks.In(pair.Before, pair.After), options)
		if err != nil {
			return compared, err
		}
		if options.Between != nil { // Nothing happens to a running cluster.
			object.Restarts = false
		} else if pair.After == nil {
			object.Kept = change.Kept(cluster.Provider{ID: cluster.IDOf(pair.Before.Ref), Object: pair.Before})
		}
		compared.Objects = append(compared.Objects, object)
	}
	compared.Charts, compared.Images = chartBumps(change, masks, shown), imageBumps(compared.Objects)
	if compared.Change == Changed && len(differing) == 0 {
		compared.Change = Unchanged
	}
	return compared, nil
}

func sortKey(pair cluster.Pair) []string {
	o := cmp.Or(pair.After, pair.Before)
	return []string{o.Namespace, o.Kind, cmp.Or(o.StableName, o.Name), o.Group()}
}

// maskedManifests gives both sides with their schemas, and nil for one that is absent. A hidden value that
// changed still differs.
func maskedManifests(pair cluster.Pair, mask secret.Mask) (before, after any, err error) {
	var old, now map[string]any
	var oldErr, nowErr error
	if pair.Before != nil {
		old, oldErr = pair.Before.Whole()
	}
	if pair.After != nil {
		now, nowErr = pair.After.Whole()
		after = mask.Manifest(now, old, " (after)")
	}
	if pair.Before != nil {
		before = mask.Manifest(old, now, " (before)")
	}
	return before, after, cmp.Or(oldErr, nowErr)
}

func changeOf(had, has bool) Change {
	switch {
	case !had:
		return Added
	case !has:
		return Removed
	}
	return Changed
}

func compareObject(pair cluster.Pair, mask secret.Mask, options Options) (Object, error) {
	old, now := pair.Before, pair.After
	shown := cmp.Or(now, old)
	object := Object{Object: mask.Ref(shown.Ref), Change: changeOf(old != nil, now != nil), imagesBefore: imageSet{}, imagesAfter: imageSet{}}
	if shown.Owner != nil {
		object.Owner = new(mask.Ref(shown.Owner.Ref))
	}
	if shown.Hook != nil {
		object.HookEvents = shown.Hook.Events
	}
	before, after, err := maskedManifests(pair, mask)
	if err != nil {
		return object, err
	}
	switch {
	case cluster.IsCRD(shown.Ref):
		if object.Summary = crdSummary(before, after); !options.InFull {
			return object, nil
		}
	// A Flux object only passes images on to what it renders, and a test that never runs pulls none.
	case !strings.HasSuffix(shown.Group(), ".fluxcd.io") && (shown.Hook == nil || len(shown.Hook.Runs) > 0):
		object.imagesBefore.add(before, "")
		object.imagesAfter.add(after, "")
	}
	if object.Change == Changed {
		object.Restarts = restarts(old, now)
		for _, path := range model.Differences(before, after) {
			object.Fields = append(object.Fields, path.In(after))
		}
	}
	if object.Diff, err = unified(before, after); err != nil {
		return object, fmt.Errorf("%s: %w", object.Object, err)
	}
	if object.Change == Changed && old.CipherDigest != now.CipherDigest {
		object.Fields = append(object.Fields, "sops")
		object.Diff += "@@ the encrypted content changed @@\n"
	} else if object.Diff == "" {
		object.Diff = "@@ only masked text changed @@\n"
	}
	if shown.Is("", "ConfigMap") && len(object.Diff) > largeDiffBytes {
		if object.Summary = configMapSummary(before, after, object.Diff); !options.InFull {
			object.Diff = ""
		}
	}
	return object, nil
}

func byName(clusters []secret.Sealed) map[string]*model.Cluster {
	named := map[string]*model.Cluster{}
	for _, sealed := range clusters {
		named[sealed.Name] = sealed.Unmasked()
	}
	return named
}

func gaps(base, head []model.Finding) []Gap {
	found, index := []Gap{}, map[string]int{}
	add := func(revision string, findings []model.Finding) {
		for _, f := range findings {
			if f.Rule != model.NotRendered && f.Rule != model.RenderFailed {
				continue
			}
			key := fmt.Sprint(f.Rule, f.Object, f.Clusters, f.Message)
			if at, seen := index[key]; !seen {
				index[key] = len(found)
				found = append(found, Gap{revision, f.Rule, f.Object, f.Clusters, f.Message, f.Location})
			} else if found[at].Revision != revision {
				found[at].Revision = "both"
			}
		}
	}
	add("head", head)
	add("base", base)
	return found
}

// Options says what to compare, and how closely.
type Options struct {
	model.Filter
	// Between, if set, names the two clusters that the sides are, in place of two revisions.
	Between []string
	// InFull asks for the lines of CRDs and large ConfigMaps, which are otherwise only summed up.
	InFull bool
}

const contextLines = 3

// unified compares two manifests as YAML. Each hunk's header ends with the keys that enclose it.
func unified(before, after any) (string, error) {
	old, errOld := yamlLines(before)
	now, errNow := yamlLines(after)
	if err := errors.Join(errOld, errNow); err != nil {
		return "", err
	}
	var out strings.Builder
	write := func(sign string, lines []string) {
		for _, line := range lines {
			out.WriteString(sign + line + "\n")
		}
	}
	for _, hunk := range difflib.NewMatcher(old, now).GetGroupedOpCodes(contextLines) {
		first, last := hunk[0], hunk[len(hunk)-1]
		header := fmt.Sprintf("@@ -%s +%s @@ %s", span(first.I1, last.I2), span(first.J1, last.J2), enclosing(now, first.J1))
		out.WriteString(strings.TrimSpace(header) + "\n")
		for _, op := range hunk {
			if op.Tag == 'e' {
				write(" ", old[op.I1:op.I2])
			} else {
				write("-", old[op.I1:op.I2])
				write("+", now[op.J1:op.J2])
			}
		}
	}
	return out.String(), nil
}

func yamlLines(manifest any) ([]string, error) {
	if manifest == nil {
		return nil, nil
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(manifest)
	err = errors.Join(err, encoder.Close())
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n"), err
}

func span(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}

func enclosing(lines []string, at int) string {
	if at >= len(lines) {
		return ""
	}
	content := func(line string) (text string, depth int) {
		text = strings.TrimLeft(line, " -")
		return text, len(line) - len(text)
	}
	var keys []string
	_, depth := content(lines[at])
	for i := at - 1; i >= 0 && depth > 0; i-- {
		if text, indent := content(lines[i]); text != "" && indent < depth {
			key, _, _ := strings.Cut(text, ":")
			keys, depth = append(keys, key), indent
		}
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}
