// Package ballast prepares the heap of a short-lived process. It imports next to nothing, so it is initialised
// before the libraries whose tables would set off three collections.
package ballast

// Bytes keeps the collector away for as long as the heap is small. It is never touched, so it takes no memory,
// but the collector counts it.
var Bytes = allocate()

func allocate() []byte {
	bytes := make([]byte, 48<<20)
	reserve()
	useHugePages(startBytes)
	return bytes
}

const (
	// startBytes is what any process fills with its start and its first jobs, and shortRunBytes the most that the check of an edit does.
	startBytes    = 64 << 20
	shortRunBytes = 384 << 20
)

// UseHugePages asks for large pages for all that a short run touches. A long run uses its pages again and again, and gains nothing.
func UseHugePages() { useHugePages(shortRunBytes) }
