package exec

import (
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/runtime"
)

// A staging holds what the host writes to internal memory that has none on the device yet. It is kept in pages, by their
// first byte, so that a small write to a vast buffer takes little of the host's memory. All other bytes are zero.
type staging map[int64][]byte

const pageBytes = 1 << 20

// stage keeps data for when the allocation gets its memory, unless it never could. The device is locked.
func (a *Allocation) stage(at int64, data []byte) error {
	if most := a.Device.Info().MaxAllocBytes; a.Buffer.Size > most {
		return fault.Invalid("%s cannot have contents: it needs %d bytes, and the device can allocate %d at once", a.Buffer.Name, a.Buffer.Size, most)
	}
	if a.staged == nil {
		a.staged = staging{}
	}
	for len(data) > 0 {
		start := at - at%pageBytes
		if a.staged[start] == nil {
			a.staged[start] = make([]byte, min(pageBytes, a.Buffer.Size-start))
		}
		n := copy(a.staged[start][at-start:], data)
		at, data = at+int64(n), data[n:]
	}
	return nil
}

func (s staging) read(to []byte, at int64) {
	clear(to)
	for start := at - at%pageBytes; start < at+int64(len(to)); start += pageBytes {
		if page := s[start]; page != nil {
			copy(to[max(start-at, 0):], page[max(at-start, 0):])
		}
	}
}

// upload gives size bytes of device memory these contents, and waits for that.
func (s staging) upload(q *runtime.Queue, to *runtime.Memory, size int64) error {
	if size == 0 {
		return nil
	}
	zeros := runtime.Step{Label: "clearing", To: runtime.Place{Memory: to}, Size: size, Pattern: make([]byte, min(size&-size, 16))}
	if _, err := q.Run([]runtime.Step{zeros}); err != nil {
		return err
	}
	for start, page := range s {
		if err := q.Write(runtime.Place{Memory: to, Offset: start}, page); err != nil {
			return err
		}
	}
	return q.Finish()
}
