package model

import "strings"

// FleetDir is the folder under which a run sees the files of the fleet, the repository whose clusters apply
// the one that is checked. No path of a config can name it.
const FleetDir = "fleet:"

// InFleet reports whether a name is one of the fleet's.
func InFleet(name string) bool { return name == FleetDir || strings.HasPrefix(name, FleetDir+"/") }

// Elsewhere is a place of a finding in another repository. Every other Position lies in the one that is checked.
type Elsewhere struct {
	Label string `json:"label"`
	// Repository is the fleet, or a Flux source as messages spell it.
	Repository string   `json:"repository"`
	Location   Position `json:"location"`
	// URL is the line's web page, if that is known.
	URL string `json:"url,omitempty"`
}

// Reader reads files by their names.
type Reader interface {
	Read(name string) ([]byte, error)
}

// Source is the content of a Flux source that is not the repository.
type Source struct {
	Ref   Ref
	Files Reader
	// Remote and Revision are set where the files are those of one Git repository.
	Remote, Revision string
}
