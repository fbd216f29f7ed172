package fusec

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// span returns the bytes of count elements, or a size that nothing holds if that overflows.
func span[T any](count int) int64 {
	return min(max(int64(count), -1), 1<<62/max(sizeOf[T](), 1)) * sizeOf[T]()
}

// Copy returns the command that copies count elements. The two ranges must not overlap.
func Copy[T any](to, from Ptr[T], count int) Command {
	c := newCommand(CopyKind)
	c.op.Node.Size, c.op.Node.Element = span[T](count), sizeOf[T]()
	target, err := c.pointTo(to.at, c.op.Node.Size)
	source, other := c.pointTo(from.at, c.op.Node.Size)
	c.op.Node.Args, c.op.Err = []ir.Arg{target, source}, errors.Join(err, other)
	if gap := to.at.offset - from.at.offset; c.op.Err == nil && target.Buffer == source.Buffer && max(gap, -gap) < c.op.Node.Size {
		c.op.Err = errors.New("its source and destination overlap")
	}
	return c
}

// Fill returns the command that sets count elements to a value.
func Fill[T any](to Ptr[T], value T, count int) Command {
	c := newCommand(FillKind)
	c.op.Node.Size = span[T](count)
	target, err := c.pointTo(to.at, c.op.Node.Size)
	c.op.Node.Args, c.op.Err = []ir.Arg{target, {Bytes: bytesOf([]T{value})}}, err
	if sizeOf[T]() == 0 || !plain(reflect.TypeFor[T]()) {
		c.op.Err = fmt.Errorf("device memory cannot hold a %s", reflect.TypeFor[T]())
	}
	return c
}

// A Box is a block of elements in memory: rows of elements, and planes of rows.
type Box[T any] struct {
	// Start is its first element.
	Start Ptr[T]
	// Row and Plane are the distances, in elements, between its rows and between its planes.
	Row, Plane int
}

// CopyBox returns the command that copies a block of a width, height and depth. The two must not overlap.
func CopyBox[T any](to, from Box[T], width, height, depth int) Command {
	c := newCommand(CopyKind)
	b, k, size := ssa.New(), &ir.Kernel{Name: "copy"}, sizeOf[T]()
	c.op.Node = ir.Node{Kernel: k, Range: ir.Range{Dims: 3, Global: [3]int64{int64(width), int64(height), int64(depth)}}}
	c.op.Err = c.op.Node.Range.Verify()
	if c.op.Err != nil || size == 0 {
		return c
	}
	var starts []*ir.Value
	for _, box := range []Box[T]{to, from} {
		reach := 0.0 // in elements
		if c.op.Node.Range.Items() > 0 {
			reach = float64(width) + float64(height-1)*float64(box.Row) + float64(depth-1)*float64(box.Plane)
		}
		if height > 1 && box.Row < width || depth > 1 && box.Plane < (height-1)*box.Row+width {
			c.op.Err = errors.New("its rows, or its planes, overlap")
			return c
		}
		a, err := c.pointTo(box.Start.at, span[T](int(min(reach, 1<<60))))
		k.Params = append(k.Params, ir.Param{Name: "box", Mem: &ir.Memory{Name: "box", Space: ir.Global, Align: 1}})
		c.op.Node.Args, c.op.Err = append(c.op.Node.Args, a), errors.Join(c.op.Err, err)
		at := b.Index(0)
		for d, step := range []int{1, box.Row, box.Plane} {
			at = b.Binary(ir.OpAdd, at, b.With(ir.OpMul, b.ID(ir.OpGlobalID, d), int64(step)*size))
		}
		starts = append(starts, at)
	}
	aligned := size | to.Start.at.offset | from.Start.at.offset | 8
	word := ir.Int(aligned & -aligned)
	for at := int64(0); at < size; at += word.Size() {
		b.Store(k.Params[0].Mem, b.With(ir.OpAdd, starts[0], at), b.Load(word, k.Params[1].Mem, b.With(ir.OpAdd, starts[1], at), nil), nil)
	}
	k.Body = b.Finish()
	return c
}
