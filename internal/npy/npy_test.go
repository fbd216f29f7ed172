package npy

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec/internal/number"
)

var short2 = number.Type{Scalar: "short", Lanes: 2}

func file(version byte, header, data string) *strings.Reader {
	length := string([]byte{byte(len(header)), 0, 0, 0})[:min(2*version, 4)]
	return strings.NewReader(magic + string([]byte{version, 0}) + length + header + data)
}

func TestRead(t *testing.T) {
	const want = "a.b.c.d.e.f."
	for name, r := range map[string]*strings.Reader{
		"flat":       file(1, "{'descr': '<i2', 'fortran_order': False, 'shape': (6,), }\n", want),
		"big-endian": file(2, "{'descr': '>i2', 'fortran_order': False, 'shape': (3, 2), }\n", ".a.b.c.d.e.f"),
		"Fortran":    file(3, "{'shape': (2, 3), 'descr': '<i2', 'fortran_order': True}\n", "a.d.b.e.c.f."),
	} {
		if got, err := Read(r, short2, 3); string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for want, r := range map[string]*strings.Reader{
		"6 values of float64, and the buffer holds 6 of int16": file(1, "{'descr': '<f8', 'fortran_order': False, 'shape': (6,)}", ""),
		"4 values of int16":  file(1, "{'descr': '<i2', 'fortran_order': False, 'shape': (4,)}", ""),
		"ends before":        file(1, "{'descr': '<i2', 'fortran_order': False, 'shape': (6,)}", "a."),
		"plain array":        file(1, "{'descr': [('a', '<i2')], 'fortran_order': False, 'shape': (6,)}", ""),
		".npz archive":       strings.NewReader("PK\x03\x04 and so on"),
		"6 values of bool":   file(1, "{'descr': '|b1', 'fortran_order': False, 'shape': (6,)}", ""),
		"6 values of uint16": file(1, "{'descr': '<u2', 'fortran_order': False, 'shape': (6,)}", "a.b.c.d.e.f."),
		"version 1, 2 or 3":  strings.NewReader(magic + "\x02\x00\xff\xff\xff\xff"),
		"not a .npy file":    file(4, "", ""),
	} {
		if _, err := Read(r, short2, 3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWrite(t *testing.T) {
	var b bytes.Buffer
	if err := Write(&b, short2, 1, []byte("a.b.")); err != nil {
		t.Fatal(err)
	}
	const header = "\x93NUMPY\x01\x00v\x00{'descr': '<i2', 'fortran_order': False, 'shape': (1, 2), }"
	if want := header + strings.Repeat(" ", 127-len(header)) + "\na.b."; b.String() != want {
		t.Errorf("got %q", b.String())
	}
}

func TestReadFortranOfThreeDimensions(t *testing.T) {
	r := file(1, "{'descr': '|u1', 'fortran_order': True, 'shape': (2L, 1L, 3L, 2L), }", "agciekbhdjfl")
	if got, err := Read(r, number.Type{Scalar: "uchar", Lanes: 1}, 12); string(got) != "abcdefghijkl" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadOneValueWithNoShape(t *testing.T) {
	r := file(1, "{'descr': '>f2', 'fortran_order': False, 'shape': (), }", "ab")
	if got, err := Read(r, number.Type{Scalar: "half", Lanes: 1}, 1); string(got) != "ba" {
		t.Errorf("got %q, %v", got, err)
	}
}

// FuzzRead requires that what is read is the file's own values, in some order, and reads back once written.
func FuzzRead(f *testing.F) {
	for i, header := range []string{"'<i2', 'fortran_order': False, 'shape': (6,)", "'>i2', 'fortran_order': True, 'shape': (3, 1, 2)", "'=i2', 'fortran_order': True, 'shape': (0, 9)"} {
		data, _ := io.ReadAll(file(byte(i+1), "{'descr': "+header+"}\n", "a.b.c.d.e.f."))
		f.Add(data, uint8(3*(1-i/2)))
	}
	f.Fuzz(func(t *testing.T, data []byte, count uint8) {
		got, err := Read(bytes.NewReader(data), short2, int(count))
		if err != nil {
			return
		}
		r := bytes.NewReader(data)
		_, _ = readHeader(r)
		own := data[len(data)-r.Len():][:4*int(count)]
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(own))) {
			t.Errorf("%q became %q", own, got)
		}
		var b bytes.Buffer
		_ = Write(&b, short2, int(count), got)
		if again, err := Read(&b, short2, int(count)); err != nil || !bytes.Equal(again, got) {
			t.Errorf("%q reads back as %q, %v", got, again, err)
		}
	})
}
