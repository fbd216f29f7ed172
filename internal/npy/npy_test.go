package npy

import (
	"bytes"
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
		"4 values of int16": file(1, "{'descr': '<i2', 'fortran_order': False, 'shape': (4,)}", ""),
		"ends before":       file(1, "{'descr': '<i2', 'fortran_order': False, 'shape': (6,)}", "a."),
		"plain array":       file(1, "{'descr': [('a', '<i2')], 'fortran_order': False, 'shape': (6,)}", ""),
		"not a .npy file":   file(4, "", ""),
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
