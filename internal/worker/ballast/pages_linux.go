package ballast

import (
	"runtime"
	"syscall"
	"unsafe"
)

// heap is the address from which the heap grows.
var heap uintptr

// reserve has the runtime map the heap's next addresses, which it would otherwise do bit by bit, dropping any
// advice about them. They take no memory until they are used.
func reserve() {
	heap = uintptr(unsafe.Pointer(unsafe.SliceData(unused())))
	runtime.GC()
}

//go:noinline
func unused() []byte { return make([]byte, shortRunBytes) }

// useHugePages asks for pages of 2 MiB, which many systems give only on request.
func useHugePages(size uintptr) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, heap, size, syscall.MADV_HUGEPAGE) // If the kernel refuses, all still works.
}
