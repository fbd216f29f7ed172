package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/attribute"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A driver takes no pointer into the middle of an allocation, and no loaded scalar; see [plan.Indirect]. A user's kernel
// gets those, and a [plan.Guard], through a wrapper that is added to its source, or through more parameters of its own:
//
//	kernel void fusec_k(global char *p, ulong at) { k((global void *)(p + at)); }

// Call implements [plan.Source].
func (p *Program) Call(kernel string, args []ir.Arg, strict bool) (*plan.Call, error) {
	k, err := p.Kernel(kernel)
	if err != nil {
		return nil, err
	}
	if p.Module != nil {
		return k.callInModule(args, strict)
	}
	return k.call(args, plan.Guard{}), nil
}

// GuardedCall implements [plan.Guardable].
func (p *Program) GuardedCall(kernel string, args []ir.Arg, guard plan.Guard) *plan.Call {
	k, err := p.Kernel(kernel)
	if err != nil || p.Module != nil || len(k.Params) == 0 {
		return nil
	}
	return k.call(args, guard)
}

func (k *Kernel) call(args []ir.Arg, guard plan.Guard) *plan.Call {
	c, ok := k.direct(args, guard)
	switch {
	case !ok:
		return nil
	case c.source == k.home.source.Text:
		return &plan.Call{Kernel: c.name, Args: c.args}
	}
	return &plan.Call{Kernel: c.name, Args: c.args, Unit: slices.Index(k.Program.units, k.home), Text: c.source}
}

// A call is a kernel in some source, and the arguments for it.
type call struct {
	name, source string
	args         []ir.Arg
}

// direct returns a call that runs the kernel's own source with arguments that the driver takes, if there is one.
func (k *Kernel) direct(args []ir.Arg, guard plan.Guard) (call, bool) {
	switch {
	case !slices.ContainsFunc(args, plan.Indirect) && guard == plan.Guard{}:
		return call{k.symbol, k.home.source.Text, args}, true
	case k.Program.Device.Described: // only the driver knows the names of the types that a wrapper would need
		return k.patch(args, guard)
	case k.mayHaveLocals(), slices.ContainsFunc(k.Params, Param.IsImage):
		// Calling a kernel that has local variables is left to the implementation; on PoCL, work-groups then share them.
		return k.patch(args, guard)
	case k.Code.Opaque != "" && k.home.spells(attribute.Hint, attribute.SubGroupSize, attribute.Unknown):
		// Which attributes it has may not be known. Its own definition has them all.
		if c, ok := k.patch(args, guard); ok {
			return c, true
		}
		if k.Code.Attributes == nil && k.home.spells(attribute.SubGroupSize, attribute.Unknown) {
			return call{}, false
		}
	}
	return k.wrap(args, guard), true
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
	if k.Code.Opaque == "" {
		return traits.OwnBytes(k.Code, ir.Local) > 0
	}
	return k.Limits.LocalBytes > 1 || csource.Mentions(k.home.source.Text, "local", "__local") // NVIDIA counts one byte where there is none
}

// declareApart returns the parameters for an argument that is taken apart, and the expression that puts it together.
func (k *Kernel) declareApart(p Param, i int, a ir.Arg) (params, value string) {
	typ, offset := "ulong", fmt.Sprintf("fusec_%d_at", i)
	if k.Program.Device.Info().NoLong { // the same 8 bytes, of which such a device's addresses need the first 4
		typ, offset = "uint2", offset+".x"
	}
	if a.Kind == ir.LoadArg {
		return fmt.Sprintf("__global char *fusec_%d, %s fusec_%[1]d_at", i, typ), fmt.Sprintf("*(__global %s *)(fusec_%d + %s)", p.Type, i, offset)
	}
	return fmt.Sprintf("__%s char *fusec_%d, %s fusec_%[2]d_at", p.Space, i, typ), fmt.Sprintf("(__%s void *)(fusec_%d + %s)", p.Space, i, offset)
}

// wrap appends a kernel that calls this one, and has its attributes. It takes every pointer apart, so that launches can share it.
func (k *Kernel) wrap(args []ir.Arg, guard plan.Guard) (c call) {
	var params, values []string
	for i, p := range k.Params {
		param, value, given := fmt.Sprintf("__%s %s fusec_%d", p.Space, p.Type, i), fmt.Sprint("fusec_", i), args[i:i+1]
		if args[i].Kind != ir.ValueArg && args[i].Kind != ir.LocalArg {
			param, value = k.declareApart(p, i, args[i])
			given = plan.Apart(args[i])
		}
		params, values, c.args = append(params, param), append(values, value), append(c.args, given...)
	}
	c.name = "fusec_" + k.Code.Name
	for csource.Mentions(k.home.source.Text, c.name) {
		c.name += "_"
	}
	c.source = fmt.Sprintf("%s\n\n%s __kernel void %s(%s) {%s %s(%s); }\n", k.home.source.Text, strings.Join(k.Code.Attributes, " "),
		c.name, strings.Join(params, ", ")+guard.Params, guard.Statements, k.Code.Name, strings.Join(values, ", "))
	return c
}

// patch gives the kernel's definition more parameters, and first statements that set its own from them.
// It reports false if the definition is not in the source's own text, or if the kernel is also declared or called.
func (k *Kernel) patch(args []ir.Arg, guard plan.Guard) (call, bool) {
	c, params, statements := call{name: k.symbol, args: slices.Clone(args)}, "", ""
	for i, p := range k.Params {
		if !plan.Indirect(args[i]) {
			continue
		}
		param, value := k.declareApart(p, i, args[i])
		typ := fmt.Sprintf("__%s void *", p.Space)
		c.args[i] = plan.Apart(args[i])[0]
		if args[i].Kind == ir.LoadArg {
			typ, c.args[i] = p.Type, ir.Arg{Bytes: make([]byte, args[i].Size)}
		}
		// The parameter may be const, and its type need not be spelled as the driver names it.
		statements += fmt.Sprintf(" { %s fusec_value = %s; for (int fusec_b = 0; fusec_b < sizeof(fusec_value); fusec_b++)"+
			" ((__private char *)&%s)[fusec_b] = ((__private char *)&fusec_value)[fusec_b]; }", typ, value, p.Name)
		params, c.args = params+", "+param, append(c.args, plan.Apart(args[i])...)
	}
	c.source = k.home.source.Text
	definitions := csource.Definitions(c.source, k.Code.Name) // several may stand under different conditions
	if k.Program.occurrences(k.Code.Name) > len(definitions) {
		return c, false
	}
	for _, d := range slices.Backward(definitions) {
		c.source = c.source[:d.ParamsEnd] + params + guard.Params + c.source[d.ParamsEnd:d.BodyStart] + guard.Statements + statements + c.source[d.BodyStart:]
	}
	return c, c.source != k.home.source.Text
}

// occurrences counts the places in the program's own text where a function is defined, declared or called.
func (p *Program) occurrences(function string) (count int) {
	for _, u := range p.units {
		previous := ""
		for t := range csource.Tokens(u.source.Text) {
			if previous == function && t.Text == "(" {
				count++
			}
			previous = t.Text
		}
	}
	return count
}
