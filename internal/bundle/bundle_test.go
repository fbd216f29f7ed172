package bundle

import (
	"bytes"
	"strings"
	"testing"
)

const whole = `{"format": "fusec bundle", "version": 1, "device": "d", "platform": "p", "programs": [{"source": "s", "options": ""}],
 "buffers": [{"name": "a", "bytes": 8, "contents": "0100"}, {"name": "b", "bytes": 8, "type": "int", "random": ["0", "9"]}],
 "launches": [{"kind": "kernel", "kernel": "k", "global": [2], "args": [{"buffer": "a"}, {"value": "07"}, {"local": 4}, {}]},
  {"kind": "copy", "size": 4, "args": [{"buffer": "a", "offset": 4}, {"buffer": "b"}]},
  {"kind": "fill", "size": 6, "args": [{"buffer": "b"}, {"value": "abcd"}]}]}`

func TestFaults(t *testing.T) {
	if _, err := Decode([]byte("\ufeff" + whole)); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{`"version": 1`, `"version": 3, "new": 1`, "version 3"},
		{`"version": 1`, `"version": 0`, "no version"},
		{`fusec bundle`, `other`, "not a bundle"},
		{`]}]}`, ``, "damaged"},
		{`"platform"`, `"plattform"`, "plattform"},
		{`"name": "b"`, `"name": "a"`, "name of its own"},
		{`"0100"`, `"010203"`, "first contents"},
		{`"07"`, `"0x"`, "damaged"},
		{`"offset": 4`, `"offset": 5`, "no such bytes"},
		{`{"buffer": "a"}`, `{"buffer": "c"}`, "no buffer"},
		{`"kernel": "k"`, `"kernel": "k", "program": 1`, "no kernel of a program"},
		{`"size": 6`, `"size": 5`, "no fill"},
	} {
		if _, err := Decode([]byte(strings.Replace(whole, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(whole))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := Decode(data)
		if err != nil {
			return
		}
		first, _ := b.Encode()
		b, err = Decode(first)
		if err != nil || !Is(first) {
			t.Fatalf("what was read cannot be read again: %v", err)
		}
		if second, _ := b.Encode(); !bytes.Equal(first, second) {
			t.Fatalf("it changes:\n%s\n%s", first, second)
		}
	})
}
