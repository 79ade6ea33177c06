package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// noteSecret records that a Secret's value flows into the owner's objects.
func (r *result) noteSecret(value any) {
	r.owner.Secrets = append(r.owner.Secrets, secret.Leaves(value)...)
}

// inherit notes the Secret values that have flowed into an object that the render reads.
func (r *result) inherit(object *model.Object) {
	if object.Owner != nil && len(object.Owner.Secrets) > 0 {
		text := strings.Join(secret.Leaves(object.Manifest), "\x00")
		r.owner.Secrets = append(r.owner.Secrets, secret.Flowed(object.Owner).Found(text)...)
	}
}

// noteSecretVariable also notes what substitution makes of the value: the parts of one that is YAML,
// and the results of expressions such as ${NAME:0:8}.
func (r *result) noteSecretVariable(name, value string) {
	r.noteSecret(value)
	if parsed, err := manifest.ParseLoosely([]byte("value: " + value)); err == nil {
		r.noteSecret(parsed)
	}
	var texts []string
	for _, object := range r.owner.Objects {
		for _, use := range object.Variables {
			if use.Name == name && strings.Count(use.Raw, "${"+name) > strings.Count(use.Raw, "${"+name+"}") {
				texts = append(texts, use.Raw)
			}
		}
	}
	for _, text := range slices.Compact(texts) {
		for _, expression := range regexp.MustCompile(`\$\{`+name+`[^\w{}][^{}]*\}`).FindAllString(text, -1) {
			if result, err := envsubst.Eval(expression, func(string) (string, bool) { return value, true }); err == nil {
				r.noteSecret(result)
			}
		}
	}
}
