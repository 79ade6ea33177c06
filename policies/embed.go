// Package policies holds the built-in rules with their tests and pages.
package policies

import "embed"

// Files holds gitlint/lib and gitlint/rules/CATEGORY/RULE.
//
//go:embed gitlint
var Files embed.FS
