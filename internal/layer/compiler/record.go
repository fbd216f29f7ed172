//go:build linux

package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/ir"
)

// A recording is a window as a user of the API would have written it.
type recording struct {
	*window
	programs []*fusec.Program
	// captures has those of each kernel of a module.
	captures map[code][]program.Capture
	memory   []fusec.Ptr[byte]
}

// record saves a window as a graph file that is named by its shape, unless there is one.
func (s *workshop) record(ctx context.Context, w *window) error {
	name := "window-" + w.shape()[:12]
	path := filepath.Join(w.folder, name+".yaml")
	return s.use(ctx, name, func(ctx context.Context) (err error) {
		if _, err := os.Stat(path); err == nil || w.launches() == 0 {
			return nil
		}
		_, index, err := w.device.find()
		if err != nil {
			return err
		}
		device, err := fusec.Open(strconv.Itoa(index))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, device.Close()) }()
		g, err := (&recording{window: w, captures: map[code][]program.Capture{}}).graph(ctx, device)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(w.folder, 0o777); err != nil {
			return err
		}
		return graphfile.Save(ctx, g, path)
	})
}

func (r *recording) graph(ctx context.Context, device *fusec.Device) (*fusec.Graph, error) {
	for i := range r.origins {
		p, err := r.build(ctx, device, i)
		if err != nil {
			return nil, err
		}
		r.programs = append(r.programs, p)
	}
	for i, root := range r.roots {
		opts := []fusec.AllocOption{fusec.Named(rootName(i))}
		if root.dead || root.marked {
			opts = append(opts, fusec.Internal())
		}
		p, err := fusec.Alloc[byte](device, int(root.size), opts...)
		if err == nil && len(root.contents) > 0 {
			err = p.Write(ctx, root.contents)
		}
		if err != nil {
			return nil, err
		}
		r.memory = append(r.memory, p)
	}
	g := device.NewGraph()
	var last []*fusec.Node
	for i, c := range r.commands {
		if !c.launches() {
			continue
		}
		made, err := r.command(c)
		if err != nil {
			return nil, err
		}
		n, err := g.Add(made.At(fmt.Sprint("command ", i+1)), last...)
		if err != nil {
			return nil, err
		}
		last = []*fusec.Node{n}
	}
	return g, nil
}

func (r *recording) build(ctx context.Context, device *fusec.Device, number int) (*fusec.Program, error) {
	o := r.origins[number]
	modules, err := o.recipe.modules()
	sources := lo.Map(o.sources, func(s program.Source, _ int) fusec.Source { return fusec.Source(s) })
	switch {
	case o.err != nil || err != nil:
		return nil, cmp.Or(o.err, err)
	case len(modules) > 1:
		return nil, errors.New("a graph file cannot link modules")
	case len(modules) == 1:
		for _, k := range modules[0].Code.Kernels {
			r.captures[code{number, k.Name}] = program.CapturesOf(k)
		}
		return device.BuildModule(ctx, fusec.Module{Bytes: modules[0].Code.Bytes, Options: modules[0].Options})
	case o.recipe.Linked:
		return device.Link(ctx, sources...)
	}
	return device.Build(ctx, sources[0])
}

func (r *recording) pointer(a argument) fusec.Ptr[byte] { return r.memory[a.root].Add(int(a.offset)) }

func (r *recording) command(c command) (fusec.Command, error) {
	switch c.kind {
	case copyCommand:
		return fusec.Copy(r.pointer(c.arguments[0]), r.pointer(c.arguments[1]), int(c.size)), nil
	case fillCommand:
		pattern := c.arguments[1].value.of(r.values)
		return fills[len(pattern)](r.pointer(c.arguments[0]), pattern, int(c.size)), nil
	}
	k, err := r.programs[c.code.origin].Kernel(c.code.name)
	if err != nil {
		return fusec.Command{}, err
	}
	args := lo.Map(lo.Zip2(c.arguments, lo.Subset(k.Params(), 0, uint(len(c.arguments)))), func(pair lo.Tuple2[argument, fusec.Param], _ int) any {
		switch a, p := pair.Unpack(); {
		case a.kind == memoryArgument:
			return r.pointer(a)
		case p.Space == ir.Local:
			return fusec.Local(a.value.Size)
		case a.kind == sizeArgument || strings.HasSuffix(p.Type, "*") && strings.Trim(string(a.value.of(r.values)), "\x00") == "":
			return nil
		default:
			return fusec.Raw(a.value.of(r.values))
		}
	})
	for _, at := range r.captures[c.code] {
		a, known := c.captures[at]
		args = append(args, lo.TernaryF(known, func() any { return r.pointer(a) }, func() any { return nil }))
	}
	sizes := func(all [3]int64) []int {
		return lo.Map(all[:c.extent.Dims], func(n int64, _ int) int { return int(n) })
	}
	extent := fusec.Range{Global: sizes(c.extent.Global), Offset: sizes(c.extent.Offset)}
	if c.extent.Local[0] != 0 {
		extent.Local = sizes(c.extent.Local)
	}
	return fusec.Launch(k, extent, args...), nil
}

// fills has a function for each size of pattern that OpenCL has.
var fills = map[int]func(to fusec.Ptr[byte], pattern []byte, size int) fusec.Command{
	1: fillWith[[1]byte], 2: fillWith[[2]byte], 4: fillWith[[4]byte], 8: fillWith[[8]byte],
	16: fillWith[[16]byte], 32: fillWith[[32]byte], 64: fillWith[[64]byte], 128: fillWith[[128]byte],
}

func fillWith[T [1]byte | [2]byte | [4]byte | [8]byte | [16]byte | [32]byte | [64]byte | [128]byte](to fusec.Ptr[byte], pattern []byte, size int) fusec.Command {
	return fusec.Fill(fusec.Cast[T](to), T(pattern), size/len(pattern))
}
