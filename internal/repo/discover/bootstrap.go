package discover

import (
	"path"
	"regexp"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// A helmfile is a template, so its releases are read from the text.
var (
	releasesBlock = regexp.MustCompile(`(?m)^releases:.*\n(?:(?:[ \t\r#{-].*)?(?:\n|\z))*`)
	releaseName   = regexp.MustCompile(`(?m)^ {0,4}(?:- +)?\{? *name: *["']?([a-z0-9.-]+)`)
)

// Bootstrapped names the releases that helmfiles install before Flux. It reads those in a folder named
// bootstrap, in the cluster's folder or one above it.
func Bootstrapped(repo tree.Tree, clusterPath string) ([]string, error) {
	var names []string
	read := func(file string, isDir bool) error {
		if isDir || !strings.Contains(file, "helmfile") {
			return nil
		}
		text, err := repo.Read(file)
		for _, block := range releasesBlock.FindAll(text, -1) {
			for _, match := range releaseName.FindAllSubmatch(block, -1) {
				names = append(names, string(match[1]))
			}
		}
		return err
	}
	for dir := path.Clean(clusterPath); ; dir = path.Dir(dir) {
		folder := path.Join(dir, "bootstrap")
		kind, err := tree.Stat(repo, folder)
		if err == nil && kind == tree.Folder {
			err = tree.Walk(repo, folder, read)
		}
		if err != nil || dir == path.Dir(dir) {
			return model.Sorted(names), err
		}
	}
}
