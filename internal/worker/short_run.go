package worker

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// delay is the state of DelayCollection. usual is 0 unless a collection is being delayed.
var delay struct {
	sync.Mutex
	usual int
}

// These let the heap grow by about 120 and 350 MiB.
const delayedPercent, shortRunPercent = 250, 700

// DelayCollection lets the heap grow further before the collector's next run, unless GOGC is set. A larger run
// takes that much memory anyway.
func DelayCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	delay.usual = debug.SetGCPercent(delayedPercent)
	runtime.AddCleanup(new(*byte), func(struct{}) {
		delay.Lock()
		defer delay.Unlock()
		debug.SetGCPercent(delay.usual)
		delay.usual = 0
	}, struct{}{})
}

func changeDelay(percent int) {
	delay.Lock()
	defer delay.Unlock()
	if delay.usual != 0 {
		debug.SetGCPercent(percent)
	}
}

// ExpectShortRun is for a run whose cache is warm. It would spend a tenth of its time on collections. Its few jobs
// are done sooner by one worker than with a second, which must start and load its charts again.
func ExpectShortRun() {
	changeDelay(shortRunPercent)
	time.AfterFunc(time.Second, func() { changeDelay(delayedPercent) })
	pool.Lock()
	defer pool.Unlock()
	pool.patience = 400 * time.Millisecond
}
