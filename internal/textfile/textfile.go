// Package textfile reads the files that people write: graph files, kernels and headers.
package textfile

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 64 << 20

// ErrTooLarge marks a file of more than MaxBytes.
var ErrTooLarge = fmt.Errorf("larger than %d MiB", MaxBytes>>20)

// Read returns a file's text without its byte-order mark, and as UTF-8 if that mark says UTF-16.
func Read(path string) (string, error) {
	data, err := Bytes(path)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}

// Bytes returns a file as it is.
func Bytes(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, fmt.Errorf("%s is %w", path, ErrTooLarge)
	}
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1)) // a pipe has no size
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s is %w", path, ErrTooLarge)
	}
	return data, nil
}
