// Package acceptance runs the command line on the small Flux repositories in testdata, and checks
// what it says. README.md has the format of a case.
package acceptance
