package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/textfile"
)

// readUpTo returns the first bytes of a file.
func readUpTo(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, usageError(err.Error())
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// isBundle reports whether a file is a bundle, whatever its name. Looking into a pipe would use it up.
func isBundle(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	start, _ := readUpTo(path, 256)
	return bundle.Is(start)
}

// loadBundle sets the job's file from a bundle, and returns its executable.
func (j *job) loadBundle(ctx context.Context) (x *fusec.Executable, err error) {
	if j.mode != "auto" || j.strict || j.tune || j.require || j.limit >= 0 {
		return nil, usageError(j.path + " is a bundle, which is fused already; give the flags that say how to fusec compile")
	}
	data, err := readUpTo(j.path, bundle.MaxBytes+1)
	if err == nil {
		j.file, x, err = graphfile.LoadBundle(ctx, j.device, j.path, data, j.load)
	}
	return x, err
}

// writeBundle writes an executable to a file, or else prints it.
func (j *job) writeBundle(x *fusec.Executable, r report, emit, path string) error {
	if emit != "cl" && emit != "plan" {
		return usageError("-o writes a bundle, so it does not go with --emit " + emit)
	}
	data, err := j.file.Bundle(x)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
	if path == "" {
		return write(j.out)
	}
	if _, err := os.Stat(path); err == nil && !isBundle(path) && slices.Contains([]string{".yaml", ".yml", ".json", ".cl", ".npy"}, filepath.Ext(path)) {
		return usageError(fmt.Sprintf("-o: %s may be an input, and is no bundle; remove it first, or choose another name", path))
	}
	if err := j.writeFor("-o", path, write); err != nil {
		return err
	}
	return j.print(r, r.String())
}

// openDescribed opens a device of a file that fusec devices --json wrote.
func openDescribed(path, selector string) (*fusec.Device, error) {
	text, err := textfile.Read(path) // which also takes the UTF-16 that a Windows shell redirects
	if err != nil {
		return nil, usageError(err.Error())
	}
	var saved struct{ Devices []fusec.DeviceInfo }
	if err := json.Unmarshal([]byte(text), &saved); err != nil || len(saved.Devices) == 0 {
		return nil, usageError(fmt.Sprintf("--target: %s is not what fusec devices --json prints", path))
	}
	return fusec.OpenDescribed(saved.Devices, selector)
}
