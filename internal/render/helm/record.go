package helm

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// The exact size matters only near the 1 MiB that a Secret may hold.
const (
	exactRecordAbove = 85 * (1 << 20) / 100
	exactRecordBelow = 115 * (1 << 20) / 100
)

// The record's other fields: names, dates and status.
const recordOverhead = 1024

// recordBytes is the size of the release as Helm stores it: JSON, gzip, base64. Compressing takes
// as long as rendering, so it first tries two upper bounds and an estimate.
func (j *job) recordBytes(texts []string) int {
	encoded := func(size int) int { return base64.StdEncoding.EncodedLen(size + recordOverhead) }
	chartSize, outputSize := len(j.loaded.chart.Schema), 0
	for _, file := range slices.Concat(j.loaded.chart.Raw, j.loaded.chart.Templates, j.loaded.chart.Files) {
		chartSize += len(file.Name) + len(file.Data)
	}
	for _, text := range texts {
		outputSize += len(text)
	}
	valuesSize := compressedSize(j.Values, gzip.NoCompression)
	if bound := encoded(encoded(chartSize) + valuesSize + outputSize); bound < exactRecordAbove {
		return bound
	}
	var others []string
	size := j.loaded.recordSize() + valuesSize
	for _, text := range texts {
		if head, spec := j.splitCRD(text, false); spec != nil {
			if spec.compressed == 0 {
				spec.compressed = compressedSize(text[len(head):], gzip.BestSpeed)
			}
			text, size = head, size+spec.compressed
		}
		others = append(others, text)
	}
	if bound := encoded(size + compressedSize(others, gzip.BestSpeed)); bound < exactRecordAbove {
		return bound
	}
	record := struct {
		Chart    *chart.Chart   `json:"chart"`
		Config   map[string]any `json:"config"`
		Manifest string         `json:"manifest"`
	}{nil, j.Values, commentLine.ReplaceAllString(strings.Join(texts, "---\n"), "")}
	estimate := encoded(j.loaded.closeRecordSize() + compressedSize(record, gzip.DefaultCompression))
	if estimate < exactRecordAbove || estimate > exactRecordBelow {
		return estimate
	}
	record.Chart = j.loaded.chart
	return encoded(compressedSize(record, gzip.BestCompression))
}

// The post-renderers drop comments.
var commentLine = regexp.MustCompile(`(?m)^#.*\n`)

type counter int

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

// Compressors are large, and most of their cost is in making them.
var fastWriters = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
	return writer
}}

//nolint:errcheck // The levels are valid, a counter cannot fail, and values that came from YAML encode.
func compressedSize(value any, level int) int {
	var size counter
	var writer *gzip.Writer
	switch level {
	case gzip.NoCompression:
		json.NewEncoder(&size).Encode(value)
		return int(size)
	case gzip.BestSpeed:
		writer, _ = fastWriters.Get().(*gzip.Writer)
		defer fastWriters.Put(writer)
		writer.Reset(&size)
	default:
		writer, _ = gzip.NewWriterLevel(&size, level)
	}
	json.NewEncoder(writer).Encode(value)
	writer.Close()
	return int(size)
}
