package fusec

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// Some things only the device's compiler knows, and no query tells. A small kernel is built to say them.

// probe runs a program's kernel fusec_probe, in work-groups of one, and returns the bytes that it writes.
func (d *Device) probe(program *runtime.Program, items, size int) ([]byte, error) {
	defer program.Release()
	answer := make([]byte, size)
	return answer, d.locked(func() error {
		memory, err := d.context.Alloc(int64(size))
		if err != nil {
			return err
		}
		defer memory.Release()
		kernel, err := program.Kernel("fusec_probe")
		if err != nil {
			return err
		}
		defer kernel.Release()
		step := runtime.Step{Label: "a probe", Kernel: kernel, Args: []runtime.Arg{{Memory: memory}}, Range: ir.Linear(int64(items))}
		step.Range.Local = [3]int64{1, 1, 1}
		if _, err := d.service.Run([]runtime.Step{step}); err != nil {
			return err
		}
		return d.service.Read(answer, runtime.Place{Memory: memory})
	})
}

// resolveTypedefs finds the types of the parameters of a unit's kernels that clang has not described.
// It knows the name of a built-in type, and has the driver pick an overload for any other.
func (p *Program) resolveTypedefs(u *translationUnit) error {
	var unknown []*param
	for _, k := range p.kernels {
		for i := range k.params {
			switch param := &k.params[i]; {
			case k.home != u || param.resolved.Size > 0 || param.Space != ir.Private || param.Type == "sampler_t":
			case builtinType(param.Type).Size > 0:
				param.resolved = builtinType(param.Type)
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
	info := p.device.Info()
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
	program, err := p.build(strictness{}, u, u.source.Text+"\n\n"+b.String()+"}")
	if err != nil {
		return nil //nolint:nilerr // the types stay unknown, which is an error only for a launch that needs one
	}
	answer, err := p.device.probe(program, 1, 8*len(unknown))
	for i := 0; err == nil && i < len(unknown); i++ {
		unknown[i].resolved = builtinType(names[binary.LittleEndian.Uint32(answer[8*i:])])
		unknown[i].resolved.Size = int64(binary.LittleEndian.Uint32(answer[8*i+4:]))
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
