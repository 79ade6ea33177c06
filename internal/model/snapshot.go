package model

import "time"

// Snapshot is what gitlint knows of a running cluster. The yaml tags are version 1 of the file that
// `gitlint snapshot` writes.
type Snapshot struct {
	File string `yaml:"-"`
	// TakenAt, KubeVersion, CRDCount and APIs are empty for kubectl's output.
	TakenAt time.Time `yaml:"takenAt"`
	// KubeVersion is "major.minor.patch".
	KubeVersion string `yaml:"kubeVersion"`
	CRDCount    int    `yaml:"crds"`
	// Namespace is set where the snapshot covers only one.
	Namespace string         `yaml:"namespace,omitempty"`
	Unlisted  []Unlisted     `yaml:"unlisted,omitempty"`
	Workloads []LiveWorkload `yaml:"workloads"`
	// APIs has "group/version" and "group/version/Kind" entries.
	APIs []string `yaml:"apis"`
}

// Unlisted is a kind that the server would not list. Without Kind, it is a whole API group.
type Unlisted struct {
	Group  string `yaml:"group"`
	Kind   string `yaml:"kind,omitempty"`
	Reason string `yaml:"reason"`
}

// LiveWorkload is an object of the cluster that holds containers.
type LiveWorkload struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Namespace  string `yaml:"namespace,omitempty"`
	Name       string `yaml:"name"`
	// Labels and Annotations hold only the markers that steer Flux's apply.
	Labels      map[string]string `yaml:"labels,omitempty"`
	Annotations map[string]string `yaml:"annotations,omitempty"`
	// Managers is empty where the object came without managed fields.
	Managers   []FieldManager  `yaml:"managers,omitempty,flow"`
	Containers []LiveContainer `yaml:"containers"`
	// PodResources is true where the pod has requests or limits as a whole.
	PodResources bool `yaml:"podResources,omitempty"`
}

// Ref names the workload.
func (w LiveWorkload) Ref() Ref {
	return Ref{APIVersion: w.APIVersion, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}
}

// LiveContainer is a container's resources as its pod template states them.
type LiveContainer struct {
	Name string `yaml:"name"`
	// List is the field that holds it, such as spec.template.spec.initContainers.
	List string `yaml:"list"`
	// Atomic is true where the list has one owner and an apply replaces it whole, as in many CRDs.
	Atomic   bool                    `yaml:"atomic,omitempty"`
	Limits   map[string]LiveQuantity `yaml:"limits,omitempty"`
	Requests map[string]LiveQuantity `yaml:"requests,omitempty"`
}

// LiveQuantity is a limit or request, and who owns it.
type LiveQuantity struct {
	Value    string         `yaml:"value"`
	Managers []FieldManager `yaml:"managers,omitempty,flow"`
}

// FieldManager is an entry of metadata.managedFields, without its fields.
type FieldManager struct {
	Name string `yaml:"name"`
	// Operation is "Apply" or "Update".
	Operation   string `yaml:"operation"`
	Subresource string `yaml:"subresource,omitempty"`
}
