// Package frontend reads OpenCL C into fusec's IR. It runs clang without optimization, which changes
// least from version to version, and parses the result with llir.
package frontend

import (
	"context"
	"fmt"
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
	// If it is nil, the source sees clang's own definitions.
	Macros func(names []string) (map[string]string, error)
}

// A Kernel is one kernel of a program.
type Kernel struct {
	// Code is opaque if the kernel could not be read. Its Program is for the caller to set.
	Code *ir.Kernel
	// Params has the C type of each parameter, even so.
	Params []Type
}

// Compile returns the kernels of a program, in order. It fails if there is no clang, or clang rejects the source.
func Compile(ctx context.Context, src Source) ([]Kernel, error) {
	opts, err := options.Parse(src.Options)
	if err != nil {
		return nil, err
	}
	text, err := runClang(ctx, src, opts)
	if err != nil {
		return nil, err
	}
	code, meta := rewrite(text)
	var module *llvm.Module
	unparsed := attempt(func() {
		var err error
		if module, err = asm.ParseString("clang's output", code); err != nil {
			refuse("%v", err)
		}
	})
	var kernels []Kernel
	for _, header := range kernelHeaders(text) {
		k := Kernel{Code: &ir.Kernel{Name: header.name}, Params: meta.parameters(header.subprogram)}
		reason := unparsed
		if reason == "" {
			reason = attempt(func() { k.Code = importKernel(module, meta, header.name, header.names) })
		}
		k.Code.Opaque, k.Code.Math = reason, strings.Join(opts.Math, " ")
		if opts.Std > "CL1.2" {
			k.Code.Std = opts.Std
		}
		kernels = append(kernels, k)
	}
	return kernels, nil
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
			reason = fmt.Sprintf("reading clang's output failed: %v", r)
		}
		reason, _, _ = strings.Cut(reason, "\n")
	}()
	f()
	return ""
}
