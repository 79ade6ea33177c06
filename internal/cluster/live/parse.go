// Package live reads and takes snapshots of a cluster's workloads. It alone talks to a cluster.
package live

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gitlint/gitlint/internal/model"
)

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
