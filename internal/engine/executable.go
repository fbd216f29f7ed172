// Package engine takes recorded commands to the device. It joins the packages under it, each of which imports only
// those before it:
//
//	fault     the errors that all of them report
//	plan      a graph and a description of a device to a Plan, with no driver
//	exec      a Plan bound to memory and values, and run
//	program   source to kernels and their signatures
//	record    commands, and their versions under updates, to what planning takes
package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/passes"
)

// Settings say how the versions of an executable are planned.
type Settings struct {
	plan.Options
	Tune, Background bool
	// Observed has the IDs of the nodes that have signals.
	Observed []int
}

// An Executable runs one version of a graph at a time, and keeps the plans of those that it has lately run.
type Executable struct {
	device   *exec.Device
	settings Settings
	signals  map[int]*atomic.Pointer[exec.Event] // by node
	// changing is held for the whole of an update, which may build.
	changing sync.Mutex
	// The rest is guarded by the device's lock.
	state   State
	key     record.Key
	plans   map[record.Key]*built
	recent  []record.Key // least recently used first
	seen    history
	pools   exec.Pools
	lastRun *exec.Completion
	// While there is a worker, stop cancels it, hurry has it start at once, and working is closed when it ends.
	working     chan struct{}
	stop, hurry func()
}

// keptPlans is how many plans an executable keeps, so that going back to an earlier value is quick.
const keptPlans = 16

// built is a plan that the driver has taken.
type built struct {
	*plan.Result
	loaded *exec.Loaded
	// A stand-in awaits the plan of this job, or has the failure of that.
	awaits  *job
	failure error
}

// A State is what an executable does at one time.
type State struct {
	*plan.Result
	Version *record.Version
	Binding *exec.Binding
}

// NewExecutable returns an executable that the device owns. It cannot run until it has [Executable.Become] a version.
func NewExecutable(d *exec.Device, set Settings) (*Executable, error) {
	x := &Executable{device: d, settings: set, signals: map[int]*atomic.Pointer[exec.Event]{}, plans: map[record.Key]*built{}}
	for _, id := range set.Observed {
		x.signals[id] = new(atomic.Pointer[exec.Event])
	}
	return x, d.Adopt(x)
}

// Become makes the executable run a new version, wholly or not at all. It calls next with the device locked.
func (x *Executable) Become(ctx context.Context, next func(current *record.Version) (*record.Version, error)) error {
	x.changing.Lock()
	defer x.changing.Unlock()
	var v *record.Version
	var key record.Key
	var seen history
	settled := false
	err := x.locked(func() (err error) {
		v, err = next(x.state.Version)
		if err != nil {
			return err
		}
		key, settled = x.find(v.Prepare(), v)
		if settled {
			return x.settle(key, v)
		}
		seen = x.seen.with(v)
		return v.CheckLifetimes()
	})
	if err != nil || settled {
		return err
	}
	planner, err := plan.New(ctx, v.Input(), x.settings.Options)
	if err != nil {
		return err
	}
	j := job{planner, v, seen}
	if x.settings.Background && x.settings.Passes.Mode != passes.Never && x.standIn(ctx, j, key) == nil {
		return nil
	}
	return x.planAndTake(ctx, j, func(p *built) error { return x.adopt(key, v, p) })
}

// planAndTake makes a plan for take to bind; and if there is no room for its scratch memory, one that needs none.
func (x *Executable) planAndTake(ctx context.Context, j job, take func(*built) error) error {
	p, err := x.makePlan(ctx, j)
	if err != nil {
		return err
	}
	err = take(p)
	noRoom, ok := errors.AsType[*exec.PoolError](err)
	if !ok || !p.Plan.HasScratch() {
		return err
	}
	j.planner = j.planner.With(func(o *passes.Options) { o.ScratchLimit = new(int64) })
	p, err = x.makePlan(ctx, j)
	if err != nil {
		return err
	}
	p.Replace(remark.ScratchLimit, remark.NoScratch.With(fault.Gist(noRoom)))
	return take(p)
}

// adopt keeps a new plan, and binds a version to it. If that fails, it drops the plan.
func (x *Executable) adopt(key record.Key, v *record.Version, p *built) error {
	return x.device.Locked(func() error {
		err := fault.Closed("the executable")
		if x.device.Owns(x) && x.plans[key] != nil { // the worker has made one meanwhile
			x.device.Drop(p.loaded)
			return x.settle(key, v)
		}
		if x.device.Owns(x) {
			x.plans[key] = p
			err = x.settle(key, v)
		}
		if err != nil {
			x.device.Drop(p.loaded)
			delete(x.plans, key)
		}
		return err
	})
}

func (x *Executable) makePlan(ctx context.Context, j job) (*built, error) {
	if x.settings.Passes.Mode != passes.Never && (x.settings.Tune || !j.seen.changed() && tunedBefore(j.planner)) {
		return x.tuned(ctx, j.planner, j.version)
	}
	p, no, err := x.forRange(ctx, j)
	if p != nil || err != nil {
		return p, err
	}
	p, err = x.build(ctx, j.planner)
	if no != nil && err == nil {
		p.Plan.Report.Remarks = append(p.Plan.Report.Remarks, no.About())
	}
	return p, err
}

// build returns a plan whose code the driver takes.
func (x *Executable) build(ctx context.Context, planner *plan.Planner) (_ *built, err error) {
	b := &built{}
	b.Result, err = planner.Plan(ctx, func(p *plan.Plan) (err error) {
		b.loaded, err = x.device.Load(ctx, p)
		return err
	})
	return b, err
}

// settle binds a version to the plan that is kept for its key.
func (x *Executable) settle(key record.Key, v *record.Version) error {
	p := x.plans[key]
	b, err := p.loaded.Bind(arguments(v, x.signals), &x.pools)
	if err != nil {
		return err
	}
	x.state, x.key, x.seen = State{p.Result, v, b}, key, x.seen.with(v)
	if p.awaits != nil {
		x.work()
	}
	x.recent = append(slices.DeleteFunc(x.recent, func(k record.Key) bool { return k == key }), key)
	for ; len(x.recent) > keptPlans; x.recent = x.recent[1:] {
		x.device.Drop(x.plans[x.recent[0]].loaded)
		delete(x.plans, x.recent[0])
	}
	x.pools.Trim()
	return nil
}

func (x *Executable) locked(f func() error) error {
	return x.device.Locked(func() error {
		if !x.device.Owns(x) {
			return fault.Closed("the executable")
		}
		return f()
	})
}

// State returns what the executable now does.
func (x *Executable) State() State {
	x.device.Lock()
	defer x.device.Unlock()
	return x.state
}

// Signal returns the event that stands for the latest run of a node, if that is observed.
func (x *Executable) Signal(node int) (_ exec.Event, observed bool) {
	return exec.Latest(x.signals[node]), x.signals[node] != nil
}

// Run starts a run after some events, and after the executable's earlier runs. The device is locked.
func (x *Executable) Run(ctx context.Context, q *exec.Queue, after []exec.Event) (exec.Event, error) {
	e, err := q.Run(ctx, x.state.Binding, after, x.lastRun)
	if e.End() != nil {
		x.lastRun = e.End()
	}
	return e, err
}

// Release implements [exec.Resource].
func (x *Executable) Release() {
	if x.working != nil {
		x.stop()
	}
	for _, p := range x.plans {
		x.device.Drop(p.loaded)
	}
	x.pools.Free()
}

// Close waits for the executable's runs, and releases it.
func (x *Executable) Close() error {
	x.device.Lock()
	last := x.lastRun
	err := exec.MayWait(last)
	if err == nil {
		x.device.Drop(x) // pending runs keep what they need
	}
	x.device.Unlock()
	if err != nil {
		return err
	}
	return last.Finish(context.Background())
}
