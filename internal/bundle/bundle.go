// Package bundle is the format of a finalized graph as a file: its programs, its buffers, and its launches in
// order. docs/bundles.md describes it. A key is never renamed or given another meaning without a new Version.
package bundle

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/fusec/fusec/ir"
)

// What a bundle says that it is.
const (
	Format = "fusec bundle"
	// Version is the latest. A bundle has the first that can hold it: 2 if it has a loop or a branch, and else 1.
	Version = 2
)

// MaxBytes bounds the size of a bundle.
const MaxBytes = 64 << 20

// A Bundle is the whole file.
type Bundle struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Device and Platform name what the code was made for.
	Device   string    `json:"device"`
	Platform string    `json:"platform"`
	Report   Report    `json:"report"`
	Programs []Program `json:"programs"`
	Buffers  []Buffer  `json:"buffers"`
	Launches []Launch  `json:"launches"`
}

// A Report is what the passes did.
type Report struct {
	Commands        int         `json:"commands"`
	Internalized    []string    `json:"internalized"`
	BarriersRemoved int         `json:"barriers_removed"`
	Traffic         int64       `json:"traffic"`
	Remarks         []ir.Remark `json:"remarks"`
}

// A Program is OpenCL C that includes no file; or else several such, to be compiled apart and linked.
type Program struct {
	Source  string    `json:"source"`
	Options string    `json:"options"`
	Link    []Program `json:"link,omitempty"`
}

// A Buffer is an allocation. It starts as zeros, unless one of Contents, Iota and Random says otherwise.
type Buffer struct {
	Name     string `json:"name"`
	Bytes    int64  `json:"bytes"`
	Type     string `json:"type,omitempty"`
	Internal bool   `json:"internal,omitempty"`
	// Contents is repeated until it fills the buffer.
	Contents Bytes `json:"contents,omitempty"`
	Iota     bool  `json:"iota,omitempty"`
	// Random is the two ends of the range, as a graph file has them.
	Random []string `json:"random,omitempty"`
}

// A Launch is a kernel of a program; or else, with no Kernel, a fill or a copy of Size bytes. Its arguments are
// then the destination, and the pattern or the source. Or it is a "while" or an "if", whose one argument is a condition
// of Size bytes.
type Launch struct {
	Kind    string `json:"kind"`
	Label   string `json:"label"`
	Program int    `json:"program"`
	Kernel  string `json:"kernel,omitempty"`
	Global  []int  `json:"global,omitempty"`
	Local   []int  `json:"local,omitempty"`
	Offset  []int  `json:"offset,omitempty"`
	Size    int64  `json:"size,omitempty"`
	Args    []Arg  `json:"args"`
	// Limit is the most trips of a loop. Guarded is set if a trip does nothing once the condition is false.
	Limit   int64    `json:"limit,omitempty"`
	Guarded bool     `json:"guarded,omitempty"`
	Body    []Launch `json:"body,omitempty"`
	Else    []Launch `json:"else,omitempty"`
}

// An Arg is a Buffer, by name; or the bytes of a Value; or Local bytes of local memory; or else a null pointer.
// A kernel's have no Offset.
type Arg struct {
	Buffer string `json:"buffer,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	Value  Bytes  `json:"value,omitempty"`
	Local  int64  `json:"local,omitempty"`
}

// Bytes are written in hexadecimal, in the order that they have in memory.
type Bytes []byte

// MarshalText returns the digits.
func (b Bytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, b), nil }

// UnmarshalText reads the digits.
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.AppendDecode(nil, text)
	return err
}

// Encode returns the bundle's file.
func (b *Bundle) Encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(b); err != nil {
		return nil, err
	}
	if out.Len() > MaxBytes {
		return nil, fmt.Errorf("the bundle would have more than %d MiB; leave large inputs to the run", MaxBytes>>20)
	}
	return out.Bytes(), nil
}

var (
	mark      = []byte("\ufeff")
	signature = regexp.MustCompile(`^\s*\{\s*"format"\s*:\s*"` + Format + `"`)
)

// Is reports whether the start of a file is that of a bundle, of any version.
func Is(start []byte) bool { return signature.Match(bytes.TrimPrefix(start, mark)) }

// Decode reads a bundle, and checks that its parts fit each other.
func Decode(data []byte) (*Bundle, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("a bundle has at most %d MiB", MaxBytes>>20)
	}
	data = bytes.TrimPrefix(data, mark)
	var head struct {
		Format  string
		Version int
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil && Is(data):
		return nil, fmt.Errorf("the bundle is damaged: %w", err)
	case head.Format != Format:
		return nil, errors.New("it is not a bundle, as fusec compile -o writes")
	case head.Version > Version:
		return nil, fmt.Errorf("the bundle has version %d, and this fusec reads up to version %d; upgrade fusec, or compile it again", head.Version, Version)
	}
	b, decoder := &Bundle{}, json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(b)
	if err == nil {
		err = b.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the bundle is damaged: %w", err)
	}
	return b, nil
}

func (b *Bundle) check() error {
	if b.Version < 1 {
		return errors.New("it has no version")
	}
	for i, p := range b.Programs {
		if len(p.Link) > 0 && (p.Source+p.Options != "" || slices.ContainsFunc(p.Link, func(part Program) bool { return part.Link != nil })) {
			return fmt.Errorf("program %d needs either a source, or sources to link", i)
		}
	}
	sizes := map[string]int64{}
	for _, m := range b.Buffers {
		_, twice := sizes[m.Name]
		each := int64(len(m.Contents))
		if m.Name == "" || twice || m.Bytes < 0 || each > 0 && (each > m.Bytes || m.Bytes%each != 0) || len(m.Random) != 0 && len(m.Random) != 2 {
			return fmt.Errorf("the buffer %q needs a name of its own, a size, and first contents that suit that", m.Name)
		}
		sizes[m.Name] = m.Bytes
	}
	return b.checkLaunches(b.Launches, sizes)
}

func (b *Bundle) checkLaunches(launches []Launch, sizes map[string]int64) error {
	for i, l := range launches {
		if err := cmp.Or(l.check(b, sizes), b.checkLaunches(l.Body, sizes), b.checkLaunches(l.Else, sizes)); err != nil {
			return fmt.Errorf("launch %d (%s): %w", i, l.Label, err)
		}
	}
	return nil
}

func (l Launch) check(b *Bundle, sizes map[string]int64) error {
	for _, a := range l.Args {
		size, known := sizes[a.Buffer]
		if a.Buffer != "" && (!known || a.Offset < 0 || l.Size < 0 || a.Offset > size-l.Size || l.Kind == "kernel" && a.Offset != 0) {
			return fmt.Errorf("%q is no buffer, or has no such bytes", a.Buffer)
		}
	}
	tests := b.Version > 1 && len(l.Args) == 1 && l.Args[0].Buffer != "" && ir.Int(l.Size) != ir.Void && l.Args[0].Offset%l.Size == 0
	switch transfers := len(l.Args) == 2 && l.Args[0].Buffer != ""; {
	case l.Kind == "while" && tests && l.Limit >= 0 && l.Else == nil, l.Kind == "if" && tests:
	case l.Body != nil || l.Else != nil:
		return errors.New("it has a body, and is no loop or branch on an integer")
	case l.Kind == "kernel" && l.Program >= 0 && l.Program < len(b.Programs):
	case l.Kind == "copy" && transfers && l.Args[1].Buffer != "":
	case l.Kind == "fill" && transfers && len(l.Args[1].Value) > 0 && l.Size%int64(len(l.Args[1].Value)) == 0:
	default:
		return errors.New("it is no kernel of a program, no copy and no fill")
	}
	return nil
}
