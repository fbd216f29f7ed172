package fusec

import (
	"context"
	"reflect"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A Channel is the type of each channel of a pixel.
type Channel uint32

// The channel types, with OpenCL's codes. A normalized integer is read as a float from 0 to 1.
const (
	Unorm8  Channel = 0x10d2
	Unorm16 Channel = 0x10d3
	Int32   Channel = 0x10d9
	Uint8   Channel = 0x10da
	Uint32  Channel = 0x10dc
	Half    Channel = 0x10dd
	Float   Channel = 0x10de
)

var (
	channelBytes  = map[Channel]int64{Unorm8: 1, Unorm16: 2, Int32: 4, Uint8: 1, Uint32: 4, Half: 2, Float: 4}
	channelOrders = map[int]uint32{1: 0x10b0, 2: 0x10b2, 4: 0x10b5} // R, RG and RGBA
)

// An Image is an OpenCL image. Kernels that take one run unfused, and are ordered by it as by other memory.
type Image struct {
	allocation *exec.Allocation
	size       [3]int64
}

// NewImage returns an image of 1, 2 or 4 channels, whose pixels are not defined. It has three dimensions
// if it is more than 1 deep, and else two.
func (d *Device) NewImage(channel Channel, channels, width, height, depth int) (*Image, error) {
	const limit = 1 << 17
	if channelBytes[channel] == 0 || channelOrders[channels] == 0 || min(width, height, depth) < 1 || max(width, height, depth) > limit {
		return nil, fault.Invalid("an image has a known channel type, 1, 2 or 4 channels, and sizes from 1 to %d", limit)
	}
	format, size := runtime.ImageFormat{Order: channelOrders[channels], Type: uint32(channel)}, [3]int64{int64(width), int64(height), int64(depth)}
	a, err := d.exec.NewImage(format, size, channelBytes[channel]*int64(channels*width*height*depth))
	if err != nil {
		return nil, err
	}
	return &Image{a, size}, nil
}

func transferImage[T any](ctx context.Context, m *Image, pixels []T, write bool) error {
	if size := m.allocation.Buffer.Size; span[T](len(pixels)) != size || !plain(reflect.TypeFor[T]()) {
		return fault.Invalid("the image has %d bytes, and the slice must have as many, all of numbers", size)
	}
	return m.allocation.TransferImage(ctx, m.size, bytesOf(pixels), write)
}

// WriteImage sets all the pixels, row after row. It waits as [Ptr.Write] does.
func WriteImage[T any](ctx context.Context, m *Image, pixels []T) error {
	return transferImage(ctx, m, pixels, true)
}

// ReadImage gets all the pixels, row after row. It waits as [Ptr.Read] does.
func ReadImage[T any](ctx context.Context, m *Image, pixels []T) error {
	return transferImage(ctx, m, pixels, false)
}

// Free frees the image, once what has been submitted is done with it.
func (m *Image) Free() { Ptr[byte]{pointer{allocation: m.allocation}}.Free() }

// An Addressing says what a sampler reads outside an image.
type Addressing uint32

// The ways of addressing, with OpenCL's codes. The last two need normalized coordinates.
const (
	ClampToEdge    Addressing = 0x1131
	ClampToBorder  Addressing = 0x1132
	Repeat         Addressing = 0x1133
	MirroredRepeat Addressing = 0x1134
)

// A Sampler says how a kernel reads an image. It lasts until its device is closed.
type Sampler struct {
	handle runtime.Sampler
	owner  *exec.Allocation // has no memory, and tells which device the sampler is of
}

// NewSampler returns a sampler that takes coordinates in pixels or from 0 to 1, and the nearest pixel or a blend.
func (d *Device) NewSampler(addressing Addressing, normalized, linear bool) (*Sampler, error) {
	const nearest = 0x1140
	s := &Sampler{owner: &exec.Allocation{Device: d.exec, Buffer: &ir.Buffer{}}}
	err := d.exec.Locked(func() (err error) {
		s.handle, err = d.exec.Context.NewSampler(lo.Ternary[uint32](normalized, 1, 0), uint32(addressing), nearest+lo.Ternary[uint32](linear, 1, 0))
		if err == nil {
			d.exec.Own(s.handle)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}
