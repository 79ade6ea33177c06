package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// fleet is one revision of the repository whose clusters apply the session's. Its files are mounted at
// model.FleetDir in the work tree and in the base, so every stage sees one repository, of which the PATHs are a part.
type fleet struct {
	// Session has the fleet's files, and its config with the names that those have once mounted.
	*Session
	// name is its folder, or its URL without a login.
	name string
	// checkout has its name in the repository, if it is a clone that lies there.
	checkout []string
	clusters []model.EntryPoint
	labels   model.Labels
	tenant   *render.Tenant
	page     PageOf
	notes    []string
}

// openFleet does nothing for a repository that names no fleet.
func (s *Session) openFleet(ctx context.Context) error {
	location := cmp.Or(s.options.Fleet, s.config.Fleet)
	if location == "" || s.options.OnlyRules {
		return nil
	}
	s.fleet = &fleet{Session: &Session{Engine: s.Engine, root: s.root, scans: s.scans, paths: []string{"."}}}
	open := s.openFleetFolder
	if config.IsGitURL(location) {
		open = s.downloadFleet
	}
	if err := open(ctx, location); err != nil {
		return fmt.Errorf("cannot get the fleet: %w", err)
	}
	f := s.fleet
	if kind, err := tree.Stat(s.work, model.FleetDir); kind != tree.Missing || err != nil {
		return cmp.Or(err, fmt.Errorf("gitlint keeps the name %q for the fleet; rename that file or folder", model.FleetDir))
	}
	if err := f.discover(); err != nil {
		return fmt.Errorf("the fleet %s: %w", f.name, err)
	}
	s.work = f.mountIn(s.work)
	s.adoptFleetConfig()
	// The fleet's mirrors could not count for the fleet itself.
	f.notes = append(f.notes, s.sources.Notes()...)
	s.connect()
	return s.describeTenant()
}

func (s *Session) downloadFleet(ctx context.Context, location string) error {
	remote, query, _ := strings.Cut(location, "?")
	values, err := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B"))
	ref := values.Get("ref")
	if err != nil || query != "" && (ref == "" || len(values) > 1) {
		return errors.New("its URL may end only in ?ref= and a branch, a tag or a commit")
	}
	checkout, err := s.sources.Git(ctx, source.GitRequest{URL: remote, Name: ref, Submodules: true})
	if failure, is := errors.AsType[*source.Error](err); is && failure.Help != "" && !s.options.Offline {
		return fmt.Errorf("%w; %s", err, failure.Help)
	} else if err != nil {
		return err
	}
	f := s.fleet
	f.name, f.work = git.RepositoryID(remote), checkout.Tree
	f.remotes = func() ([]string, error) { return []string{remote}, nil }
	f.page = func(at model.Position) (string, error) {
		return git.LinePage(git.WebAddress(remote), checkout.Commit, at.File, at.Line), nil
	}
	return nil
}

func (s *Session) openFleetFolder(ctx context.Context, location string) (err error) {
	f := s.fleet
	if f.name = location; s.options.Fleet != "" {
		if !filepath.IsAbs(location) {
			location = filepath.Join(s.options.Dir, location)
		}
		if f.root, err = filepath.EvalSymlinks(location); err != nil {
			return errors.New("--fleet is neither a folder nor an https://, http://, ssh:// or user@host:path URL")
		}
	} else {
		files, inside := s.disk, location
		if sibling, isOutside := strings.CutPrefix(location, "../"); isOutside {
			files, inside = s.siblings, sibling
		}
		if !isFolder(files, inside) { // A tree follows no link, so a pull request cannot lead further.
			return s.configError(location, fmt.Errorf("there is no folder %s", location))
		}
		f.root = filepath.Join(s.root, filepath.FromSlash(location))
	}
	if f.root == s.root {
		return fmt.Errorf("%s is this repository itself", f.name)
	}
	// No commit can hold a .git, so git never runs with a config that a pull request wrote.
	if _, err := os.Lstat(filepath.Join(f.root, ".git")); err == nil {
		if f.git, err = git.Require(ctx, f.root); err != nil {
			return err
		}
		if inside, isBelow := nameIn(s.root, f.root); isBelow {
			f.checkout = []string{inside}
		}
	}
	f.page = f.Pages(ctx)
	return f.openFiles(ctx)
}

// discover reads the fleet's config, and finds its clusters as a run in the fleet would.
func (f *fleet) discover() (err error) {
	if f.config, err = config.Find(".", f.work.Read); err != nil {
		return err
	}
	p, err := f.newPlan(f.work, Selection{}, nil)
	if err != nil {
		return err
	}
	if err := p.checkAndLabel(); err != nil {
		return err
	}
	f.labels = p.labels
	for _, cluster := range p.all {
		// An entry for each cluster lets the repository's own config add to any of them.
		if !slices.ContainsFunc(f.config.Clusters, func(c config.Cluster) bool { return c.Name == cluster.Name }) {
			f.config.Clusters = append(f.config.Clusters, config.Cluster{Name: cluster.Name, Path: cluster.Path})
		}
		cluster.Path, cluster.Base = mounted(cluster.Path), mounted(cluster.Base)
		if cluster.RootFile != "" {
			cluster.RootFile = mounted(cluster.RootFile)
		}
		if cluster.Declared != nil {
			cluster.Declared = new(*cluster.Declared)
			cluster.Declared.File = mounted(cluster.Declared.File)
		}
		f.clusters = append(f.clusters, cluster)
	}
	if len(f.clusters) == 0 {
		return errors.New("it holds no cluster")
	}
	return nil
}

func mounted(name string) string { return path.Join(model.FleetDir, name) }

func (f *fleet) mountIn(repo tree.Tree) tree.Tree {
	if f == nil {
		return repo
	}
	return tree.Mount(tree.Without(repo, f.checkout), model.FleetDir, f.work)
}

// adoptFleetConfig adds the fleet's config to the session's. Its paths reach no further than the session's own.
func (s *Session) adoptFleetConfig() {
	f := s.fleet
	f.config.Rename(func(name string) string {
		if !strings.HasPrefix(name, "../") {
			return mounted(name)
		}
		fromRoot, _ := nameIn(s.root, filepath.Join(f.root, filepath.FromSlash(name)))
		return fromRoot
	})
	// Without the folder that a source has beside the fleet, that source is downloaded.
	maps.DeleteFunc(f.config.Sources, func(_, name string) bool {
		files, inside, _ := s.locate(name)
		return !model.InFleet(name) && !isFolder(files, inside)
	})
	for _, own := range s.config.Clusters {
		if !slices.ContainsFunc(f.clusters, func(c model.EntryPoint) bool { return c.Name == own.Name }) {
			const unused = "%s:%d: the fleet has no cluster called %s, so this entry was not used"
			f.notes = append(f.notes, fmt.Sprintf(unused, s.config.File, own.Line, own.Name))
		}
	}
	s.config = s.config.InFleet(f.config)
}

func (s *Session) describeTenant() error {
	remotes, err := s.remotes()
	tenant := &render.Tenant{}
	for _, remote := range remotes {
		id := git.RepositoryID(remote)
		tenant.IDs, tenant.Names = append(tenant.IDs, id), append(tenant.Names, path.Base(id))
	}
	for _, id := range slices.Sorted(maps.Keys(s.config.Sources)) {
		if name := s.config.Sources[id]; !model.InFleet(name) && !strings.HasPrefix(name, "../") {
			tenant.Names = append(tenant.Names, path.Base(id))
		}
	}
	s.fleet.tenant = tenant
	return err
}

// takeOver makes a repository's clusters those of the fleet: "this repository" is then the fleet to each of them.
func (f *fleet) takeOver(repository *render.Repository) {
	if f != nil {
		repository.Tenant, repository.Remotes, repository.Revision = f.tenant, f.remotes, noRevision
	}
}

// noRevision has other revisions of the fleet downloaded.
func noRevision(context.Context, source.GitRequest) (*source.Checkout, error) {
	return nil, nil //nolint:nilnil // That is how Revision says so.
}

// sign names the fleet in the places that findings have in it.
func (f *fleet) sign(findings []model.Finding) (err error) {
	for i := range findings {
		findings[i].Elsewhere = slices.Clone(findings[i].Elsewhere)
		for k := range findings[i].Elsewhere {
			if at := &findings[i].Elsewhere[k]; at.Repository == model.FleetDir && f != nil {
				at.Repository = f.name
				if at.URL, err = f.page(at.Location); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// within is tree.Within, where the top of the repository does not hold the fleet.
func within(name, dir string) bool {
	return tree.Within(name, dir) && model.InFleet(name) == model.InFleet(dir)
}
