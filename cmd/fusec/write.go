package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// unfinished holds the names of the files that are being written, for an interrupt to remove.
var unfinished sync.Map

func removeUnfinished() {
	for partial := range unfinished.Range {
		_ = os.Remove(partial.(string)) // it may have been finished meanwhile
	}
}

// partialFor names the file in which another is written, and which an interrupt or remove takes away.
func partialFor(path string) (partial string, remove func()) {
	partial = fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	unfinished.Store(partial, nil)
	return partial, func() {
		_ = os.Remove(partial) // it may have been renamed
		unfinished.Delete(partial)
	}
}

// writeWhole writes a file whole, or leaves what was there.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return writeTo(path, write) // a pipe or a device must not be replaced
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	partial, remove := partialFor(path)
	defer remove()
	err := writeTo(partial, write)
	if fault, ok := errors.AsType[*fs.PathError](err); ok && fault.Path == partial {
		return fmt.Errorf("writing %s: %w", path, fault.Err)
	} else if err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// writeFor is writeWhole for the file that a flag names, which must not be the job's own.
func (j *job) writeFor(flag, path string, write func(io.Writer) error) error {
	input, _ := os.Stat(j.path)
	if output, err := os.Stat(path); err == nil && os.SameFile(input, output) {
		return usageError(fmt.Sprintf("%s: %s is the input; choose another name", flag, path))
	}
	if err := writeWhole(path, write); err != nil {
		return usageError(fmt.Sprintf("%s: %v", flag, err))
	}
	return nil
}

func writeTo(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}
