package kustomize

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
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

var buildJob = worker.Job[workerRequest, []question, []*reply, workerResult]{Name: "kustomize"}

func init() { buildJob.Handle(buildInWorker) } //nolint:gochecknoinits // See Handle.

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
	Asked []question
}

// question is what a build asks about its inputs. Base is the address of a remote base, or empty for the artifact.
type question struct{ Verb, Base, Name string }

// The verbs of a question. Its Name is a name in a tree, or a URL.
const (
	askKind    = "kind"
	askIgnored = "ignored"
	askList    = "list"
	askContent = "content"
	askFile    = "url"
	askGit     = "git"
)

// String spells a question about the artifact as memo stores it.
func (q question) String() string { return q.Verb + " " + q.Name }

type reply struct {
	Kind    tree.Kind
	Data    []byte
	Entries []tree.Entry
	Missing bool
	Failure *manifest.Failure
	// checkout stays in the main process.
	checkout *source.Checkout
}

// digest gives a reply as memo compares it.
func (a *reply) digest() string {
	switch {
	case a.Missing:
		return "missing"
	case a.Failure != nil:
		return "error: " + a.Failure.Message
	case a.checkout != nil:
		return a.checkout.Commit
	case len(a.Data) > 0:
		return cache.KeyOfFile(a.Data).String()
	case len(a.Entries) == 0:
		return string(a.Kind)
	}
	var names []string
	for _, entry := range a.Entries {
		names = append(names, entry.Name)
		if entry.IsDir {
			names = append(names, "/")
		}
	}
	return cache.KeyOf(names...).String()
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

func buildInWorker(o *workerRequest, ask func([]question) *[]*reply) *workerResult {
	j := newJob(*o, newProxyTree(ask, ""), ask)
	defer func() {
		if j.files.ownSchema {
			openapi.ResetOpenAPI()
		}
	}()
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
	result.Files = j.files.artifactFiles()
	return &workerResult{*result, j.files.asked}
}

var (
	errCopiesTooMuch error = &model.LimitError{What: "what one JSON patch copies", Limit: "2 MiB"}
	// kustomize tries a download by itself for a URL inside a plugin's configuration.
	errOwnDownload = errors.New("gitlint downloads only what a kustomization file lists")
)

// newJob changes settings of the whole process, so only a worker may call it.
func newJob(o workerRequest, artifact tree.Tree, ask asker) *job {
	jsonpatch.AccumulatedCopySizeLimit = 2 << 20 // Each copy operation can double an object.
	http.DefaultTransport = refusingTransport{}  // A download would pass by the cache and --offline.
	return &job{workerRequest: o, files: newMounts(artifact, ask)}
}

type refusingTransport struct{}

func (refusingTransport) RoundTrip(*http.Request) (*http.Response, error) { return nil, errOwnDownload }

// computation is a build in a worker, as memo runs and checks it.
func (b *Builder) computation(ctx context.Context, from *artifact.Artifact, o workerRequest) memo.Computation[Result] {
	return memo.Computation[Result]{
		Answer: func(stored string) string {
			verb, name, _ := strings.Cut(stored, " ")
			return b.answer(ctx, from, question{Verb: verb, Name: name}).digest()
		},
		Compute: func(recorder *memo.Recorder) (*Result, error) { return b.run(ctx, from, o, recorder) },
	}
}

// run has a worker build, and records the answers on which the result depends.
func (b *Builder) run(
	ctx context.Context, from *artifact.Artifact, o workerRequest, recorder *memo.Recorder,
) (*Result, error) {
	bases := map[string]*artifact.Artifact{"": from}
	var listed []question
	var read []string
	answer := func(q question) *reply {
		given := b.answer(ctx, bases[q.Base], q)
		switch {
		case q.Base != "": // The commit of a remote base stands for all its files.
		case q.Verb == askList:
			listed = append(listed, q)
		default:
			recorder.Note(q.String(), given.digest())
		}
		if given.checkout != nil {
			bases[q.Name] = artifact.Foreign(given.checkout.Tree)
		} else if q.Base == "" && q.Verb == askContent {
			read = append(read, q.Name)
		}
		return given
	}
	done, err := buildJob.Run(ctx, b.Limits, &o, func(questions []question) (*[]*reply, error) {
		replies := make([]*reply, len(questions))
		for i, q := range questions {
			replies[i] = answer(q)
		}
		return &replies, ctx.Err()
	})
	if failure := manifest.Stopped("the build", err); failure != nil {
		// The worker can no longer say which entries mattered, so the whole listings count.
		done = &workerResult{Result{Failure: failure, Files: model.Sorted(read), Stopped: true}, listed}
	} else if err != nil {
		return nil, err
	}
	for _, q := range done.Asked {
		recorder.Ask(q.String())
	}
	return &done.Result, nil
}

// answer is all that a build can see. files are those of the question's Base.
func (b *Builder) answer(ctx context.Context, files *artifact.Artifact, q question) *reply {
	var given reply
	var err error
	switch q.Verb {
	case askKind:
		given.Kind, err = tree.Stat(files, q.Name)
	case askIgnored:
		if files.Unfiltered != nil {
			given.Kind, err = tree.Stat(files.Unfiltered, q.Name)
		}
	case askList:
		given.Entries, err = files.List(q.Name)
	case askContent:
		given.Data, err = files.Read(q.Name)
	case askFile:
		given.Data, err = b.Remote.File(ctx, q.Name)
	case askGit:
		var base gitBase
		if base, err = parseGitBase(q.Name); err == nil {
			given.checkout, err = b.Remote.Git(ctx, base.GitRequest)
		}
	}
	given.Missing = errors.Is(err, fs.ErrNotExist)
	if err != nil && !given.Missing {
		given.Failure = manifest.FailureOf(err)
	}
	return &given
}
