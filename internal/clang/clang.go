// Package clang finds clang and runs it.
package clang

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// ErrMissing reports that no clang was found.
var ErrMissing = errors.New("no clang was found; install one, or name it in FUSEC_CLANG")

// The versions whose output the front end reads.
const (
	Oldest = 14
	Newest = 22
)

// Names returns what to look for: some distributions have only clang-16 and the like, or keep it off the PATH.
func Names() []string {
	if name := os.Getenv("FUSEC_CLANG"); name != "" {
		return []string{name}
	}
	names := []string{"/opt/homebrew/opt/llvm/bin/clang", "/usr/local/opt/llvm/bin/clang", "clang"}
	for version := Newest; version >= Oldest; version-- {
		names = append(names, fmt.Sprintf("clang-%d", version), fmt.Sprintf("/usr/lib/llvm-%d/bin/clang", version))
	}
	return names
}

// Find returns the path of the first of those that is installed.
func Find() (path string, err error) {
	names := Names()
	for _, name := range names {
		path, err = exec.LookPath(name)
		if err == nil {
			return path, nil
		}
	}
	if len(names) == 1 {
		return "", fmt.Errorf("%w (%w)", ErrMissing, err)
	}
	return "", ErrMissing
}
