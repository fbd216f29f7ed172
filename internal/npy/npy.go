// Package npy reads and writes NumPy's array files as raw bytes. The npyio library is not used because it
// has neither half precision nor version 3 of the format.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fusec/fusec/internal/number"
)

const (
	magic       = "\x93NUMPY"
	headerLimit = 1 << 16
)

var (
	descrField   = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w+)['"]`)
	fortranField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	digits       = regexp.MustCompile(`\d+`)
)

// dtype returns NumPy's code for a scalar type, such as "f4".
func dtype(t number.Type) string {
	kind := "i"
	if t.IsFloat() {
		kind = "f"
	} else if t.Scalar[0] == 'u' {
		kind = "u"
	}
	return fmt.Sprint(kind, t.LaneSize())
}

// describe returns the name by which NumPy's users know a dtype.
func describe(code string) string {
	size, err := strconv.Atoi(code[1:])
	if kind := map[byte]string{'i': "int", 'u': "uint", 'f': "float", 'c': "complex"}[code[0]]; kind != "" && err == nil {
		return fmt.Sprint(kind, 8*size)
	}
	if code == "b1" {
		return "bool"
	}
	return "dtype " + code
}

// Write writes count elements, whose lanes are packed in data.
func Write(w io.Writer, t number.Type, count int, data []byte) error {
	shape := fmt.Sprintf("(%d,)", count)
	if t.Lanes > 1 {
		shape = fmt.Sprintf("(%d, %d)", count, t.Lanes)
	}
	header := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': %s, }", dtype(t), shape)
	header += strings.Repeat(" ", 63-(len(magic)+4+len(header))%64) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	_, err := io.Copy(w, io.MultiReader(bytes.NewReader(append(start, header...)), bytes.NewReader(data)))
	return err
}

// Read reads an array of any shape that has the lanes of count elements. It returns them packed, in
// row-major order, lowest byte first. It converts no value, and takes no memory for an array that it refuses.
func Read(r io.Reader, t number.Type, count int) ([]byte, error) {
	header, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	descr, fortran, shapeText := descrField.FindStringSubmatch(header), fortranField.FindStringSubmatch(header), shapeField.FindStringSubmatch(header)
	if descr == nil || fortran == nil || shapeText == nil {
		return nil, errors.New("it does not hold a plain array of numbers")
	}
	var shape []int
	have, want := 1.0, count*t.Lanes
	for _, text := range digits.FindAllString(shapeText[1], -1) {
		size, _ := strconv.Atoi(text) // one that is too large becomes the largest int
		if size != 1 {                // which changes neither the count nor the order
			shape, have = append(shape, size), have*float64(size)
		}
	}
	if descr[2] != dtype(t) || have != float64(want) {
		return nil, fmt.Errorf("it holds %.0f values of %s, and the buffer holds %d of %s", have, describe(descr[2]), want, describe(dtype(t)))
	}
	size := int(t.LaneSize())
	errShort := fmt.Errorf("it ends before its %d values do", want)
	if shorter(r, int64(want*size)) {
		return nil, errShort
	}
	data := make([]byte, want*size)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, errShort
	}
	if descr[1] == ">" {
		for value := range slices.Chunk(data, size) {
			slices.Reverse(value)
		}
	}
	if fortran[1] == "True" {
		return rowMajor(data, size, shape), nil
	}
	return data, nil
}

// shorter reports whether r is known to have less than some bytes left. A pipe does not tell.
func shorter(r io.Reader, need int64) bool {
	s, ok := r.(io.Seeker)
	if !ok {
		return false
	}
	here, err := s.Seek(0, io.SeekCurrent)
	if err != nil {
		return false
	}
	end, err := s.Seek(0, io.SeekEnd)
	_, back := s.Seek(here, io.SeekStart)
	return back != nil || err == nil && end-here < need
}

func readHeader(r io.Reader) (string, error) {
	errFormat := errors.New("it is not a .npy file of version 1, 2 or 3")
	start := make([]byte, len(magic)+2)
	_, err := io.ReadFull(r, start)
	if bytes.HasPrefix(start, []byte("PK")) {
		return "", errors.New("it is a .npz archive; write one array with numpy.save")
	}
	if err != nil || string(start[:len(magic)]) != magic || start[len(magic)] < 1 || start[len(magic)] > 3 {
		return "", errFormat
	}
	length := make([]byte, 4)
	if _, err := io.ReadFull(r, length[:min(2*start[len(magic)], 4)]); err != nil || binary.LittleEndian.Uint32(length) > headerLimit {
		return "", errFormat
	}
	header := make([]byte, binary.LittleEndian.Uint32(length))
	if _, err := io.ReadFull(r, header); err != nil {
		return "", errFormat
	}
	return string(header), nil
}

// rowMajor reorders values in which the first index runs fastest.
func rowMajor(data []byte, size int, shape []int) []byte {
	out := make([]byte, len(data))
	for from := range len(data) / size {
		to, rest := 0, from
		for _, extent := range shape {
			to, rest = to*extent+rest%extent, rest/extent
		}
		copy(out[to*size:], data[from*size:(from+1)*size])
	}
	return out
}
