package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks that each value is defined before it is used, and is well typed.
func (k *Kernel) Verify() error {
	if k.Opaque != "" && (len(k.Body) > 0 || k.Program == 0) {
		return fmt.Errorf("kernel %s: an opaque kernel has a program and no body", k.Name)
	}
	c := &checker{kernel: k, visible: map[*Value]bool{}, owner: map[*Value]*Value{}, params: map[*Memory]bool{}}
	for _, p := range k.Params {
		if p.Mem == nil && (!p.Type.valid() || p.Type <= Bool) || p.Mem != nil && c.params[p.Mem] {
			return fmt.Errorf("kernel %s: parameter %s needs a type, or memory of its own", k.Name, p.Name)
		}
		c.params[p.Mem] = true
	}
	if err := c.body(k.Body, nil); err != nil {
		return fmt.Errorf("kernel %s: %w", k.Name, err)
	}
	return nil
}

type checker struct {
	kernel  *Kernel
	params  map[*Memory]bool
	visible map[*Value]bool
	owner   map[*Value]*Value // the loop whose body holds a value; nil at the top
}

func (c *checker) body(body []*Value, loop *Value) error {
	for _, v := range body {
		if _, seen := c.owner[v]; seen || v == nil {
			return errors.New("a value is nil or listed twice")
		}
		index := len(c.owner)
		c.owner[v] = loop
		err := c.operands(v, loop)
		if err == nil && !c.typed(v) {
			err = errors.New("its types or attributes do not suit it")
		}
		if err != nil {
			return fmt.Errorf("v%d (%s): %w", index, v.Op, err)
		}
		if v.Op == OpLoop {
			if err := c.body(v.Body, v); err != nil {
				return err
			}
		}
		c.visible[v] = true
	}
	if loop == nil {
		return nil
	}
	late := func(v *Value) bool { return v.Op == OpPhi && !c.visible[v.Args[1]] }
	if !c.visible[loop.Args[0]] || slices.ContainsFunc(body, late) {
		return errors.New("a loop's condition, or a phi's next value, is not defined at the end of its body")
	}
	for _, v := range body {
		delete(c.visible, v)
	}
	return nil
}

func (c *checker) operands(v, loop *Value) error {
	if !v.Op.valid() || !v.Type.valid() || slices.Contains(v.Args, nil) {
		return errors.New("its operation, type or an operand is not valid")
	}
	if want := ops[v.Op].args; want != variadic && len(v.Args) != want {
		return fmt.Errorf("it has %d operands, not %d", len(v.Args), want)
	}
	if v.Guard != nil && (!v.Op.Guarded() || !c.visible[v.Guard] || v.Guard.Type != Bool) {
		return errors.New("its guard is not allowed, not defined, or not a bool")
	}
	if v.Op != OpLoop && len(v.Body) > 0 || v.Sight != "" && len(v.Sight) != len(v.Args) {
		return errors.New("it has a body or a sight that does not suit it")
	}
	used := v.Args
	switch v.Op {
	case OpLoop:
		used = nil
	case OpPhi:
		used = v.Args[:1]
		if loop == nil || c.owner[v.Args[0]] == loop {
			return errors.New("it is outside a loop, or its first value is inside")
		}
	case OpResult:
		used = v.Args[:1]
		if v.Args[0].Op != OpLoop || c.owner[v.Args[1]] != v.Args[0] {
			return errors.New("it does not name a loop and a value of its body")
		}
	}
	for i, a := range used {
		if !c.visible[a] {
			return fmt.Errorf("operand %d is not defined here", i)
		}
	}
	return nil
}

func (c *checker) typed(v *Value) bool {
	t := v.Type
	var a Type
	if len(v.Args) > 0 {
		a = v.Args[0].Type
	}
	same := !slices.ContainsFunc(v.Args, func(x *Value) bool { return x.Type != a })
	if v.Mem != nil && (v.Op != OpAddr && !v.Op.IsAccess() || !c.memory(v.Mem)) {
		return false
	}
	switch ops[v.Op].shape {
	case shapeID:
		return t == I64 && v.Int >= 0 && v.Int < 3
	case shapeInt:
		return same && t == a && t.IsInt()
	case shapeBits:
		return same && t == a && (t.IsInt() || t == Bool)
	case shapeIntCompare:
		return same && t == Bool && a.IsInt()
	case shapeFloat:
		return same && t == a && t.IsFloat()
	case shapeFloatCompare:
		return same && t == Bool && a.IsFloat()
	}
	switch v.Op {
	case OpConst:
		shift := 64 - t.Bits()
		return t == Bool && v.Int>>1 == 0 || (t.IsInt() || t.IsFloat()) && v.Int<<shift>>shift == v.Int
	case OpParam:
		return v.Int >= 0 && v.Int < int64(len(c.kernel.Params)) && c.kernel.Params[v.Int].Mem == nil && c.kernel.Params[v.Int].Type == t
	case OpAddr:
		return t == I64 && v.Mem != nil
	case OpNot:
		return t == Bool && a == Bool
	case OpSelect:
		return a == Bool && v.Args[1].Type == t && v.Args[2].Type == t && t != Void
	case OpTrunc:
		return t.IsInt() && a.IsInt() && t < a
	case OpZExt:
		return t.IsInt() && (a.IsInt() || a == Bool) && t > a
	case OpSExt:
		return t.IsInt() && a.IsInt() && t > a
	case OpFConv:
		return t.IsFloat() && a.IsFloat() && t != a
	case OpSToF, OpUToF:
		return t.IsFloat() && a.IsInt()
	case OpFToS, OpFToU:
		return t.IsInt() && a.IsFloat()
	case OpPack:
		return packs(v, same)
	case OpPart:
		if a.Lanes() > 1 && (t != a.Elem() || v.Int%t.Size() != 0) {
			return false
		}
		return (t.IsInt() || t.IsFloat()) && a > Bool && v.Int >= 0 && v.Int <= a.Size()-t.Size()
	case OpCall, OpCollective, OpPrint:
		return calls(v) && (t != Void || v.Op != OpCall)
	case OpLoad, OpStore, OpAtomic:
		writable := v.Op == OpLoad || v.Space() != Constant
		return a == I64 && v.Accessed() > Bool && v.Space() <= Generic && writable &&
			(v.Op != OpStore || t == Void) && (v.Op != OpAtomic || calls(v))
	case OpLoop:
		return t == Void && a == Bool
	case OpPhi:
		return same && t == a && t != Void
	case OpResult:
		return t == v.Args[1].Type && t != Void
	}
	return t == Void // barriers and fences
}

// memory reports whether the kernel can have m: a parameter's, or one that it can declare.
func (c *checker) memory(m *Memory) bool {
	if m.Align <= 0 || m.Align&(m.Align-1) != 0 || m.Space >= Generic {
		return false
	}
	return c.params[m] || m.Space != Global && m.Size > 0 && (m.Space != Constant || int64(len(m.Init)) == m.Size)
}

func packs(v *Value, same bool) bool {
	if v.Type.Lanes() > 1 {
		return same && len(v.Args) == v.Type.Lanes() && v.Args[0].Type == v.Type.Elem()
	}
	var size int64
	for _, a := range v.Args {
		if !a.Type.IsInt() && !a.Type.IsFloat() {
			return false
		}
		size += a.Type.Size()
	}
	return v.Type > Bool && size == v.Type.Size()
}

// calls reports whether the operands are the lanes that the signature asks for.
func calls(v *Value) bool {
	words, err := v.Signature()
	args := v.Args
	if v.Op == OpAtomic {
		if len(words) == 0 {
			return false
		}
		words, args = words[1:], args[1:]
	}
	for _, w := range words {
		for lane := 0; w.Type != Void && !w.Out && lane < w.Type.Lanes(); lane++ {
			if len(args) == 0 || args[0].Type != w.Type.Elem() {
				return false
			}
			args = args[1:]
		}
	}
	return err == nil && len(args) == 0
}
