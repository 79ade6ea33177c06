package discover

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Readers says which files a run's clusters read.
type Readers struct {
	// Read is false, not absent, for a file that was only rendered by itself.
	Read, ReadBefore map[string]bool
	// Complete is false where a cluster or an owner that was not rendered may read more.
	Complete bool
}

// Folders of these names hold manifests for people and for other tools.
var asides = regexp.MustCompile(`(?i)(^|/)[._]?(docs?|examples?|samples?|tests?|e2e|ci|hack|scripts?|tools|templates?|bootstrap|archived?|disabled|talos)/`)

// AddedManifests lists the files of objects that a change adds, without patches and parts of components.
func (l *Layout) AddedManifests(files *git.Changes) ([]string, error) {
	added, err := files.Added()
	manifests := sets.New(l.manifests...)
	return slices.DeleteFunc(added, func(file string) bool {
		isOwn := func(dir string) bool { return l.kustomizations[dir] != "Component" }
		return !manifests.Has(file) || l.patches[file] ||
			l.isListed(file) && !slices.ContainsFunc(l.referrers[file], isOwn)
	}), err
}

// isListed is true for a file or folder that a kustomization has among its resources or components.
func (l *Layout) isListed(name string) bool { return len(l.referrers[name]) > 0 }

// Unapplied reports those of the added manifests that no cluster reads. A new folder is one finding.
func (l *Layout) Unapplied(files *git.Changes, added []string, r Readers) ([]model.Verdict, error) {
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
		if inUse[file] {
			continue
		}
		unit, err := l.unitOf(files, r, file, inUse)
		if err != nil {
			return nil, err
		}
		if unit == "" || seen[unit] {
			continue
		}
		seen[unit] = true
		verdict, err := l.unappliedVerdict(file, unit)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict...)
	}
	return verdicts, nil
}

// unitOf is what would have to be listed for a file to be applied: itself, or the new folder that
// holds it. It is empty where the file may be read after all, or is not meant to be.
func (l *Layout) unitOf(files *git.Changes, r Readers, file string, inUse map[string]bool) (string, error) {
	change, err := files.File(file)
	if err != nil || change == nil || change.OldName != "" && !r.ReadBefore[change.OldName] {
		return "", err
	}
	// Its own folder's kustomization is built, and leaves it out.
	_, built := r.Read[l.kustomizationFiles[path.Dir(file)]]
	if built && !l.isListed(file) && (r.Complete || inUse[path.Dir(file)] || !asides.MatchString(file)) {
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
	case parent == "." && l.kustomizationFiles[unit] == "":
		return "", nil // A repository's top has all sorts.
	case !r.Complete && (!r.Read[l.kustomizationFiles[parent]] || l.isListedIn(file, unit)):
		return "", nil
	}
	return unit, nil
}

// isListedIn reports whether some kustomization names the unit, or the file where no kustomization of the unit could.
func (l *Layout) isListedIn(file, unit string) bool {
	return l.isListed(unit) || l.isListed(file) && l.kustomizationFiles[path.Dir(file)] == ""
}

// unappliedVerdict is empty where the unit is left out on purpose.
func (l *Layout) unappliedVerdict(file, unit string) ([]model.Verdict, error) {
	verdict := model.Verdict{
		Rule: model.FileNotApplied, Severity: model.Warning, At: model.Place{File: file, Path: model.PathOf("kind")},
		Message: "no cluster reads this new file, so Flux does not apply it",
		Help:    "list it in a kustomization that a cluster builds, or point a Flux Kustomization at its folder",
	}
	if unit != file {
		verdict.Message = "no cluster reads the new folder " + unit + ", so Flux applies nothing of it"
	}
	if list := l.kustomizationFiles[path.Dir(unit)]; list != "" {
		data, err := l.repo.Read(list)
		if err != nil {
			return nil, err
		}
		// An entry that is commented out is left out on purpose.
		if regexp.MustCompile(`(?m)^[\s-]*#[\s#-]*["']?(\./)?` + regexp.QuoteMeta(path.Base(unit)) + `(["'/\s]|$)`).Match(data) {
			return nil, nil
		}
		entry := unit
		if l.kustomizationFiles[unit] == "" {
			entry = file
		}
		verdict.Help = fmt.Sprintf("add %s to `resources` in %s", strings.TrimPrefix(entry, path.Dir(list)+"/"), list)
	}
	return []model.Verdict{verdict}, nil
}
