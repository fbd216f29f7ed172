package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/measure"
)

func benchCommand() *cobra.Command {
	return graphCommand(&cobra.Command{
		Use:   "bench GRAPH",
		Short: "Time a graph fused and unfused, beside the floor that memory sets",
		Long: "Bench gives the median time of a run, fused and unfused. The floor is the bytes that must be read and\n" +
			"written, at the rate that a plain copy kernel reaches on the device in the same measurement.",
		Example: "  fusec bench bench/workloads/chain.yaml",
	}, &flags{}, func(ctx context.Context, j *job) error {
		fused, r, err := j.finalize(ctx)
		if err != nil {
			return err
		}
		unfused, err := j.finalizeWith(ctx, fusec.Fuse(fusec.Never))
		if err != nil {
			return err
		}
		if err := j.file.Initialize(ctx); err != nil {
			return err
		}
		t, err := measure.Compare(ctx, j.device, j.queue, fused, unfused)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("%sunfused %12.1f µs\nfused   %12.1f µs   %.2f × as fast\nfloor   %12.1f µs   at %.0f GB/s",
			r, t.Unfused, t.Fused, t.Unfused/t.Fused, t.Floor, t.CopyRate)
		if t.Floor >= 1 {
			text += fmt.Sprintf("; fused takes %.2f × that", t.Fused/t.Floor)
		}
		return j.print(struct {
			report
			measure.Times
		}{r, t}, text+"\n")
	})
}
