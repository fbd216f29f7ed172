package frontend

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/internal/options"
)

// ErrNoClang reports that no clang was found.
var ErrNoClang = clang.ErrMissing

const (
	clangTimeout = time.Minute
	outputLimit  = 256 << 20
)

// An invocation is clang, with its arguments and its input.
type invocation struct {
	clang, input string
	args         []string
	limit        time.Duration
}

func newInvocation(src Source, opts options.Options) (invocation, error) {
	path, err := clang.Find()
	if err != nil {
		return invocation{}, err
	}
	macros, err := deviceMacros(src, opts)
	if err != nil {
		return invocation{}, err
	}
	args := append([]string{
		"-x", "cl", "-target", "spir64", "-O0", "-o", "-", "-w",
		"-g", // for source lines, and the C types of parameters
		"-cl-kernel-arg-info",
		"-fdebug-compilation-dir=.", // or a file's name loses what it shares with the working folder
		// Newer clangs refuse what drivers only warn of.
		"-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
		"-fgnu89-inline", // or -O0 leaves out the bodies of plain inline functions
		"-Xclang", "-finclude-default-header",
	}, opts.Clang()...)
	if src.NoDouble {
		args = append(args, "-Xclang", "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64")
	}
	return invocation{path, macros + opts.Prelude() + options.Line(src.Name) + src.Text, args, clangTimeout}, nil
}

// A capped keeps the start of a stream, and ends its writer when there is too much.
type capped struct {
	text strings.Builder
	stop context.CancelCauseFunc
}

var errOutput = fmt.Errorf("clang wrote more than %d MiB", outputLimit>>20)

func (c *capped) Write(data []byte) (int, error) {
	if c.text.Len()+len(data) > outputLimit {
		c.stop(errOutput)
		return 0, errOutput
	}
	return c.text.Write(data)
}

// run returns what clang prints, given the flags that say what to make.
func (c invocation) run(ctx context.Context, flags ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.limit, fmt.Errorf("clang took more than %v", c.limit))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := capped{stop: stop}, capped{stop: stop}
	cmd := exec.CommandContext(ctx, c.clang, slices.Concat(c.args, flags, []string{"-"})...)
	cmd.Stdin = strings.NewReader(c.input)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second // if clang is a script, its children outlive it and keep the pipes open
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		for line := range strings.Lines(stderr.text.String()) {
			if strings.Contains(line, "error: ") {
				return "", fmt.Errorf("clang: %s", strings.TrimSpace(line))
			}
		}
		return "", fmt.Errorf("running %s: %w", c.clang, err)
	}
	return stdout.text.String(), nil
}
