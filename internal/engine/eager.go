package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// Eager runs commands that are in no graph, each as a plan by itself, with no passes.
type Eager struct {
	Device *exec.Device
	Queue  *exec.Queue
	// harmless holds commands that do not use their null pointers. The device's lock guards it.
	harmless map[record.Key]bool
}

// keptHarmless bounds the commands with null pointers that a queue remembers having checked.
const keptHarmless = 1024

// Run starts a command, given the version that [record.Eager] made of it.
func (q *Eager) Run(c record.Command, v *record.Version) (e exec.Event, err error) {
	if err := q.checkNulls(v); err != nil {
		return e, err
	}
	p, err := plan.Eager(v.Input())
	if err != nil {
		return e, err
	}
	loaded, err := q.Device.Load(context.Background(), p)
	if err != nil {
		return e, err
	}
	err = q.Device.Locked(func() error {
		e, err = q.Queue.RunEager(loaded, arguments(v, nil), c.Kind == record.BarrierKind || c.Kind == record.FenceKind)
		if err == nil && c.Kind == record.FreeKind {
			c.Allocations[0].Free()
		}
		return err
	})
	return e, err
}

// checkNulls fails if a command that runs at once certainly uses a null pointer, which on a CPU would end the process.
// Only such a command pays for the analysis, and only the first time.
func (q *Eager) checkNulls(v *record.Version) error {
	isNull := func(a ir.Arg) bool { return a.Kind == ir.NullArg }
	if !slices.ContainsFunc(v.Items, func(it record.Item) bool { return slices.ContainsFunc(it.Node.Args, isNull) }) {
		return nil
	}
	d := q.Device
	d.Lock()
	key := v.Prepare()
	known := q.harmless[key]
	d.Unlock()
	if known {
		return nil
	}
	// The passes' other findings are for graphs.
	_, err := passes.Run(context.Background(), v.Input().Graph(), passes.Options{Target: d.Info().Target, Mode: passes.Never})
	if found, ok := errors.AsType[*ir.GraphError](err); ok && found.Code == "null-pointer" {
		found.Commands = nil
		return fault.AsInvalid(found)
	}
	d.Lock()
	defer d.Unlock()
	if q.harmless == nil || len(q.harmless) == keptHarmless {
		q.harmless = map[record.Key]bool{}
	}
	q.harmless[key] = true
	return nil
}
