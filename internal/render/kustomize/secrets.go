package kustomize

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/kv"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// secretCopy is the source of a replacement or a var. An empty key stands for all.
type secretCopy struct{ key, delimiter string }

// readsData finds the text of such a source. It starts with fixed letters, which makes the search fast.
var readsData = regexp.MustCompile(`ield[Pp]ath["'\\]*\s*:[\s"'\\>|.-]*(data|stringData)\b`)

// copiedSecrets lists the values that the build may have copied out of Secrets.
func (j *job) copiedSecrets(objects []Object) []string {
	settings := j.documents(readsData.Match)
	for _, k := range j.files.kustomizations {
		for _, inline := range k.Transformers {
			if readsData.MatchString(inline) {
				settings = append(settings, manifest.Documents([]byte(inline))...)
			}
		}
	}
	copies := secretCopies(settings)
	if j.Borrowed {
		copies = append(copies, secretCopy{})
	}
	if len(copies) == 0 {
		return nil
	}
	// A Secret that is only there to be copied from is not among the objects.
	secrets := slices.Concat(j.documents(func(data []byte) bool { return bytes.Contains(data, []byte("Secret")) }), j.generatedSecrets())
	for _, object := range objects {
		secrets = append(secrets, map[string]any(object.Body))
	}
	var values []string
	for _, secret := range slices.DeleteFunc(secrets, func(document any) bool { return model.Text(document, "kind") != "Secret" }) {
		for key, entry := range cluster.Data(model.Map(secret)) {
			for _, c := range copies {
				if c.key != "" && c.key != key {
					continue
				}
				values = append(values, entry.Text)
				if c.delimiter != "" {
					values = append(values, strings.Split(entry.Text, c.delimiter)...)
				}
			}
		}
	}
	return model.Sorted(values)
}

// documents parses the files that the build has read.
func (j *job) documents(wanted func([]byte) bool) (documents []any) {
	for name := range j.files.readFiles {
		if data, err := j.files.read(name); err == nil && wanted(data) {
			documents = append(documents, manifest.Documents(data)...)
		}
	}
	return documents
}

// secretCopies looks at any depth, since a replacement may lie in a kustomization, a file of its own or a transformer.
func secretCopies(value any) []secretCopy {
	var copies []secretCopy
	for _, inner := range model.List(value) {
		copies = append(copies, secretCopies(inner)...)
	}
	for _, inner := range model.Map(value) {
		copies = append(copies, secretCopies(inner)...)
	}
	source, object := inAnyCase(value, "source"), inAnyCase(value, "source")
	if source == nil { // A var names its field and its object apart.
		source, object = inAnyCase(value, "fieldref"), inAnyCase(value, "objref")
	}
	// Without a kind, a source picks an object by its name alone.
	if kind := model.Text(inAnyCase(object, "kind")); kind != "Secret" && kind != "" {
		return copies
	}
	steps := append(utils.SmarterPathSplitter(model.Text(inAnyCase(source, "fieldPath")), "."), "")
	if steps[0] == "data" || steps[0] == "stringData" {
		delimiter := model.Text(inAnyCase(inAnyCase(source, "options"), "delimiter"))
		copies = append(copies, secretCopy{strings.Trim(steps[1], "[]"), delimiter})
	}
	return copies
}

// inAnyCase reads a field as kustomize reads its own settings, where the case of a key does not count.
func inAnyCase(value any, key string) any {
	for written, field := range model.Map(value) {
		if strings.EqualFold(written, key) {
			return field
		}
	}
	return nil
}

// generatedSecrets leaves out a generator that fails, and with it the build.
func (j *job) generatedSecrets() []any {
	var secrets []any
	for _, k := range j.files.kustomizations {
		loader := kv.NewLoader(fileLoader{files: j.files, dir: k.dir}, provider.NewDepProvider().GetFieldValidator())
		for _, generator := range k.SecretGenerator {
			if pairs, err := loader.Load(generator.KvPairSources); err == nil {
				for _, pair := range pairs {
					secrets = append(secrets, map[string]any{"kind": "Secret", "stringData": map[string]any{pair.Key: pair.Value}})
				}
			}
		}
	}
	return secrets
}

// fileLoader has the one method that a generator calls.
type fileLoader struct {
	ifc.Loader
	files *mounts
	dir   string
}

func (l fileLoader) Load(name string) ([]byte, error) { return l.files.read(path.Join(l.dir, name)) }
