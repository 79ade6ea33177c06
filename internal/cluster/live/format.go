// Package live reads and takes snapshots of a cluster's workloads. It alone talks to a cluster.
package live

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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

// Parse reads gitlint's snapshot, or kubectl's YAML or JSON as a List or a stream. An error starts
// with "name:line: ".
func Parse(name string, data []byte) (*model.Snapshot, error) {
	snapshot, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	snapshot.File = name
	return snapshot, nil
}

func parse(data []byte) (*model.Snapshot, error) {
	// PowerShell writes UTF-16, or UTF-8 with a byte order mark.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &lineError{1, err}
	}
	documents, err := readDocuments(text)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, &lineError{1, errors.New("the file is empty; write it with `gitlint snapshot`")}
	}
	if model.Text(documents[0].value, "kind") == snapshotKind {
		if len(documents) > 1 {
			return nil, &lineError{documents[1].line, errors.New("nothing may follow a snapshot in its file")}
		}
		return parseSnapshot(text, documents[0])
	}
	snapshot := &model.Snapshot{}
	for _, doc := range documents {
		if err := addDocument(snapshot, doc); err != nil {
			return nil, err
		}
	}
	return snapshot, nil
}

func addDocument(snapshot *model.Snapshot, doc document) error {
	object, _ := doc.value.(map[string]any)
	ref := model.RefOf(object)
	if _, hasItems := object["items"]; hasItems && strings.HasSuffix(ref.Kind, "List") {
		return addItems(snapshot, doc, ref)
	}
	if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
		return &lineError{doc.line, errors.New("not a Kubernetes object with apiVersion, kind and metadata.name; " +
			"write the file with `gitlint snapshot` or `kubectl get … -o yaml --show-managed-fields`")}
	}
	workload, err := reduce(object)
	if err != nil {
		return &lineError{doc.line, err}
	}
	if len(workload.Containers) > 0 {
		snapshot.Workloads = append(snapshot.Workloads, workload)
	}
	return nil
}

func addItems(snapshot *model.Snapshot, doc document, list model.Ref) error {
	items, isList := model.Field(doc.value, "items").([]any)
	if !isList && model.Field(doc.value, "items") != nil {
		return &lineError{doc.line, errors.New("items is not a list")}
	}
	for i, item := range items {
		// The API's own lists, such as DeploymentList, do not repeat the kind in each item.
		if object, ok := item.(map[string]any); ok && object["kind"] == nil {
			object["apiVersion"], object["kind"] = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
		}
		line := doc.line
		if i < len(doc.itemLines) {
			line = doc.itemLines[i]
		}
		if err := addDocument(snapshot, document{value: item, line: line}); err != nil {
			return err
		}
	}
	return nil
}
