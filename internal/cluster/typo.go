package cluster

import "github.com/gitlint/gitlint/internal/model"

// IsTypo is model.IsTypo.
func IsTypo(a, b string) bool { return model.IsTypo(a, b) }
