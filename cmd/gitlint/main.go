// Command gitlint renders a Flux repository as Flux would, and reports what will fail.
package main

import (
	"context"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/gitlint/gitlint/internal/cli"
	"github.com/gitlint/gitlint/internal/worker"
	"github.com/gitlint/gitlint/internal/worker/ballast"
)

// grace is how long an interrupted run may take to clean up.
const grace = 5 * time.Second

func main() {
	silenceLogs()
	delayCollection()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // A second signal ends the process at once.
		time.Sleep(grace)
		os.Exit(cli.ExitTrouble)
	})
	code := cli.Run(ctx, os.Args[1:], os.Environ(), os.Stdout, os.Stderr)
	worker.Stop()
	runtime.KeepAlive(ballast.Bytes)
	os.Exit(code)
}

// delayCollection lets the heap grow by about 350 MiB before the collector's next run, but only in the first second.
// A run after an edit then needs no collection, and a longer run takes no more memory for it.
func delayCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(700)
	restore := func(percent int) { debug.SetGCPercent(percent) }
	runtime.AddCleanup(new(*byte), restore, usual)
	time.AfterFunc(time.Second, func() { restore(usual) })
}

// silenceLogs drops what Helm and client-go log. It may quote values, Secrets' among
// them, and it would differ between a cached run and a fresh one.
func silenceLogs() {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
}
