package fusec

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/attribute"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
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

// A call is a kernel in some source, and the arguments for it.
type call struct {
	name, source string
	args         []ir.Arg
}

// direct returns a call that runs the kernel's own source with arguments that the driver takes, if there is one.
func (k *Kernel) direct(args []ir.Arg) (call, bool) {
	switch {
	case !slices.ContainsFunc(args, indirect):
		return call{k.symbol, k.home.source.Text, args}, true
	case k.program.device.described: // only the driver knows the names of the types that a wrapper would need
		return k.patch(args)
	case k.mayHaveLocals(), slices.ContainsFunc(k.params, param.isImage):
		// Calling a kernel that has local variables is left to the implementation; on PoCL, work-groups then share them.
		return k.patch(args)
	case k.code.Opaque != "" && k.home.spells(attribute.Hint, attribute.SubGroupSize, attribute.Unknown):
		// Which attributes it has may not be known. Its own definition has them all.
		if c, ok := k.patch(args); ok {
			return c, true
		}
		if k.code.Attributes == nil && k.home.spells(attribute.SubGroupSize, attribute.Unknown) {
			return call{}, false
		}
	}
	return k.wrap(args), true
}

// spells reports whether the source, its options or its files have an attribute of one of some classes anywhere.
func (u *translationUnit) spells(classes ...attribute.Class) bool {
	finder := csource.Finder{Folders: u.options.Includes}
	return slices.ContainsFunc(finder.Reachable(csource.NewFile(u.options.Prelude()+u.source.Text)), func(f *csource.File) bool {
		return attribute.Only(attribute.In(f.Text), classes...) != nil
	})
}

// mayHaveLocals reports whether the kernel may declare local variables. Not every driver counts them.
func (k *Kernel) mayHaveLocals() bool {
	if k.code.Opaque == "" {
		return traits.OwnBytes(k.code, ir.Local) > 0
	}
	return k.limits.LocalBytes > 1 || csource.Mentions(k.home.source.Text, "local", "__local") // NVIDIA counts one byte where there is none
}

// declareApart returns the parameters for an argument that is taken apart, and the expression that puts it together.
func (k *Kernel) declareApart(p param, i int, a ir.Arg) (params, value string) {
	typ, offset := "ulong", fmt.Sprintf("fusec_%d_at", i)
	if k.program.device.Info().NoLong { // the same 8 bytes, of which such a device's addresses need the first 4
		typ, offset = "uint2", offset+".x"
	}
	if a.Kind == ir.LoadArg {
		return fmt.Sprintf("__global char *fusec_%d, %s fusec_%[1]d_at", i, typ), fmt.Sprintf("*(__global %s *)(fusec_%d + %s)", p.Type, i, offset)
	}
	return fmt.Sprintf("__%s char *fusec_%d, %s fusec_%[2]d_at", p.Space, i, typ), fmt.Sprintf("(__%s void *)(fusec_%d + %s)", p.Space, i, offset)
}

// wrap appends a kernel that calls this one, and has its attributes. It takes every pointer apart, so that launches can share it.
func (k *Kernel) wrap(args []ir.Arg) (c call) {
	var params, values []string
	for i, p := range k.params {
		param, value, given := fmt.Sprintf("__%s %s fusec_%d", p.Space, p.Type, i), fmt.Sprint("fusec_", i), args[i:i+1]
		if args[i].Kind != ir.ValueArg && args[i].Kind != ir.LocalArg {
			param, value = k.declareApart(p, i, args[i])
			given = apart(args[i])
		}
		params, values, c.args = append(params, param), append(values, value), append(c.args, given...)
	}
	c.name = "fusec_" + k.Name()
	c.source = fmt.Sprintf("%s\n\n%s __kernel void %s(%s) { %s(%s); }\n",
		k.home.source.Text, strings.Join(k.code.Attributes, " "), c.name, strings.Join(params, ", "), k.Name(), strings.Join(values, ", "))
	return c
}

// patch gives the kernel's definition more parameters, and first statements that set its own from them.
// It reports false if the definition is not in the source's own text.
func (k *Kernel) patch(args []ir.Arg) (call, bool) {
	c, params, statements := call{name: k.symbol, args: slices.Clone(args)}, "", ""
	for i, p := range k.params {
		if !indirect(args[i]) {
			continue
		}
		param, value := k.declareApart(p, i, args[i])
		typ := fmt.Sprintf("__%s void *", p.Space)
		if c.args[i] = apart(args[i])[0]; args[i].Kind == ir.LoadArg {
			typ, c.args[i] = p.Type, ir.Arg{Bytes: make([]byte, args[i].Size)}
		}
		// The parameter may be const, and its type need not be spelled as the driver names it.
		statements += fmt.Sprintf(" { %s fusec_value = %s; for (int fusec_b = 0; fusec_b < sizeof(fusec_value); fusec_b++)"+
			" ((__private char *)&%s)[fusec_b] = ((__private char *)&fusec_value)[fusec_b]; }", typ, value, p.Name)
		params, c.args = params+", "+param, append(c.args, apart(args[i])...)
	}
	c.source = k.home.source.Text
	// Several may stand under different conditions.
	for _, d := range slices.Backward(csource.Definitions(c.source, k.Name())) {
		c.source = c.source[:d.ParamsEnd] + params + c.source[d.ParamsEnd:d.BodyStart] + statements + c.source[d.BodyStart:]
	}
	return c, c.source != k.home.source.Text
}

// wrapGenerated does for a kernel in IR what direct does for one in source.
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
