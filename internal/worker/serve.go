package worker

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"github.com/gitlint/gitlint/internal/worker/ballast"
)

// lastJobVariable makes a process a worker. It names the job that the program registers last, or is allJobs.
const lastJobVariable, allJobs = "GITLINT_WORKER", "all"

const maxStackBytes = 64 << 20

// workerPercent is a worker's GOGC. It is below the usual 100, since the ballast already adds to what a heap may grow by.
const workerPercent = 85

var (
	handlers = map[string]func(*connection){}
	lastJob  string
	// stderr is the real stream, which the program reads once the worker has ended.
	stderr = os.Stderr
)

// Handle says how the job is done, and must be called from an init function. In a worker, the
// program's last call of Handle never returns: it serves. So any program that can ask for a job can
// also do it, a test binary included, and its main function has no part in that.
func (j Job[Request, Question, Answer, Result]) Handle(do func(request *Request, ask func(Question) *Answer) *Result) {
	handlers[j.Name], lastJob = func(c *connection) {
		request := new(Request)
		c.receive(request)
		result := do(request, func(question Question) *Answer {
			c.send(&message[Question, Result]{Asks: true, Question: question})
			answer := new(Answer)
			c.receive(answer)
			return answer
		})
		c.send(&message[Question, Result]{Result: *result})
	}, j.Name
	serveAfter(j.Name)
}

// Serve never returns in the worker that Prepare has started, which could not be told the last job.
func Serve() { serveAfter(allJobs) }

func serveAfter(job string) {
	if os.Getenv(lastJobVariable) == job {
		go serve() // An init function is tied to its thread, which makes each switch slow.
		select {}
	}
}

func serve() {
	c := connect()
	silence()
	signal.Ignore(os.Interrupt) // The program decides what Ctrl-C ends.
	debug.SetMaxStack(maxStackBytes)
	runtime.GOMAXPROCS(2) // One for the job, and one for the collector and the pipe.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(workerPercent)
	}
	watchMemory()
	c.send(None(true))
	for {
		var next header
		c.receive(&next)
		limitMemory(next.Memory)
		handlers[next.Job](c)
	}
}

// silence drops what the libraries print. It may quote Secrets, and standard output is the pipe.
func silence() {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	log.SetOutput(io.Discard)
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	check(err)
	os.Stdout, os.Stderr = null, null
}

// connection is the program, as a worker sees it.
type connection struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// connect reads ahead, so that even a busy worker ends as soon as the program has.
func connect() *connection {
	in, ahead := io.Pipe()
	go func() {
		_, err := io.CopyBuffer(ahead, struct{ io.Reader }{os.Stdin}, make([]byte, bufferBytes))
		check(err)
		os.Exit(0)
	}()
	return &connection{gob.NewEncoder(os.Stdout), gob.NewDecoder(bufio.NewReaderSize(in, bufferBytes))}
}

func (c *connection) send(value any)    { check(c.encoder.Encode(value)) }
func (c *connection) receive(value any) { check(c.decoder.Decode(value)) }

// check does not panic, since a library between the job and its question may recover.
func check(err error) {
	if err != nil {
		fatal(err.Error())
	}
}

func fatal(cause string) {
	_, _ = fmt.Fprintln(stderr, "fatal error:", cause) // Nothing else is left to tell.
	os.Exit(2)
}

var memoryLimit atomic.Int64

// limitMemory makes the collector run before the worker grows much past the limit.
func limitMemory(limit int64) {
	if limit <= 0 {
		limit = math.MaxInt64 / 2
	}
	if memoryLimit.Swap(limit) != limit {
		debug.SetMemoryLimit(int64(len(ballast.Bytes)) + limit + limit/4)
	}
}

// watchMemory ends the worker when a collection leaves more than the limit. A heap cannot grow
// without starting a collection, however it is filled, and this needs nothing of the system.
func watchMemory() {
	limitMemory(0)
	afterEachCollection(func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		if int64(live[0].Value.Uint64())-int64(len(ballast.Bytes)) > memoryLimit.Load() {
			fatal("out of memory")
		}
	})
}

func afterEachCollection(do func()) {
	runtime.AddCleanup(new(*byte), func(do func()) {
		afterEachCollection(do)
		do()
	}, do)
}
