package runtime

import (
	"errors"
	"strings"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
	"github.com/fusec/fusec/internal/options"
)

// separator parts the units of a linked program in its key. No C string has one.
const separator = "\x00"

// Link is Build for sources that are compiled apart, each with the options of the same index, and then linked.
func (c *Context) Link(sources, options []string) (*Program, error) {
	if len(sources) == 0 || len(sources) != len(options) {
		return nil, errors.New("linking takes some sources, and options for each")
	}
	key := programKey{source: strings.Join(sources, separator), options: strings.Join(options, separator), linked: true}
	return c.shared(key, func(p *Program) error { return p.link(sources, options) })
}

func (p *Program) link(sources, flags []string) (err error) {
	defer cl.GuardSignals()()
	c := p.context
	defer c.takeTurn()()
	var objects []cl.Handle
	for i, text := range sources {
		object := &Program{context: c}
		source := cl.Text(text)
		object.handle, err = cl.CreateProgramWithSource.Create(uintptr(c.handle), 1, uintptr(unsafe.Pointer(&source)), 0)
		if err != nil {
			return err
		}
		defer cl.ReleaseProgram.Release(object.handle)
		err = cl.CompileProgram.Call(uintptr(object.handle), 1, uintptr(unsafe.Pointer(&c.Device.id)), uintptr(unsafe.Pointer(cl.Text(flags[i]))), 0, 0, 0, 0, 0)
		if err != nil {
			return &BuildError{Log: options.Renumber(object.Log(), text), Status: err}
		}
		if log := object.Log(); log != "" {
			p.earlier += log + "\n"
		}
		objects = append(objects, object.handle)
	}
	// Given any options, even "", PoCL forgets -cl-kernel-arg-info; and Intel's runtime refuses that one here.
	p.handle, err = cl.LinkProgram.Create(uintptr(c.handle), 1, uintptr(unsafe.Pointer(&c.Device.id)), 0,
		uintptr(len(objects)), uintptr(unsafe.Pointer(&objects[0])), 0, 0)
	if err != nil {
		return &BuildError{Log: p.Log(), Status: err}
	}
	return nil
}
