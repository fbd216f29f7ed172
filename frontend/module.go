package frontend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/llir/llvm/asm"
	llvm "github.com/llir/llvm/ir"
	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/attribute"
	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/spirv"
	"github.com/fusec/fusec/ir"
)

// ReadModule reads a SPIR-V module, which is built with some options, through llvm-spirv. Each pointer in a struct that a kernel
// takes by value becomes one more parameter, after the kernel's own and before its Variables; its bytes in the struct are not read.
// The kernels have no Params: a module has no C types.
func ReadModule(ctx context.Context, module []byte, buildOptions string) (Program, error) {
	opts, err := options.Parse(buildOptions)
	if err != nil {
		return Program{}, err
	}
	m, err := spirv.Parse(module)
	if err != nil {
		return Program{}, err
	}
	if !m.Wide {
		return Program{}, fmt.Errorf("its addresses do not have 64 bits")
	}
	translators := lo.Map(spirv.Translators(), func(path string, _ int) string { return cache.Stamp(path) })
	entry := cache.For(append([]string{"module", buildOptions, string(module)}, translators...)...)
	if p, ok := load(entry); ok {
		return p, nil
	}
	text, err := m.LLVM(ctx)
	if err != nil {
		return Program{}, err
	}
	p := importEntryPoints(text, m.Kernels, opts)
	store(entry, p)
	return p, nil
}

func importEntryPoints(text string, kernels []spirv.Kernel, opts options.Options) (p Program) {
	code, meta := rewrite(text)
	var module *llvm.Module
	unparsed := attempt(func() {
		var err error
		module, err = asm.ParseString("llvm-spirv's output", code)
		if err != nil {
			refuse("%v", err)
		}
	})
	for _, entry := range kernels {
		k := Kernel{Code: &ir.Kernel{Name: entry.Name}, Required: entry.Required}
		reason := lo.CoalesceOrEmpty(unparsed, entry.Refusal)
		if reason == "" {
			reason = attempt(func() { k.Code = importEntryPoint(module, meta, entry, &p) })
		}
		k.Code.Opaque, k.Code.Math = reason, strings.Join(opts.Math, " ")
		if entry.SubGroup > 0 {
			k.Code.Attributes = []string{attribute.RequireSubGroups(fmt.Sprint(entry.SubGroup))}
		}
		if k.Code.Any(needsStd) {
			k.Code.Std = "CL2.0"
		}
		p.Kernels = append(p.Kernels, k)
	}
	return p
}

// importEntryPoint also adds the variables that the kernel uses to the program.
func importEntryPoint(module *llvm.Module, meta metadata, entry spirv.Kernel, p *Program) *ir.Kernel {
	params := lo.Map(entry.Params, func(p spirv.Param, _ int) formal { return formal{p.Name, p.Object, p.Pointers} })
	im := newImporter(meta)
	im.optimized = true
	k := im.kernel(module, entry.Name, params)
	for _, g := range module.Globals {
		isNew := !slices.ContainsFunc(p.Variables, func(v Variable) bool { return v.Name == g.GlobalName })
		if m := im.globals[g]; m != nil && m.Space == ir.Global && isNew {
			p.Variables = append(p.Variables, firstContents(g))
		}
	}
	return k
}

// pointerLimit bounds the pointers in one struct.
const pointerLimit = 128

// unpack returns the address of a copy of a struct, whose pointers are parameters of their own.
func (im *importer) unpack(given *ir.Memory, pointers []int64) []*ir.Value {
	if len(pointers) > pointerLimit {
		refuse("%s holds more than %d pointers", given.Name, pointerLimit)
	}
	f := &frame{importer: im}
	own := &ir.Memory{Name: given.Name, Space: ir.Private, Size: given.Size, Align: max(given.Align, 8)}
	to := pointer{address: im.address(own)[0], align: own.Align}
	f.copyMemory(to, pointer{address: im.address(given)[0], align: given.Align}, f.Index(given.Size))
	for _, at := range pointers {
		if at%8 != 0 {
			refuse("%s holds a pointer that is not aligned", given.Name)
		}
		m := &ir.Memory{Name: fmt.Sprint(given.Name, "_", at), Space: ir.Global, Align: 1}
		im.hidden = append(im.hidden, ir.Param{Name: m.Name, Mem: m})
		f.store(to, []leaf{{ir.I64, at}}, im.address(m))
	}
	return im.address(own)
}

// ids returns the address of a new variable with the three results of a work-item function, for one use of a built-in variable.
func (f *frame) ids(op ir.Op) []*ir.Value {
	m := &ir.Memory{Name: "ids", Space: ir.Private, Size: 32, Align: 32}
	for d := range 4 {
		f.Store(m, f.Index(8*int64(d)), f.workItem(op, f.Const(ir.I32, int64(d))), nil)
	}
	return f.address(m)
}
