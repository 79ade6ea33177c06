package source

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gitlint/gitlint/internal/model"
)

// docs/sources.md states these limits.
const (
	maxParallel = 8

	maxDownloadBytes = 100 << 20
	// The general YAML parser needs some thirty times its input in memory.
	maxIrregularIndexBytes = 16 << 20
	maxManifestBytes       = 4 << 20
	maxTags                = 200_000
	maxTagPages            = 2_000

	maxUnpackedBytes = 256 << 20
	maxArchiveFiles  = 100_000
	maxNameBytes     = 1024

	maxGitBytes       = 1 << 30
	maxCheckoutBytes  = 256 << 20
	maxGitOutputBytes = 64 << 20
	maxSubmodules     = 100
)

// How long an answer is taken from the cache: for a range, a branch or a tag such as latest, and for a full version.
const (
	freshFor        = 5 * time.Minute
	versionFreshFor = time.Hour
)

// timing says how patient a Client is.
type timing struct {
	// stall is how long a transfer may make no headway; whole bounds one that does.
	stall, whole time.Duration
	// backoff is the first pause between attempts, and doubles; pauses bounds their sum.
	backoff, pauses time.Duration
}

func defaultTiming() timing {
	return timing{stall: 20 * time.Second, whole: 10 * time.Minute, backoff: 200 * time.Millisecond, pauses: 45 * time.Second}
}

func tooLarge(what string, limit int64) error {
	return &model.LimitError{What: what, Limit: fmt.Sprintf("%d MiB", limit>>20)}
}

func tooMany(what string, limit int) error {
	return &model.LimitError{What: "the number of " + what, Limit: fmt.Sprint(limit)}
}

// bounded fails where io.LimitReader would pretend that the input ends.
func bounded(reader io.Reader, limit int64) io.Reader {
	return http.MaxBytesReader(nil, io.NopCloser(reader), limit)
}

func isAboveLimit(err error) bool {
	_, is := errors.AsType[*http.MaxBytesError](err)
	return is
}
