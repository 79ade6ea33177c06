package discover

import (
	"os"
	"path/filepath"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

// RootWithoutGit is the nearest folder upwards in which the Flux paths below dir resolve. Failing
// that, it is the nearest with the config or a folder `clusters`. It gives "" if there is none.
func RootWithoutGit(dir, configName string) (string, error) {
	layout, err := Read(tree.Dir(dir), nil, NewScans(nil, dir))
	if err != nil {
		return "", err
	}
	exists := func(parts ...string) bool {
		_, err := os.Stat(filepath.Join(parts...))
		return err == nil
	}
	fallback := ""
	for above := dir; ; above = filepath.Dir(above) {
		for _, d := range layout.declarations {
			if d.Path != "." && exists(above, filepath.FromSlash(d.Path)) {
				return above, nil
			}
		}
		if fallback == "" && (exists(above, configName) || exists(above, "clusters")) {
			fallback = above
		}
		if above == filepath.Dir(above) {
			return fallback, nil
		}
	}
}
