//go:build linux

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// outputAndPeak runs a command, and samples the memory that it and its workers hold together.
func outputAndPeak(command *exec.Cmd) (out []byte, peakMiB float64, err error) {
	var stdout bytes.Buffer
	command.Stdout = &stdout
	if err := command.Start(); err != nil {
		return nil, 0, err
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for samples := time.Tick(25 * time.Millisecond); ; {
		select {
		case err := <-done:
			return stdout.Bytes(), peakMiB, err
		case <-samples:
			peakMiB = max(peakMiB, memoryOf(strconv.Itoa(command.Process.Pid)))
		}
	}
}

var memoryField = regexp.MustCompile(`Rss(Anon|File):\s*(\d+) kB`)

// memoryOf is in MiB. Workers share the program's pages, so those count once.
func memoryOf(pid string) float64 {
	processes := []string{pid}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children") // The pattern is well formed.
	for _, list := range lists {
		children, _ := os.ReadFile(list) // A thread may have ended since.
		processes = append(processes, strings.Fields(string(children))...)
	}
	var own, shared float64
	for _, process := range processes {
		status, _ := os.ReadFile("/proc/" + process + "/status") // So may a process.
		for _, field := range memoryField.FindAllStringSubmatch(string(status), -1) {
			if size, err := strconv.ParseFloat(field[2], 64); err == nil && field[1] == "Anon" {
				own += size
			} else if err == nil {
				shared = max(shared, size)
			}
		}
	}
	return (own + shared) / 1024
}
