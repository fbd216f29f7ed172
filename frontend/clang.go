package frontend

import (
	"context"

	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/preprocess"
)

// ErrNoClang reports that no clang was found.
var ErrNoClang = clang.ErrMissing

// An invocation is clang, with its arguments and its input.
type invocation struct {
	*clang.Command
	input string
}

func newInvocation(ctx context.Context, src Source, opts options.Options) (invocation, error) {
	command, err := clang.New(opts, src.NoDouble)
	if err != nil {
		return invocation{}, err
	}
	input := opts.Prelude() + csource.Line(1, src.Name) + csource.Clean(src.Text)
	if src.Macros != nil {
		source := preprocess.Source{Name: src.Name, Text: csource.Clean(src.Text), Options: opts}
		input, err = preprocess.ForClang(ctx, command, preprocess.Device{Macros: src.Macros}, source)
	}
	command.Args = append(command.Args,
		"-O0", "-w",
		"-g", // for source lines, and the C types of parameters
		"-cl-kernel-arg-info",
		"-fdebug-compilation-dir=.", // or a file's name loses what it shares with the working folder
		// Newer clangs refuse what drivers only warn of.
		"-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
		"-fgnu89-inline", // or -O0 leaves out the bodies of plain inline functions
		"-Xclang", "-finclude-default-header",
	)
	return invocation{command, input}, err
}

// run returns what clang prints, given the flags that say what to make.
func (c invocation) run(ctx context.Context, flags ...string) (string, error) {
	output, _, err := c.Run(ctx, c.input, flags...)
	return output, err
}
