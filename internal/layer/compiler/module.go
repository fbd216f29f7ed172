//go:build linux

package compiler

import (
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A SYCL kernel often takes its lambda as one struct: pointers, sizes, factors and padding. A plan must rest on the sizes
// alone. So a launch is drawn as one of a kernel that takes each number of the struct by itself.

// largestUnpacked bounds the bytes of a struct that is taken apart. A larger one is one value, pointers and all.
const largestUnpacked = 1024

// An unpacked kernel has a piece for each of its parameters.
type unpacked struct {
	code   *ir.Kernel
	pieces []piece
}

// A piece is a parameter that stands for a whole argument or, if it has a size, for some bytes of one.
type piece struct {
	program.Param
	at     program.Capture
	size   int64
	unused bool
}

// numbersOf returns a piece for each number in a struct, and for each other byte that is no pointer's: a union may use those.
func numbersOf(k *program.Kernel, number int) (pieces []piece) {
	whole := k.Params[number].Resolved
	fields := lo.KeyBy(whole.Fields, func(f frontend.Field) int64 { return f.Offset })
	for at := (program.Capture{Param: number}); at.Offset < whole.Size; {
		if slices.Contains(k.Captures, at) {
			at.Offset += handleBytes
			continue
		}
		scalar := lo.CoalesceOrEmpty(fields[at.Offset].Scalar, "char")
		p := piece{at: at, size: ir.TypeNamed(scalar).Size()}
		p.Name, p.Type, p.Resolved.Fields = fmt.Sprint(k.Params[number].Name, "_", at.Offset), scalar, []frontend.Field{{Scalar: scalar}}
		pieces, at.Offset = append(pieces, p), at.Offset+p.size
	}
	return pieces
}

func unpack(k *program.Kernel) *unpacked {
	u, r := &unpacked{}, ssa.NewRewriter(ssa.New())
	var params []ir.Param
	numbers, copies, own := make([]int64, len(k.Params)), map[*ir.Memory]*ir.Memory{}, len(k.Params)-len(k.Captures)
	for i, p := range k.Code.Params {
		switch {
		case i >= own:
			u.pieces, params = append(u.pieces, piece{Param: k.Params[i], at: k.Captures[i-own], size: handleBytes}), append(params, p)
		case p.Mem == nil || p.Mem.Space != ir.Private || p.Mem.Size > largestUnpacked:
			numbers[i] = int64(len(params))
			u.pieces, params = append(u.pieces, piece{Param: k.Params[i], at: program.Capture{Param: i}}), append(params, p)
		default:
			copies[p.Mem] = &ir.Memory{Name: p.Name, Space: ir.Private, Size: p.Mem.Size, Align: max(p.Mem.Align, 8)}
			for _, n := range numbersOf(k, i) {
				t := ir.TypeNamed(n.Type)
				r.Store(copies[p.Mem], r.Index(n.at.Offset), r.Emit(ir.Value{Op: ir.OpParam, Type: t, Int: int64(len(params))}), nil)
				u.pieces, params = append(u.pieces, n), append(params, ir.Param{Name: n.Name, Type: t})
			}
		}
	}
	r.Visit = func(old *ir.Value) *ir.Value {
		if old.Op == ir.OpParam {
			return r.Emit(ir.Value{Op: ir.OpParam, Type: old.Type, Int: numbers[old.Int]})
		}
		if m := copies[old.Mem]; m != nil {
			return r.Move(old, m, r.Index(0))
		}
		return r.Copy(old)
	}
	r.Body(k.Code.Body)
	u.code = ssa.WithBody(k.Code, r.Finish())
	u.code.Params = params
	u.code = simplify.Variables(u.code)
	u.code.Program = k.Code.Program
	for i, p := range params {
		u.pieces[i].AffectsAddresses = traits.AffectsAddresses(u.code, i)
		u.pieces[i].unused = !u.code.Any(func(v *ir.Value) bool {
			return p.Mem != nil && v.Mem == p.Mem || v.Op == ir.OpParam && v.Int == int64(i)
		})
	}
	return u
}

// moduleLaunch is openLaunch for a kernel of a module.
func (d *draft) moduleLaunch(n *ir.Node, c command, k *program.Kernel) error {
	if d.unpacked[k] == nil {
		d.unpacked[k] = unpack(k)
	}
	u := d.unpacked[k]
	given := lo.Map(u.pieces, func(p piece, _ int) argument {
		a := c.arguments[p.at.Param]
		if captured, ok := c.captures[p.at]; ok && p.size > 0 && p.IsPointer() {
			return captured
		} else if p.size > 0 {
			a.value = span{a.value.At + int(p.at.Offset), int(p.size)}
		}
		return a
	})
	for i, p := range u.pieces {
		if p.IsPointer() && !p.unused && !d.suits(given[i], p.Param) {
			return errors.New("it has a pointer to memory that no OpenCL function allocated")
		}
	}
	n.Kind, n.Range, n.Kernel = ir.KernelNode, c.extent, u.code
	for i, p := range u.pieces {
		switch {
		case !p.unused || p.Space == ir.Local:
			n.Args = append(n.Args, d.argument(given[i], p.Param, fmt.Sprint(c.code, i)))
		case p.IsPointer():
			n.Args = append(n.Args, ir.Arg{Kind: ir.NullArg})
		default:
			n.Args = append(n.Args, ir.Arg{Bytes: make([]byte, given[i].value.Size)})
		}
	}
	source, ok := d.programs[k.Program.ID].(moduleSource)
	if !ok {
		source = moduleSource{launches: map[string]bool{}}
		d.programs[k.Program.ID] = source
	}
	source.launches[callText(u.code.Name, n.Args)] = true
	return nil
}

// A moduleSource can run a module's kernels just as the window launches them. Any other launch runs from generated code.
type moduleSource struct {
	closedSource
	launches map[string]bool
}

func (m moduleSource) Call(kernel string, args []ir.Arg, strict bool) (*plan.Call, error) {
	if !m.launches[callText(kernel, args)] {
		return nil, nil
	}
	return m.closedSource.Call(kernel, args, strict)
}

func callText(kernel string, args []ir.Arg) string {
	return fmt.Sprint(kernel, lo.Map(args, func(a ir.Arg, _ int) string {
		return fmt.Sprintf("%d %p %d %d %x %d", a.Kind, a.Buffer, a.Offset, a.Size, a.Bytes, a.Slot)
	}))
}
