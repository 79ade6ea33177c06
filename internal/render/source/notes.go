package source

import (
	"context"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
)

// Notes tell of oddities in the sources that are no fault of the repository. The zero Notes has none, and is safe for
// concurrent use.
type Notes struct {
	mu    sync.Mutex
	texts map[string]bool
}

// All lists the notes in order.
func (n *Notes) All() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return model.SortedKeys(n.texts)
}

func (n *Notes) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.texts == nil {
		n.texts = map[string]bool{}
	}
	n.texts[text] = true
}

type notesKey struct{}

// Collect has the requests under the new context leave in n each note that names a chart or a host. Such a name may
// be a Secret's value, which only the caller can mask.
func (n *Notes) Collect(ctx context.Context) context.Context {
	return context.WithValue(ctx, notesKey{}, n)
}

// noteForCaller does nothing where no caller collects notes.
func noteForCaller(ctx context.Context, text string) {
	if notes, collects := ctx.Value(notesKey{}).(*Notes); collects {
		notes.add(text)
	}
}
