package kustomize

import (
	"errors"
	"io/fs"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/worker"
)

var (
	buildJob = worker.Job[order, question, answer, outcome]{Name: "kustomize"}
	patchJob = worker.Job[patchOrder, worker.None, worker.None, Patched]{Name: "kustomize patch"}
)

func init() { //nolint:gochecknoinits // See Handle.
	buildJob.Handle(buildInWorker)
	patchJob.Handle(patchInWorker)
}

// order is a Request on its way to a worker.
type order struct {
	Dir   string
	Spec  manifest.Body
	Only  []string
	Trace bool
}

type outcome struct {
	Result Result
	// Asked are the questions on which the result depends, but for those that the worker put by themselves.
	Asked []string
}

// question has one of the verbs of world. Base is the address of a remote base, or empty for the artifact.
type question struct{ Verb, Base, Name string }

type answer struct {
	Data    []byte
	Entries []tree.Entry
	Missing bool
	Failure *manifest.Failure
}

func (a *answer) err(name string) error {
	switch {
	case a.Missing:
		return &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	case a.Failure != nil:
		return a.Failure
	}
	return nil
}

// askedTree is the artifact or a remote base, as a worker sees it during one job.
type askedTree struct {
	ask     func(question) *answer
	base    string
	answers map[question]*answer
}

func newAskedTree(ask func(question) *answer, base string) *askedTree {
	return &askedTree{ask: ask, base: base, answers: map[question]*answer{}}
}

func (t *askedTree) once(verb, name string) *answer {
	q := question{verb, t.base, name}
	if t.answers[q] == nil {
		t.answers[q] = t.ask(q)
	}
	return t.answers[q]
}

func (t *askedTree) Read(name string) ([]byte, error) {
	given := t.once(askContent, name)
	return given.Data, given.err(name)
}

func (t *askedTree) List(dir string) ([]tree.Entry, error) {
	given := t.once(askList, dir)
	return given.Entries, given.err(dir)
}

func buildInWorker(o *order, ask func(question) *answer) *outcome {
	j := newJob(*o, newAskedTree(ask, ""), ask)
	defer j.files.dropOwnSchema()
	work := j.build
	if o.Trace {
		work = j.trace
	}
	result := work()
	for i := range result.Objects {
		result.setSchemasAside(&result.Objects[i])
	}
	result.Secrets = j.copiedSecrets(result.Objects)
	result.Files, result.Stopped = j.files.artifactFiles(), j.noScratch
	return &outcome{*result, j.files.asked}
}

var (
	errCopiesTooMuch error = &model.LimitError{What: "what one JSON patch copies", Limit: "2 MiB"}
	// kustomize tries a download by itself for a URL inside a plugin's configuration.
	errOwnDownload = errors.New("gitlint downloads only what a kustomization file lists")
)

// newJob changes settings of the whole process, so only a worker may call it.
func newJob(o order, artifact tree.Tree, ask func(question) *answer) *job {
	jsonpatch.AccumulatedCopySizeLimit = 2 << 20 // Each copy operation can double an object.
	http.DefaultTransport = refusingTransport{}  // A download would pass by the cache and --offline.
	return &job{order: o, files: newMounts(artifact, ask)}
}

type refusingTransport struct{}

func (refusingTransport) RoundTrip(*http.Request) (*http.Response, error) { return nil, errOwnDownload }

// allowOwnSchema prepares for a build that adds to kustomize's OpenAPI schema, which is a global.
func (m *mounts) allowOwnSchema() {
	if !m.ownSchema {
		m.ownSchema = true
		openapi.Schema()
	}
}

func (m *mounts) dropOwnSchema() {
	if m.ownSchema {
		openapi.ResetOpenAPI()
	}
}
