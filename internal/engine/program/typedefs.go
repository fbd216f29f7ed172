package program

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/ir"
)

// resolveTypedefs finds the types of the parameters of a unit's kernels that clang has not described.
// It knows the name of a built-in type, and has the driver pick an overload for any other.
func (p *Program) resolveTypedefs(u *translationUnit) error {
	var unknown []*Param
	for _, k := range p.Kernels {
		for i := range k.Params {
			switch param := &k.Params[i]; {
			case k.home != u || param.Resolved.Size > 0 || param.Space != ir.Private || param.Type == "sampler_t":
			case builtinType(param.Type).Size > 0:
				param.Resolved = builtinType(param.Type)
			default:
				unknown = append(unknown, param)
			}
		}
	}
	if unknown == nil {
		return nil
	}
	var b strings.Builder
	names := []string{"void"}
	info := p.Device.Info()
	lacks := map[string]bool{"half": true, "double": !slices.Contains(info.Extensions, "cl_khr_fp64"), "long": info.NoLong, "ulong": info.NoLong}
	for _, scalar := range number.Scalars {
		for _, lanes := range []string{"", "2", "3", "4", "8", "16"} {
			if !lacks[scalar] {
				names = append(names, scalar+lanes)
			}
		}
	}
	for i, name := range names {
		fmt.Fprintf(&b, "__attribute__((overloadable)) int fusec_kind(%s *fusec_p) { return %d; }\n", name, i)
	}
	b.WriteString("kernel void fusec_probe(global int *fusec_out) {\n")
	for _, param := range unknown {
		fmt.Fprintf(&b, "  *fusec_out++ = fusec_kind((%s *)0); *fusec_out++ = sizeof(%[1]s);\n", param.Type)
	}
	program, err := p.build(plan.Variant{Unit: slices.Index(p.units, u), Text: u.source.Text + "\n\n" + b.String() + "}"})
	if err != nil {
		return nil //nolint:nilerr // the types stay unknown, which is an error only for a launch that needs one
	}
	answer, err := p.Device.Probe(program, 1, 8*len(unknown))
	for i := 0; err == nil && i < len(unknown); i++ {
		unknown[i].Resolved = builtinType(names[binary.LittleEndian.Uint32(answer[8*i:])])
		unknown[i].Resolved.Size = int64(binary.LittleEndian.Uint32(answer[8*i+4:]))
	}
	return err
}

// builtinType describes an OpenCL scalar or vector type; for any other name, its Size is 0.
func builtinType(name string) frontend.Type {
	t, ok := number.TypeNamed(strings.Replace(name, "unsigned ", "u", 1))
	if !ok {
		return frontend.Type{}
	}
	described := frontend.Type{Name: t.String(), Size: t.Size()}
	for i := range int64(t.Lanes) {
		described.Fields = append(described.Fields, frontend.Field{Offset: i * t.LaneSize(), Scalar: t.Scalar})
	}
	return described
}
