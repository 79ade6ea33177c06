// Package ballast keeps the collector away from a process for as long as its heap is small. It imports
// nothing, so it is initialised before the libraries whose tables would set off three collections.
package ballast

// Bytes is never touched, so it takes no memory, but the collector counts it.
var Bytes = make([]byte, 48<<20)
