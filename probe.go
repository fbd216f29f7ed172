package fusec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// Some things only the device's compiler knows, and no query tells. A small kernel is built to say them.

// probe runs a program's kernel fusec_probe once, and returns the bytes that it writes.
func (d *Device) probe(program *runtime.Program, size int) ([]byte, error) {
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
		if _, err := d.service.Run([]runtime.Step{{Label: "a probe", Kernel: kernel, Args: []runtime.Arg{{Memory: memory}}, Range: ir.Linear(1)}}); err != nil {
			return err
		}
		return d.service.Read(answer, runtime.Place{Memory: memory})
	})
}

// A macroCache remembers answers, by build options and name. An undefined name has nil.
type macroCache struct {
	sync.Mutex
	known map[[2]string]*string
}

const macroBytes = 128

// macros returns the expansion of each of the names that the device's compiler defines for the program.
func (p *Program) macros(names []string) (map[string]string, error) {
	if p.device.described {
		return p.describedMacros(names)
	}
	return p.device.askMacros(p.options, names)
}

// askMacros returns the expansion of each of the names that the device's compiler defines.
func (d *Device) askMacros(opts options.Options, names []string) (map[string]string, error) {
	opts.Includes = nil
	flags := opts.Driver()
	d.macros.Lock()
	defer d.macros.Unlock()
	if d.macros.known == nil {
		d.macros.known = map[[2]string]*string{}
	}
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, ok := d.macros.known[[2]string{flags, name}]
		return ok
	})
	if len(missing) > 0 {
		program, err := d.context.Build(macroProbe(missing), flags)
		if err != nil {
			return nil, err
		}
		answer, err := d.probe(program, len(missing)*macroBytes)
		if err != nil {
			return nil, err
		}
		for i, name := range missing {
			text, _, _ := bytes.Cut(answer[i*macroBytes:(i+1)*macroBytes], []byte{0})
			if d.macros.known[[2]string{flags, name}] = nil; len(text) > 0 {
				d.macros.known[[2]string{flags, name}] = new(strings.TrimSuffix(string(text[len("=("):]), ")"))
			}
		}
	}
	defined := map[string]string{}
	for _, name := range names {
		if text := d.macros.known[[2]string{flags, name}]; text != nil {
			defined[name] = *text
		}
	}
	return defined, nil
}

// macroProbe returns a kernel that writes, for each name, "=" and its expansion in parentheses, or nothing.
// An expansion that does not fit ends in "?", so that it is not taken for a number.
func macroProbe(names []string) string {
	var b strings.Builder
	b.WriteString("#define FUSEC_QUOTE(x) #x\n#define FUSEC_TEXT(x) FUSEC_QUOTE((x))\n")
	b.WriteString("constant char fusec_texts[] = \"\"\n")
	for _, name := range names {
		fmt.Fprintf(&b, "#ifdef %s\n\"=\" FUSEC_TEXT(%[1]s)\n#endif\n\"\\n\"\n", name)
	}
	fmt.Fprintf(&b, `;
kernel void fusec_probe(global char *out) {
  for (int i = 0, column = 0; fusec_texts[i]; i++) {
    char c = fusec_texts[i];
    if (c == '\n') { out[min(column, %[1]d - 1)] = 0; out += %[1]d; column = 0; }
    else { out[min(column, %[1]d - 2)] = column < %[1]d - 2 ? c : '?'; column++; }
  }
}
`, macroBytes)
	return b.String()
}

// resolveTypedefs finds the types of the parameters that clang has not described. It knows the name of a
// built-in type, and has the driver pick an overload for any other.
func (p *Program) resolveTypedefs() error {
	var unknown []*param
	for _, k := range p.kernels {
		for i := range k.params {
			switch param := &k.params[i]; {
			case param.resolved.Size > 0 || param.Space != ir.Private || param.Type == "sampler_t":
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
	for _, scalar := range number.Scalars {
		for _, lanes := range []string{"", "2", "3", "4", "8", "16"} {
			if scalar != "half" && (scalar != "double" || slices.Contains(p.device.Info().Extensions, "cl_khr_fp64")) {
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
	program, err := p.build(strictness{}, p.source.Text+"\n\n"+b.String()+"}")
	if err != nil {
		return nil //nolint:nilerr // the types stay unknown, which is an error only for a launch that needs one
	}
	answer, err := p.device.probe(program, 8*len(unknown))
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
