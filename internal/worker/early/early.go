// Package early starts the first worker while the program's libraries are still being initialised. That takes both
// processes tens of milliseconds, on one core each. It imports none of those libraries, so it is initialised before them.
//
// A program that imports it must call worker.Serve from an init function of its main package.
package early

import (
	"runtime"

	"github.com/gitlint/gitlint/internal/worker"
)

func init() { //nolint:gochecknoinits // The main function would be too late.
	// Go samples allocations only because a library links its profiler. Nothing reads the samples.
	runtime.MemProfileRate = 0
	worker.Prepare()
}
