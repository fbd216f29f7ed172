package fusec

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
)

// Bundle returns the executable, as it now is, as a file: its source, buffers and launches, in JSON. [Device.LoadBundle]
// runs that where there is no clang, and any OpenCL host can run it without fusec; docs/bundles.md has the format.
// It holds no contents of memory but those of program-scope variables. What it cannot hold gets an error that names it.
func (x *Executable) Bundle() ([]byte, error) {
	b, err := x.engine.State().Bundle(context.Background())
	if err != nil {
		return nil, err
	}
	data, err := b.Encode()
	if err != nil {
		return nil, fault.AsInvalid(err)
	}
	return data, nil
}

// LoadBundle builds what [Executable.Bundle] or `fusec compile -o` wrote, for the device that it was made for. It needs
// no clang. It returns the executable, and the bundle's memory by name; [Cast] gives that a type. The memory is zero,
// unless the bundle has its bytes. Package graphfile also makes the contents that a graph file only described.
//
// A bundle is code, and is to be trusted as far as any kernel is.
func (d *Device) LoadBundle(ctx context.Context, data []byte) (x *Executable, memory map[string]Ptr[byte], err error) {
	b, err := bundle.Decode(data)
	if err != nil {
		return nil, nil, fault.Invalid("%w", err)
	}
	if info := d.Info(); b.Device != info.Name || b.Platform != info.Platform {
		return nil, nil, fault.Invalid("the bundle was made for %q of %q, and this device is %q of %q; compile it again for this one",
			b.Device, b.Platform, info.Name, info.Platform)
	}
	l := &bundleLoader{device: d, memory: map[string]Ptr[byte]{}}
	x, err = l.load(ctx, b)
	if err != nil {
		for _, p := range l.memory {
			p.Free()
		}
		return nil, nil, err
	}
	return x, l.memory, nil
}

type bundleLoader struct {
	device   *Device
	memory   map[string]Ptr[byte]
	programs []*Program
}

// load records the launches as a graph, which then runs as it is.
func (l *bundleLoader) load(ctx context.Context, b *bundle.Bundle) (*Executable, error) {
	for _, m := range b.Buffers {
		if err := l.allocate(ctx, m); err != nil {
			return nil, err
		}
	}
	for i, p := range b.Programs {
		linked := len(p.Link) > 0
		sources := lo.Map(lo.Ternary(linked, p.Link, []bundle.Program{p}), func(part bundle.Program, _ int) Source {
			return Source{Name: fmt.Sprint("program ", i), Text: part.Source, Options: part.Options}
		})
		program, err := l.device.build(ctx, sources, linked, false)
		if err != nil {
			return nil, err
		}
		l.programs = append(l.programs, program)
	}
	g, err := l.record(b.Launches)
	if err != nil {
		return nil, err
	}
	x, err := g.Finalize(ctx, Fuse(Never))
	if err != nil {
		return nil, err
	}
	x.engine.State().ReportAs(b.Report)
	return x, nil
}

func (l *bundleLoader) record(launches []bundle.Launch) (*Graph, error) {
	g := l.device.NewGraph()
	var before []*Node
	for i, launch := range launches {
		c := l.command(launch)
		c.op.Node.Alone, c.op.What, c.op.Where = true, launch.Label, fmt.Sprint("launch ", i)
		n, err := g.Add(c, before...)
		if err != nil {
			return nil, err
		}
		before = []*Node{n}
	}
	return g, nil
}

// control returns the command of a loop or a branch.
func (l *bundleLoader) control(launch bundle.Launch, condition Ptr[byte]) Command {
	body, err := l.record(launch.Body)
	otherwise, other := l.record(launch.Else)
	c := lo.Ternary(launch.Kind == "if", If(condition, body, otherwise), While(condition, int(launch.Limit), body))
	c.op.Err = cmp.Or(err, other, c.op.Err)
	if c.op.Err == nil {
		c.op.Node.Args[0].Size, c.op.Node.Control.Guarded = launch.Size, launch.Guarded
	}
	return c
}

func (l *bundleLoader) allocate(ctx context.Context, m bundle.Buffer) error {
	opts := []AllocOption{Named(m.Name)}
	if m.Internal {
		opts = append(opts, Internal())
	}
	p, err := Alloc[byte](l.device, int(m.Bytes), opts...)
	if err != nil {
		return err
	}
	// Internal memory is refused here, if it is too large, and not once the host has tried to hold its contents.
	l.memory[m.Name] = p
	if err := l.device.exec.Locked(p.at.allocation.Materialize); err != nil || len(m.Contents) == 0 {
		return err
	}
	return p.Write(exec.Unordered(ctx), bytes.Repeat(m.Contents, int(m.Bytes)/len(m.Contents)))
}

func (l *bundleLoader) command(launch bundle.Launch) Command {
	pointer := func(i int) Ptr[byte] { return l.memory[launch.Args[i].Buffer].Add(int(launch.Args[i].Offset)) }
	switch launch.Kind {
	case "while", "if":
		return l.control(launch, pointer(0))
	case "copy":
		return Copy(pointer(0), pointer(1), int(launch.Size))
	case "fill":
		c := Fill(pointer(0), 0, int(launch.Size))
		c.op.Node.Args[1].Bytes = launch.Args[1].Value
		return c
	}
	args := lo.Map(launch.Args, func(a bundle.Arg, i int) any {
		switch {
		case a.Buffer != "":
			return pointer(i)
		case len(a.Value) > 0:
			return Raw(a.Value)
		case a.Local != 0:
			return Local(a.Local)
		}
		return nil
	})
	k, err := l.programs[launch.Program].Kernel(launch.Kernel)
	c := Launch(k, Range{launch.Global, launch.Local, launch.Offset}, args...)
	if err != nil {
		c.op.Err = err
	}
	return c
}
