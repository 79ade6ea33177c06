// Package ballast prepares the heap of a short-lived process. It imports next to nothing, so it is initialised
// before the libraries whose tables would set off three collections.
package ballast

// Bytes keeps the collector away for as long as the heap is small. It is never touched, so it takes no memory,
// but the collector counts it.
var Bytes = allocate()

func allocate() []byte {
	bytes := make([]byte, 48<<20)
	askForHugePages()
	return bytes
}
