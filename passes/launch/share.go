package launch

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A step of a loop that picks a row, or a window of a buffer, is a constant to the proofs, so each step has a kernel
// of its own. Once they are done, kernels that differ only in constants become one, with those as parameters.

// maxConstants bounds the parameters that a kernel gains. Kernels that differ in more have little in common.
const maxConstants = 48

// A variant is a kernel, and the constants that it uses and that could be parameters, once for each use.
type variant struct {
	kernel    *ir.Kernel
	constants []*ir.Value
	nodes     []*ir.Node
}

// share has launches whose kernels differ only in constants use one kernel.
func share(nodes []*ir.Node, target ir.Target) {
	type likeness struct {
		outline string
		local   [3]int64
	}
	type launched struct {
		kernel *ir.Kernel
		local  [3]int64
	}
	known, families := map[launched]*variant{}, map[likeness][]*variant{}
	for _, n := range nodes {
		key := launched{n.Kernel, n.Range.Local}
		if known[key] == nil {
			known[key] = &variant{kernel: n.Kernel}
			like := likeness{known[key].outline(), key.local}
			families[like] = append(families[like], known[key])
		}
		known[key].nodes = append(known[key].nodes, n)
	}
	for _, family := range families {
		unite(family, target)
	}
}

// uses calls f on each operand of a kernel that is a constant which a parameter could replace.
func uses(k *ir.Kernel, f func(user *ir.Value, i int)) {
	seen := numerics.SeenAsConstant(k)
	for v := range ir.Walk(k.Body) {
		for i, a := range v.Args {
			if a.Op == ir.OpConst && a.Type != ir.Bool && !seen(v, i) {
				f(v, i)
			}
		}
	}
}

// outline returns a string that is equal for kernels that differ only in those constants, which it notes.
func (v *variant) outline() string {
	type use struct {
		user *ir.Value
		i    int
	}
	open, numbers := map[use]bool{}, map[any]int64{}
	uses(v.kernel, func(user *ir.Value, i int) { open[use{user, i}], v.constants = true, append(v.constants, user.Args[i]) })
	text := fmt.Appendf(nil, "%q %q %q %q", v.kernel.Name, v.kernel.Math, v.kernel.Std, v.kernel.Attributes)
	for i, m := range v.kernel.Memories() {
		numbers[m], text = int64(i+1), fmt.Appendf(text, " %d %d %x", m.Space, m.Align, m.Init)
		if m.Space != ir.Global {
			text = fmt.Appendf(text, " %d", m.Size)
		}
	}
	for _, p := range v.kernel.Params {
		text = fmt.Appendf(text, " %d %d", p.Type, numbers[p.Mem])
	}
	for x := range ir.Walk(v.kernel.Body) {
		if x.Op != ir.OpConst {
			numbers[x] = int64(len(numbers) + 1)
		}
	}
	put := func(words ...int64) {
		for _, w := range words {
			text = binary.AppendVarint(text, w)
		}
	}
	for x := range ir.Walk(v.kernel.Body) {
		if x.Op == ir.OpConst {
			continue
		}
		put(int64(x.Op), int64(x.Type), x.Int, numbers[x.Mem], numbers[x.Guard], int64(ssa.Size(x.Body)), int64(len(x.Args)))
		text = fmt.Appendf(text, "%t%q", x.Volatile, x.Name)
		for i, a := range x.Args {
			put(int64(a.Type), numbers[a])
			if a.Op == ir.OpConst && !open[use{x, i}] {
				put(1, a.Int)
			} else {
				put(0)
			}
		}
	}
	return string(text)
}

// unite gives a family one kernel, if the device takes its parameters.
func unite(family []*variant, target ir.Target) {
	first := family[0]
	// Uses whose constants move together from variant to variant share a parameter, which for integers is by how much.
	moved := func(v *variant, i int) int64 {
		if c := v.constants[i]; c.Type.IsInt() {
			return ssa.Wrap(c.Type, c.Int-first.constants[i].Int)
		}
		return v.constants[i].Int
	}
	paramOf, byValues := make([]int, len(first.constants)), map[string]int{}
	var leaders []int
	for i, c := range first.constants {
		values, differs := []byte{byte(c.Type)}, false
		for _, v := range family {
			values, differs = binary.AppendVarint(values, moved(v, i)), differs || v.constants[i].Int != c.Int
		}
		if _, ok := byValues[string(values)]; differs && !ok {
			byValues[string(values)], leaders = len(leaders)+1, append(leaders, i)
		}
		paramOf[i] = byValues[string(values)] - 1
	}
	if len(family) == 1 || len(leaders) > maxConstants || len(leaders) > 0 && paramBytes(first.kernel)+int64(len(leaders))*abi.PointerBytes > target.ParamBytes {
		return
	}
	k, params := first.kernel.Clone(), make([]*ir.Value, len(leaders))
	for i, leader := range leaders {
		t := first.constants[leader].Type
		params[i] = &ir.Value{Op: ir.OpParam, Type: t, Int: int64(len(k.Params))}
		k.Params = append(k.Params, ir.Param{Name: "step", Type: t})
	}
	use, start := 0, params
	uses(k, func(user *ir.Value, i int) {
		use++
		if paramOf[use-1] < 0 {
			return
		}
		c, value := user.Args[i], params[paramOf[use-1]]
		if c.Type.IsInt() {
			c = new(*c)
			value = &ir.Value{Op: ir.OpAdd, Type: c.Type, Args: []*ir.Value{value, c}}
			start = append(start, c, value)
		}
		user.Args[i] = value
	})
	k.Body = ssa.Sweep(append(start, k.Body...))
	for _, v := range family {
		var args []ir.Arg
		for _, leader := range leaders {
			args = append(args, ir.Arg{Bytes: binary.LittleEndian.AppendUint64(nil, uint64(moved(v, leader)))[:v.constants[leader].Type.Size()]})
		}
		for _, n := range v.nodes {
			n.Kernel, n.Args = k, slices.Concat(n.Args, args)
		}
	}
}
