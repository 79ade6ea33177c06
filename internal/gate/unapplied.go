package gate

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Layout is what the repository's kustomization files say, without a build.
type Layout interface {
	// IsManifest is true for a file of objects that no kustomization uses as a patch or in a component alone.
	IsManifest(file string) bool
	// IsListed is true for a file or folder that some kustomization names.
	IsListed(name string) bool
	// KustomizationIn gives a folder's kustomization file, or "".
	KustomizationIn(dir string) string
}

// Readers says which files a run's clusters read.
type Readers struct {
	Layout Layout
	// Read is false, not absent, for a file that was only rendered by itself.
	Read, ReadBefore map[string]bool
	// Complete is false where a cluster or an owner that was not rendered may read more.
	Complete bool
}

// Folders of these names hold manifests for people and for other tools.
var asides = regexp.MustCompile(`(?i)(^|/)[._]?(docs?|examples?|samples?|tests?|e2e|ci|hack|scripts?|tools|templates?|bootstrap|archived?|disabled|talos)/`)

// Unapplied finds the manifests that the change adds and no cluster reads. A new folder is one finding.
func (r Readers) Unapplied(files *git.Changes, wanted func(file string) bool) ([]model.Verdict, error) {
	added, err := files.Added()
	if err != nil {
		return nil, err
	}
	inUse := map[string]bool{}
	for file, read := range r.Read {
		for ; read && !inUse[file]; file = path.Dir(file) {
			inUse[file] = true
		}
	}
	// The file nearest to a folder's top stands for it.
	slices.SortStableFunc(added, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	var verdicts []model.Verdict
	seen := map[string]bool{}
	for _, file := range added {
		if inUse[file] || !wanted(file) || !r.Layout.IsManifest(file) {
			continue
		}
		unit, err := r.unitOf(files, file, inUse)
		if err != nil {
			return nil, err
		}
		if unit == "" || seen[unit] {
			continue
		}
		seen[unit] = true
		verdict, err := r.judge(files, file, unit)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict...)
	}
	return verdicts, nil
}

// unitOf is what would have to be listed for a file to be applied: itself, or the new folder that
// holds it. It is empty where the file may be read after all, or is not meant to be.
func (r Readers) unitOf(files *git.Changes, file string, inUse map[string]bool) (string, error) {
	change, err := files.File(file)
	if err != nil || change == nil || change.OldName != "" && !r.ReadBefore[change.OldName] {
		return "", err
	}
	// Its own folder's kustomization is built, and leaves it out.
	if _, built := r.Read[r.Layout.KustomizationIn(path.Dir(file))]; built && !r.Layout.IsListed(file) && (r.Complete || inUse[path.Dir(file)] || !asides.MatchString(file)) {
		return file, nil
	}
	unit := file
	for dir := path.Dir(unit); dir != "." && !inUse[dir]; dir = path.Dir(unit) {
		if kind, err := tree.Stat(files.Base(), dir); err != nil || kind != tree.Missing {
			return "", err // An older folder that nothing reads.
		}
		unit = dir
	}
	switch parent := path.Dir(unit); {
	case !inUse[parent], asides.MatchString(strings.TrimPrefix(file, parent)):
		return "", nil
	case parent == "." && r.Layout.KustomizationIn(unit) == "":
		return "", nil // A repository's top has all sorts.
	case !r.Complete && (!r.Read[r.Layout.KustomizationIn(parent)] || r.isListedIn(file, unit)):
		return "", nil
	}
	return unit, nil
}

// isListedIn reports whether some kustomization names the unit, or the file where no kustomization of the unit could.
func (r Readers) isListedIn(file, unit string) bool {
	return r.Layout.IsListed(unit) || r.Layout.IsListed(file) && r.Layout.KustomizationIn(path.Dir(file)) == ""
}

func (r Readers) judge(files *git.Changes, file, unit string) ([]model.Verdict, error) {
	verdict := model.Verdict{
		Rule: model.FileNotApplied, Severity: model.Warning, At: model.Place{File: file, Path: model.PathOf("kind")},
		Message: "no cluster reads this new file, so Flux does not apply it", Help: "list it in a kustomization that a cluster builds, or point a Flux Kustomization at its folder",
	}
	if unit != file {
		verdict.Message = "no cluster reads the new folder " + unit + ", so Flux applies nothing of it"
	}
	if list := r.Layout.KustomizationIn(path.Dir(unit)); list != "" {
		data, err := files.Work().Read(list)
		if err != nil {
			return nil, err
		}
		// An entry that is commented out is left out on purpose.
		if regexp.MustCompile(`(?m)^[\s-]*#[\s#-]*["']?(\./)?` + regexp.QuoteMeta(path.Base(unit)) + `(["'/\s]|$)`).Match(data) {
			return nil, nil
		}
		entry := unit
		if r.Layout.KustomizationIn(unit) == "" {
			entry = file
		}
		verdict.Help = fmt.Sprintf("add %s to `resources` in %s", strings.TrimPrefix(entry, path.Dir(list)+"/"), list)
	}
	return []model.Verdict{verdict}, nil
}
