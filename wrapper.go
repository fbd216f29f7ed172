package fusec

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A driver takes only whole allocations as arguments, since a sub-buffer must be aligned. So a launch with a
// pointer into the middle of one, or with a loaded scalar, goes through code that takes the offset apart.

func indirect(a ir.Arg) bool { return a.Kind == ir.LoadArg || a.Offset != 0 }

// apart returns the allocation that an argument points into, and its offset, as two arguments.
func apart(a ir.Arg) []ir.Arg {
	whole := ir.Arg{Kind: ir.NullArg}
	if a.Buffer != nil {
		whole = ir.Arg{Kind: ir.PointerArg, Buffer: a.Buffer}
	}
	return []ir.Arg{whole, {Bytes: binary.LittleEndian.AppendUint64(nil, uint64(a.Offset))}}
}

// wrap returns the name of the kernel to launch, source to append for it, and its arguments.
func (k *Kernel) wrap(args []ir.Arg) (name, source string, direct []ir.Arg) {
	if !slices.ContainsFunc(args, indirect) {
		return k.Name(), "", args
	}
	var params, passed []string
	for i, p := range k.params {
		own := fmt.Sprint("fusec_", i)
		switch a := args[i]; {
		case a.Kind == ir.LoadArg:
			params = append(params, fmt.Sprintf("__global char *%s, ulong %[1]s_at", own))
			own, direct = fmt.Sprintf("*(__global %s *)(%s + %[2]s_at)", p.Type, own), append(direct, apart(a)...)
		case a.Kind == ir.PointerArg || a.Kind == ir.NullArg:
			params = append(params, fmt.Sprintf("__%s char *%s, ulong %[2]s_at", p.Space, own))
			own, direct = fmt.Sprintf("(__%s void *)(%s + %[2]s_at)", p.Space, own), append(direct, apart(a)...)
		default:
			params, direct = append(params, fmt.Sprintf("__%s %s %s", p.Space, p.Type, own)), append(direct, a)
		}
		passed = append(passed, own)
	}
	body := fmt.Sprintf("(%s) { %s(%s); }\n", strings.Join(params, ", "), k.Name(), strings.Join(passed, ", "))
	hash := fnv.New32()
	hash.Write([]byte(body))
	name = fmt.Sprintf("fusec_%s_%x", k.Name(), hash.Sum32())
	return name, "__kernel void " + name + body, direct
}

// wrapGenerated does for a kernel in IR what wrap does for one in source. The passes leave no such
// arguments, but a hook may.
func wrapGenerated(k *ir.Kernel, args []ir.Arg) (*ir.Kernel, []ir.Arg) {
	if !slices.ContainsFunc(args, indirect) {
		return k, args
	}
	params, direct := slices.Clone(k.Params), slices.Clone(args)
	offsets := map[*ir.Memory]int64{}
	for i, a := range args {
		if a.Kind == ir.LoadArg {
			params[i].Mem = &ir.Memory{Name: params[i].Name, Space: ir.Global, Align: 1}
		}
		if indirect(a) {
			direct[i], offsets[params[i].Mem] = apart(a)[0], a.Offset
		}
	}
	wrapped := ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if v.Op == ir.OpParam && args[v.Int].Kind == ir.LoadArg {
			return r.Load(v.Type, params[v.Int].Mem, r.Index(args[v.Int].Offset), nil)
		}
		if offset, ok := offsets[v.Mem]; ok {
			return r.Move(v, v.Mem, r.Index(offset))
		}
		return r.Copy(v)
	})
	wrapped.Params = params
	return wrapped, direct
}

// oddFill returns a fill as it is if the driver can do it, and else as a launch: a driver's pattern is a
// power of two up to 128 bytes, at an offset that it divides.
func oddFill(n *ir.Node) *ir.Node {
	to, pattern := n.Args[0], n.Args[1].Bytes
	size := int64(len(pattern))
	if size&(size-1) == 0 && size <= 128 && to.Offset%size == 0 {
		return n
	}
	b, target := ssa.New(), &ir.Memory{Name: "to", Space: ir.Global, Align: 1}
	table := &ir.Memory{Name: "pattern", Space: ir.Constant, Size: size, Align: 1, Init: pattern}
	at := b.ID(ir.OpGlobalID, 0)
	b.Store(target, at, b.Load(ir.I8, table, b.With(ir.OpRemU, at, size), nil), nil)
	k := &ir.Kernel{Name: "fill", Params: []ir.Param{{Name: "to", Mem: target}}, Body: b.Finish()}
	return &ir.Node{Label: n.Label, Commands: n.Commands, Kernel: k, Range: ir.Linear(n.Size), Args: n.Args[:1]}
}
