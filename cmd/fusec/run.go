package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fusec/fusec/graphfile"
)

func runCommand() *cobra.Command {
	var dir string
	c := graphCommand(&cobra.Command{
		Use:     "run GRAPH",
		Short:   "Fuse a graph and run it once",
		Example: "  fusec run chain.yaml --set n=4096 --in x=x.npy --out results",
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
		if err := j.runOnce(ctx, x); err != nil {
			return err
		}
		for _, b := range j.file.Buffers {
			if dir != "" && !b.Internal {
				if err := save(ctx, b, dir); err != nil {
					return fmt.Errorf("saving %s: %w", b.Name, err)
				}
			}
		}
		return j.print(r, r.String())
	})
	c.Flags().StringVar(&dir, "out", "", "write BUFFER.npy to `DIR` for each buffer that is not internal")
	return c
}

// save writes a buffer's file whole, or leaves what was there.
func save(ctx context.Context, b *graphfile.Buffer, dir string) error {
	path := filepath.Join(dir, b.Name+".npy")
	partial := fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	f, err := os.Create(partial)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	if err := errors.Join(b.Save(ctx, f), f.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
