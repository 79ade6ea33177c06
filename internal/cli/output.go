package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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

// stream keeps its first write error, which Run turns into the exit code.
type stream struct {
	out      io.Writer
	progress *progress
	err      error
}

func (s *stream) Write(data []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	s.progress.stop()
	var n int
	n, s.err = s.out.Write(data)
	return n, s.err
}

func (s *stream) printf(format string, args ...any) {
	if _, err := fmt.Fprintf(s, format, args...); err != nil {
		s.err = err
	}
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

// writeFile writes a file that the user named, whole or not at all.
func (s *session) writeFile(name string, data []byte) error {
	if err := s.write(s.path(name), data); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}

func (s *session) write(path string, data []byte) error {
	// A pull request may have put links in the working directory, so none may lead out of it.
	if relative, err := filepath.Rel(s.options.Dir, path); err == nil && filepath.IsLocal(relative) && !isRoot(s.options.Dir) {
		return replaceFile(s.options.Dir, relative, data)
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o600) // A pipe or a device, such as /dev/stdout.
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return replaceFile(filepath.Dir(path), filepath.Base(path), data)
}

func replaceFile(dir, name string, data []byte) (err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		return errors.New("it is a folder")
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(name), ".gitlint-"+rand.Text())
	if err = root.WriteFile(temporary, data, 0o666); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, root.RemoveAll(temporary))
	}
	return nil
}

// isRoot is true for the top of the file system, which is no checkout and holds /dev.
func isRoot(dir string) bool { return dir == filepath.Dir(dir) }
