package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func runCommand() *cobra.Command {
	var dir, trace string
	c := graphCommand(&cobra.Command{
		Use:   "run GRAPH",
		Short: "Fuse a graph and run it once",
		Example: "  fusec run chain.yaml --set n=4096 --in x=x.npy --out results\n" +
			"  fusec run chain.yaml --trace chain.json",
	}, &flags{}, func(ctx context.Context, j *job) error {
		x, r, err := j.finalize(ctx)
		if err != nil {
			return err
		}
		if err := j.file.Initialize(ctx); err != nil {
			return err
		}
		if dir != "" {
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return usageError(fmt.Sprintf("--out: %v", err))
			}
		}
		if err := j.runTraced(ctx, x, trace); err != nil {
			return err
		}
		for _, b := range j.file.Buffers {
			if dir != "" && !b.Internal {
				save := func(w io.Writer) error { return b.Save(ctx, w) }
				if err := writeWhole(filepath.Join(dir, b.Name+".npy"), save); err != nil {
					return fmt.Errorf("saving %s: %w", b.Name, err)
				}
			}
		}
		return j.print(r, r.String())
	})
	c.Flags().StringVar(&dir, "out", "", "write BUFFER.npy to `DIR` for each buffer that is not internal")
	c.Flags().StringVar(&trace, "trace", "", "write the time of each launch to `FILE`, for ui.perfetto.dev")
	return c
}
