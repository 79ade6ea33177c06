package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environment is what git runs with for dir. Git tells a hook where the hook's own repository is.
// Handed on, that would make any folder look like the top of that repository.
func environment(inherited []string, dir string) []string {
	located := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"}
	values := map[string]string{}
	var env []string
	for _, entry := range inherited {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(located, name) {
			values[name] = value
		} else {
			env = append(env, entry)
		}
	}
	// A work tree that is kept apart from its repository cannot be found in any other way.
	gitDir, workTree := absolute(values["GIT_DIR"]), absolute(values["GIT_WORK_TREE"])
	if gitDir != "" && workTree != "" && holds(workTree, dir) {
		env = append(env, "GIT_DIR="+gitDir, "GIT_WORK_TREE="+workTree)
	}
	return append(env,
		"LC_ALL=C",
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_TERMINAL_PROMPT=0",
		// A partial clone would fetch what it lacks. Older versions know only the second variable.
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=none",
	)
}

// hookIndex returns the index that a hook was given, if it belongs to the repository at gitDir.
func hookIndex(index, gitDir string) string {
	if index = absolute(index); index != "" && sameFile(filepath.Dir(index), gitDir) {
		return index
	}
	return ""
}

// absolute is empty for an empty path, and where the working directory is gone.
func absolute(path string) string {
	if full, err := filepath.Abs(path); path != "" && err == nil {
		return full
	}
	return ""
}

func holds(top, dir string) bool {
	for !sameFile(top, dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return false
		}
		dir = parent
	}
	return true
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
