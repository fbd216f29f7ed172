package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/starter"
)

type initFlags struct {
	output, options, device string
	schema                  bool
}

func initCommand() *cobra.Command {
	var f initFlags
	c := &cobra.Command{
		Use:   "init FILE.cl...",
		Short: "Write a starting graph file from the kernels' signatures",
		Example: "  fusec init kernels/*.cl -o graph.yaml\n" +
			"  fusec init blur.cl --options '-DRADIUS=2 -I include'\n" +
			"  fusec init --schema -o " + starter.SchemaFile,
		Args: func(_ *cobra.Command, files []string) error {
			if f.schema == (len(files) > 0) {
				return errors.New("init takes either files of OpenCL C, or --schema")
			}
			return nil
		},
		RunE: func(c *cobra.Command, files []string) (err error) {
			if _, err := os.Lstat(f.output); err == nil {
				return f.errExists()
			}
			text := graphfile.Schema()
			if !f.schema {
				text, err = f.start(c.Context(), files)
				if err != nil {
					return err
				}
			}
			if f.output != "" {
				return f.create(text)
			}
			_, err = io.WriteString(c.OutOrStdout(), text)
			return err
		},
	}
	c.Flags().StringVarP(&f.output, "output", "o", "", "write to `FILE`, which must not exist, and not to standard output")
	c.Flags().StringVar(&f.options, "options", "", "the OpenCL build options of the files")
	c.Flags().StringVar(&f.device, "device", "", "the device that builds them, as for run")
	c.Flags().BoolVar(&f.schema, "schema", false, "write the JSON Schema of graph files, for an editor")
	return c
}

func (f *initFlags) start(ctx context.Context, files []string) (string, error) {
	opts, err := options.Parse(f.options)
	if err != nil {
		return "", usageError(err.Error())
	}
	written := opts
	written.Includes = nil
	for _, dir := range opts.Includes {
		written.Includes = append(written.Includes, f.relative(dir))
	}
	d, err := fusec.Open(f.device)
	if err != nil {
		return "", err
	}
	defer d.Close()
	var programs []starter.Program
	for _, file := range files {
		p, err := buildFile(ctx, d, file, opts)
		if err != nil {
			return "", err
		}
		if kernels := p.Kernels(); len(kernels) > 0 {
			programs = append(programs, starter.Program{File: f.relative(file), Options: written.Escaped(), Kernels: kernels})
		}
	}
	if programs == nil {
		return "", usageError("there is no kernel in those files")
	}
	return starter.Write(ctx, d, programs)
}

// relative returns a path as the graph file gives it: from the folder of the output, or else the current one.
func (f *initFlags) relative(path string) string {
	from, _ := filepath.Abs(filepath.Dir(f.output))
	to, _ := filepath.Abs(path)
	if near, err := filepath.Rel(from, to); err == nil && !filepath.IsAbs(path) {
		to = near
	}
	return filepath.ToSlash(to)
}

func (f *initFlags) errExists() error {
	return usageError(fmt.Sprintf("%s exists, and init does not overwrite a file", f.output))
}

// create writes the output whole or not at all.
func (f *initFlags) create(text string) error {
	partial, remove := partialFor(f.output)
	defer remove()
	if err := os.WriteFile(partial, []byte(text), 0o666); err != nil {
		return usageError(fmt.Sprintf("%s cannot be written: %v", f.output, errors.Unwrap(err)))
	}
	// Unlike a rename, a link fails if the file has appeared meanwhile. But not every file system has links.
	switch err := os.Link(partial, f.output); {
	case errors.Is(err, fs.ErrExist):
		return f.errExists()
	case err != nil:
		return os.Rename(partial, f.output)
	}
	return nil
}
