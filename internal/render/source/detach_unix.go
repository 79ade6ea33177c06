//go:build unix

package source

import (
	"os/exec"
	"syscall"
)

// detach gives git a session of its own: ssh then has no terminal to prompt on, and cancelling ends
// git's helpers too.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
