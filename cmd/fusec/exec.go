package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

// execFlags are those of fusec exec.
type execFlags struct {
	mode, graphs   string
	strict, sync   bool
	report, record string
}

// An exitStatus ends fusec with a status, and with nothing more to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func execCommand() *cobra.Command {
	var f execFlags
	c := &cobra.Command{
		Use:   "exec [flags] -- COMMAND [ARG...]",
		Short: "Run an OpenCL program as it is, and fuse its kernels",
		Example: "  fusec exec -- ./solver input.txt\n" +
			"  fusec exec --sync --report report.json -- python3 model.py\n" +
			"  mpirun -n 4 fusec exec -- ./solver",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE: func(c *cobra.Command, args []string) error {
			if !slices.Contains([]string{"auto", "always", "never"}, f.mode) {
				return usageError(fmt.Sprintf("--fuse takes auto, always or never, not %q", f.mode))
			}
			if !slices.Contains([]string{"auto", "latest", "driver"}, f.graphs) {
				return usageError(fmt.Sprintf("--command-buffers takes auto, latest or driver, not %q", f.graphs))
			}
			return f.run(c.Context(), args)
		},
	}
	add := c.Flags()
	add.SetInterspersed(false)
	add.StringVar(&f.mode, "fuse", "auto", modeHelp)
	add.BoolVar(&f.strict, "strict", false, strictHelp)
	add.BoolVar(&f.sync, "sync", false, "wait for the compiler; without this, commands run unfused until their plan is ready")
	add.StringVar(&f.graphs, "command-buffers", "auto", "whose command buffers the program gets: fusec's in the driver's revision (auto) or in the latest, or those of the driver")
	add.StringVar(&f.report, "report", "", "write the counts of commands and launches, and the remarks, to `FILE` as JSON")
	add.StringVar(&f.record, "record", "", "save each distinct window as a graph file in `DIR`")
	return c
}

// serveCommand is what the layer starts as its compiler.
func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve-layer", Hidden: true, Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return serveLayer(c.Context()) },
	}
}
