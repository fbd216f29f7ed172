package fusec

import (
	"context"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/engine"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/ir"
)

// An Executable is a finalized graph, ready for [Queue.Submit].
type Executable struct {
	graph  *Graph
	engine *engine.Executable
}

// Report tells what was done for the executable as it now is.
func (x *Executable) Report() Report { return x.engine.State().Plan.Report.ForAPI() }

// Ready waits until the executable, as it now is, has the plan that was left to the [Background]. If that could not be
// made, it returns why, and the executable still runs unfused.
func (x *Executable) Ready(ctx context.Context) error { return x.engine.Ready(ctx) }

// DeviceBytes returns the device memory that a run needs: the allocations that its launches use, with
// those that share memory counted once.
func (x *Executable) DeviceBytes() int64 { return x.engine.State().Binding.DeviceBytes() }

// IR returns a copy of the graph as it is launched. Slots have the values with which it was planned, and a plan for a range of
// sizes has its largest launches.
func (x *Executable) IR() *ir.Graph {
	g := x.engine.State().Launched.Clone()
	plan.Detach(g)
	return g
}

// Source returns the generated OpenCL C, with a comment on each launch.
func (x *Executable) Source() string { return x.engine.State().Binding.Plan.Listing() }

// Explain gives a full account of the executable as it now is: its groups, the bytes that they move, the source
// lines behind each remark and what would help, and the buffers that would be internalized if they were marked.
//
// It runs the passes again, a few times, but calls no hook, and builds and launches nothing. It reads included
// files, and those in which commands were made, to quote them.
func (x *Executable) Explain(ctx context.Context) (*explain.Report, error) {
	return x.engine.State().Explain(ctx)
}

// NodeEvent returns an event that stands for the latest run of a node that Finalize was told to [Observe].
// It happens after all the node's predecessors. Commands of other graphs may wait for it.
func (x *Executable) NodeEvent(n *Node) (Event, error) {
	if err := x.graph.has(n); err != nil {
		return Event{}, err
	}
	e, observed := x.engine.Signal(n.index)
	if !observed {
		return Event{}, n.fault(fault.Invalid("it has no event, since Finalize was not told to observe it"))
	}
	return Event{exec: e}, nil
}

// Close waits for the executable's runs, and releases it.
func (x *Executable) Close() error { return x.engine.Close() }
