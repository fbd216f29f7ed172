package clang

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/fusec/fusec/internal/options"
)

const (
	timeLimit   = time.Minute
	outputLimit = 256 << 20
)

// A Command is clang, set up to read OpenCL C from its standard input.
type Command struct {
	Path  string
	Args  []string
	limit time.Duration
	own   map[string]string // what Macros returned
}

// New returns the command for some build options, on a device with or without double precision.
func New(opts options.Options, noDouble bool) (*Command, error) {
	path, err := Find()
	if err != nil {
		return nil, err
	}
	args := append([]string{"-x", "cl", "-target", "spir64", "-o", "-"}, opts.Clang()...)
	if noDouble {
		args = append(args, "-Xclang", "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64")
	}
	return &Command{Path: path, Args: args, limit: timeLimit}, nil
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

// A sourceError is clang's first complaint about its input.
type sourceError string

func (e sourceError) Error() string { return "clang: " + string(e) }

func isSourceError(err error) bool {
	_, ok := errors.AsType[sourceError](err)
	return ok
}

// Run returns what clang makes of an input, and its messages, given the flags that say what to make.
func (c *Command) Run(ctx context.Context, input string, flags ...string) (output, messages string, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.limit, fmt.Errorf("clang took more than %v", c.limit))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := capped{stop: stop}, capped{stop: stop}
	cmd := exec.CommandContext(ctx, c.Path, slices.Concat(c.Args, flags, []string{"-"})...)
	cmd.Env = environment()
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second // if clang is a script, its children outlive it and keep the pipes open
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.text.String(), stderr.text.String(), nil
	case ctx.Err() != nil:
		return "", "", context.Cause(ctx)
	}
	for line := range strings.Lines(stderr.text.String()) {
		if strings.Contains(line, "error: ") {
			return "", stderr.text.String(), sourceError(strings.TrimSpace(line))
		}
	}
	return "", "", fmt.Errorf("running %s: %w", c.Path, err)
}

// environment returns the process's own, but for the library that the oclgrind command preloads: that has an LLVM in it,
// beside which a clang of the same version aborts.
func environment() []string {
	preloaded := strings.FieldsFunc(os.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ':' || r == ' ' })
	preloaded = slices.DeleteFunc(preloaded, func(path string) bool { return strings.Contains(path, "liboclgrind") })
	return append(os.Environ(), "LD_PRELOAD="+strings.Join(preloaded, ":"))
}
