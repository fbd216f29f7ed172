//go:build unix

package random

import (
	"syscall"
	"time"
)

// processorTime returns the CPU time that the process has used, which other work on the machine does not change.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
