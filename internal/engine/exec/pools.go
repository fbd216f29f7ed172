package exec

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// Pools is the memory for the pools of some plans, no two of which run at once. The zero value has none yet.
// The device's lock guards it.
type Pools struct {
	current  map[poolKey]*Allocation
	outgrown []*Allocation // which only an earlier binding may still use
}

type poolKey struct {
	index    int
	mappable bool
}

// get returns the pool with an index, grown if a plan needs that. If the plan may need more at other sizes, up to most bytes, it
// grows by more than it must, so that sizes which creep up do not each allocate.
func (p *Pools) get(d *Device, index int, need plan.Pool, most int64) (*Allocation, error) {
	key := poolKey{index, need.Mappable}
	old := p.current[key]
	if old != nil && old.Buffer.Size >= need.Bytes {
		return old, nil
	}
	a := &Allocation{Device: d, Mappable: need.Mappable, Buffer: &ir.Buffer{Name: fmt.Sprint("pool", index), Size: need.Bytes}}
	if old != nil {
		a.Buffer.Size = max(need.Bytes, min(old.Buffer.Size*3/2, most, d.Info().MaxAllocBytes, (d.Info().MemoryBytes-d.allocated)/2))
	}
	if err := claim(a); err != nil {
		return nil, &PoolError{err}
	}
	if old != nil {
		p.outgrown = append(p.outgrown, old)
	}
	p.current = lo.Assign(p.current, map[poolKey]*Allocation{key: a})
	return a, nil
}

// claim reserves memory and writes to it, since a driver may put off finding the room until then.
func claim(a *Allocation) error {
	if err := a.Reserve(); err != nil || a.memory == nil {
		return err
	}
	err := a.Device.Service.Write(runtime.Place{Memory: a.memory}, []byte{0})
	if err != nil {
		a.Free()
	}
	return err
}

// A PoolError is a failure to get the memory for a pool.
type PoolError struct{ error }

func (e *PoolError) Unwrap() error { return e.error }

// Trim frees what the latest binding has outgrown. No earlier one may be run again.
func (p *Pools) Trim() {
	for _, a := range p.outgrown {
		a.Free()
	}
	p.outgrown = nil
}

// Free frees all the memory, once what has been submitted is done with it.
func (p *Pools) Free() {
	p.outgrown, p.current = append(p.outgrown, lo.Values(p.current)...), nil
	p.Trim()
}
