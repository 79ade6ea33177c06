package discover

import (
	"errors"
	"io/fs"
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
// bootstrap, in the cluster's folder or one above it. As the scan does, it passes over what it may not read.
func Bootstrapped(repo tree.Tree, clusterPath string) ([]string, error) {
	var names []string
	for _, dir := range ancestors(tree.Clean(clusterPath)) {
		files, err := tree.Files(repo, path.Join(dir, "bootstrap"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, file := range files {
			if !strings.Contains(file, "helmfile") {
				continue
			}
			text, err := repo.Read(file)
			if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, tree.ErrTooLarge) {
				return nil, err
			}
			for _, block := range releasesBlock.FindAll(text, -1) {
				for _, match := range releaseName.FindAllSubmatch(block, -1) {
					names = append(names, string(match[1]))
				}
			}
		}
	}
	return model.Sorted(names), nil
}
