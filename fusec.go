// Package fusec records OpenCL commands as a graph, and runs them in fewer launches, with fewer trips to
// memory, and with the same results.
//
// [Open] a device, [Device.Build] a program, and [Alloc] memory. Record commands on a [Queue], or add them
// to a [Graph] with their edges. [Graph.Finalize] fuses them into an [Executable], which [Queue.Submit]
// runs as often as you like.
//
// Everything here is safe for concurrent use.
package fusec

import (
	"errors"
	"fmt"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/runtime"
)

// Errors that calls wrap.
var (
	// ErrInvalid marks a fault in what the caller gave: an argument, a range, a graph, or source that does not build.
	ErrInvalid = fault.ErrInvalid
	// ErrClosed marks the use of something that has been closed or freed.
	ErrClosed = fault.ErrClosed
	// ErrNoDevice marks the lack of any OpenCL device.
	ErrNoDevice = errors.New("no OpenCL device")
)

// A BuildError holds the driver's log for source that it refused.
type BuildError = runtime.BuildError

// A Status is an OpenCL error code, which prints as its name. Errors of the driver wrap one.
type Status = runtime.Status

// A NodeError is a fault in one command, or its failure.
type NodeError struct {
	// Node is the ID of its node, or -1 if it is in no graph yet.
	Node int
	// Place is where the command was made, and What is its kernel's name or else its kind.
	Place, What string
	Err         error
}

func (e *NodeError) Error() string { return fmt.Sprintf("%s: %s: %v", e.Place, e.What, e.Err) }
func (e *NodeError) Unwrap() error { return e.Err }

func init() {
	fault.InCommand = func(node int, place, what string, err error) error { return &NodeError{node, place, what, err} }
}
