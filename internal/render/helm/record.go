package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// The exact size matters only near the 1 MiB that a Secret may hold.
const (
	exactRecordAbove = 85 * (1 << 20) / 100
	exactRecordBelow = 2 << 20
)

// The other fields of the record, and of each of its files: names, dates and status.
const recordOverhead, fileOverhead = 1024, 64

// recordBytes is the size of the release as Helm stores it: JSON, gzip, base64. Compressing takes
// as long as rendering, so it first tries an upper bound and an estimate.
func (j *job) recordBytes(texts []string) int {
	encoded := func(size int) int { return base64.StdEncoding.EncodedLen(size + recordOverhead) }
	c, output := j.loaded.chart, strings.Join(texts, "---\n")
	filesSize := len(c.Schema)
	for _, file := range slices.Concat(c.Templates, c.Files) {
		filesSize += fileOverhead + len(file.Name) + len(file.Data)
	}
	values := marshalled([]any{c.Metadata, c.Lock, c.Values, j.Values})
	if bound := encoded(encoded(filesSize) + len(values) + len(output)); bound < exactRecordAbove {
		return bound
	}
	if j.loaded.recordSize == 0 {
		j.loaded.recordSize, j.precomputedMore = sampledSize(marshalled(c)), true
	}
	output = commentLine.ReplaceAllString(output, "")
	if estimate := encoded(j.loaded.recordSize + sampledSize(marshalled(j.Values)) + sampledSize([]byte(output))); estimate < exactRecordAbove || estimate > exactRecordBelow {
		return estimate
	}
	return encoded(compressedSize(gzip.BestCompression, marshalled(struct {
		Chart    *chart.Chart   `json:"chart"`
		Config   map[string]any `json:"config"`
		Manifest string         `json:"manifest"`
	}{c, j.Values, output})))
}

// The post-renderers drop comments.
var commentLine = regexp.MustCompile(`\n#.*`)

// sampledSize estimates the compressed size from a part of the data. It errs upwards, since pieces
// and a quicker level compress worse.
func sampledSize(data []byte) int {
	const piece, every, level = 32 << 10, 6, 4
	if len(data) < piece {
		return len(data)
	}
	var sample []byte
	for start := 0; start < len(data); start += every * piece {
		sample = append(sample, data[start:min(start+piece, len(data))]...)
	}
	return compressedSize(level, sample) * len(data) / len(sample)
}

//nolint:errcheck // The levels are valid, and a buffer cannot fail.
func compressedSize(level int, data []byte) int {
	var out bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&out, level)
	writer.Write(data)
	writer.Close()
	return out.Len()
}

func marshalled(value any) []byte {
	data, _ := json.Marshal(value) // Charts, and values that came from YAML, encode.
	return data
}
