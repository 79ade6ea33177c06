package live

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

const (
	snapshotKind    = "GitlintSnapshot"
	snapshotVersion = 1
)

type snapshotFile struct {
	Kind           string `yaml:"kind"`
	Version        int    `yaml:"version"`
	model.Snapshot `yaml:",inline"`
}

// Format spells a snapshot as its file.
func Format(snapshot *model.Snapshot) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(snapshotFile{Kind: snapshotKind, Version: snapshotVersion, Snapshot: *snapshot})
	err = errors.Join(err, encoder.Close())
	return out.Bytes(), err
}

func parseSnapshot(text []byte, doc document) (*model.Snapshot, error) {
	if stated := model.Field(doc.value, "version"); fmt.Sprint(stated) != fmt.Sprint(snapshotVersion) {
		return nil, &lineError{doc.line, fmt.Errorf(
			"this gitlint reads snapshots of version %d only; upgrade it, or take the snapshot again", snapshotVersion)}
	}
	var file snapshotFile
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		return nil, yamlError(err)
	}
	if file.TakenAt.IsZero() {
		return nil, &lineError{doc.line, errors.New("takenAt is missing")}
	}
	if _, err := version.ParseGeneric(file.KubeVersion); err != nil {
		return nil, &lineError{doc.line, fmt.Errorf("kubeVersion: %w", err)}
	}
	// The APIs come last, so a file that was cut short lacks them.
	if len(file.APIs) == 0 {
		return nil, &lineError{doc.line, errors.New("apis is missing; the file may have been cut short")}
	}
	for i, workload := range file.Workloads {
		if err := checkWorkload(workload); err != nil {
			return nil, &lineError{workloadLine(text, i), err}
		}
	}
	return &file.Snapshot, nil
}

func checkWorkload(workload model.LiveWorkload) error {
	if workload.APIVersion == "" || workload.Kind == "" || workload.Name == "" {
		return errors.New("a workload needs apiVersion, kind and name")
	}
	for _, container := range workload.Containers {
		if container.Name == "" || container.List == "" {
			return fmt.Errorf("%s: a container needs name and list", workload.Ref())
		}
		for _, side := range []map[string]model.LiveQuantity{container.Limits, container.Requests} {
			for _, name := range slices.Sorted(maps.Keys(side)) {
				if _, err := quantity.Parse(side[name].Value); err != nil {
					return fmt.Errorf("%s: container %q: %s is not a quantity", workload.Ref(), container.Name, name)
				}
			}
		}
	}
	return nil
}

func workloadLine(text []byte, index int) int {
	var node yaml.Node
	if yaml.Unmarshal(text, &node) == nil {
		if lines := linesOf(node.Content[0], "workloads"); index < len(lines) {
			return lines[index]
		}
	}
	return 1
}
