package source

import (
	"archive/tar"
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// tarOf packs entries whose content is zeros. Gzip members add up, so large ones cost little.
func tarOf(t testing.TB, headers ...tar.Header) []byte {
	var packed []byte
	megabyte := gzipped(t, make([]byte, 1<<20))
	for _, header := range headers {
		var head bytes.Buffer
		check(t, tar.NewWriter(&head).WriteHeader(&header))
		packed = slices.Concat(packed, gzipped(t, head.Bytes()), bytes.Repeat(megabyte, int(header.Size>>20)))
	}
	return packed
}

func TestUnpackKeepsRegularFilesOnly(t *testing.T) {
	files, err := Unpack(tarOf(t,
		tar.Header{Name: "/", Typeflag: tar.TypeDir},
		tar.Header{Name: "./apps//a.yaml"},
		tar.Header{Name: "apps/../b.yaml"},
		tar.Header{Name: "soft", Typeflag: tar.TypeSymlink, Linkname: "../outside"},
		tar.Header{Name: "hard", Typeflag: tar.TypeLink, Linkname: "b.yaml"},
		tar.Header{Name: "pipe", Typeflag: tar.TypeFifo},
		tar.Header{Name: "huge", Size: tree.MaxFileBytes + 1<<20},
	))
	check(t, err)
	if got, want := namesIn(t, files), []string{"apps/a.yaml", "b.yaml", "huge"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if data, err := files.Read("b.yaml"); err != nil || len(data) != 0 {
		t.Errorf("an empty file gave %q, %v", data, err)
	}
	if _, err := files.Read("huge"); !errors.Is(err, tree.ErrTooLarge) {
		t.Errorf("a huge file gave %v", err)
	}
}

func TestUnpackRefusesWhatFluxRefuses(t *testing.T) {
	whole := sourcetest.Pack(t, "", map[string]string{"a": strings.Repeat("text", 1000)})
	for message, archives := range map[string][][]byte{
		"lies outside":      {tarOf(t, tar.Header{Name: "../a"}), tarOf(t, tar.Header{Name: "a/../../b"}), tarOf(t, tar.Header{Name: "/a"})},
		"not a gzipped tar": {nil, []byte("kind: Secret")},
		"damaged":           {whole[:len(whole)/2], gzipped(t, bytes.Repeat([]byte("no tar"), 200))},
	} {
		for _, archive := range archives {
			_, err := Unpack(archive)
			wantError(t, err, Error{Missing: true, Message: message})
		}
	}
}

type oversized struct {
	archive []byte
	limit   string
}

func oversizedArchives(t testing.TB) map[string]oversized {
	var empty bytes.Buffer
	check(t, tar.NewWriter(&empty).WriteHeader(&tar.Header{Name: "a"}))
	return map[string]oversized{
		"one huge file":    {tarOf(t, tar.Header{Name: "a", Size: 4 * maxUnpackedBytes}), "unpacked size"},
		"many large files": {bytes.Repeat(tarOf(t, tar.Header{Name: "a", Size: 16 << 20}), 64), "unpacked size"},
		"many files":       {bytes.Repeat(gzipped(t, bytes.Repeat(empty.Bytes(), 1000)), 1000), "files in the archive"},
		"long name":        {tarOf(t, tar.Header{Name: strings.Repeat("a/", maxNameBytes) + "a"}), "file's name"},
	}
}

func TestUnpackLimits(t *testing.T) {
	for name, test := range oversizedArchives(t) {
		t.Run(name, func(t *testing.T) {
			_, err := Unpack(test.archive)
			wantLimit(t, err, test.limit)
		})
	}
}

func BenchmarkUnpackRefusal(b *testing.B) {
	for name, test := range oversizedArchives(b) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := Unpack(test.archive)
				wantLimit(b, err, test.limit)
			}
		})
	}
}
