package worker

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"github.com/gitlint/gitlint/internal/ballast"
)

var memoryLimit atomic.Int64

// limitMemory makes the collector run before the worker grows much past the limit.
func limitMemory(limit int64) {
	if limit <= 0 {
		limit = math.MaxInt64 / 2
	}
	if memoryLimit.Swap(limit) != limit {
		debug.SetMemoryLimit(int64(len(ballast.Bytes)) + limit + limit/4)
	}
}

// watchMemory ends the worker when a collection leaves more than the limit. A heap cannot grow
// without starting a collection, however it is filled, and this needs nothing of the system.
func watchMemory() {
	limitMemory(0)
	afterEachCollection(func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		if metrics.Read(live); int64(live[0].Value.Uint64())-int64(len(ballast.Bytes)) > memoryLimit.Load() {
			fatal("out of memory")
		}
	})
}

func afterEachCollection(do func()) {
	runtime.AddCleanup(new(*byte), func(do func()) {
		afterEachCollection(do)
		do()
	}, do)
}
