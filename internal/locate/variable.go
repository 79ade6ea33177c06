package locate

import (
	"regexp"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

var (
	// wholeVariable matches a value that is one variable, with its default. Each "$" more puts off
	// its replacement by one Kustomization.
	wholeVariable = regexp.MustCompile(`^\$+\{([_a-zA-Z]\w*)(?:(:?[-=])[^{}]*)?\}$`)
	anyVariable   = regexp.MustCompile(`\$\{([_a-zA-Z]\w*)`)
)

// definition goes on from a value that is one variable to the line that defines it.
func (t *tracer) definition(s location) location {
	for range maxHops {
		match := wholeVariable.FindStringSubmatch(t.written(s))
		if match == nil || s.indirect {
			break
		}
		defined, found := t.variable(s, match[1])
		if !found {
			break
		}
		defined.indirect = defined.indirect || len(s.rest) > 0
		defined.secret = defined.secret || s.secret
		defined.carriers = slices.Concat(defined.carriers, s.carriers)
		s = defined
	}
	return s
}

// variable finds the definition that a variable at a location gets.
func (t *tracer) variable(s location, name string) (location, bool) {
	for _, object := range s.via {
		if object.Owner == nil || !slices.ContainsFunc(object.Variables, func(use model.VariableUse) bool { return use.Name == name }) {
			continue
		}
		variable := object.Owner.Variables[name]
		if variable.Holder == nil {
			continue
		}
		defined := t.data(variable.Holder, variable.Path)
		defined.textual = true
		return defined, t.files.get(defined.file).exists
	}
	return location{}, false
}

// data finds a key of a ConfigMap or Secret. What a Secret spells in base64 cannot be entered or edited.
func (t *tracer) data(holder *model.Object, field model.Path) location {
	s := t.field(holder, field)
	if holder.Is("", "Secret") && len(field) > 0 && field[0] == "data" && !s.textual {
		return s.leadsOnly()
	}
	return s
}

// partialVariables lists the definitions of the variables that make up a part of a location's value.
func (t *tracer) partialVariables(s location) []model.Related {
	if s.indirect || len(s.rest) > 0 || s.secret {
		return nil
	}
	var related []model.Related
	for _, match := range anyVariable.FindAllStringSubmatch(t.written(s), 4) {
		if defined, found := t.variable(s, match[1]); found {
			related = append(related, model.Related{Label: "the variable " + match[1], Location: t.position(defined, "")})
		}
	}
	return slices.Compact(related)
}
