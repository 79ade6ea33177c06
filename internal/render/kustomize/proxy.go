package kustomize

import (
	"path"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

// asker puts questions to the main process, which answers each.
type asker func([]question) *[]*reply

func (ask asker) one(q question) *reply { return (*ask([]question{q}))[0] }

// proxyTree is the artifact or a remote base, as a worker sees it during one job.
type proxyTree struct {
	ask     asker
	base    string
	replies map[question]*reply
}

func newProxyTree(ask asker, base string) *proxyTree {
	return &proxyTree{ask: ask, base: base, replies: map[question]*reply{}}
}

func (t *proxyTree) once(verb, name string) *reply {
	q := question{verb, t.base, name}
	t.fetch(q)
	return t.replies[q]
}

// fetch asks all the questions that are new in one exchange.
func (t *proxyTree) fetch(questions ...question) {
	var open []question
	for _, q := range questions {
		if _, known := t.replies[q]; !known {
			open, t.replies[q] = append(open, q), nil
		}
	}
	if open == nil {
		return
	}
	for i, given := range *t.ask(open) {
		t.replies[open[i]] = given
	}
}

// expect fetches the entries that a build is about to read, and the kustomization files of those that are folders.
// An exchange for each would take as long as parsing it. A fault is left for the read to meet.
func (t *proxyTree) expect(names []string) {
	t.fetchEntries(t.fetchEntries(names))
}

// fetchEntries returns where each folder among the names would have its kustomization file.
func (t *proxyTree) fetchEntries(names []string) (inside []string) {
	var parents, entries []question
	for _, name := range names {
		parents = append(parents, question{askList, t.base, path.Dir(name)})
	}
	t.fetch(parents...)
	for _, name := range names {
		if kind, _ := tree.Stat(t, name); kind == tree.File {
			entries = append(entries, question{askContent, t.base, name})
		} else if kind == tree.Folder {
			entries = append(entries, question{askList, t.base, name})
			inside = append(inside, path.Join(name, konfig.DefaultKustomizationFileName()))
		}
	}
	t.fetch(entries...)
	return inside
}

func (t *proxyTree) Read(name string) ([]byte, error) {
	given := t.once(askContent, name)
	return given.Data, given.err(name)
}

func (t *proxyTree) List(dir string) ([]tree.Entry, error) {
	given := t.once(askList, dir)
	return given.Entries, given.err(dir)
}
