package model

// EntryPoint is the folder from which a cluster is rendered.
type EntryPoint struct {
	Name, Path string
	// Base is the folder at which its Flux paths start: the root, except in a repository that holds
	// a Flux repository in a subfolder.
	Base string
	// Declared is the root Kustomization or FluxInstance, if it lies outside Path.
	Declared *Object
	// RootFile is the file of that root, wherever it lies. It is empty where no root was found.
	RootFile string
	// Fragment marks a folder that is no cluster. Only, if set, picks files in it.
	Fragment bool
	Only     []string
}
