package cli

import (
	"io"
	"os"
	"runtime"
	"sync"

	"golang.org/x/term"

	"github.com/gitlint/gitlint/internal/report"
)

const defaultWidth = 80

// terminalWidth is 0 unless w is a terminal that understands escape sequences.
func (s *session) terminalWidth(w io.Writer) int {
	file, isFile := w.(*os.File)
	legacyConsole := runtime.GOOS == "windows" && s.getenv("WT_SESSION") == "" && s.getenv("TERM") == ""
	if !isFile || !term.IsTerminal(int(file.Fd())) || s.getenv("TERM") == "dumb" || legacyConsole {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return defaultWidth
}

func (s *session) color(on *stream) bool {
	if s.colorMode != "auto" {
		return s.colorMode == "always"
	}
	return s.getenv("NO_COLOR") == "" && s.terminalWidth(on.out) > 0
}

// progress is one line that rewrites itself, until the first real output.
type progress struct {
	mu sync.Mutex
	// out is nil where there is no terminal.
	out            io.Writer
	width          int
	shown, stopped bool
}

const eraseLine = "\r\x1b[K"

func (p *progress) show(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	line := []rune(report.Line(text))
	p.shown = true
	p.write(eraseLine + string(line[:min(len(line), p.width-1)])) // A wrapped line could not be erased.
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown && !p.stopped {
		p.write(eraseLine)
	}
	p.stopped = true
}

func (p *progress) write(text string) {
	if _, err := io.WriteString(p.out, text); err != nil {
		p.stopped = true
	}
}
