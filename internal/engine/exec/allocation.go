package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// An Allocation is a buffer or an image, which has memory of the driver once something needs that.
type Allocation struct {
	Device *Device
	Buffer *ir.Buffer
	// Mappable is set for shared and host memory, ByNode for memory that a node allocates.
	Mappable, ByNode bool
	// Follows, unless it is nil, gives the bytes of memory that exists only during runs. Buffer has those at the first sizes.
	Follows *sizes.Formula
	// First is the first contents of a program-scope variable.
	First []byte
	// The rest is guarded by the device's lock.
	memory *runtime.Memory // nil until something needs it
	staged staging         // what has been written while there was no memory
	spent  bool            // a run has left the contents of internal memory undefined
	freed  bool
	// made is the latest run of the node that allocates the memory.
	made *Completion
}

// Describe returns an allocation that has no memory yet. It names a buffer that has no name.
func (d *Device) Describe(b ir.Buffer) (*Allocation, error) {
	serial, err := d.Serial()
	if b.Name == "" {
		b.Name = fmt.Sprint("buffer", serial)
	}
	return &Allocation{Device: d, Buffer: &b}, err
}

// NewImage returns the allocation of an image that takes some bytes.
func (d *Device) NewImage(format runtime.ImageFormat, size [3]int64, bytes int64) (a *Allocation, _ error) {
	err := d.Locked(func() error {
		d.serial++
		memory, err := d.Context.NewImage(format, size)
		if err == nil {
			a = &Allocation{Device: d, Buffer: &ir.Buffer{Name: fmt.Sprint("image", d.serial), Size: bytes}}
			a.own(memory)
		}
		return err
	})
	return a, err
}

// Adopt makes a cl_mem the allocation's memory, and returns the allocation; or else the one that has it already.
func (a *Allocation) Adopt(handle uintptr) (*Allocation, error) {
	d := a.Device
	err := d.Locked(func() error {
		if known := d.adopted[handle]; known != nil && !known.freed {
			a = known
			return nil
		}
		memory, size, err := d.Context.AdoptMemory(handle)
		if err != nil {
			return fault.Invalid("adopting memory: %w", err)
		}
		a.Buffer.Size, d.adopted[handle] = size, a
		a.own(memory)
		return nil
	})
	return a, err
}

// Handle returns the allocation's cl_mem, borrowed.
func (a *Allocation) Handle() (handle uintptr, _ error) {
	err := a.Device.Locked(func() error {
		if err := errors.Join(a.Usable(), a.Exists(false)); err != nil {
			return err
		}
		if err := a.Materialize(); err != nil {
			return err
		}
		handle = a.memory.Handle()
		a.Device.adopted[handle] = a
		return nil
	})
	return handle, err
}

// Reserve is Materialize, except that a described device only checks the size.
func (a *Allocation) Reserve() error {
	if err := a.Materialize(); !errors.Is(err, ErrDescribed) {
		return err
	}
	return nil
}

// Materialize gives the allocation its device memory, if it has none. The device is locked.
func (a *Allocation) Materialize() error {
	d, size := a.Device, a.Buffer.Size
	if a.memory != nil {
		return nil
	}
	if info := d.Info(); size > info.MaxAllocBytes || size > info.MemoryBytes-d.allocated {
		return fault.Invalid("%s needs %d bytes; the device has %d left, and can allocate %d at once",
			a.Buffer.Name, size, info.MemoryBytes-d.allocated, info.MaxAllocBytes)
	}
	if d.Described {
		return ErrDescribed
	}
	allocate := d.Context.Alloc
	if a.Mappable {
		allocate = d.Context.AllocMappable
	}
	memory, err := allocate(size)
	if err != nil {
		return fmt.Errorf("allocating %s: %w", a.Buffer.Name, err)
	}
	if err := a.staged.upload(d.Service, memory, size); err != nil {
		memory.Release()
		return fmt.Errorf("allocating %s: %w", a.Buffer.Name, err)
	}
	a.own(memory)
	return nil
}

func (a *Allocation) own(memory *runtime.Memory) {
	a.memory, a.staged, a.Device.owned[a] = memory, nil, true
	a.Device.allocated += a.Buffer.Size
}

// Release implements [Resource].
func (a *Allocation) Release() {
	d := a.Device
	if a.memory.Address != 0 {
		for q := range d.queues {
			q.finish() // the driver does not keep such memory for its commands
		}
		d.exposed = lo.Without(d.exposed, a)
	}
	delete(d.adopted, a.memory.Handle())
	a.memory.Release()
	a.memory, d.allocated = nil, d.allocated-a.Buffer.Size
}

// Free makes the allocation unusable. The device is locked.
func (a *Allocation) Free() {
	a.freed, a.staged = true, nil
	a.Device.Drop(a)
}

// Usable fails if the allocation has been freed. The device is locked.
func (a *Allocation) Usable() error {
	if a.freed {
		return fmt.Errorf("%s has been freed: %w", a.Buffer.Name, fault.ErrClosed)
	}
	return nil
}

// Exists fails for memory that a node has not yet allocated, or, for the host, whose run has not ended.
// The device is locked.
func (a *Allocation) Exists(toHost bool) error {
	switch {
	case a.Follows != nil:
		return fault.Invalid("%s follows sizes, so only the device's work in a graph can use it", a.Buffer.Name)
	case !a.ByNode || a.freed:
	case a.made == nil:
		return fault.Invalid("%s does not exist until the node that allocates it has run, nor after one has freed it", a.Buffer.Name)
	case toHost && !a.made.done():
		return fault.Invalid("%s is in use by the run that allocates it; wait for that first", a.Buffer.Name)
	}
	return nil
}

// Spent reports whether a run has left the contents undefined. The device is locked.
func (a *Allocation) Spent() bool { return a.spent }

// Expose returns the address of shared virtual memory. From then on, any kernel may find it.
func (a *Allocation) Expose() (address uint64, _ error) {
	err := a.Device.Locked(func() error {
		if !a.Mappable || a.ByNode || a.Follows != nil || !a.Device.Info().SVM {
			return fault.Invalid("%s has no address: it is not Shared, or a node allocates it, or the device has no shared virtual memory", a.Buffer.Name)
		}
		if err := a.Usable(); err != nil {
			return err
		}
		if err := a.Materialize(); err != nil {
			return err
		}
		if !a.Exposed() {
			a.Device.exposed = append(slices.Clip(a.Device.exposed), a)
		}
		address = uint64(a.memory.Address)
		return nil
	})
	return address, err
}

// Exposed reports whether the allocation's address has been given out. The device is locked.
func (a *Allocation) Exposed() bool { return a.memory != nil && slices.Contains(a.Device.exposed, a) }

// Exposed returns the allocations whose addresses have been given out, and that have not been freed. The device is locked.
func (d *Device) Exposed() []*Allocation {
	return lo.Filter(d.exposed, func(a *Allocation, _ int) bool { return d.owned[a] })
}
