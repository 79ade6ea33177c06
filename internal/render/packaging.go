package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// include is an entry of a GitRepository's spec.include. into is the ID of the files that it adds to.
type include struct {
	into     string
	other    *artifact.Artifact
	from, to string
}

// packaged does to a source's files what source-controller does, in its order: the sparse checkout,
// the includes, then the ignore rules. id is equal for equal files.
func (t *task) packaged(
	ctx context.Context, files *artifact.Artifact, id string, object *model.Object, ref reference,
) (*artifact.Artifact, error) {
	spec := model.Map(manifestOf(object), "spec")
	var sparse []string
	for _, dir := range model.List(spec, "sparseCheckout") {
		sparse = append(sparse, model.Text(dir))
	}
	if len(sparse) > 0 {
		if err := needKnown(object, model.PathOf("spec", "sparseCheckout")); err != nil {
			return nil, err
		}
	}
	files = files.Sparse(sparse)
	for i, dir := range sparse {
		if held, err := files.Holds(dir); err != nil {
			return nil, err
		} else if !held {
			failure := failAt(model.Path{"spec", "sparseCheckout", i},
				fmt.Sprintf("%s lists %s under sparseCheckout, and its checkout has no such folder", object, dir),
				"source-controller then fails the whole GitRepository; drop the entry, or spell it from the repository's top")
			if err := t.sourceFails(ref, failure.At(object)); err != nil {
				return nil, err
			}
		}
	}
	id += fmt.Sprintf(" %q", sparse)
	for i, entry := range model.List(spec, "include") {
		name := model.Text(entry, "repository", "name")
		other, err := t.artifact(ctx, reference{
			key:    cluster.ID{Group: model.SourceGroup, Kind: "GitRepository", Namespace: object.Namespace, Name: name},
			holder: object, path: model.Path{"spec", "include", i, "repository"}, depth: ref.depth + 1,
		})
		if err != nil {
			return nil, err
		}
		from, to := model.Text(entry, "fromPath"), cmp.Or(model.Text(entry, "toPath"), name)
		joined, err := t.repo.includes.Get(include{id, other, from, to}, func() (*artifact.Artifact, error) {
			return files.Include(other, from, to)
		})
		if err != nil {
			failure := manifest.FailureOf(fmt.Errorf("the include of %s: %w", name, err))
			if err := t.sourceFails(ref, failure.At(object, "spec", "include", i)); err != nil {
				return nil, err
			}
		}
		files = cmp.Or(joined, files)
		id += fmt.Sprintf(" with %p %q %q", other, from, to) // Equal artifacts are one value.
	}
	ignore := model.Text(spec, "ignore")
	id += fmt.Sprintf(" %q", ignore)
	return t.repo.artifacts.Get(id, func() (*artifact.Artifact, error) { return files.Filter(ignore) })
}

// sourceFails ends the render of an owner whose source fails. The cluster's own source fails only the
// root, and the rest is still checked, since nothing else would be.
func (t *task) sourceFails(ref reference, failure *manifest.Failure) error {
	switch {
	case failure == nil:
	case ref.key != t.now.root.homes[0]:
		return failure
	case t.isRoot():
		t.fail("source "+failure.Path.String(), failure)
	}
	return nil
}

// checkRef refuses a ref that source-controller finds in no repository. That holds also where the
// work tree or a folder takes the place of the source.
func checkRef(object *model.Object) *manifest.Failure {
	ref := model.Map(manifestOf(object), "spec", "ref")
	if ref == nil || model.IsUnknown(ref) {
		return nil
	}
	failure, field := refFailure(object.Kind, ref)
	if failure == nil {
		return nil
	}
	failure.Message = object.String() + ": " + failure.Message
	return failure.At(object, "spec", "ref", field)
}

// checkSyncRef does the same for the source that Flux Operator makes of a FluxInstance.
func checkSyncRef(instance *model.Object) *manifest.Failure {
	sync := model.Map(manifestOf(instance), "spec", "sync")
	if sync == nil || model.IsUnknown(sync["ref"]) {
		return nil
	}
	failure, _ := refFailure(model.Text(sync, "kind"), map[string]any{"name": sync["ref"], "tag": sync["ref"]})
	if failure == nil {
		return nil
	}
	failure.Message = "the source of " + instance.String() + ": " + failure.Message
	return failure.At(instance, "spec", "sync", "ref")
}

func refFailure(kind string, ref map[string]any) (failure *manifest.Failure, field string) {
	switch name := model.Text(ref, "name"); {
	case kind == "OCIRepository":
		request := source.OCIRequest{Tag: model.Text(ref, "tag"), SemVer: model.Text(ref, "semver"), Digest: model.Text(ref, "digest")}
		if err := request.CheckReference(); err != nil && request.Digest != "" {
			return manifest.FailureOf(err), "digest"
		} else if err != nil {
			return manifest.FailureOf(err), "tag"
		}
	case kind == "GitRepository" && model.Text(ref, "commit") == "" && name != "" && name != "HEAD" && !strings.HasPrefix(name, "refs/"):
		return &manifest.Failure{
			Message: fmt.Sprintf("Flux finds no reference %q, because it needs the full name, which starts with refs/", name),
			Help:    fmt.Sprintf("write refs/heads/%[1]s for a branch, or refs/tags/%[1]s for a tag", name),
		}, "name"
	}
	return nil, ""
}

// withoutSubmodules takes from this repository's files what a GitRepository without
// recurseSubmodules lacks. A build that asks for such a folder fails, and says why.
func (t *task) withoutSubmodules(
	files *artifact.Artifact, object *model.Object, ref reference,
) (*artifact.Artifact, error) {
	top := files.Origin(".")
	if top == "" || object == nil || object.Kind != "GitRepository" || model.Field(object.Manifest, "spec", "recurseSubmodules") == true {
		return files, nil
	}
	var hidden []string
	refused := map[string]error{}
	help := "set spec.recurseSubmodules: true on " + object.String()
	for _, module := range t.repo.Submodules {
		if module == top || !tree.Within(module, top) {
			continue
		}
		name, message := strings.TrimPrefix(module, top+"/"), "Flux does not check out the submodule "+module
		hidden = append(hidden, name)
		if ref.wanted == "" {
			continue
		}
		searched, err := isSearched(files, ref.wanted, name)
		switch {
		case err != nil:
			return nil, err
		case searched:
			at := model.Place{Object: ref.holder, Path: ref.path.With("name")}
			t.unknown(model.Warning, at, "submodule "+module, message+", so nothing in it is applied", help)
		default:
			refused[name] = failAt(model.PathOf("spec", "path"), message, help)
		}
	}
	if hidden == nil {
		return files, nil
	}
	without := *files
	without.Tree = tree.Unreadable(tree.Without(files.Tree, hidden), refused)
	return &without, nil
}

// isSearched reports whether Flux, which lists the manifests of a path without a kustomization
// file, would come to a folder below it.
func isSearched(files tree.Tree, top, dir string) (bool, error) {
	if dir == top || !tree.Within(dir, top) {
		return false, nil
	}
	for dir != top {
		dir = path.Dir(dir)
		for _, name := range kustomization.Names {
			if kind, err := tree.Stat(files, path.Join(dir, name)); kind == tree.File || err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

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
func (t *task) generated(ctx context.Context, ref reference) (*artifact.Artifact, error) {
	generators, err := t.ask(waitForSource, func(d *draft) []*model.Object {
		return d.where("source.extensions.fluxcd.io", "ArtifactGenerator", func(o *model.Object) bool {
			return o.Namespace == ref.key.Namespace && mayGenerate(o, ref.key.Name)
		})
	})
	if err != nil {
		return nil, err
	}
	for _, generator := range generators {
		files, err := t.generate(ctx, generator, ref)
		if files != nil || err != nil {
			return files, err
		}
	}
	declared, err := t.required(ref)
	if err != nil {
		return nil, err
	}
	return nil, ref.blame(needsMapping(declared, "another controller fills "+declared.String()))
}

func mayGenerate(generator *model.Object, name string) bool {
	return slices.ContainsFunc(model.List(generator.Manifest, "spec", "artifacts"), func(item any) bool {
		return model.Text(item, "name") == name || capture.MatchString(model.Text(item, "name"))
	})
}

// generate gives nil where the generator makes no artifact of that name.
func (t *task) generate(ctx context.Context, generator *model.Object, ref reference) (*artifact.Artifact, error) {
	spec, err := decodeSpec[generatorSpec](generator)
	if err != nil {
		return nil, err
	}
	sources := map[string]func() (*artifact.Artifact, error){}
	for i, from := range slices.Backward(spec.Sources) {
		inner := referenceAt(generator, model.Path{"spec", "sources", i})
		inner.depth = ref.depth + 1
		sources[from.Alias] = sync.OnceValues(func() (*artifact.Artifact, error) { return t.artifact(ctx, inner) })
	}
	open := func(alias string) (*artifact.Artifact, error) {
		if sources[alias] == nil {
			return nil, manifest.Failuref("it has no source with the alias %s", alias)
		}
		return sources[alias]()
	}
	matches, err := t.captures(spec.PathPattern, open)
	if err != nil {
		return nil, generatorFailure(err, generator, "spec", "pathPattern")
	}
	for _, match := range matches {
		for i, made := range spec.Artifacts {
			if strings.ToLower(match.Replace(made.Name)) != ref.key.Name {
				continue
			}
			operations := slices.Clone(made.Copy)
			for k, written := range made.Copy {
				operations[k].From, operations[k].To = match.Replace(written.From), match.Replace(written.To)
			}
			if ref.depth == 0 {
				t.owner.Source = generator
			}
			files, err := artifact.Generate(operations, open)
			return files, generatorFailure(err, generator, "spec", "artifacts", i)
		}
	}
	return nil, nil //nolint:nilnil // Another generator may make it.
}

// captures gives, for each folder that a pathPattern matches, what replaces its {names}.
func (t *task) captures(
	pathPattern string, open func(string) (*artifact.Artifact, error),
) ([]*strings.Replacer, error) {
	if pathPattern == "" {
		return []*strings.Replacer{strings.NewReplacer()}, nil
	}
	alias, pattern, _ := artifact.SplitAlias(strings.TrimSuffix(pathPattern, "/"))
	from, err := open(alias)
	if err != nil {
		return nil, err
	}
	return t.repo.captures.Get(pathIn{from, pattern}, func() ([]*strings.Replacer, error) {
		return capturesIn(from, pattern)
	})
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
	failure := manifest.FailureOf(err)
	if failure.Holder() == nil {
		failure.Message = generator.String() + ": " + failure.Message
	}
	return failure.At(generator, at...)
}
