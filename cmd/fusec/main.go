// Command fusec fuses and runs the OpenCL commands of a graph file.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
)

// Exit statuses.
const (
	exitFailed   = 1
	exitBadInput = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends a wait that the first cannot
	os.Exit(execute(ctx, os.Args[1:]))
}

func execute(ctx context.Context, args []string) int {
	root := &cobra.Command{
		Use:           "fusec",
		Short:         "Fuse OpenCL kernels: fewer launches, less memory traffic, the same bits",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), verifyCommand(), benchCommand(), compileCommand(), devicesCommand())
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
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
