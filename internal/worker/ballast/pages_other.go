//go:build !linux

package ballast

func askForHugePages() {}
