//go:build !unix

package random

import "time"

var started = time.Now()

// processorTime returns the time on the clock, which bounds the CPU time of one thread.
func processorTime() time.Duration { return time.Since(started) }
