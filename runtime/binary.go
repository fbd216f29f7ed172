package runtime

import (
	goruntime "runtime"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
)

// Binary returns the program in the driver's own form, or nil if the driver gives none.
func (p *Program) Binary() []byte {
	defer cl.GuardSignals()()
	q := about(cl.GetProgramInfo, p.handle)
	sizes := ask[uintptr](q, cl.ProgramBinarySizes)
	if q.err != nil || len(sizes) != 1 || sizes[0] == 0 {
		return nil
	}
	var pin goruntime.Pinner
	defer pin.Unpin()
	binary := make([]byte, sizes[0])
	start := &binary[0]
	pin.Pin(start)
	if cl.GetProgramInfo.Call(uintptr(p.handle), cl.ProgramBinaries, unsafe.Sizeof(start), uintptr(unsafe.Pointer(&start)), 0) != nil {
		return nil
	}
	return binary
}

// load makes the program from a binary, and reports whether the driver took that.
func (p *Program) load(binary []byte) bool {
	var pin goruntime.Pinner
	defer pin.Unpin()
	c, size, start := p.context, uintptr(len(binary)), &binary[0]
	pin.Pin(start)
	handle, err := cl.CreateProgramWithBinary.Create(uintptr(c.handle), 1, uintptr(unsafe.Pointer(&c.Device.id)),
		uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&start)), 0)
	if err != nil {
		return false
	}
	p.handle = handle
	if p.compile() != nil {
		cl.ReleaseProgram.Release(handle)
		p.handle = 0
	}
	return p.handle != 0
}
