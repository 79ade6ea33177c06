package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// isVariableName is Flux's ^[_[:alpha:]][_[:alpha:][:digit:]]*$, which is slow for each variable of each Kustomization.
func isVariableName(name string) bool {
	isOther := func(r rune) bool {
		return r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return name != "" && !unicode.IsDigit(rune(name[0])) && !strings.ContainsFunc(name, isOther)
}

// substitution is a Kustomization's postBuild.
type substitution struct {
	kustomize.Variables
	enabled bool
	// guessed is true where Git shows no postBuild, but the Kustomization may have one on the cluster.
	guessed bool
	// only, if set, limits a guess to some objects.
	only func(fields map[string]any) bool
	// unread are the sources whose keys are not known, and encrypted those whose values are not.
	unread    []*variableSource
	encrypted map[string]*variableSource
	used      map[string]bool
	// usedPlaceholder is true once a placeholder has taken the place of a variable with no known source.
	usedPlaceholder bool
}

type variableSource struct {
	at model.Path
	input
}

func (t *task) loadVariables(postBuild *kustomizev1.PostBuild) (*substitution, error) {
	s := &substitution{encrypted: map[string]*variableSource{}, used: map[string]bool{}}
	if postBuild == nil {
		switch standIns := slices.Collect(maps.Keys(t.entry.Variables)); {
		case t.owner.Synthetic && !t.entry.Fragment && len(standIns) == 0:
			// These could not be applied as they are.
			s.only = func(fields map[string]any) bool { return strings.Contains(model.RefOf(fields).NamespacedName(), "${") }
		case t.owner.Synthetic:
		case len(standIns) == 0:
			return s, nil
		default:
			// A webhook may add the postBuild for which the config gives stand-ins.
			s.only = func(fields map[string]any) bool {
				return slices.ContainsFunc(standIns, func(name string) bool { return model.Mentions(fields, "${"+name) })
			}
		}
		postBuild, s.Open, s.guessed = &kustomizev1.PostBuild{}, true, true
	}
	var sources []variableSource
	count := len(postBuild.Substitute)
	for i, reference := range postBuild.SubstituteFrom {
		from := variableSource{at: model.Path{"spec", "postBuild", "substituteFrom", i}}
		var err error
		from.input, err = t.readInput(reference.Kind, reference.Name, reference.Optional, from.at)
		if err != nil {
			return nil, err
		}
		sources, count = append(sources, from), count+len(from.data)
	}
	variables := make(map[string]model.Variable, count)
	for i := range sources {
		s.take(&sources[i], variables)
	}
	for name, value := range postBuild.Substitute {
		at := model.PathOf("spec", "postBuild", "substitute", name)
		variables[name] = model.Variable{Value: value, Holder: t.object, Path: at}
		delete(s.encrypted, name)
	}
	for name, value := range t.entry.Variables {
		if known, found := variables[name]; !found && s.Open || model.IsUnknown(known.Value) {
			variables[name] = model.Variable{Value: value}
			delete(s.encrypted, name)
		}
	}
	s.Values = make(map[string]string, len(variables))
	s.enabled = len(variables) > 0 || s.Open || postBuild.SubstituteStrategy == "Always"
	for _, name := range model.SortedKeys(variables) {
		variable := variables[name]
		if !isVariableName(name) && variable.Holder != nil {
			failure := &manifest.Failure{
				Message: fmt.Sprintf("%q is not a valid name for a variable, which fails the build even if nothing uses it", name),
				Help:    "use letters, digits and _ only",
			}
			if !isConvertedKey(variable, name) {
				return nil, failure.At(variable.Holder, variable.Path...)
			}
			failure.Help = "keep the variables in another ConfigMap than the one that convertKubeConfigFrom fills"
			t.failures = append(t.failures, ownerFailure{
				err: failure.At(t.object, "spec", "postBuild", "substituteFrom"), key: name,
				assumes: []model.Assumption{{
					Kind: model.AssumesOutside,
					Text: "the kubeconfig has a CA certificate, which Flux Operator adds to " + variable.Holder.String(),
				}},
			})
			continue
		}
		s.Values[name] = strings.ReplaceAll(variable.Value, "\n", "")
	}
	t.owner.Variables = variables
	return s, nil
}

func (s *substitution) take(from *variableSource, variables map[string]model.Variable) {
	if from.object == nil || from.partial {
		s.unread, s.Open = append(s.unread, from), true
	}
	for name, entry := range from.data {
		delete(s.encrypted, name)
		if strings.Contains(entry.Text, manifest.Encrypted) {
			entry.Text, s.encrypted[name] = kustomize.Placeholder(name), from
		}
		variables[name] = model.Variable{Value: entry.Text, Holder: from.object, Path: entry.Path}
	}
}

func (s *substitution) apply(builder *kustomize.Builder, item kustomize.Object, schemas model.SchemaLoader) (kustomize.Substituted, error) {
	if !s.enabled || s.only != nil && !s.only(item.Body) {
		return item.Unsubstituted(schemas), nil
	}
	if s.guessed {
		item.SchemasHaveDollar, item.SchemasHaveExpression = false, false
	}
	made, err := builder.Substitute(item, schemas, s.Variables)
	if made.Failure != nil && s.guessed {
		return item.Unsubstituted(schemas), err
	}
	for _, use := range made.Uses {
		s.used[use.Name] = true
		s.usedPlaceholder = s.usedPlaceholder || use.Placeholder
	}
	return made, err
}

// report notes the Secret values and the unknown ones among the variables that were used.
func (s *substitution) report(out *result) {
	const help = "give stand-ins under the cluster's `variables` or `externals` in .gitlint.yaml"
	var undefined []string
	encrypted, secrets, inherited := map[model.Ref][]string{}, map[string]string{}, map[*model.Object]bool{}
	for name := range s.used {
		variable, defined := out.owner.Variables[name]
		switch from, isEncrypted := s.encrypted[name]; {
		case isEncrypted:
			encrypted[from.ref] = append(encrypted[from.ref], name)
		case !defined:
			undefined = append(undefined, name)
		case variable.Holder != nil && variable.Holder.Kind == "Secret":
			secrets[name] = s.Values[name]
		case variable.Holder != nil && !inherited[variable.Holder]:
			inherited[variable.Holder] = true
			out.inherit(variable.Holder)
		}
	}
	out.noteSecretVariables(secrets)
	for _, name := range model.SortedKeys(s.encrypted) {
		if from := s.encrypted[name]; encrypted[from.ref] != nil {
			out.unknown(model.Info, out.field(from.at.With("name")), from.ref.ID(),
				fmt.Sprintf("%s is encrypted, so placeholders stand for %s", from.ref, model.Listed(encrypted[from.ref])), help)
			delete(encrypted, from.ref)
		}
	}
	// An optional source that nothing shows to exist is named only where no other can hold the variables.
	explained := slices.ContainsFunc(s.unread, func(from *variableSource) bool { return from.expected })
	for _, from := range s.unread {
		if undefined != nil && (from.expected || s.usedPlaceholder && !explained) {
			out.unknown(model.Warning, out.field(from.at.With("name")), from.ref.ID(),
				fmt.Sprintf("%s %s, so placeholders or defaults stand for %s", from.ref, from.origin, model.Listed(undefined)), help)
		}
	}
}
