package kustomize

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/worker"
)

var (
	buildJob = worker.Job[workerRequest, question, reply, workerResult]{Name: "kustomize"}
	patchJob = worker.Job[patchRequest, worker.None, worker.None, Patched]{Name: "kustomize patch"}
)

func init() { //nolint:gochecknoinits // See Handle.
	buildJob.Handle(buildInWorker)
	patchJob.Handle(patchInWorker)
}

// workerRequest is a Request on its way to a worker.
type workerRequest struct {
	Dir      string
	Spec     manifest.Body
	Only     []string
	Borrowed bool
	Trace    bool
}

type workerResult struct {
	Result Result
	// Asked has the kinds and listings on which the result depends. The main process notes the rest as it replies.
	Asked []string
}

// question has one of the verbs below. Base is the address of a remote base, or empty for the artifact.
type question struct{ Verb, Base, Name string }

type reply struct {
	Data    []byte
	Entries []tree.Entry
	Missing bool
	Failure *manifest.Failure
}

func (a *reply) err(name string) error {
	switch {
	case a.Missing:
		return &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	case a.Failure != nil:
		return a.Failure
	}
	return nil
}

// proxyTree is the artifact or a remote base, as a worker sees it during one job.
type proxyTree struct {
	ask     func(question) *reply
	base    string
	replies map[question]*reply
}

func newProxyTree(ask func(question) *reply, base string) *proxyTree {
	return &proxyTree{ask: ask, base: base, replies: map[question]*reply{}}
}

func (t *proxyTree) once(verb, name string) *reply {
	q := question{verb, t.base, name}
	if t.replies[q] == nil {
		t.replies[q] = t.ask(q)
	}
	return t.replies[q]
}

func (t *proxyTree) Read(name string) ([]byte, error) {
	given := t.once(askContent, name)
	return given.Data, given.err(name)
}

func (t *proxyTree) List(dir string) ([]tree.Entry, error) {
	given := t.once(askList, dir)
	return given.Entries, given.err(dir)
}

func buildInWorker(o *workerRequest, ask func(question) *reply) *workerResult {
	j := newJob(*o, newProxyTree(ask, ""), ask)
	defer j.files.dropOwnSchema()
	work := j.build
	if o.Trace {
		work = j.trace
	}
	result := work()
	for i := range result.Objects {
		object := &result.Objects[i]
		result.setSchemasAside(object)
		fields := map[string]any(object.Body)
		object.Digest, object.HasDollar = cache.Digest(fields), model.Mentions(fields, "${", "$$")
	}
	result.Secrets = j.copiedSecrets(result.Objects)
	result.Files, result.Stopped = j.files.artifactFiles(), j.noScratch
	return &workerResult{*result, j.files.asked}
}

var (
	errCopiesTooMuch error = &model.LimitError{What: "what one JSON patch copies", Limit: "2 MiB"}
	// kustomize tries a download by itself for a URL inside a plugin's configuration.
	errOwnDownload = errors.New("gitlint downloads only what a kustomization file lists")
)

// newJob changes settings of the whole process, so only a worker may call it.
func newJob(o workerRequest, artifact tree.Tree, ask func(question) *reply) *job {
	jsonpatch.AccumulatedCopySizeLimit = 2 << 20 // Each copy operation can double an object.
	http.DefaultTransport = refusingTransport{}  // A download would pass by the cache and --offline.
	return &job{workerRequest: o, files: newMounts(artifact, ask)}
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

// The questions on which a build depends. Each is followed by a name or a URL.
const (
	askKind    = "kind "
	askIgnored = "ignored "
	askList    = "list "
	askContent = "content "
	askFile    = "url "
	askGit     = "git "
)

// inputs is all that a build can see.
type inputs struct {
	artifact *artifact.Artifact
	remote   Remote
}

// observe gives an answer as memo compares it.
func (in inputs) observe(ctx context.Context, question string) string {
	verb, subject, _ := strings.Cut(question, " ")
	switch verb + " " {
	case askKind:
		kind, err := tree.Stat(in.artifact, subject)
		return observed(string(kind), err)
	case askIgnored:
		if in.artifact.Unfiltered == nil {
			return ""
		}
		kind, err := tree.Stat(in.artifact.Unfiltered, subject)
		return observed(string(kind), err)
	case askList:
		entries, err := in.artifact.List(subject)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name)
			if entry.IsDir {
				names = append(names, "/")
			}
		}
		return observed(cache.KeyOf(names...).String(), err)
	case askContent:
		return observedData(in.artifact.Read(subject))
	case askFile:
		return observedData(in.remote.File(ctx, subject))
	default:
		checkout, err := in.checkout(ctx, subject)
		if err != nil {
			return observed("", err)
		}
		return checkout.Commit
	}
}

func observed(answer string, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return answer
}

func observedData(data []byte, err error) string {
	return observed(cache.KeyOfFile(data).String(), err)
}

func (in inputs) checkout(ctx context.Context, address string) (*source.Checkout, error) {
	base, err := parseGitBase(address)
	if err != nil {
		return nil, err
	}
	return in.remote.Git(ctx, base.GitRequest)
}

// session answers a worker during one build.
type session struct {
	inputs
	recorder *memo.Recorder
	// bases are the remote ones, by their addresses.
	bases map[string]tree.Tree
	// listed and read are names in the artifact.
	listed, read []string
}

func (s *session) build(ctx context.Context, o workerRequest, limits worker.Limits) (*Result, error) {
	done, err := buildJob.Run(ctx, limits, &o, func(q question) (*reply, error) {
		given, err := s.answer(ctx, q)
		given.Missing = errors.Is(err, fs.ErrNotExist)
		if err != nil && !given.Missing {
			given.Failure = manifest.FailureOf(err)
		}
		return &given, ctx.Err()
	})
	if failure := manifest.Stopped("the build", err); failure != nil {
		// The worker took with it which entries mattered, so the whole listings count.
		for _, dir := range s.listed {
			s.recorder.Ask(askList + dir)
		}
		return &Result{Failure: failure, Files: slices.Sorted(slices.Values(s.read)), Stopped: true}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, question := range done.Asked {
		s.recorder.Ask(question)
	}
	return &done.Result, nil
}

func (s *session) answer(ctx context.Context, q question) (given reply, err error) {
	files := s.bases[q.Base]
	switch q.Verb {
	case askList:
		given.Entries, err = files.List(q.Name)
		if q.Base == "" {
			s.listed = append(s.listed, q.Name)
		}
	case askContent:
		given.Data, err = files.Read(q.Name)
		if q.Base == "" {
			s.read = append(s.read, q.Name)
			s.recorder.Note(askContent+q.Name, observedData(given.Data, err))
		}
	case askFile:
		given.Data, err = s.remote.File(ctx, q.Name)
		s.recorder.Note(askFile+q.Name, observedData(given.Data, err))
	case askIgnored:
		given.Data = []byte(s.recorder.Ask(askIgnored + q.Name))
	case askGit:
		s.recorder.Ask(askGit + q.Name)
		checkout, err := s.checkout(ctx, q.Name)
		if err != nil {
			return given, err
		}
		s.bases[q.Name] = checkout.Tree
	}
	return given, err
}
