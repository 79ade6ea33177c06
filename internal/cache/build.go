package cache

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"
)

// thisBuild tells one gitlint executable from another without reading all of it.
var thisBuild = sync.OnceValue(func() string {
	name, err := os.Executable()
	if err != nil {
		return rand.Text() // No later run can trust this one's results.
	}
	identity, err := buildOf(name)
	if err != nil {
		return rand.Text()
	}
	return identity
})

// buildOf prefers the build ID, which Go's linker derives from the content and puts near the start:
// it survives a new download of the same release, as the file's time does not.
func buildOf(executable string) (identity string, err error) {
	file, err := os.Open(executable)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	head, err := io.ReadAll(io.LimitReader(file, 32<<10))
	if err != nil {
		return "", err
	}
	if id := regexp.MustCompile(`(?:[\w-]{20}/){3}[\w-]{20}`).Find(head); id != nil {
		return string(id), nil
	}
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return fmt.Sprint(KeyOf(string(head)), info.Size(), info.ModTime().UnixNano()), nil
}
