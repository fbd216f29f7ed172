package main

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/fatih/color"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/ir"
)

func explainCommand() *cobra.Command {
	var page string
	f := &flags{}
	c := graphCommand(&cobra.Command{
		Use:   "explain GRAPH",
		Short: "Show what fused, what did not, and what would help",
		Long: "Explain gives the groups of commands that share a launch, the buffers internalized, the barriers removed, and\n" +
			"the bytes moved before and after. For each pair left apart, most bytes at stake first, it gives the reason,\n" +
			"the source lines, and what would let them fuse.\n" +
			"It also tries which buffers would be internalized if they were marked internal.",
		Example: "  fusec explain chain.yaml\n" +
			"  fusec explain chain.yaml --html chain.html\n" +
			"  fusec explain chain.yaml --target h100.json",
	}, f, func(ctx context.Context, j *job) error {
		x, _, err := j.finalize(ctx)
		if err != nil {
			return err
		}
		account, err := j.explain(ctx, x)
		if err != nil {
			return err
		}
		if page != "" {
			if err := j.writeFor("--html", page, account.WriteHTML); err != nil {
				return err
			}
		}
		return j.print(account, highlight(account.String()))
	})
	c.Flags().StringVar(&page, "html", "", "also write a page to `FILE`, with the graph before and after, the code, and the IR after each pass")
	c.Flags().StringVar(&f.target, "target", "", "explain for a device in `FILE`, as fusec devices --json described it, with no driver here")
	return c
}

// explain returns the library's account, with the graph file's name and warnings.
func (j *job) explain(ctx context.Context, x *fusec.Executable) (*explain.Report, error) {
	account, err := x.Explain(ctx)
	if err != nil {
		return nil, err
	}
	account.Title = j.path
	if j.file != nil {
		warnings := lo.Map(j.file.Warnings, func(r ir.Remark, _ int) explain.Remark { return explain.Remark{Remark: r, Hint: r.Hint} })
		account.Remarks = slices.Insert(account.Remarks, 0, warnings...)
	}
	return account, nil
}

// dot returns the graph for Graphviz.
func (j *job) dot(ctx context.Context, x *fusec.Executable) (string, error) {
	account, err := j.explain(ctx, x)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = account.WriteDOT(&text)
	return text.String(), err
}

// highlight colours an account's headings, codes and hints, if standard output is a terminal and NO_COLOR is not set.
func highlight(text string) string {
	for _, style := range []struct {
		pattern string
		color.Attribute
	}{{`(?m)^\S.*`, color.Bold}, {`(?m)^  \[[a-z-]+\]`, color.FgYellow}, {`(?m)^ +hint:`, color.FgGreen}} {
		text = regexp.MustCompile(style.pattern).ReplaceAllStringFunc(text, func(s string) string { return color.New(style.Attribute).Sprint(s) })
	}
	return text
}
