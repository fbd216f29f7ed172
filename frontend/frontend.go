// Package frontend reads OpenCL C and SPIR-V into fusec's IR. It runs clang without optimization, which changes
// least from version to version, or else llvm-spirv, and parses the result with llir.
package frontend

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/llir/llvm/asm"
	llvm "github.com/llir/llvm/ir"

	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/ir"
)

// A Source is one program.
type Source struct {
	// Name is the file name that positions and messages give.
	Name string
	Text string
	// Options are OpenCL build options.
	Options string
	// NoDouble is set for a device without double precision, on which 1.0 is a float.
	NoDouble bool
	// Macros returns the text of each of the names that the device's compiler defines.
	// A source that tests what those cannot tell, such as __has_builtin, is then an error.
	// If it is nil, the source sees clang's own definitions.
	Macros func(names []string) (map[string]string, error)
	// Overloads reports what the device's compiler makes of a program's overload of a built-in: whether it hides the
	// built-in, and whether, unless it is static, it is replaced by the built-in. If it is nil, neither happens.
	Overloads func() (hides, replaced bool, err error)
}

// A Program is what the front end makes of a Source.
type Program struct {
	Kernels []Kernel
	// Variables are the program-scope variables in global memory. Drivers disagree on these, so each
	// kernel gets those that it uses as more pointer parameters, after its own and with their names.
	Variables []Variable
}

// A Variable is a program-scope variable, with its first contents.
type Variable struct {
	Name  string
	Bytes []byte
}

// A Kernel is one kernel of a program.
type Kernel struct {
	// Code is opaque if the kernel could not be read. Its Program is for the caller to set.
	Code *ir.Kernel
	// Params has the C type of each parameter that the source declares, even so.
	Params []Type
	// Required is the work-group size that the source demands, or zero.
	Required [3]int64
}

// ErrVariables marks a program that has program-scope variables and cannot be read, and so cannot run.
var ErrVariables = errors.New("a program with program-scope variables must be readable")

var variableLine = regexp.MustCompile(`(?m)^@\S+ = [\w ]*addrspace\(1\) (?:global|constant) `)

// Compile reads a program. It fails if there is no clang, or clang rejects the source.
func Compile(ctx context.Context, src Source) (p Program, _ error) {
	opts, err := options.Parse(src.Options)
	if err != nil {
		return p, err
	}
	p, err = translate(ctx, src, opts, opts)
	if newer := opts; err != nil && strings.Contains(err.Error(), "program scope variable") && opts.Std <= "CL1.2" {
		newer.Std = "CL2.0"
		return translate(ctx, src, opts, newer)
	}
	return p, err
}

// translate has clang read a source with the options that it needs for that, unless the result is in the cache.
func translate(ctx context.Context, src Source, opts, needed options.Options) (Program, error) {
	clang, err := newInvocation(ctx, src, needed)
	if err != nil {
		return Program{}, err
	}
	entry := clang.entry(ctx, src.Options)
	if p, ok := load(entry); ok {
		return p, nil
	}
	text, declared, err := clang.emit(ctx, src)
	if err != nil {
		return Program{}, err
	}
	p, err := importModule(text, declared, opts)
	// An included file may have been saved again meanwhile. The key does not tell how a device resolves overloads.
	if err == nil && !declared.mayOverloadBuiltins() && entry == clang.entry(ctx, src.Options) {
		store(entry, p)
	}
	return p, err
}

func importModule(text string, declared outline, opts options.Options) (p Program, _ error) {
	code, meta := rewrite(text)
	var module *llvm.Module
	unparsed := attempt(func() {
		var err error
		module, err = asm.ParseString("clang's output", code)
		if err != nil {
			refuse("%v", err)
		}
		p.Variables = variables(module)
	})
	for _, header := range kernelHeaders(text) {
		k := Kernel{Code: &ir.Kernel{Name: header.name}, Params: meta.parameters(header.subprogram)}
		for d, item := range meta.items(header.required) {
			k.Required[d], _ = strconv.ParseInt(item[strings.Index(item, " ")+1:], 10, 64)
		}
		reason := unparsed
		if reason == "" {
			reason = attempt(func() { k.Code = importKernel(module, meta, header.name, header.names, declared.replaced) })
		}
		if reason != "" && variableLine.MatchString(text) {
			return Program{}, fmt.Errorf("%w, and %s is not: %s", ErrVariables, header.name, reason)
		}
		k.Code.Opaque, k.Code.Math = reason, strings.Join(opts.Math, " ")
		k.Code.Attributes = meta.attributes(header, declared.functions[header.name])
		if opts.Std > "CL1.2" && k.Code.Any(needsStd) {
			k.Code.Std = opts.Std
		}
		p.Kernels = append(p.Kernels, k)
	}
	return p, nil
}

// needsStd reports whether v calls a built-in that OpenCL C 1.2 does not have.
func needsStd(v *ir.Value) bool {
	return v.Op == ir.OpCollective || v.Op == ir.OpAtomic && strings.Contains(v.Name, "(atomic_") || v.Callee() == "ctz"
}

func variables(module *llvm.Module) (list []Variable) {
	for _, g := range module.Globals {
		if spaces[g.AddrSpace] == ir.Global {
			list = append(list, firstContents(g))
		}
	}
	return list
}

func firstContents(g *llvm.Global) Variable {
	v := Variable{g.GlobalName, make([]byte, variable(g.ContentType, 1).Size)}
	serialize(g.Init, v.Bytes)
	return v
}

// A refusal says what the importer cannot read. It travels as a panic, as llir's own complaints do.
type refusal string

func refuse(format string, args ...any) { panic(refusal(fmt.Sprintf(format, args...))) }

// attempt runs f, and returns why it gave up, or "".
func attempt(f func()) (reason string) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			reason = string(r)
		default:
			reason = fmt.Sprintf("reading its LLVM IR failed: %v", r)
		}
		reason, _, _ = strings.Cut(reason, "\n")
	}()
	f()
	return ""
}
