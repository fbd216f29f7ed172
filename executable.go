package fusec

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// An Executable is a finalized graph, ready for [Queue.Submit].
type Executable struct {
	device   *Device
	graph    *Graph
	settings settings
	signals  map[int]*atomic.Pointer[Event] // by node
	// changing is held for the whole of an update, which may build.
	changing sync.Mutex
	// The rest is guarded by the device's lock.
	bound    *binding
	plans    map[planKey]*plan
	recent   []planKey // least recently used first
	pools    map[poolKey]*allocation
	outgrown []*allocation // pools that only the current binding may still use
	lastRun  *completion
}

// keptPlans is how many plans an executable keeps, so that going back to an earlier value is quick.
const keptPlans = 16

func newExecutable(d *Device, set settings) *Executable {
	signals := lo.SliceToMap(set.observed, func(id int) (int, *atomic.Pointer[Event]) { return id, new(atomic.Pointer[Event]) })
	return &Executable{device: d, settings: set, signals: signals, plans: map[planKey]*plan{}, pools: map[poolKey]*allocation{}}
}

// A binding is a plan with the allocations and values of one version. A run keeps the one that it started with.
type binding struct {
	plan    *plan
	version *version
	// named holds the version's allocations, and backing, for each that is used, the one that has its memory.
	named, backing []*allocation
	steps          [][]runtime.Step // by stage
	signals        map[int]*atomic.Pointer[Event]
}

// bind gives memory to the buffers that a plan uses, and makes its steps. The device is locked.
func (x *Executable) bind(p *plan, v *version) (*binding, error) {
	b := &binding{plan: p, version: v, named: v.named, backing: make([]*allocation, len(v.named)), signals: x.signals}
	for i, a := range v.named {
		known, err := p.buffers[i], a.usable()
		if err == nil && known.borrowed {
			err = a.exists(false)
		}
		switch {
		case err != nil:
		case known.transient && known.used:
			b.backing[i], err = x.poolFor(known.pool, p.pools[known.pool])
		case known.used || known.made:
			b.backing[i], err = a, a.reserve()
		}
		if err != nil {
			return nil, err
		}
	}
	b.steps = make([][]runtime.Step, len(p.stages))
	for i, st := range p.stages {
		for j := 0; st.kind == ir.KernelNode && j < len(st.launches); j++ {
			b.steps[i] = append(b.steps[i], b.step(&st.launches[j]))
		}
	}
	return b, nil
}

func (b *binding) step(l *launch) runtime.Step {
	step := runtime.Step{Label: l.Label, Kernel: l.kernel, Range: l.Range, Size: l.Size, Args: make([]runtime.Arg, len(l.args))}
	for i, a := range l.args {
		if step.Args[i] = (runtime.Arg{Bytes: a.Bytes, Local: a.Size}); a.buffer >= 0 {
			step.Args[i].Memory = b.backing[a.buffer].memory
		} else if a.Slot != 0 {
			step.Args[i].Bytes = b.version.slots[a.Slot-1].arg.Bytes
		}
	}
	if l.unit == nil {
		step.To = runtime.Place{Memory: step.Args[0].Memory, Offset: l.args[0].Offset}
		step.From, step.Pattern = runtime.Place{Memory: step.Args[1].Memory, Offset: l.args[1].Offset}, step.Args[1].Bytes
	}
	return step
}

// become makes the executable run a new version, wholly or not at all. It calls next with the device locked.
func (x *Executable) become(ctx context.Context, next func() (*version, error)) error {
	x.changing.Lock()
	defer x.changing.Unlock()
	var v *version
	var key planKey
	settled := false
	err := x.locked(func() (err error) {
		if v, err = next(); err != nil {
			return err
		}
		if key = v.prepare(); x.plans[key] != nil {
			settled = true
			return x.settle(key, v)
		}
		v.lifetime, err = v.lifetimes()
		return err
	})
	if err != nil || settled {
		return err
	}
	p, err := makePlan(ctx, v, x.settings)
	if err != nil {
		return err
	}
	return x.device.locked(func() error {
		if !x.device.owned[x] {
			x.device.drop(p)
			return closed("the executable")
		}
		x.plans[key], x.recent = p, append(x.recent, key)
		return x.settle(key, v)
	})
}

func (x *Executable) settle(key planKey, v *version) error {
	b, err := x.bind(x.plans[key], v)
	if err != nil {
		return err
	}
	x.bound, x.recent = b, append(slices.DeleteFunc(x.recent, func(k planKey) bool { return k == key }), key)
	for ; len(x.recent) > keptPlans; x.recent = x.recent[1:] {
		x.device.drop(x.plans[x.recent[0]])
		delete(x.plans, x.recent[0])
	}
	for _, a := range x.outgrown {
		a.free()
	}
	x.outgrown = nil
	return nil
}

func (x *Executable) locked(f func() error) error {
	return x.device.locked(func() error {
		if !x.device.owned[x] {
			return closed("the executable")
		}
		return f()
	})
}

func (x *Executable) current() *binding {
	x.device.mu.Lock()
	defer x.device.mu.Unlock()
	return x.bound
}

// Report tells what was done for the executable as it now is.
func (x *Executable) Report() Report {
	r := x.current().plan.report
	r.Internalized = lo.Map(r.Internalized, func(b *ir.Buffer, _ int) *ir.Buffer { return &ir.Buffer{Name: b.Name, Size: b.Size, Internal: true} })
	r.Remarks = slices.Clone(r.Remarks)
	return r
}

// DeviceBytes returns the device memory that a run needs: the allocations that its launches use, with
// those that share memory counted once.
func (x *Executable) DeviceBytes() int64 {
	return lo.SumBy(lo.Uniq(lo.Compact(x.current().backing)), func(a *allocation) int64 { return a.buffer.Size })
}

// IR returns a copy of the graph as it is launched. Slots have the values with which it was planned.
func (x *Executable) IR() *ir.Graph {
	s := snapshot{graph: x.current().plan.graph.Clone()}
	s.detach()
	return s.graph
}

// Source returns the generated OpenCL C, with a comment on each launch.
func (x *Executable) Source() string { return x.current().plan.listing }

// NodeEvent returns an event that stands for the latest run of a node that Finalize was told to [Observe].
// It happens after all the node's predecessors. Commands of other graphs may wait for it.
func (x *Executable) NodeEvent(n *Node) (Event, error) {
	if err := x.graph.has(n); err != nil {
		return Event{}, err
	}
	if x.signals[n.index] == nil {
		return Event{}, n.fault(invalid("it has no event, since Finalize was not told to observe it"))
	}
	return Event{latest: x.signals[n.index]}, nil
}

func (x *Executable) freePools() {
	for _, a := range append(lo.Values(x.pools), x.outgrown...) {
		a.free()
	}
}

func (x *Executable) release() {
	for _, p := range x.plans {
		x.device.drop(p)
	}
	x.freePools()
}

// Close waits for the executable's runs, and releases it.
func (x *Executable) Close() error {
	x.device.mu.Lock()
	last := x.lastRun
	err := mayWait(last)
	if err == nil {
		x.device.drop(x) // pending runs keep what they need
	}
	x.device.mu.Unlock()
	if err != nil {
		return err
	}
	return last.finish(context.Background())
}
