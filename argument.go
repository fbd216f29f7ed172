package fusec

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// Local is the argument for a local pointer: the bytes that each work-group gets.
type Local int

// Raw is the argument for a scalar, vector, struct or union that is laid out already, with its padding.
type Raw []byte

type loaded struct{ from anyPointer }

// Load returns an argument for a scalar or vector parameter that is read from p when the kernel starts.
func Load[T any](p Ptr[T]) any { return loaded{p} }

// capture checks an argument against its parameter, and copies it.
func (c *Command) capture(p program.Param, value any) (ir.Arg, error) {
	switch v := value.(type) {
	case Local:
		if p.Space != ir.Local {
			return ir.Arg{}, errors.New("local memory is only for a local pointer")
		} else if v <= 0 {
			return ir.Arg{}, errors.New("local memory must have at least one byte")
		}
		return ir.Arg{Kind: ir.LocalArg, Size: int64(v)}, nil
	case *Image:
		if v == nil || !p.IsImage() {
			return ir.Arg{}, errors.New("an image is only for an image parameter")
		}
		return c.pointTo(pointer{allocation: v.allocation}, 0)
	case *Sampler:
		if v == nil || p.Type != "sampler_t" {
			return ir.Arg{}, errors.New("a sampler is only for a sampler parameter")
		}
		c.op.Allocations = append(c.op.Allocations, v.owner)
		return ir.Arg{Bytes: bytesOf([]runtime.Sampler{v.handle})}, nil
	case loaded:
		at, element := v.from.untyped()
		if p.Space != ir.Private || p.Resolved.Name == "" {
			return ir.Arg{}, errors.New("only a scalar or a vector can be loaded")
		} else if at.offset%p.Resolved.Size != 0 {
			return ir.Arg{}, fmt.Errorf("byte %d is not aligned for a %s", at.offset, p.Resolved.Name)
		}
		a, err := c.pointTo(at, p.Resolved.Size)
		a.Kind, a.Size = ir.LoadArg, p.Resolved.Size
		return a, errors.Join(err, sameLanes(element, p.Resolved.Name))
	}
	switch {
	case p.Space == ir.Local:
		return ir.Arg{}, errors.New("it needs a size of local memory")
	case p.IsPointer():
		return c.capturePointer(p, value)
	case p.Space != ir.Private || p.Type == "sampler_t":
		return ir.Arg{}, errors.New("it needs an image or a sampler; fusec cannot pass pipes")
	}
	data, err := encode(p, value)
	return ir.Arg{Bytes: data}, err
}

func (c *Command) capturePointer(p program.Param, value any) (ir.Arg, error) {
	if value == nil {
		return ir.Arg{Kind: ir.NullArg}, nil
	}
	ptr, ok := value.(anyPointer)
	if !ok {
		return ir.Arg{}, errors.New("it needs a pointer to device memory")
	}
	at, element := ptr.untyped()
	if at == (pointer{}) {
		return ir.Arg{Kind: ir.NullArg}, nil
	}
	target := strings.TrimSuffix(p.Type, "*")
	if p.Resolved.Target != nil {
		target = p.Resolved.Target.Name
	}
	if t, ok := number.TypeNamed(target); ok && at.offset%t.Size() != 0 {
		return ir.Arg{}, fmt.Errorf("byte %d of its buffer is not aligned for a %s", at.offset, t)
	}
	a, err := c.pointTo(at, 0)
	return a, errors.Join(err, sameLanes(element, target))
}

// sameLanes catches the likes of a Ptr[float64] for a float pointer. Bytes and structs go with anything.
func sameLanes(element reflect.Type, name string) error {
	lane := element
	for lane.Kind() == reflect.Array {
		lane = lane.Elem()
	}
	t, known := number.TypeNamed(name)
	kind, size := lane.Kind(), int64(lane.Size())
	isFloat := kind == reflect.Float32 || kind == reflect.Float64
	if !known || !isFloat && kind > reflect.Uintptr || size == 1 || t.LaneSize() == 1 ||
		size == t.LaneSize() && (isFloat == t.IsFloat() || t.Scalar == "half") {
		return nil
	}
	return fmt.Errorf("the memory holds %s, not %s; use fusec.Cast if that is meant", element, name)
}

// pointTo returns the argument for a pointer that has size bytes behind it.
func (c *Command) pointTo(p pointer, size int64) (ir.Arg, error) {
	if err := p.holds(size); err != nil {
		return ir.Arg{}, err
	}
	c.op.Allocations = append(c.op.Allocations, p.allocation)
	return ir.Arg{Kind: ir.PointerArg, Buffer: p.allocation.Buffer, Offset: p.offset}, nil
}

// encode lays a Go value out as the parameter's type: number by number, so Go's own padding does not matter.
func encode(p program.Param, value any) ([]byte, error) {
	t, v := p.Resolved, reflect.ValueOf(value)
	if raw, ok := value.(Raw); ok && int64(len(raw)) != t.Size {
		return nil, fmt.Errorf("it needs %d bytes, and has %d", t.Size, len(raw))
	} else if ok {
		return slices.Clone(raw), nil
	}
	if t.Fields == nil {
		// Only its size is known, so the value must already be laid out.
		if value == nil || !plain(v.Type()) || int64(v.Type().Size()) != t.Size {
			return nil, fmt.Errorf("the layout of %s is not known without clang, so it needs a Go value of exactly its %d bytes", p.Type, t.Size)
		}
		own := reflect.New(v.Type())
		own.Elem().Set(v)
		return unsafe.Slice((*byte)(own.UnsafePointer()), t.Size), nil
	}
	numbers, err := flatten(nil, v)
	if err != nil {
		return nil, err
	}
	if t.Name != "" && len(t.Fields) == 3 && len(numbers) == 4 {
		numbers = numbers[:3] // as a vector of three is kept in memory
	}
	if len(numbers) != len(t.Fields) {
		return nil, fmt.Errorf("it needs %d numbers, and has %d", len(t.Fields), len(numbers))
	}
	data := make([]byte, t.Size)
	put := lo.Ternary(p.Signless, putSignless, number.Number.Put)
	for i, f := range t.Fields {
		if err := put(numbers[i], data[f.Offset:], f.Scalar); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// putSignless takes an integer that fits a scalar with a sign or without.
func putSignless(n number.Number, data []byte, scalar string) error {
	err := n.Put(data, scalar)
	if err != nil && ir.TypeNamed(scalar).IsInt() && n.Put(data, "u"+scalar) == nil {
		return nil
	}
	return err
}

// flatten appends the numbers in v, leaving out the fields of a struct that are named _.
func flatten(list []number.Number, v reflect.Value) (_ []number.Number, err error) {
	switch kind := v.Kind(); {
	case !v.IsValid():
		return nil, errors.New("it needs a number, and is null")
	case v.Type().Implements(reflect.TypeFor[anyPointer]()):
		return nil, errors.New("it needs a number, and is a pointer")
	case v.CanInt():
		return append(list, number.Int(v.Int())), nil
	case v.CanUint():
		return append(list, number.Number{Int: new(big.Int).SetUint64(v.Uint())}), nil
	case v.CanFloat():
		return append(list, number.Number{Float: v.Float()}), nil
	case kind == reflect.Bool && v.Bool():
		return append(list, number.Int(1)), nil
	case kind == reflect.Bool:
		return append(list, number.Int(0)), nil
	case kind == reflect.Interface:
		return flatten(list, v.Elem())
	case kind == reflect.Array || kind == reflect.Slice:
		for i := 0; err == nil && i < v.Len(); i++ {
			list, err = flatten(list, v.Index(i))
		}
		return list, err
	case kind == reflect.Struct:
		for i := 0; err == nil && i < v.NumField(); i++ {
			if v.Type().Field(i).Name != "_" {
				list, err = flatten(list, v.Field(i))
			}
		}
		return list, err
	}
	return nil, fmt.Errorf("it needs a number, and is a %s", v.Type())
}
