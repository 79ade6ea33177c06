//go:build !linux

package ballast

func reserve() {}

func useHugePages(uintptr) {}
