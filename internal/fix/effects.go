package fix

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// sideEffects objects to each object that edits change in a way that no finding of its cluster asks for.
func (s *State) sideEffects(earlier *State, mended []model.Finding) []objection {
	byCluster := map[string][]model.Effect{}
	for _, f := range mended {
		for _, name := range f.Clusters {
			if f.Fix != nil {
				byCluster[name] = append(byCluster[name], f.Fix.Effects...)
			}
		}
	}
	// The Flux objects of a remote cluster lie in its hub.
	effects := map[string][]model.Effect{}
	for name, base := range earlier.Clusters {
		for at := base; at != nil; at = at.Hub {
			effects[at.Name] = append(effects[at.Name], byCluster[name]...)
		}
	}
	var found []objection
	for _, name := range slices.Sorted(maps.Keys(earlier.Clusters)) {
		change := cluster.NewChange(earlier.Clusters[name], s.Clusters[name])
		found = append(found, newIntent(effects[name]).objections(change)...)
	}
	return found
}

var byLeaves = model.Comparison{Leaves: true, AlignLists: true}

// difference is one value of an object that edits change, add or remove. Without a path it is the whole object.
type difference struct {
	model.Difference
	// object is as it was before the edits, unless they add it.
	object *model.Object
}

// intent is what the mended findings of one cluster ask for.
type intent struct {
	effects map[field][]model.Effect
	// below has the owners whose own settings are edited.
	below map[model.Ref]bool
	// renamed leads from an old name to the new one, where only a generator's hash differs.
	renamed map[string]string
	// ports are those that new flags name.
	ports map[*model.Owner][]string
}

type field struct {
	object model.Ref
	path   string
}

func newIntent(effects []model.Effect) intent {
	in := intent{
		effects: map[field][]model.Effect{}, below: map[model.Ref]bool{},
		renamed: map[string]string{}, ports: map[*model.Owner][]string{},
	}
	for _, effect := range effects {
		at := field{effect.Object, effect.Field}
		in.effects[at] = append(in.effects[at], effect)
		in.below[effect.Object] = in.below[effect.Object] || effect.Below
	}
	return in
}

func (in intent) objections(change *cluster.Change) []objection {
	var found []objection
	object := func(to *model.Object, reason string) {
		about := model.Finding{Object: &to.Ref}
		if owner := to.Owner; owner != nil {
			about.Owner, reason = &owner.Ref, secret.Flowed(owner).Hide(reason)
		}
		found = append(found, objection{reason + " in " + change.Base.Name, about})
	}
	var unasked []difference
	for _, pair := range change.Pairs() {
		old, now := pair.Before, pair.After
		if old == nil || now == nil {
			// An edit may close a gap, and so bring in what the gap hid.
			if old != nil || !pair.Hidden {
				unasked = append(unasked, difference{object: cmp.Or(old, now)})
			}
			continue
		}
		if old.Name != now.Name {
			in.renamed[old.Name] = now.Name
		}
		before, after := withValues(old, change.BaseOwner(old.ID())), withValues(now, change.HeadOwner(now.ID()))
		differences := byLeaves.Differences(before, after)
		if len(differences) > 0 && overdrawn(now.Manifest) > overdrawn(old.Manifest) && !old.Is(model.HelmGroup, "HelmRelease") {
			object(old, "it would put a request above its limit in "+old.String())
		}
		for _, d := range differences {
			unasked = append(unasked, difference{d, old})
		}
	}
	// What follows from an edit is known only once all that was asked for has been seen.
	unasked = slices.DeleteFunc(slices.DeleteFunc(unasked, in.asksFor), in.follows)
	for _, d := range slices.CompactFunc(unasked, func(a, b difference) bool { return a.object == b.object }) {
		what := "add or remove"
		if len(d.Path) > 0 {
			what = "change " + d.Path.In(d.object.Manifest) + " of"
		}
		object(d.object, fmt.Sprintf("it would also %s %s", what, d.object.Ref))
	}
	return found
}

// withValues gives a HelmRelease the values of all its layers, so that a key of a values text counts as a field.
func withValues(object *model.Object, owner *model.Owner) map[string]any {
	if owner == nil || owner.Object != object || owner.Release == nil || len(owner.Release.Values) == 0 {
		return object.Manifest
	}
	return model.Set(object.Manifest, model.PathOf("spec", "values"), owner.Release.Values)
}

func (in intent) asksFor(d difference) bool {
	object := model.EffectOn(d.object, nil).Object
	for depth := range len(d.Path) + 1 {
		rest := d.Path[depth:]
		inArguments := len(rest) > 0 && (rest[0] == "args" || rest[0] == "command")
		for _, effect := range in.effects[field{object, d.Path[:depth].String()}] {
			if effect.Flag == "" || inArguments && in.onlyAdds(d, effect.Flag) {
				return true
			}
		}
	}
	return slices.ContainsFunc(d.object.Lineage(), func(owner *model.Owner) bool {
		ref := model.EffectOn(owner.Object, nil).Object
		return ref != object && (in.below[ref] || owner.Release != nil && in.isCopyOfValues(d, owner.Object))
	})
}

// isCopyOfValues reports whether a chart keeps a section of its values as text, under the section's
// own name, and that text differs only in the values that were asked for.
func (in intent) isCopyOfValues(d difference, helmRelease *model.Object) bool {
	var before, after map[string]any
	err := errors.Join(yaml.Unmarshal([]byte(text(d.Before)), &before), yaml.Unmarshal([]byte(text(d.After)), &after))
	if err != nil || len(d.Path) == 0 {
		return false
	}
	inside := byLeaves.Differences(before, after)
	return len(inside) > 0 && !slices.ContainsFunc(inside, func(key model.Difference) bool {
		key.Path = model.Path{"spec", "values", d.Path[len(d.Path)-1]}.With(key.Path...)
		return !in.asksFor(difference{key, helmRelease})
	})
}

var (
	number = regexp.MustCompile(`\d+`)
	// flagValue is a port or an address, as an argument of its own.
	flagValue = regexp.MustCompile(`^(\S*:)?\d+$`)
	checksum  = regexp.MustCompile(`^[0-9a-f]{16,}$`)
)

// onlyAdds reports whether a difference in a container's arguments only adds a flag or its value,
// and notes the port that it names. An argument may be a whole command line.
func (in intent) onlyAdds(d difference, flag string) bool {
	words := strings.Fields(text(d.After))
	for _, old := range strings.Fields(text(d.Before)) {
		if at := slices.Index(words, old); at >= 0 {
			words = slices.Delete(words, at, at+1)
		} else if !isFlag(old, flag) {
			return false
		}
	}
	for _, word := range words {
		if !isFlag(word, flag) && !flagValue.MatchString(word) && word != `\` {
			return false
		}
		if numbers := number.FindAllString(word, -1); numbers != nil {
			in.ports[d.object.Owner] = append(in.ports[d.object.Owner], numbers[len(numbers)-1])
		}
	}
	return true
}

func isFlag(word, flag string) bool {
	name, _, _ := strings.Cut(word, "=")
	return strings.TrimLeft(name, "-") == strings.TrimLeft(flag, "-")
}

// follows reports whether a difference only keeps step with one that was asked for: a generator's
// hash, a checksum, or a port that a new flag opens.
func (in intent) follows(d difference) bool {
	before, after, ports := text(d.Before), text(d.After), in.ports[d.object.Owner]
	switch {
	case len(d.Path) < 2 || len(in.effects) == 0:
		return false
	case after != "" && in.renamed[before] == after:
		return true
	case d.Path[len(d.Path)-2] == "annotations" || d.Path[len(d.Path)-2] == "labels":
		return checksum.MatchString(before) && checksum.MatchString(after)
	}
	declares := false
	model.WalkLeaves(d.Item, func(_ model.Path, leaf any) { declares = declares || slices.Contains(ports, text(leaf)) })
	return declares && slices.Contains(d.Path, "ports") || d.Before != nil && slices.Contains(ports, after)
}

func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// overdrawn counts the requests that are above their limits, which no setting of the rules makes acceptable.
func overdrawn(value any) (count int) {
	for name, request := range model.Map(value, "resources", "requests") {
		asked, askedErr := quantity.Parse(request)
		allowed, allowedErr := quantity.Parse(model.Field(value, "resources", "limits", name))
		if askedErr == nil && allowedErr == nil && asked.Cmp(allowed) > 0 {
			count++
		}
	}
	for _, inner := range slices.AppendSeq(slices.Clip(model.List(value)), maps.Values(model.Map(value))) {
		count += overdrawn(inner)
	}
	return count
}
