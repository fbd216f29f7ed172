package fusec

import (
	"errors"
	"math"
	"reflect"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/ir"
)

// A Ptr points to an element of an allocation in device memory. The zero Ptr is null.
type Ptr[T any] struct{ at pointer }

// A pointer is a Ptr of any type.
type pointer struct {
	allocation *exec.Allocation
	offset     int64 // in bytes
}

// anyPointer is what every Ptr implements.
type anyPointer interface {
	untyped() (pointer, reflect.Type)
}

func (p Ptr[T]) untyped() (pointer, reflect.Type) { return p.at, reflect.TypeFor[T]() }

// An allocation is what options have said of one.
type allocation struct {
	buffer   ir.Buffer
	mappable bool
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
	if err == nil && !a.Buffer.Internal {
		err = d.exec.Locked(a.Reserve)
	}
	if err != nil {
		return Ptr[T]{}, err
	}
	return Ptr[T]{pointer{allocation: a}}, nil
}

// AllocNode returns memory, and the command that allocates it. The pointer can be used in commands at once,
// if they are ordered after that one. If a [FreeNode] frees it in the same graph, it is internal, has no
// first contents, and may share memory with others. If not, it can be read after a run, and is the caller's to free.
func AllocNode[T any](d *Device, count int, opts ...AllocOption) (Ptr[T], Command) {
	c := newCommand(AllocKind)
	a, err := describe[T](d, count, opts)
	c.op.Err = err
	if err != nil {
		return Ptr[T]{}, c
	}
	a.ByNode, c.op.Allocations = true, []*exec.Allocation{a}
	return Ptr[T]{pointer{allocation: a}}, c
}

// FreeNode returns the command that frees memory of an [AllocNode]. Every use must be ordered before it.
func FreeNode[T any](p Ptr[T]) Command {
	c := newCommand(FreeKind)
	if a := p.at.allocation; a == nil || !a.ByNode {
		c.op.Err = errors.New("only memory that a node allocates can be freed by one")
	} else {
		c.op.Allocations = []*exec.Allocation{a}
	}
	return c
}

// describe returns an allocation that has no memory yet.
func describe[T any](d *Device, count int, opts []AllocOption) (*exec.Allocation, error) {
	size, a := sizeOf[T](), &allocation{}
	for _, opt := range opts {
		opt(a)
	}
	switch {
	case size == 0 || !plain(reflect.TypeFor[T]()):
		return nil, fault.Invalid("device memory cannot hold a %s", reflect.TypeFor[T]())
	case count < 0 || int64(count) > math.MaxInt64>>8/size:
		return nil, fault.Invalid("the count %d is negative, or more than any memory holds", count)
	}
	a.buffer.Size = int64(count) * size
	described, err := d.exec.Describe(a.buffer)
	described.Mappable = a.mappable
	return described, err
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
	return int(max(p.at.allocation.Buffer.Size-p.at.offset, 0) / max(sizeOf[T](), 1))
}

// Cast returns p as a pointer to another type.
func Cast[U, T any](p Ptr[T]) Ptr[U] { return Ptr[U](p) }

// Free frees the allocation that p points into, once what has been submitted is done with it.
func (p Ptr[T]) Free() {
	if a := p.at.allocation; a != nil {
		a.Device.Lock()
		defer a.Device.Unlock()
		a.Free()
	}
}

// holds checks that size bytes from p on are in its allocation.
func (p pointer) holds(size int64) error {
	switch a := p.allocation; {
	case a == nil:
		return fault.Invalid("the pointer is null")
	case size < 0:
		return fault.Invalid("the count is negative")
	case p.offset < 0 || p.offset > a.Buffer.Size:
		return fault.Invalid("byte %d is outside %s, which has %d", p.offset, a.Buffer.Name, a.Buffer.Size)
	case size > a.Buffer.Size-p.offset:
		return fault.Invalid("%d bytes from byte %d on do not fit in %s, which has %d", size, p.offset, a.Buffer.Name, a.Buffer.Size)
	}
	return nil
}
