package kustomize

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"sort"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
	kfile "github.com/gitlint/gitlint/internal/syntax/kustomization"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// diagnose finds the file, the line and the cause of a failed build. kustomize's own message names
// no file, shifts lines, nests for pages and may quote a Secret.
func (j *job) diagnose(err error) *manifest.Failure {
	if j.files.stopped != nil {
		return manifest.FailureOf(j.files.stopped)
	}
	if crash, is := errors.AsType[*manifest.Failure](err); is && crash.Unchecked {
		return crash
	}
	lastRead := j.files.lastRead // The search for a failing patch changes it.
	for _, k := range j.files.inOrder(j.top) {
		if failure := j.checkEntries(k); failure != nil {
			return failure
		}
	}
	cause := tidy(err)
	if p, found := j.failingPatch(cause); found {
		if strings.Contains(cause, "accumulated size increase of copy") {
			return p.in.placeAt(manifest.FailureOf(errCopiesTooMuch), p.field)
		}
		return p.in.placeAt(&manifest.Failure{Message: "this patch fails: " + cause}, p.field)
	}
	failure := &manifest.Failure{Message: cause, Unchecked: strings.Contains(err.Error(), errOwnDownload.Error())}
	culprit := j.top
	if dirs := buildingDir.FindAllStringSubmatch(err.Error(), -1); dirs != nil {
		culprit = cmp.Or(j.files.kustomizations[dirs[len(dirs)-1][1]], j.top)
	}
	if strings.Contains(cause, "already registered id") && strings.Contains(err.Error(), "merging resources from") {
		failure.File = artifactName(lastRead)
	} else if !culprit.generated {
		failure.File = artifactName(culprit.file)
	}
	return failure
}

func (j *job) checkEntries(k *kustomization) *manifest.Failure {
	if len(k.HelmCharts) > 0 {
		return k.placeAt(&manifest.Failure{
			Message: "Flux runs kustomize without its Helm support", Help: "use a HelmRelease",
		}, model.Path{"helmCharts", 0})
	}
	for _, ref := range k.references() {
		name, shown := path.Join(k.dir, ref.Target()), cmp.Or(j.files.written[ref.Target()], ref.Target())
		kind, want := j.files.kind(name), tree.File
		if ref.Role == kfile.Component || ref.Role <= kfile.Plugin && kind == tree.Folder {
			want = tree.Folder
		}
		switch {
		case kind != want && ref.MayHoldSecret():
			return k.placeAt(&manifest.Failure{
				Message: "the file that this entry names " + j.files.whyMissing(name, want), Help: misplacedLiteral,
			}, ref.Field)
		case kind != want:
			return k.placeAt(&manifest.Failure{Message: shown + " " + j.files.whyMissing(name, want)}, ref.Field)
		case kind == tree.Folder && j.files.kustomizationIn(name) == "":
			return k.placeAt(&manifest.Failure{Message: "the folder " + shown + " has no kustomization file"}, ref.Field)
		case kind == tree.File && ref.Role != kfile.Data:
			if failure := j.checkFile(name, ref.Role != kfile.Patch, k.generated); failure != nil {
				return failure
			}
		}
	}
	for _, p := range k.patches() {
		if problem := yamlpos.Check([]byte(p.Patch.Patch)); problem != nil {
			return k.placeAt(&manifest.Failure{
				Message: fmt.Sprintf("line %d of this patch: %s", problem.Line, problem.Message),
			}, p.textField())
		}
	}
	return nil
}

func (j *job) checkFile(name string, holdsObjects, listedByFlux bool) *manifest.Failure {
	data, err := j.files.read(name)
	if err != nil {
		return j.files.blame(name, err)
	}
	if problem := yamlpos.Check(data); problem != nil {
		return problemIn(name, problem)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for document := new(yaml.Node); holdsObjects && decoder.Decode(document) == nil; document = new(yaml.Node) {
		if problem := checkObject(document.Content[0]); problem != nil {
			failure := problemIn(name, problem)
			if listedByFlux && strings.HasPrefix(problem.Message, notAnObject) {
				failure.Help = "Flux takes every YAML file of a folder without a kustomization.yaml: add one, move the file, or list it in .sourceignore"
			}
			return failure
		}
	}
	return nil
}

const (
	notAnObject      = "this is not a Kubernetes object"
	misplacedLiteral = "name a file here; KEY=VALUE belongs under `literals`"
)

func checkObject(node *yaml.Node) *yamlpos.Problem {
	var value any
	if node.Decode(&value) != nil || value == nil {
		return nil
	}
	fault := func(at *yaml.Node, message string) *yamlpos.Problem {
		return &yamlpos.Problem{Line: at.Line, Column: at.Column, Message: message}
	}
	switch kind := model.Text(value, "kind"); {
	case node.Kind == yaml.MappingNode && len(node.Content) == 0:
		return nil
	case kind == "":
		return fault(node, notAnObject+": it has no kind")
	case !strings.HasSuffix(kind, "List") && model.Field(value, "metadata", "name") == nil:
		return fault(node, "this "+kind+" has no metadata.name")
	}
	var check func(*yaml.Node) *yamlpos.Problem
	check = func(parent *yaml.Node) *yamlpos.Problem {
		for i, child := range parent.Content {
			if tag := child.ShortTag(); parent.Kind == yaml.MappingNode && i%2 == 0 && tag != "!!str" && tag != "!!merge" {
				return fault(child, "kustomize refuses a key that is not a string: put it in quotes")
			}
			if problem := check(child); problem != nil {
				return problem
			}
		}
		return nil
	}
	return check(node)
}

// failingPatch searches for the first patch with which the build fails for this cause.
func (j *job) failingPatch(cause string) (patch, bool) {
	patches := j.allPatches()
	position := positions(patches)
	needed := sort.Search(len(patches), func(count int) bool {
		_, err := j.run(func(p patch) []types.Patch {
			if at, known := position[p.id()]; known && at < count {
				return []types.Patch{p.Patch}
			}
			return nil
		})
		return err != nil && tidy(err) == cause
	})
	if needed == 0 {
		return patch{}, false
	}
	return patches[needed-1], true
}

func (m *mounts) whyMissing(mounted string, want tree.Kind) string {
	name := artifactName(mounted)
	switch kind := m.kind(mounted); {
	case kind != tree.Missing:
		return fmt.Sprintf("is a %s, not a %s", kind, want)
	case name == "" && !strings.HasPrefix(mounted, "/remote-"):
		return "lies outside the source, where Flux cannot read"
	case name != "" && m.ask.one(question{Verb: askIgnored, Name: name}).Kind != tree.Missing:
		return "is left out of the source by an ignore rule (.sourceignore, spec.ignore or Flux's defaults)"
	}
	if name != "" && m.kind(path.Dir(mounted)) == tree.Folder {
		var siblings []string
		for _, entry := range m.list(path.Dir(mounted)) {
			siblings = append(siblings, entry.Name)
		}
		if near := model.Nearest(path.Base(name), siblings); near != "" {
			return "does not exist in the source; the nearest name is " + near
		}
	}
	return "does not exist in the source, or is a symbolic link, which Flux leaves out"
}

var unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)

// blame explains an error in reading or decoding one file.
func (m *mounts) blame(mounted string, err error) *manifest.Failure {
	if failure, is := errors.AsType[*manifest.Failure](err); is {
		placed := *failure
		placed.File = artifactName(mounted)
		return &placed
	}
	if data, readErr := m.read(mounted); readErr == nil {
		if problem := yamlpos.Check(data); problem != nil {
			return problemIn(mounted, problem)
		}
	}
	failure := &manifest.Failure{File: artifactName(mounted), Message: tidy(err)}
	if field := unknownField.FindStringSubmatch(failure.Message); field != nil {
		failure.Path, failure.Message = model.PathOf(field[1]), "a kustomization file has no field "+field[1]
	}
	return failure
}

func problemIn(mounted string, problem *yamlpos.Problem) *manifest.Failure {
	failure := &manifest.Failure{
		File: artifactName(mounted), Line: problem.Line, Column: problem.Column, Message: problem.Message,
		Unchecked: problem.Limit,
	}
	if failure.File == "" {
		failure.Line, failure.Column = 0, 0
		failure.Message = fmt.Sprintf("line %d of %s in a remote base: %s", problem.Line, path.Base(mounted), problem.Message)
	}
	return failure
}

var (
	buildingDir = regexp.MustCompile(`(?:recursed accumulation of|make target for) path '([^']*)'`)
	wrapper     = regexp.MustCompile(`(?:(?:accumulation of|merging from|make target for) path '[^']*'|merging resources from '[^']*'|is a directory'|accumulating (?:resources|components)|accumulateDirectory|loader\.New):? "?`)
	badLiteral  = regexp.MustCompile(`(?s)literal sources \[.*`)
	badEnvLine  = regexp.MustCompile(`(?s)line \[[\d ]*\] has (invalid utf8 bytes).*`)
	quotedInput = regexp.MustCompile("(?s)( with config: `.*`| ?\\[patch: .*\\]| in object .*| `[^`]*`|: map\\[.*|\\n.*)")
	internals   = strings.NewReplacer(artifactMount+"/", "", artifactMount, ".", ".[noGrp]", "", ".[noNs]", "", `\"`, `"`)
)

// tidy keeps the innermost cause of a kustomize error, without the input that it quotes.
func tidy(err error) string {
	message := err.Error()
	if wrappers := wrapper.FindAllStringIndex(message, -1); wrappers != nil {
		message = message[wrappers[len(wrappers)-1][1]:]
	}
	// kustomize tries a file that failed as a folder too, and appends that failure.
	message, _, _ = strings.Cut(message, "': must build at directory: ")
	message = strings.Replace(message, "unmarshal errors:\n  ", "", 1)
	if _, cause, found := strings.Cut(message, ":\n"); found && strings.HasPrefix(message, "Failed to read kustomization file") {
		message = cause
	}
	message = badEnvLine.ReplaceAllString(badLiteral.ReplaceAllString(message, "a generator's literal is not KEY=VALUE"), "a line has $1")
	message = quotedInput.ReplaceAllString(message, "")
	return manifest.Shorten(internals.Replace(message))
}
