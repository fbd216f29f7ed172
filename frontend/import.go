package frontend

import (
	"fmt"
	"slices"
	"strings"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	llvmmeta "github.com/llir/llvm/ir/metadata"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/spirv"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// instructionLimit bounds a kernel once its helpers are inlined.
const instructionLimit = 400000

// An importer translates one kernel. Vectors become their lanes, pointers integers, and calls their bodies.
type importer struct {
	*ssa.Builder
	meta     metadata
	globals  map[*llvm.Global]*ir.Memory
	hidden   []ir.Param
	stack    []*llvm.Func
	count    int
	barriers int
	replaced bool // as in an outline
	// optimized is set for code that came through SPIR-V, and not straight from clang.
	optimized bool
}

// A frame is one inlined call.
type frame struct {
	*importer
	values map[value.Value][]*ir.Value
	// guard is the condition, within the current loop, under which the current block runs.
	guard *ir.Value
	// slots hold the values of phis, and, under nil, the result.
	slots map[value.Value]*ir.Memory
}

// A formal is what LLVM's type of a kernel's parameter does not say.
type formal struct {
	name string
	// object is the type's name, if a pointer stands for an image or the like.
	object string
	// pointers has the offsets of those in a struct.
	pointers []int64
}

func newImporter(meta metadata) *importer {
	return &importer{Builder: ssa.New(), meta: meta, globals: map[*llvm.Global]*ir.Memory{}}
}

func function(module *llvm.Module, name string) *llvm.Func {
	return module.Funcs[slices.IndexFunc(module.Funcs, func(f *llvm.Func) bool { return f.GlobalName == name })]
}

func importKernel(module *llvm.Module, meta metadata, name, namesNode string, replaced bool) *ir.Kernel {
	names := meta.items(namesNode)
	var params []formal
	for i, t := range meta.items(attachment(function(module, name), "kernel_arg_base_type")) {
		params = append(params, formal{name: unescape(strings.Trim(names[i], `!"`))})
		if !strings.Contains(t, "*") {
			params[i].object = strings.Trim(t, `!"`)
		}
	}
	im := newImporter(meta)
	im.replaced = replaced
	return im.kernel(module, name, params)
}

func (im *importer) kernel(module *llvm.Module, name string, declared []formal) *ir.Kernel {
	fn, k := function(module, name), &ir.Kernel{Name: name}
	var args [][]*ir.Value
	for i, p := range fn.Params {
		param := ir.Param{Name: declared[i].name}
		_, isPointer := p.Typ.(*types.PointerType)
		switch byValue, align := structOf(p.Attrs); {
		case byValue != nil:
			size, natural := measure(byValue)
			if im.optimized { // where the alignment may be left out
				align = max(align, natural)
			}
			param.Mem = &ir.Memory{Name: param.Name, Space: ir.Private, Size: max(size, 1), Align: align}
		case isPointer && declared[i].object != "":
			refuse("it has a parameter of type %s", declared[i].object)
		case isPointer:
			param.Mem = &ir.Memory{Name: param.Name, Space: spaceOf(p.Typ), Align: align}
		default:
			param.Type = whole(p.Typ)
		}
		k.Params = append(k.Params, param)
		switch {
		case declared[i].pointers != nil:
			args = append(args, im.unpack(param.Mem, declared[i].pointers))
		case param.Mem != nil:
			args = append(args, im.address(param.Mem))
		default:
			args = append(args, im.Lanes(im.Emit(ir.Value{Op: ir.OpParam, Type: param.Type, Int: int64(i)})))
		}
	}
	im.inline(fn, args, nil)
	k.Params, k.Body = append(k.Params, im.hidden...), im.Finish()
	k = simplify.Variables(k)
	if k.Any(func(v *ir.Value) bool { return v.Op.IsAccess() && v.Space() == ir.Generic }) {
		refuse("it uses a generic pointer whose address space cannot be told")
	}
	if err := k.Verify(); err != nil {
		refuse("%v", err)
	}
	return k
}

// structOf returns the type that a pointer passes by value, if it does, and the pointer's alignment.
func structOf(attrs []llvm.ParamAttribute) (t types.Type, align int64) {
	align = 1
	for _, a := range attrs {
		switch a := a.(type) {
		case llvm.Byval:
			t = a.Typ
		case llvm.Align:
			align = int64(a)
		}
	}
	return t, align
}

// attachment returns the name of the metadata node that x has under a key, or "".
func attachment(x any, key string) string {
	if holder, ok := x.(interface{ MDAttachments() []*llvmmeta.Attachment }); ok {
		for _, a := range holder.MDAttachments() {
			if a.Name == key {
				return a.Node.Ident()
			}
		}
	}
	return ""
}

func (im *importer) address(m *ir.Memory) []*ir.Value {
	return []*ir.Value{im.Emit(ir.Value{Op: ir.OpAddr, Type: ir.I64, Mem: m})}
}

// variable returns new private memory for a t.
func variable(t types.Type, align int64) *ir.Memory {
	size, natural := measure(t)
	return &ir.Memory{Name: "array", Space: ir.Private, Size: max(size, 1), Align: max(align, natural)}
}

// inline translates a call of a function that has a body.
func (im *importer) inline(fn *llvm.Func, args [][]*ir.Value, guard *ir.Value) []*ir.Value {
	if slices.Contains(im.stack, fn) {
		refuse("%s calls itself", fn.GlobalName)
	}
	im.stack = append(im.stack, fn)
	f := &frame{importer: im, values: map[value.Value][]*ir.Value{}, slots: map[value.Value]*ir.Memory{}}
	for i, p := range fn.Params {
		f.values[p] = args[i]
	}
	f.body(fn, guard)
	im.stack, f.guard = im.stack[:len(im.stack)-1], guard
	return f.fetch(nil, fn.Sig.RetType)
}

// keep stores x in the slot of a phi or of the result.
func (f *frame) keep(key value.Value, x []*ir.Value, guard *ir.Value) {
	for i, v := range x {
		if v.Type == ir.Bool {
			v = f.Op(ir.OpZExt, ir.I8, v)
		}
		f.Store(f.slot(key, len(x)), f.Index(8*int64(i)), v, guard)
	}
}

func (f *frame) fetch(key value.Value, t types.Type) []*ir.Value {
	all := leaves(t)
	x := make([]*ir.Value, len(all))
	for i, l := range all {
		x[i] = f.Load(max(l.typ, ir.I8), f.slot(key, len(x)), f.Index(8*int64(i)), f.guard)
		if l.typ == ir.Bool {
			x[i] = f.Not(f.Is(x[i], 0))
		}
	}
	return x
}

func (f *frame) slot(key value.Value, count int) *ir.Memory {
	if f.slots[key] == nil {
		f.slots[key] = &ir.Memory{Space: ir.Private, Size: 8 * int64(count), Align: 8}
	}
	return f.slots[key]
}

// one returns the value of a scalar operand.
func (f *frame) one(v value.Value) *ir.Value { return f.operand(v)[0] }

// operand returns the leaves of an operand.
func (f *frame) operand(v value.Value) (x []*ir.Value) {
	if known, ok := f.values[v]; ok {
		return known
	}
	switch v := v.(type) {
	case *llvm.Arg:
		return f.operand(v.Value)
	case *llvm.Global:
		if name, ok := strings.CutPrefix(v.GlobalName, spirv.IDPrefix); ok && f.optimized {
			return f.ids(workItemFunctions[name])
		}
		return f.address(f.global(v))
	case *constant.Int:
		return []*ir.Value{f.Const(scalar(v.Typ), v.X.Int64())}
	case *constant.ExprBitCast:
		return f.reinterpret(f.operand(v.From), v.To)
	case *constant.ZeroInitializer, *constant.Undef, *constant.Poison, *constant.Null:
		for _, l := range leaves(v.Type()) {
			x = append(x, f.Zero(l.typ))
		}
		return x
	case *constant.Struct, *constant.Array, *constant.Vector:
		for _, part := range parts(v.(constant.Constant)) {
			x = append(x, f.operand(part)...)
		}
		return x
	case llvm.Instruction:
		// A constant expression of a phi: it was hoisted into the phi's block, but is needed before that.
		if strings.HasPrefix(v.(value.Value).Ident(), "%hoisted.") {
			return f.instruction(v)
		}
	}
	refuse("it uses the operand %s", v.Ident())
	return nil
}

// global returns the memory of a variable that is not on a function's stack.
func (im *importer) global(g *llvm.Global) *ir.Memory {
	if im.globals[g] != nil {
		return im.globals[g]
	}
	m := variable(g.ContentType, int64(g.Align))
	m.Name, m.Space = g.GlobalName[strings.LastIndex(g.GlobalName, ".")+1:], spaces[g.AddrSpace]
	switch {
	case m.Space == ir.Local:
	case m.Space == ir.Global && (!im.optimized || !g.Immutable && g.Init != nil):
		m.Size, im.hidden = 0, append(im.hidden, ir.Param{Name: g.GlobalName, Mem: m})
	case g.Immutable && g.Init != nil:
		m.Space, m.Init = ir.Constant, make([]byte, m.Size)
		serialize(g.Init, m.Init)
	default:
		refuse("it uses %s, which it does not define", g.GlobalName)
	}
	im.globals[g] = m
	return m
}

func (im *importer) barrier(fences int64, guard *ir.Value) {
	im.barriers++
	im.Emit(ir.Value{Op: ir.OpBarrier, Int: fences, Name: fmt.Sprint(im.barriers), Guard: guard})
}
