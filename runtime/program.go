package runtime

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/internal/quirk"
)

// A BuildError is a driver's refusal of a program.
type BuildError struct {
	Log    string
	Status error
}

func (e *BuildError) Error() string { return strings.TrimSpace(e.Status.Error() + "\n" + e.Log) }
func (e *BuildError) Unwrap() error { return e.Status }

type programKey struct {
	source, options string
	linked, module  bool
}

// A Program is built source. Those who ask for the same source and options share one.
type Program struct {
	context *Context
	key     programKey
	holders int // guarded by the context's lock
	built   func() error
	handle  cl.Handle
	refused bool
	earlier string // the logs of the sources that were linked
}

// Build returns a program, which the caller must Release. Source that the driver refuses gives a [*BuildError].
func (c *Context) Build(source, options string) (*Program, error) {
	return c.BuildFrom(nil, source, options)
}

// BuildFrom is Build, given what [Program.Binary] gave for the same source, or nil. A program that comes from
// a binary may not know its kernels' parameters.
func (c *Context) BuildFrom(binary []byte, source, options string) (*Program, error) {
	return c.shared(programKey{source: source, options: options}, func(p *Program) error { return p.build(binary) })
}

// BuildModule is Build for SPIR-V, on a device that takes that.
func (c *Context) BuildModule(module []byte, options string) (*Program, error) {
	if !c.Device.SPIRV || len(module) == 0 {
		return nil, errors.New("the device takes no SPIR-V, or the module is empty")
	}
	return c.shared(programKey{source: string(module), options: options, module: true}, func(p *Program) (err error) {
		defer cl.GuardSignals()()
		p.handle, err = cl.CreateProgramWithIL.Create(uintptr(c.handle), uintptr(unsafe.Pointer(&module[0])), uintptr(len(module)))
		if err != nil {
			return err
		}
		return p.compile()
	})
}

// shared returns the program with a key, which is built if there is none.
func (c *Context) shared(key programKey, build func(*Program) error) (*Program, error) {
	if c.handle == 0 {
		return nil, cl.ErrNoObject
	}
	c.mu.Lock()
	p := c.programs[key]
	if p == nil {
		p = &Program{context: c, key: key}
		p.built, c.programs[key] = sync.OnceValue(func() error { return build(p) }), p
	}
	p.holders, c.idle = p.holders+1, slices.DeleteFunc(c.idle, func(q *Program) bool { return q == p })
	c.mu.Unlock()
	if err := p.built(); err != nil {
		p.Release()
		return nil, err
	}
	return p, nil
}

// Refused reports whether the driver did not take the binary that it was given, and built the source instead.
func (p *Program) Refused() bool { return p.refused }

func (p *Program) build(binary []byte) (err error) {
	defer cl.GuardSignals()()
	if len(binary) > 0 {
		p.refused = !p.load(binary)
		if !p.refused {
			return nil
		}
	}
	source := cl.Text(p.key.source)
	p.handle, err = cl.CreateProgramWithSource.Create(uintptr(p.context.handle), 1, uintptr(unsafe.Pointer(&source)), 0)
	if err != nil {
		return err
	}
	return p.compile()
}

var builder sync.Mutex

// takeTurn waits until no other program is being built, if the driver needs that.
func (c *Context) takeTurn() (done func()) {
	if !quirk.BuildsAlone.Of(c.Device.Target) {
		return func() {}
	}
	builder.Lock()
	return builder.Unlock
}

func (p *Program) compile() error {
	defer p.context.takeTurn()()
	err := cl.BuildProgram.Call(uintptr(p.handle), 1, uintptr(unsafe.Pointer(&p.context.Device.id)), uintptr(unsafe.Pointer(cl.Text(p.key.options))), 0, 0)
	if errors.Is(err, cl.BuildProgramFailure) || errors.Is(err, cl.InvalidBuildOptions) {
		return &BuildError{Log: p.Log(), Status: err}
	}
	return err
}

// Log returns what the driver said while it built the program.
func (p *Program) Log() string {
	q := inquiry{function: cl.GetProgramBuildInfo, object: []uintptr{uintptr(p.handle), uintptr(p.context.Device.id)}}
	return p.earlier + q.text(cl.ProgramBuildLog)
}

// idlePrograms is how many programs that nobody holds are kept, in case they are asked for again.
const idlePrograms = 64

// Release gives up the caller's hold on the program.
func (p *Program) Release() {
	c := p.context
	c.mu.Lock()
	defer c.mu.Unlock()
	p.holders--
	if p.holders > 0 {
		return
	}
	// A failure is not kept: an included file may be mended.
	c.idle = append(c.idle, p)
	if p.built() != nil || c.closed {
		c.evict(len(c.idle) - 1)
	} else if len(c.idle) > idlePrograms {
		c.evict(0)
	}
}

// evict releases an idle program. The context is locked.
func (c *Context) evict(i int) {
	p := c.idle[i]
	delete(c.programs, p.key)
	if p.handle != 0 {
		cl.ReleaseProgram.Release(p.handle)
	}
	c.idle = slices.Delete(c.idle, i, i+1)
}

// KernelNames returns the names of the program's kernels.
func (p *Program) KernelNames() ([]string, error) {
	q := about(cl.GetProgramInfo, p.handle)
	return strings.FieldsFunc(q.text(cl.ProgramKernelNames), func(r rune) bool { return r == ';' }), q.err
}
