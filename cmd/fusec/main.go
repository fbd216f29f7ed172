// Command fusec fuses and runs the OpenCL commands of a graph file.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
)

// Exit statuses.
const (
	exitFailed   = 1
	exitBadInput = 2
)

func main() {
	os.Exit(attend(func(ctx context.Context) int { return execute(ctx, os.Args[1:]) }))
}

func execute(ctx context.Context, args []string) int {
	root := &cobra.Command{
		Use:   "fusec",
		Short: "Fuse OpenCL kernels: fewer launches, less memory traffic, the same bits",
		Example: "  fusec doctor               # is everything installed?\n" +
			"  fusec exec -- ./program    # speed up a program as it is\n" +
			"  fusec explain graph.yaml   # what fuses, and why not more?\n" +
			"  fusec verify graph.yaml    # are the results the same?\n" +
			"  fusec bench graph.yaml     # how much faster is it?",
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(execCommand(), serveCommand(), runCommand(), verifyCommand(), benchCommand(), compileCommand(), devicesCommand())
	root.AddCommand(explainCommand(), doctorCommand(), initCommand())
	addCompletion(root)
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if ctx.Err() != nil { // the interrupt is all there is to say
		return exitFailed
	}
	fmt.Fprintln(os.Stderr, "fusec:", err)
	if !started {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
	}
	if !started || errors.Is(err, fusec.ErrInvalid) {
		return exitBadInput
	}
	return exitFailed
}

// A usageError is a fault in the flags.
type usageError string

func (e usageError) Error() string { return string(e) }
func (usageError) Unwrap() error   { return fusec.ErrInvalid }

func printJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
