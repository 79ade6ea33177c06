package model

// Snapshot is what gitlint knows of a running cluster.
type Snapshot struct {
	File string
	// KubeVersion, CRDCount and APIs are empty for kubectl's output.
	KubeVersion string
	CRDCount    int
	// APIs has "group/version" and "group/version/Kind" entries.
	APIs []string
}
