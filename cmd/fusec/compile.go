package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/spirv"
	"github.com/fusec/fusec/internal/textfile"
)

// forms are what --emit takes.
var forms = []string{"cl", "ir", "dot", "plan"}

func compileCommand() *cobra.Command {
	var emit, buildOptions, output string
	f := &flags{}
	c := graphCommand(&cobra.Command{
		Use:   "compile GRAPH|FILE.cl|FILE.spv",
		Short: "Print the fused code of a graph, or what fusec reads of a source file",
		Example: "  fusec compile chain.yaml --emit cl\n" +
			"  fusec compile chain.yaml --emit dot | dot -Tsvg > chain.svg\n" +
			"  fusec compile kernels.cl --options '-DN=4' --json",
	}, f, func(ctx context.Context, j *job) error {
		switch isSource := !slices.Contains([]string{".yaml", ".yml", ".json", ""}, strings.ToLower(filepath.Ext(j.path))); {
		case isSource && (emit == "dot" || emit == "plan" || output != "" || f.target != ""):
			return usageError("--emit dot, --emit plan, -o and --target are for a graph file")
		case !slices.Contains(forms, emit):
			return usageError(fmt.Sprintf("--emit takes one of %s, not %q", strings.Join(forms, ", "), emit))
		case isSource:
			return j.compileSource(ctx, emit, buildOptions)
		case buildOptions != "":
			return usageError("--options is for a source file; a graph file has options of its own")
		}
		x, r, err := j.finalize(ctx)
		if err != nil {
			return err
		}
		if emit == "plan" || output != "" {
			return j.writeBundle(x, r, emit, output)
		}
		code := x.Source()
		switch emit {
		case "ir":
			code = x.IR().String()
		case "dot":
			code, err = j.dot(ctx, x)
			if err != nil {
				return err
			}
		}
		return j.print(struct {
			report
			Code string `json:"code"`
		}{r, code}, code)
	})
	c.Flags().StringVar(&emit, "emit", "cl", "what to print: `cl` for OpenCL C, ir, dot for Graphviz, or plan for the source, buffers and launches as JSON")
	c.Flags().StringVarP(&output, "output", "o", "", "write a bundle to `FILE`, which fusec run takes where there is no clang")
	c.Flags().StringVar(&f.target, "target", "", "compile for a device in `FILE`, as fusec devices --json described it, with no driver here")
	c.Flags().StringVar(&buildOptions, "options", "", "the build options of a source file")
	return c
}

// buildFile builds a file of OpenCL C or SPIR-V.
func buildFile(ctx context.Context, d *fusec.Device, path string, opts options.Options) (*fusec.Program, error) {
	if spirv.IsFile(path) {
		data, err := textfile.Bytes(path)
		if err != nil {
			return nil, usageError(err.Error())
		}
		return d.BuildModule(ctx, fusec.Module{Name: path, Bytes: data, Options: opts.String()})
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, usageError(err.Error())
	}
	opts.Includes = slices.Clone(opts.Includes)
	opts.FindBeside(path, text)
	return d.Build(ctx, fusec.Source{Name: path, Text: text, Options: opts.String()})
}

type kernelReport struct {
	Name     string `json:"name"`
	Readable bool   `json:"readable"`
	Reason   string `json:"reason,omitempty"`
}

// compileSource takes each kernel of a file to IR, and back to source that the driver must build.
func (j *job) compileSource(ctx context.Context, emit, buildOptions string) error {
	opts, err := options.Parse(buildOptions)
	if err != nil {
		return usageError(err.Error())
	}
	program, err := buildFile(ctx, j.device, j.path, opts)
	if err != nil {
		return err
	}
	kernels, code := []kernelReport{}, ""
	for _, k := range program.Kernels() {
		source, err := k.Generate()
		r := kernelReport{Name: k.Name(), Readable: err == nil}
		if err != nil {
			r.Reason = err.Error()
			source = fmt.Sprintf("// %s cannot be fused: %s\n", r.Name, r.Reason)
		}
		if emit == "ir" {
			source = k.IR().String()
		}
		kernels, code = append(kernels, r), code+source+"\n"
	}
	return j.print(struct {
		Device  string         `json:"device"`
		Kernels []kernelReport `json:"kernels"`
	}{j.device.Info().Name, kernels}, code)
}
