package render

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// generatorSpec is the part of an ArtifactGenerator that decides the content.
type generatorSpec struct {
	Sources []struct {
		Alias string `json:"alias"`
	} `json:"sources"`
	PathPattern string `json:"pathPattern"`
	Artifacts   []struct {
		Name string          `json:"name"`
		Copy []artifact.Copy `json:"copy"`
	} `json:"artifacts"`
}

var capture = regexp.MustCompile(`\{[A-Za-z_]\w*\}`)

// generated builds an ExternalArtifact from the ArtifactGenerator that makes it.
func (s sourceReader) generated(ctx context.Context, ref reference) (*artifact.Artifact, error) {
	generators, err := s.in.ask(waitForSource, func(d *draft) []*model.Object {
		return slices.DeleteFunc(d.ofKindIn("source.extensions.fluxcd.io", "ArtifactGenerator", ref.key.Namespace),
			func(o *model.Object) bool { return !mayGenerate(o, ref.key.Name) })
	})
	if err != nil {
		return nil, err
	}
	for _, generator := range generators {
		files, err := s.generate(ctx, generator, ref)
		if files != nil || err != nil {
			return files, err
		}
	}
	declared, err := s.required(ref)
	if err != nil {
		return nil, err
	}
	failure := &manifest.Failure{
		Unchecked: true, Cause: "source " + declared.ID(), Message: "another controller fills " + declared.String(),
		Help: fmt.Sprintf("map it to a folder in .gitlint.yaml: sources: {%s: FOLDER}", declared.ID()),
	}
	return nil, failure.At(ref.holder, ref.path.With("name")...)
}

func mayGenerate(generator *model.Object, name string) bool {
	return slices.ContainsFunc(model.List(generator.Manifest, "spec", "artifacts"), func(item any) bool {
		return model.Text(item, "name") == name || capture.MatchString(model.Text(item, "name"))
	})
}

// generate gives nil where the generator makes no artifact of that name.
func (s sourceReader) generate(ctx context.Context, generator *model.Object, ref reference) (*artifact.Artifact, error) {
	spec, err := decodeSpec[generatorSpec](generator)
	if err != nil {
		return nil, err
	}
	sources := map[string]func() (*artifact.Artifact, error){}
	for i, from := range slices.Backward(spec.Sources) {
		inner := referenceAt(generator, model.Path{"spec", "sources", i})
		inner.depth = ref.depth + 1
		sources[from.Alias] = sync.OnceValues(func() (*artifact.Artifact, error) { return s.artifact(ctx, inner) })
	}
	open := func(alias string) (*artifact.Artifact, error) {
		if sources[alias] == nil {
			return nil, manifest.Failuref("it has no source with the alias %s", alias)
		}
		return sources[alias]()
	}
	matches, err := s.captures(spec.PathPattern, open)
	if err != nil {
		return nil, generatorFailure(err, generator, "spec", "pathPattern")
	}
	for _, match := range matches {
		for i, made := range spec.Artifacts {
			if strings.ToLower(match.Replace(made.Name)) != ref.key.Name {
				continue
			}
			operations := slices.Clone(made.Copy)
			for k := range operations {
				operations[k].From, operations[k].To = match.Replace(operations[k].From), match.Replace(operations[k].To)
			}
			if ref.depth == 0 {
				s.out.owner.Source = generator
			}
			files, err := artifact.Generate(operations, open)
			return files, generatorFailure(err, generator, "spec", "artifacts", i)
		}
	}
	return nil, nil //nolint:nilnil // Another generator may make it.
}

// captures gives, for each folder that a pathPattern matches, what replaces its {names}.
func (s sourceReader) captures(pathPattern string, open func(string) (*artifact.Artifact, error)) ([]*strings.Replacer, error) {
	if pathPattern == "" {
		return []*strings.Replacer{strings.NewReplacer()}, nil
	}
	alias, pattern, _ := artifact.SplitAlias(strings.TrimSuffix(pathPattern, "/"))
	from, err := open(alias)
	if err != nil {
		return nil, err
	}
	return s.in.repo.captures.Get(pathIn{from, pattern}, func() ([]*strings.Replacer, error) { return capturesIn(from, pattern) })
}

func capturesIn(from *artifact.Artifact, pattern string) ([]*strings.Replacer, error) {
	dirs, err := artifact.Glob(from, capture.ReplaceAllString(pattern, "*"), false)
	if err != nil {
		return nil, err
	}
	fixed := capture.Split(pattern, -1)
	for i := range fixed {
		fixed[i] = strings.ReplaceAll(regexp.QuoteMeta(fixed[i]), `\*`, `[^/]*`)
	}
	expression, err := regexp.Compile("^" + strings.Join(fixed, "([^/]+)") + "$")
	if err != nil {
		return nil, err
	}
	var matches []*strings.Replacer
	for _, dir := range dirs {
		if values := expression.FindStringSubmatch(dir); values != nil {
			var pairs []string
			for i, name := range capture.FindAllString(pattern, -1) {
				pairs = append(pairs, name, values[i+1])
			}
			matches = append(matches, strings.NewReplacer(pairs...))
		}
	}
	return matches, nil
}

func generatorFailure(err error, generator *model.Object, at ...any) error {
	if _, missing := errors.AsType[*missingSource](err); err == nil || missing || errors.Is(err, errWait) {
		return err
	}
	failure := *manifest.FailureOf(err)
	if failure.Holder() == nil {
		failure.Message = generator.String() + ": " + failure.Message
	}
	return failure.At(generator, at...)
}
