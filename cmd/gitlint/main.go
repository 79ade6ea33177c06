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
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/gitlint/gitlint/internal/cli"
	"github.com/gitlint/gitlint/internal/worker"
	"github.com/gitlint/gitlint/internal/worker/ballast"
	_ "github.com/gitlint/gitlint/internal/worker/early"
)

// grace is how long an interrupted run may take to clean up.
const grace = 5 * time.Second

func init() { worker.Serve() } //nolint:gochecknoinits // A test binary has another main function.

func main() {
	silenceLogs()
	worker.DelayCollection()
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

// silenceLogs drops what Helm and client-go log. It may quote values, Secrets' among
// them, and it would differ between a cached run and a fresh one.
func silenceLogs() {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
}
