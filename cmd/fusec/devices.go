package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
)

func devicesCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:     "devices",
		Short:   "List the OpenCL devices of all platforms",
		Example: "  fusec devices --json",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			devices, err := fusec.Devices()
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(c.OutOrStdout(), map[string]any{"devices": devices})
			}
			table := tabwriter.NewWriter(c.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "INDEX\tKIND\tNAME\tUNITS\tMEMORY\tPLATFORM\tDRIVER")
			for i, d := range devices {
				kind := "other"
				if d.GPU {
					kind = "gpu"
				} else if d.CPU {
					kind = "cpu"
				}
				fmt.Fprintf(table, "%d\t%s\t%s\t%d\t%.1f GiB\t%s\t%s\n", i, kind, d.Name, d.ComputeUnits, float64(d.MemoryBytes)/(1<<30), d.Platform, d.Driver)
			}
			return table.Flush()
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, and nothing else")
	return c
}
