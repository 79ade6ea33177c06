package lint

import "github.com/gitlint/gitlint/internal/repo/tree"

// SetFiles replaces the session's files, which spares a test of many trees the start of Git for each.
func (s *Session) SetFiles(files tree.Tree) { s.work = files }
