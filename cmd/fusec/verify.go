package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/compare"
	"github.com/fusec/fusec/ir"
)

func verifyCommand() *cobra.Command {
	return graphCommand(&cobra.Command{
		Use:   "verify GRAPH",
		Short: "Check that a graph gives the same bits fused and unfused",
		Long: "Verify runs a graph twice fused and twice from its own source, both under --strict, and compares\n" +
			"every buffer that is not internal after each run. It shows the first difference.",
		Example: "  fusec verify chain.yaml --fuse=always",
	}, &flags{}, func(ctx context.Context, j *job) error {
		j.strict = true
		fused, r, err := j.finalize(ctx)
		if err != nil {
			return err
		}
		unfused, err := j.finalizeWith(ctx, fusec.Fuse(fusec.Never))
		if err != nil {
			return err
		}
		result, err := compare.Runs(ctx, j.file, j.queue, fused, unfused)
		if err != nil {
			return err
		}
		for _, name := range result.MostlyNaN {
			message := fmt.Sprintf("most of %s is NaN, so comparing it shows little", name)
			r.Remarks = append(r.Remarks, ir.Remark{Code: "mostly-nan", Message: message, Warning: true})
			warn(message)
		}
		text := r.String()
		if result.First == nil {
			text += "fused and unfused give the same bits\n"
		}
		err = j.print(struct {
			report
			Match      bool                `json:"match"`
			Difference *compare.Difference `json:"difference,omitempty"`
		}{r, result.First == nil, result.First}, text)
		if result.First != nil {
			return result.First
		}
		return err
	})
}
