package main

import (
	"context"
	"fmt"
	"strings"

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
			"every buffer that is not internal after each run. It shows the first difference, and then\n" +
			"runs the source without optimization, to help tell whether the driver is at fault.",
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
		r.Remarks = append(r.Remarks, result.Warnings...)
		for _, w := range result.Warnings {
			warn(w.Message)
		}
		text := r.String()
		var second *opinion
		if result.First == nil {
			text += "fused and unfused give the same bits\n"
		} else {
			second = j.askUnoptimized(ctx, fused, unfused)
		}
		err = j.print(struct {
			report
			Match       bool                `json:"match"`
			Difference  *compare.Difference `json:"difference,omitempty"`
			Unoptimized *opinion            `json:"unoptimized,omitempty"`
		}{r, result.First == nil, result.First, second}, text)
		if result.First != nil {
			return fmt.Errorf("%w\n%s%s\n%s", result.First, relaxedMath(j.file.Graph.IR()), suspects, second.Message)
		}
		return err
	})
}

const suspects = "The driver may have miscompiled either side, your own source too. So that was run again, unfused and without optimization."

// relaxedMath returns a line about the first build option that frees the driver to change a kernel's arithmetic, or "".
func relaxedMath(g *ir.Graph) string {
	for _, n := range g.Nodes {
		for _, option := range []string{"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-mad-enable"} {
			if n.Kernel != nil && strings.Contains(n.Kernel.Math, option) {
				return fmt.Sprintf("%s is built with %s, under which the same bits are not promised. Try without it first.\n", n.Label, option)
			}
		}
	}
	return ""
}

// An opinion is what the user's source gave when the driver did not optimize it.
type opinion struct {
	// Matches is "fused", "unfused" or "neither"; or "" if it could not be run.
	Matches string `json:"matches"`
	Message string `json:"message"`
}

// askUnoptimized helps to tell which side of a mismatch is wrong.
func (j *job) askUnoptimized(ctx context.Context, fused, unfused *fusec.Executable) *opinion {
	failed := func(err error) *opinion {
		return &opinion{Message: fmt.Sprint("That failed, and so shows nothing: ", err)}
	}
	plain, err := j.finalizeWith(ctx, fusec.Fuse(fusec.Never), fusec.Unoptimized())
	if err != nil {
		return failed(err)
	}
	for _, side := range []struct {
		executable *fusec.Executable
		opinion
	}{
		{fused, opinion{"fused", "It then gives the fused result. So the driver's optimizer changes what your source does: " +
			"the driver is at fault, unless the source has a race or does something undefined."}},
		{unfused, opinion{"unfused", "It gives the same result as with optimization. Look for a false promise or a race, and bisect with --fuse-limit. " +
			"Some faults of a driver do not depend on optimization, so try another device too."}},
	} {
		result, err := compare.Runs(ctx, j.file, j.queue, side.executable, plain)
		if err != nil {
			return failed(err)
		}
		if result.First == nil {
			return &side.opinion
		}
	}
	return &opinion{"neither", "It then gives a third result. So your source alone does not give one answer here: " +
		"it has a race or does something undefined, or the driver is at fault. Try another device."}
}
