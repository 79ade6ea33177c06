package cluster

import (
	"bytes"
	"embed"
	"fmt"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/model"
)

//go:embed tables/*.yaml
var tableFiles embed.FS

// Traits is what the tables say of a kind that others name.
type Traits struct {
	Kinds         []string `yaml:"kinds"`
	Source        string   `yaml:"source"`
	ClusterScoped bool     `yaml:"clusterScoped"`
	// Always lists the names, or "namespace/name", that each cluster has.
	Always []string `yaml:"always"`
	// Supplied marks a kind that people or platforms often make outside Git.
	Supplied bool `yaml:"supplied"`
	// Shared marks a kind of which one object serves many unrelated ones.
	Shared bool `yaml:"shared"`
}

// replicator is a controller that copies Secrets and ConfigMaps, by the annotations that ask for it.
type replicator struct {
	Source string `yaml:"source"`
	// Spreads puts copies of the object in other namespaces. Fills gives it data from elsewhere.
	Spreads []string `yaml:"spreads"`
	Fills   []string `yaml:"fills"`
	// Within holds regular expressions for the namespaces of the copies; the first that is set counts. Selects
	// picks more by their labels.
	Within  []string `yaml:"within"`
	Selects []string `yaml:"selects"`
}

// command is a pattern for a Job's command line that makes an object. Its group is the name.
type command struct {
	Source  string `yaml:"source"`
	Kind    string `yaml:"kind"`
	Pattern string `yaml:"pattern"`
	Unless  string `yaml:"unless"`
}

// installer is a published artifact that holds controllers and CRDs, and none of Flux's own kinds.
type installer struct {
	Source    string `yaml:"source"`
	URL       string `yaml:"url"`
	Namespace string `yaml:"namespace"`
}

type tableFile struct {
	model.Tables `yaml:",inline"`
	Traits       []Traits     `yaml:"traits"`
	Replicators  []replicator `yaml:"replicators"`
	Commands     []command    `yaml:"commands"`
	Installers   []installer  `yaml:"installers"`
}

// tables are the rows by kind.
type tables struct {
	makers      map[schema.GroupKind][]model.Product
	references  map[schema.GroupKind][]model.ReferenceField
	kinds       map[schema.GroupKind]Traits
	replicators []replicator
	commands    []commandPattern
}

var builtInFile = sync.OnceValue(func() tableFile {
	var file tableFile
	for _, name := range []string{"kinds", "makers", "references"} {
		data, err := tableFiles.ReadFile("tables/" + name + ".yaml")
		if err == nil {
			decoder := yaml.NewDecoder(bytes.NewReader(data))
			decoder.KnownFields(true)
			err = decoder.Decode(&file)
		}
		if err != nil {
			panic(fmt.Sprintf("built-in table %s: %v", name, err))
		}
	}
	return file
})

var builtIn = sync.OnceValue(func() *tables { return newTables(model.Tables{}) })

// LoadTables reads the built-in tables ahead of the first Index.
func LoadTables() { builtInFile() }

// tablesWith adds the config's rows to the built-in ones.
func tablesWith(own model.Tables) *tables {
	if len(own.Makers)+len(own.References) == 0 {
		return builtIn()
	}
	return newTables(own)
}

func newTables(own model.Tables) *tables {
	file := builtInFile()
	t := &tables{
		makers: map[schema.GroupKind][]model.Product{}, references: map[schema.GroupKind][]model.ReferenceField{},
		kinds: map[schema.GroupKind]Traits{}, replicators: file.Replicators, commands: compileCommands(file.Commands),
	}
	for _, row := range slices.Concat(file.Makers, own.Makers) {
		addRows(t.makers, row.Kinds, row.Makes)
	}
	for _, row := range slices.Concat(file.References, own.References) {
		addRows(t.references, row.Kinds, row.Fields)
	}
	for _, row := range file.Traits {
		for _, kind := range row.Kinds {
			t.kinds[schema.ParseGroupKind(kind)] = row
		}
	}
	return t
}

func addRows[T any](table map[schema.GroupKind][]T, kinds []string, rows []T) {
	for _, kind := range kinds {
		key := schema.ParseGroupKind(kind)
		table[key] = append(table[key], rows...)
	}
}

// rowsFor finds the rows of an object's kind, or else those for the rest of its group.
func rowsFor[T any](table map[schema.GroupKind][]T, object *model.Object) ([]T, bool) {
	rows, listed := table[IDOf(object.Ref).GroupKind()]
	if !listed {
		rows, listed = table[schema.GroupKind{Group: object.Group(), Kind: Any}]
	}
	return rows, listed
}

// Traits returns what the tables say of a kind.
func (x *Index) Traits(kind schema.GroupKind) Traits { return x.tables().kinds[kind] }
