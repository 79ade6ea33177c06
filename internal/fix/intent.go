package fix

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// sideEffects objects to each object that edits change in a way that none of the findings asks for.
func (s *State) sideEffects(earlier *State, findings []model.Finding) []objection {
	all, renamed := differences(earlier, s)
	meant := intent{renamed: renamed, namespaces: map[any]any{}, ports: map[*model.Owner][]string{}}
	all = slices.DeleteFunc(all, func(d difference) bool {
		return slices.ContainsFunc(findings, func(f model.Finding) bool { return meant.asksFor(f, d) })
	})
	var found []objection
	var last *model.Object
	for _, d := range slices.DeleteFunc(all, meant.follows) {
		if d.object == last {
			continue
		}
		last = d.object
		about, what := model.Finding{Object: &d.object.Ref}, "add or remove"
		if len(d.path) > 0 {
			what = "change " + d.path.In(d.object.Manifest) + " of"
		}
		reason := fmt.Sprintf("it would also %s %s in %s", what, d.object.Ref, d.cluster)
		if owner := d.object.Owner; owner != nil {
			about.Owner, reason = &owner.Ref, secret.New(owner.Secrets...).Hide(reason)
		}
		found = append(found, objection{reason, about})
	}
	return found
}

// intent gathers what follows from the differences that findings ask for.
type intent struct {
	// renamed and namespaces lead from an old name to the new one.
	renamed, namespaces map[any]any
	// ports are those that new flags name.
	ports map[*model.Owner][]string
}

func (in intent) asksFor(f model.Finding, d difference) bool {
	if f.Fix == nil {
		return false
	}
	// A base that several clusters share is mended for them all, whatever namespace each gives it.
	is := func(object *model.Object, meant model.Ref) bool {
		return object.Kind == meant.Kind && stableName(object) == meant.Name && (object.Namespace == meant.Namespace || !slices.Contains(f.Clusters, d.cluster))
	}
	for _, effect := range f.Fix.Effects {
		switch {
		case !is(d.object, effect.Object):
			isBelow := slices.ContainsFunc(d.object.Lineage(), func(owner *model.Owner) bool { return is(owner.Object, effect.Object) })
			if isBelow && (effect.Below || d.echoes(effect.Field)) {
				return true
			}
		case effect.Flag != "":
			if (liesIn(d.path, effect.Field+".args") || liesIn(d.path, effect.Field+".command")) && in.passes(d, effect.Flag) {
				return true
			}
		case liesIn(d.path, effect.Field):
			if effect.Field == "metadata.namespace" {
				in.namespaces[d.before] = d.after
			}
			return true
		}
	}
	return false
}

// echoes reports whether a chart keeps a section of its values as text, under the section's own
// name, and that copy differs only in the given field of the HelmRelease.
func (d difference) echoes(field string) bool {
	var before, after map[string]any
	if len(d.path) == 0 || yaml.Unmarshal([]byte(text(d.before)), &before) != nil || yaml.Unmarshal([]byte(text(d.after)), &after) != nil {
		return false
	}
	inside := difference{path: model.Path{"spec", "values", d.path[len(d.path)-1]}}.within(before, after, nil)
	return len(inside) > 0 && !slices.ContainsFunc(inside, func(inner difference) bool { return !liesIn(inner.path, field) })
}

func liesIn(path model.Path, field string) bool {
	rest, found := strings.CutPrefix(path.String(), field)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

var (
	number = regexp.MustCompile(`\d+`)
	// flagValue is a port or an address, as an argument of its own.
	flagValue = regexp.MustCompile(`^(\S*:)?\d+$`)
	checksum  = regexp.MustCompile(`^[0-9a-f]{16,}$`)
)

// passes reports whether a difference in a container's arguments only adds a flag or its value.
// An argument may be a whole command line.
func (in intent) passes(d difference, flag string) bool {
	words := strings.Fields(text(d.after))
	for _, old := range strings.Fields(text(d.before)) {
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

// follows reports whether a difference is no setting of its own, and only keeps step with one that was asked for.
func (in intent) follows(d difference) bool {
	before, after := text(d.before), text(d.after)
	switch {
	case len(d.path) < 2:
		return false
	case in.renamed[before] == after, in.namespaces[before] == after && strings.HasSuffix(strings.ToLower(text(d.path[len(d.path)-1])), "namespace"):
		return true
	case d.path[len(d.path)-2] == "annotations" || d.path[len(d.path)-2] == "labels":
		return checksum.MatchString(before) && checksum.MatchString(after)
	}
	declares := false
	model.WalkLeaves(d.item, func(_ model.Path, leaf any) {
		declares = declares || slices.Contains(in.ports[d.object.Owner], text(leaf))
	})
	return declares && slices.Contains(d.path, "ports") || d.before != nil && slices.Contains(in.ports[d.object.Owner], after)
}

func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}
