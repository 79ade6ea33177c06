package ballast

import (
	"runtime"
	"syscall"
)

// askForHugePages has the heap's next addresses backed by pages of 2 MiB, where the system gives those only on
// request. A fifth of a short run is otherwise spent on page faults. The addresses take no memory until they are used.
func askForHugePages() {
	_ = syscall.Madvise(make([]byte, 384<<20), syscall.MADV_HUGEPAGE) // A kernel without them refuses, and all still works.
	runtime.GC()
}
