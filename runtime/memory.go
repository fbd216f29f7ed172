package runtime

import (
	"errors"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
)

// Memory is one allocation, or one image, on the device.
type Memory struct {
	handle, context cl.Handle
	// Address is where shared virtual memory is, for the host and for kernels; 0 for other memory.
	Address uintptr
}

// Alloc allocates memory, whose contents are not defined.
func (c *Context) Alloc(size int64) (*Memory, error) { return c.buffer(size, 0, 0) }

// AllocMappable is Alloc for memory that the host can map with no copy: shared virtual memory if the device has it.
func (c *Context) AllocMappable(size int64) (*Memory, error) {
	if !c.Device.SVM {
		return c.buffer(size, cl.MemAllocHostPtr, 0)
	}
	address := cl.SVMAlloc.Result(uintptr(c.handle), cl.MemReadWrite, uintptr(max(size, 1)), 0)
	if address == 0 {
		return nil, errors.New("clSVMAlloc failed")
	}
	m, err := c.buffer(size, cl.MemUseHostPtr, address) // such a buffer is that very memory
	if err != nil {
		cl.SVMFree.Result(uintptr(c.handle), address)
	}
	return m, err
}

// AllocPinned is Alloc for memory of the host that the driver has locked in place, so that a transfer to it, once it is
// mapped, needs no help from the host.
func (c *Context) AllocPinned(size int64) (*Memory, error) {
	return c.buffer(size, cl.MemAllocHostPtr, 0)
}

func (c *Context) buffer(size int64, flags, address uintptr) (*Memory, error) {
	handle, err := cl.CreateBuffer.Create(uintptr(c.handle), cl.MemReadWrite|flags, uintptr(max(size, 1)), address)
	if err != nil {
		return nil, err
	}
	return &Memory{handle, c.handle, address}, nil
}

// Release frees the memory once the commands that use it have finished. For memory with an Address, they must have.
func (m *Memory) Release() {
	cl.ReleaseMemObject.Release(m.handle)
	if m.Address != 0 {
		cl.SVMFree.Result(uintptr(m.context), m.Address)
	}
}

// Map returns the bytes of some memory for the host to read and write, until it calls unmap.
func (q *Queue) Map(p Place, size int64) (data []byte, unmap func() error, _ error) {
	const blocking = 1
	queue, memory := uintptr(q.handle), uintptr(p.Memory.handle)
	address, err := cl.EnqueueMapBuffer.Create(queue, memory, blocking, cl.MapReadWrite, uintptr(p.Offset), uintptr(size), 0, 0, 0)
	if err != nil {
		return nil, nil, err
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), func() error {
		return errors.Join(cl.EnqueueUnmapMemObject.Call(queue, memory, uintptr(address), 0, 0, 0), q.Finish())
	}, nil
}

// An ImageFormat is a cl_image_format.
type ImageFormat struct{ Order, Type uint32 }

// NewImage allocates an image of two dimensions, or of three if it is more than 1 deep.
func (c *Context) NewImage(format ImageFormat, size [3]int64) (*Memory, error) {
	description := [9]int64{cl.MemObjectImage2D, size[0], size[1]} // a cl_image_desc
	if size[2] > 1 {
		description[0], description[3] = cl.MemObjectImage3D, size[2]
	}
	handle, err := cl.CreateImage.Create(uintptr(c.handle), cl.MemReadWrite, uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&description)), 0)
	if err != nil {
		return nil, err
	}
	return &Memory{handle: handle}, nil
}

// TransferImage reads or writes all of an image, and waits for that.
func (q *Queue) TransferImage(m *Memory, size [3]int64, pixels []byte, write bool) error {
	f, origin := cl.EnqueueReadImage, [3]int64{}
	if write {
		f = cl.EnqueueWriteImage
	}
	const blocking = 1
	return errors.Join(f.Call(uintptr(q.handle), uintptr(m.handle), blocking, uintptr(unsafe.Pointer(&origin)), uintptr(unsafe.Pointer(&size)),
		0, 0, uintptr(unsafe.Pointer(&pixels[0])), 0, 0, 0), q.Finish())
}

// A Sampler is a cl_sampler, which is passed to a kernel as its 8 bytes.
type Sampler uintptr

// NewSampler returns a sampler, given OpenCL's codes for its modes. The caller must Release it.
func (c *Context) NewSampler(normalized, addressing, filter uint32) (Sampler, error) {
	handle, err := cl.CreateSampler.Create(uintptr(c.handle), uintptr(normalized), uintptr(addressing), uintptr(filter))
	return Sampler(handle), err
}

// Release frees the sampler.
func (s Sampler) Release() { cl.ReleaseSampler.Release(cl.Handle(s)) }
