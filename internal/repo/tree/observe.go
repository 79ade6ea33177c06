package tree

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// Question is one call of a Tree's Read, List or Find.
type Question struct {
	Call call
	Name string
}

// Compare orders questions by name.
func (q Question) Compare(other Question) int {
	return cmp.Or(strings.Compare(q.Name, other.Name), cmp.Compare(q.Call, other.Call))
}

type call byte

const (
	readCall call = iota
	listCall
	findCall
)

// Digest stands for a Question and its answer, be that an error.
type Digest [sha256.Size]byte

// Digests answers questions about a tree, each once. It is safe for concurrent use.
type Digests struct {
	tree           Tree
	answers, found sync.Map
}

// NewDigests reads nothing yet.
func NewDigests(t Tree) *Digests { return &Digests{tree: t} }

// Answer is equal for two trees exactly where the call gives the same.
func (d *Digests) Answer(q Question) Digest {
	known, _ := d.answers.Load(q)
	digest, isKnown := known.(Digest)
	if isKnown {
		return digest
	}
	var answer []byte
	var err error
	switch q.Call {
	case readCall:
		answer, err = d.tree.Read(q.Name)
	case listCall:
		var entries []Entry
		entries, err = d.tree.List(q.Name)
		for _, entry := range entries {
			if answer = append(answer, entry.Name...); entry.IsDir {
				answer = append(answer, '/')
			}
			answer = append(answer, 0)
		}
	case findCall:
		var names []string
		names, err = d.find(q.Name)
		answer = fmt.Appendf(nil, "%q", names)
	}
	if absent, is := errors.AsType[*AbsentError](err); is {
		answer = []byte(absent.Version)
	}
	digest = sha256.Sum256(answer)
	if digest = sha256.Sum256(append(append(digest[:], byte(q.Call)), q.Name...)); err != nil {
		digest = sha256.Sum256(fmt.Append(digest[:], err))
	}
	d.answers.Store(q, digest)
	return digest
}

func (d *Digests) find(base string) ([]string, error) {
	return once(&d.found, base, func() ([]string, error) { return Find(d.tree, base) })
}

// Observed returns the tree, telling observe of each call. A Find is one call, so that its caller
// does not come to depend on every folder.
func (d *Digests) Observed(observe func(Question)) Tree { return observed{d, observe} }

type observed struct {
	*Digests
	observe func(Question)
}

func (o observed) Read(name string) ([]byte, error) {
	o.observe(Question{readCall, name})
	return o.tree.Read(name)
}

func (o observed) List(dir string) ([]Entry, error) {
	o.observe(Question{listCall, dir})
	return o.tree.List(dir)
}

func (o observed) Find(base string) ([]string, error) {
	o.observe(Question{findCall, base})
	return o.find(base)
}
