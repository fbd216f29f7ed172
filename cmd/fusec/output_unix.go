//go:build unix

package main

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// reserveOutput returns the only way left to standard output: what kernels and drivers print there goes
// to standard error from now on.
func reserveOutput(out io.Writer) io.Writer {
	kept, err := unix.Dup(unix.Stdout)
	if err != nil || unix.Dup2(unix.Stderr, unix.Stdout) != nil {
		return out
	}
	unix.CloseOnExec(kept)
	return os.NewFile(uintptr(kept), "standard output")
}
