package shell

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
)

// Image is an image reference without its digest.
type Image struct {
	// Repository includes the registry, where the reference names one.
	Repository, Tag string
}

// ParseImage splits an image reference.
func ParseImage(reference string) Image {
	reference, _, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(reference, ":"); colon > strings.LastIndex(reference, "/") {
		return Image{reference[:colon], reference[colon+1:]}
	}
	return Image{Repository: reference}
}

// Name is the last part of the repository.
func (i Image) Name() string { return path.Base(i.Repository) }

// Is reports whether the repository ends with these whole parts, so that a mirror's copy counts.
func (i Image) Is(suffix string) bool { return strings.HasSuffix("/"+i.Repository, "/"+suffix) }

// Version reads a tag such as "v1.29.3-debian".
func (i Image) Version() (major, minor int, ok bool) {
	match := versionTag().FindStringSubmatch(i.Tag)
	if match == nil {
		return 0, 0, false
	}
	major, majorErr := strconv.Atoi(match[1])
	minor, minorErr := strconv.Atoi(match[2])
	// Charts in Git carry 0.0.0 until they are published.
	return major, minor, majorErr == nil && minorErr == nil && major+minor > 0
}

// Before reports whether the tag names a version below the given one, such as "1.14.4". It is
// false where either is no version.
func (i Image) Before(other string) bool {
	_, _, tagged := i.Version()
	own, ownErr := version.ParseGeneric(i.Tag)
	limit, limitErr := version.ParseGeneric(other)
	return tagged && ownErr == nil && limitErr == nil && own.LessThan(limit)
}

var versionTag = lazyRegexp(`^v?(\d+)\.(\d+)`)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
