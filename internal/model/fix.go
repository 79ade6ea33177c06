package model

// Fix says what to change.
type Fix struct {
	Description string `json:"description"`
	ValuesKey   string `json:"valuesKey,omitempty"`
	// Preview shows what --fix would write.
	Preview []Hunk `json:"-"`
	// Edits is empty where the change is not mechanical.
	Edits []Edit `json:"-"`
}

// Hunk is a run of changed lines.
type Hunk struct {
	File           string
	Line           int
	Removed, Added []string
}

// Edit is a structural change to a file, so that several can follow each other.
type Edit struct {
	File string
}
