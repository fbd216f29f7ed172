package fusec

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A Ptr points to an element of an allocation in device memory. The zero Ptr is null.
type Ptr[T any] struct{ at pointer }

// A pointer is a Ptr of any type.
type pointer struct {
	allocation *allocation
	offset     int64 // in bytes
}

// anyPointer is what every Ptr implements.
type anyPointer interface {
	untyped() (pointer, reflect.Type)
}

func (p Ptr[T]) untyped() (pointer, reflect.Type) { return p.at, reflect.TypeFor[T]() }

type allocation struct {
	device *Device
	buffer *ir.Buffer
	// mappable is set for shared and host memory, byNode for memory that a node allocates.
	mappable, byNode bool
	// aside is set for a copy that fusec itself makes, and needs only during a run.
	aside bool
	// first is the first contents of a program-scope variable.
	first []byte
	// The rest is guarded by the device's lock.
	memory *runtime.Memory // nil until something needs it
	staged staging         // what has been written while there was no memory
	spent  bool            // a run has left the contents of internal memory undefined
	freed  bool
	// made is the latest run of the node that allocates the memory.
	made *completion
}

// An AllocOption says something about an allocation.
type AllocOption func(*allocation)

// Named gives an allocation the name by which messages and generated code call it.
func Named(name string) AllocOption { return func(a *allocation) { a.buffer.Name = name } }

// Shared asks for memory that the host can [Ptr.Map] with no copy. It is shared virtual memory where the
// device has that, and then has an [Ptr.Address].
func Shared() AllocOption { return func(a *allocation) { a.mappable = true } }

// Host asks for memory for the host's use above all. OpenCL leaves its place to the driver, so it is as [Shared].
func Host() AllocOption { return Shared() }

// Internal promises that nobody needs the contents after a run of a graph. Device memory is then taken
// only if some launch still needs it once fused.
func Internal() AllocOption { return func(a *allocation) { a.buffer.Internal = true } }

// NoInit promises, of internal memory, that no run needs the contents from before it.
func NoInit() AllocOption { return func(a *allocation) { a.buffer.NoInit = true } }

// ItemScope promises that, among kernels launched over the same range, each byte is used by one work-item only.
// It counts only for accesses that cannot be analysed; a promise that the analysis disproves is an error.
func ItemScope() AllocOption { return func(a *allocation) { a.buffer.Scope = ir.ScopeItem } }

// GroupScope is ItemScope for one work-group.
func GroupScope() AllocOption { return func(a *allocation) { a.buffer.Scope = ir.ScopeGroup } }

func sizeOf[T any]() int64 { return int64(reflect.TypeFor[T]().Size()) }

// plain reports whether values of a type are just bytes, with no Go pointers in them.
func plain(t reflect.Type) bool {
	switch k := t.Kind(); k {
	case reflect.Array:
		return plain(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !plain(field.Type) {
				return false
			}
		}
		return true
	default:
		return k >= reflect.Bool && k <= reflect.Complex128
	}
}

// Alloc allocates count elements, all zero. T is a number, or an array or struct of them, laid out as the
// kernels expect: [4]float32 for float4 and for float3, and uint16 for half.
func Alloc[T any](d *Device, count int, opts ...AllocOption) (Ptr[T], error) {
	a, err := describe[T](d, count, opts)
	if err == nil && !a.buffer.Internal {
		err = d.locked(a.reserve)
	}
	if err != nil {
		return Ptr[T]{}, err
	}
	return Ptr[T]{pointer{allocation: a}}, nil
}

// describe returns an allocation that has no memory yet.
func describe[T any](d *Device, count int, opts []AllocOption) (*allocation, error) {
	size, a := sizeOf[T](), &allocation{device: d, buffer: &ir.Buffer{}}
	for _, opt := range opts {
		opt(a)
	}
	switch {
	case size == 0 || !plain(reflect.TypeFor[T]()):
		return nil, invalid("device memory cannot hold a %s", reflect.TypeFor[T]())
	case count < 0 || int64(count) > math.MaxInt64>>8/size:
		return nil, invalid("the count %d is negative, or more than any memory holds", count)
	}
	a.buffer.Size = int64(count) * size
	return a, d.locked(func() error {
		if d.serial++; a.buffer.Name == "" {
			a.buffer.Name = fmt.Sprint("buffer", d.serial)
		}
		return nil
	})
}

// reserve is materialize, except that a described device only checks the size.
func (a *allocation) reserve() error {
	if err := a.materialize(); !errors.Is(err, errDescribed) {
		return err
	}
	return nil
}

// materialize gives the allocation its device memory, if it has none. The device is locked.
func (a *allocation) materialize() error {
	d, size := a.device, a.buffer.Size
	if a.memory != nil {
		return nil
	}
	if info := d.Info(); size > info.MaxAllocBytes || size > info.MemoryBytes-d.allocated {
		return invalid("%s needs %d bytes; the device has %d left, and can allocate %d at once",
			a.buffer.Name, size, info.MemoryBytes-d.allocated, info.MaxAllocBytes)
	}
	if d.described {
		return errDescribed
	}
	allocate := d.context.Alloc
	if a.mappable {
		allocate = d.context.AllocMappable
	}
	memory, err := allocate(size)
	if err != nil {
		return fmt.Errorf("allocating %s: %w", a.buffer.Name, err)
	}
	if err := a.staged.upload(d.service, memory, size); err != nil {
		memory.Release()
		return fmt.Errorf("allocating %s: %w", a.buffer.Name, err)
	}
	a.own(memory)
	return nil
}

func (a *allocation) own(memory *runtime.Memory) {
	a.memory, a.staged, a.device.owned[a] = memory, nil, true
	a.device.allocated += a.buffer.Size
}

func (a *allocation) release() {
	d := a.device
	if a.memory.Address != 0 {
		for q := range d.queues {
			_ = q.queue.Finish() // the driver does not keep such memory for its commands; their waits report failures
		}
		d.exposed = lo.Without(d.exposed, a)
	}
	delete(d.adopted, a.memory.Handle())
	a.memory.Release()
	a.memory, d.allocated = nil, d.allocated-a.buffer.Size
}

// free makes the allocation unusable. The device is locked.
func (a *allocation) free() {
	a.freed, a.staged = true, nil
	a.device.drop(a)
}

// usable fails if the allocation has been freed. The device is locked.
func (a *allocation) usable() error {
	if a.freed {
		return fmt.Errorf("%s has been freed: %w", a.buffer.Name, ErrClosed)
	}
	return nil
}

// Add returns a pointer that many elements on. It may be outside the allocation, as long as it is not used.
func (p Ptr[T]) Add(elements int) Ptr[T] {
	const far = math.MaxInt64 >> 2
	p.at.offset = min(max(p.at.offset+min(max(int64(elements), -far/sizeOf[T]()), far/sizeOf[T]())*sizeOf[T](), -far), far)
	return p
}

// Len returns the number of elements from p to the end of its allocation.
func (p Ptr[T]) Len() int {
	if p.at.allocation == nil {
		return 0
	}
	return int(max(p.at.allocation.buffer.Size-p.at.offset, 0) / max(sizeOf[T](), 1))
}

// Cast returns p as a pointer to another type.
func Cast[U, T any](p Ptr[T]) Ptr[U] { return Ptr[U](p) }

// Free frees the allocation that p points into, once what has been submitted is done with it.
func (p Ptr[T]) Free() {
	if a := p.at.allocation; a != nil {
		a.device.mu.Lock()
		defer a.device.mu.Unlock()
		a.free()
	}
}

// holds checks that size bytes from p on are in its allocation.
func (p pointer) holds(size int64) error {
	switch a := p.allocation; {
	case a == nil:
		return invalid("the pointer is null")
	case size < 0:
		return invalid("the count is negative")
	case p.offset < 0 || p.offset > a.buffer.Size:
		return invalid("byte %d is outside %s, which has %d", p.offset, a.buffer.Name, a.buffer.Size)
	case size > a.buffer.Size-p.offset:
		return invalid("%d bytes from byte %d on do not fit in %s, which has %d", size, p.offset, a.buffer.Name, a.buffer.Size)
	}
	return nil
}
