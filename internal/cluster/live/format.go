// Package live reads and takes snapshots of a cluster's workloads. It alone talks to a cluster.
package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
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
		return nil, errorAt(doc.line,
			"this gitlint reads snapshots of version %d only; upgrade it, or take the snapshot again", snapshotVersion)
	}
	var file snapshotFile
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		return nil, yamlError(err)
	}
	if file.TakenAt.IsZero() {
		return nil, errorAt(doc.line, "takenAt is missing")
	}
	if _, err := version.ParseGeneric(file.KubeVersion); err != nil {
		return nil, errorAt(doc.line, "kubeVersion: %w", err)
	}
	// The APIs come last, so a file that was cut short lacks them.
	if len(file.APIs) == 0 {
		return nil, errorAt(doc.line, "apis is missing; the file may have been cut short")
	}
	for i, workload := range file.Workloads {
		if err := checkWorkload(workload); err != nil {
			return nil, errorAt(workloadLine(text, i), "%w", err)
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
			for _, name := range model.SortedKeys(side) {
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
		return nil, errorAt(1, "%w", err)
	}
	documents, err := readDocuments(text)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, errorAt(1, "the file is empty; write it with `gitlint snapshot`")
	}
	if model.Text(documents[0].value, "kind") == snapshotKind {
		if len(documents) > 1 {
			return nil, errorAt(documents[1].line, "nothing may follow a snapshot in its file")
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
		return errorAt(doc.line, "not a Kubernetes object with apiVersion, kind and metadata.name; "+
			"write the file with `gitlint snapshot` or `kubectl get … -o yaml --show-managed-fields`")
	}
	if err := addWorkload(snapshot, object); err != nil {
		return errorAt(doc.line, "%w", err)
	}
	return nil
}

func addItems(snapshot *model.Snapshot, doc document, list model.Ref) error {
	items, isList := model.Field(doc.value, "items").([]any)
	if !isList && model.Field(doc.value, "items") != nil {
		return errorAt(doc.line, "items is not a list")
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

// document is one value of a stream, with the lines on which it and its "items" start.
type document struct {
	value     any
	line      int
	itemLines []int
}

// errorAt starts an error with its line. Parse puts the file's name before that.
func errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%d: %w", line, fmt.Errorf(format, args...))
}

func readDocuments(text []byte) ([]document, error) {
	// JSON values may follow each other with nothing between them, which YAML does not allow.
	if regexp.MustCompile(`\A\s*\{\s*"`).Match(text) && !bytes.Contains(text, []byte("\n---")) {
		return readJSON(text)
	}
	return readYAML(text)
}

func readJSON(text []byte) ([]document, error) {
	var documents []document
	// lineAt takes rising offsets.
	counted, line := 0, 1
	lineAt := func(offset int) int {
		offset = min(max(offset, counted), len(text))
		line += bytes.Count(text[counted:offset], []byte("\n"))
		counted = offset
		return line
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, errorAt(lineAt(int(syntax.Offset)-1), "%w", err)
		}
		if err != nil {
			return nil, errorAt(lineAt(len(text)-1), "the JSON ends too early")
		}
		offset := int(decoder.InputOffset()) - len(raw)
		doc := document{line: lineAt(offset)}
		values := json.NewDecoder(bytes.NewReader(raw))
		values.UseNumber()
		if err := values.Decode(&doc.value); err != nil {
			return nil, errorAt(doc.line, "%w", err)
		}
		var list struct{ Items []json.RawMessage }
		if model.List(doc.value, "items") != nil && json.Unmarshal(raw, &list) == nil {
			for _, item := range list.Items {
				offset += bytes.Index(text[offset:], item)
				doc.itemLines = append(doc.itemLines, lineAt(offset))
				offset += len(item)
			}
		}
		documents = append(documents, doc)
	}
}

func readYAML(text []byte) ([]document, error) {
	var documents []document
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, yamlError(err)
		}
		top := node.Content[0]
		doc := document{line: top.Line}
		if err := top.Decode(&doc.value); err != nil {
			return nil, yamlError(err)
		}
		doc.itemLines = linesOf(top, "items")
		if doc.value != nil {
			documents = append(documents, doc)
		}
	}
}

// linesOf gives the line of each item in the list under a key.
func linesOf(mapping *yaml.Node, key string) []int {
	var lines []int
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			for _, item := range mapping.Content[i+1].Content {
				lines = append(lines, item.Line)
			}
		}
	}
	return lines
}

// yamlError takes the line out of the library's message.
func yamlError(err error) error {
	match := regexp.MustCompile(`line (\d+): (.*)`).FindStringSubmatch(err.Error())
	if match == nil {
		return errorAt(1, "%w", err)
	}
	cause := regexp.MustCompile(`^field (.*) not found in type .*`).ReplaceAllString(match[2], `unknown key "$1"`)
	return fmt.Errorf("%s: %s", match[1], cause)
}
