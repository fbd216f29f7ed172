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

// Find looks where distributions put it: some have only clang-16 and the like, or keep it off the PATH.
func Find() (string, error) {
	if name := os.Getenv("FUSEC_CLANG"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("%w (%w)", ErrMissing, err)
		}
		return path, nil
	}
	names := []string{"/opt/homebrew/opt/llvm/bin/clang", "/usr/local/opt/llvm/bin/clang", "clang"}
	for version := Newest; version >= Oldest; version-- {
		names = append(names, fmt.Sprintf("clang-%d", version), fmt.Sprintf("/usr/lib/llvm-%d/bin/clang", version))
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrMissing
}
