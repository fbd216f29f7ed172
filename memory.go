package fusec

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"unsafe"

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
	// The rest is guarded by the device's lock.
	memory *runtime.Memory // nil until something needs it
	staged []byte          // what has been written while there was no memory
	spent  bool            // a run has left the contents of internal memory undefined
}

// An AllocOption says something about an allocation.
type AllocOption func(*ir.Buffer)

// Named gives an allocation the name by which messages and generated code call it.
func Named(name string) AllocOption { return func(b *ir.Buffer) { b.Name = name } }

// Internal promises that nobody needs the contents after a run of a graph. Device memory is then taken
// only if some launch still needs it once fused.
func Internal() AllocOption { return func(b *ir.Buffer) { b.Internal = true } }

// NoInit promises, of internal memory, that no run needs the contents from before it.
func NoInit() AllocOption { return func(b *ir.Buffer) { b.NoInit = true } }

// ItemScope promises that, among kernels launched over the same range, each byte is used by one work-item only.
// It counts only for accesses that cannot be analysed; a promise that the analysis disproves is an error.
func ItemScope() AllocOption { return func(b *ir.Buffer) { b.Scope = ir.ScopeItem } }

// GroupScope is ItemScope for one work-group.
func GroupScope() AllocOption { return func(b *ir.Buffer) { b.Scope = ir.ScopeGroup } }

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
	size, limit := sizeOf[T](), d.Info().MaxAllocBytes
	a := &allocation{device: d, buffer: &ir.Buffer{}}
	for _, opt := range opts {
		opt(a.buffer)
	}
	switch {
	case size == 0 || !plain(reflect.TypeFor[T]()):
		return Ptr[T]{}, invalid("device memory cannot hold a %s", reflect.TypeFor[T]())
	case count < 0:
		return Ptr[T]{}, invalid("the count %d is negative", count)
	case int64(count) > math.MaxInt64>>8/size || !a.buffer.Internal && int64(count)*size > limit:
		return Ptr[T]{}, invalid("%d elements of %d bytes are more than the %d bytes that the device can allocate at once", count, size, limit)
	}
	a.buffer.Size = int64(count) * size
	err := d.locked(func() error {
		if d.serial++; a.buffer.Name == "" {
			a.buffer.Name = fmt.Sprint("buffer", d.serial)
		}
		if !a.buffer.Internal {
			if err := a.materialize(); err != nil {
				return err
			}
		}
		d.owned[a] = true
		return nil
	})
	if err != nil {
		return Ptr[T]{}, err
	}
	return Ptr[T]{pointer{allocation: a}}, nil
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
	memory, err := d.context.Alloc(size)
	if err != nil {
		return fmt.Errorf("allocating %s: %w", a.buffer.Name, err)
	}
	if start := (runtime.Place{Memory: memory}); a.staged != nil {
		err = d.service.Write(start, a.staged)
	} else if size > 0 {
		if _, err = d.service.Run([]runtime.Step{{Label: "clearing", To: start, Size: size, Pattern: make([]byte, min(size&-size, 16))}}); err == nil {
			err = d.service.Finish()
		}
	}
	if err != nil {
		memory.Release()
		return fmt.Errorf("allocating %s: %w", a.buffer.Name, err)
	}
	a.memory, a.staged, d.allocated = memory, nil, d.allocated+size
	return nil
}

func (a *allocation) release() {
	if a.memory != nil {
		a.memory.Release()
		a.device.allocated -= a.buffer.Size
	}
	a.memory, a.staged = nil, nil
}

// usable fails if the allocation has been freed. The device is locked.
func (a *allocation) usable() error {
	if !a.device.owned[a] {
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
		a.device.drop(a)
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

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), int64(len(data))*sizeOf[T]())
}

// access waits for the device, and calls f with it locked.
func (p Ptr[T]) access(ctx context.Context, count int, f func(a *allocation) error) error {
	if !plain(reflect.TypeFor[T]()) {
		return invalid("device memory cannot hold a %s", reflect.TypeFor[T]())
	}
	if err := p.at.holds(int64(count) * sizeOf[T]()); err != nil {
		return err
	}
	a := p.at.allocation
	if err := a.device.Wait(ctx); err != nil {
		return err
	}
	return a.device.locked(func() error {
		if err := a.usable(); err != nil {
			return err
		}
		return f(a)
	})
}

// Write copies data to the device, after all that has been submitted to it.
func (p Ptr[T]) Write(ctx context.Context, data []T) error {
	return p.access(ctx, len(data), func(a *allocation) error {
		from := bytesOf(data)
		if a.spent = a.spent && int64(len(from)) < a.buffer.Size; a.memory != nil {
			return a.device.service.Write(runtime.Place{Memory: a.memory, Offset: p.at.offset}, from)
		}
		if a.staged == nil {
			a.staged = make([]byte, a.buffer.Size)
		}
		copy(a.staged[p.at.offset:], from)
		return nil
	})
}

// Read fills data from the device, after all that has been submitted to it.
// Reading internal memory after a run of a graph that uses it is an error.
func (p Ptr[T]) Read(ctx context.Context, data []T) error {
	return p.access(ctx, len(data), func(a *allocation) error {
		switch to := bytesOf(data); {
		case a.spent:
			return invalid("%s is internal, so its contents are not defined after a run", a.buffer.Name)
		case a.memory != nil:
			return a.device.service.Read(to, runtime.Place{Memory: a.memory, Offset: p.at.offset})
		case a.staged != nil:
			copy(to, a.staged[p.at.offset:])
		default:
			clear(to)
		}
		return nil
	})
}
