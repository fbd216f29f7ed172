// Package plan turns a graph and a description of a device into a [Plan]: all that it takes to run the graph, as
// plain data. It needs no driver.
//
// For "t = 2x; fence; y = t + a", where t lives only during a run and a may change between runs:
//
//	programs  0: fusec_double(x, t)   1: fusec_add(t, y, a)
//	buffers   0: x, the caller's      1: t, at byte 0 of pool 0      2: y, the caller's
//	steps     0: program 0 on buffers 0, 1
//	          1: a join, after 0
//	          2: program 1 on buffers 1, 2 and slot 1, after 1
//
// Memory and values are named by number, so one Plan serves every run that meets its [Conditions].
package plan

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// A Plan is a graph that is ready to run. It holds no handle of a driver, and is not changed once it is in use.
type Plan struct {
	Conditions Conditions `json:"conditions"`
	// Sizing is set if the Plan holds for a range of sizes.
	Sizing   *Sizing   `json:"sizing,omitempty"`
	Programs []Program `json:"programs"`
	// Buffers starts with those of the graph that was planned, in their order. The rest are scratch memory.
	Buffers []Buffer `json:"buffers"`
	Pools   []Pool   `json:"pools"`
	// Steps may run in the order of the list, or in any other that keeps their edges.
	Steps  []Step `json:"steps"`
	Report Report `json:"report"`
}

// HasScratch reports whether the passes have added any buffer.
func (p *Plan) HasScratch() bool { return len(p.Buffers) > len(p.Conditions.Memory) }

// Conditions are what a run must meet; see [Plan.Admits]. All else that a proof rests on is part of the steps.
type Conditions struct {
	// Device and Platform name what the code was made for.
	Device   string `json:"device"`
	Platform string `json:"platform"`
	// Memory has the bytes of each allocation that a run is given, one for each of the first Buffers. No two overlap.
	Memory []int64 `json:"memory"`
	// Slots has the bytes of each value that a run is given, from slot 1 on; 0 where no step takes the value.
	Slots []int64 `json:"slots"`
}

// A Program is what the driver is given to build: a source, or else several to compile apart and link.
type Program struct {
	// Name is what messages call a user's program.
	Name    string    `json:"name,omitempty"`
	Source  string    `json:"source"`
	Options string    `json:"options"`
	Link    []Program `json:"link,omitempty"`
	// Module, if set, is SPIR-V that stands for the source.
	Module []byte `json:"module,omitempty"`
	// Variant is zero for generated code. A user's source may include files.
	Variant Variant `json:"variant,omitzero"`
}

// Generated reports whether fusec wrote the program.
func (p Program) Generated() bool { return p.Variant.Program == 0 }

// A Variant is a user's program, and what is changed in it. With only Program set, it is as the user built it.
type Variant struct {
	// Program is the [ir.Kernel.Program] of its kernels.
	Program int `json:"program"`
	// Text, unless it is empty, takes the place of the source with the index Unit.
	Unit  int                 `json:"unit,omitempty"`
	Text  string              `json:"text,omitempty"`
	Added numerics.Strictness `json:"added,omitzero"`
}

// A Buffer is memory that steps may name.
type Buffer struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
	// Internal is set if a run leaves the contents undefined.
	Internal bool `json:"internal,omitempty"`
	Traits
	// Used is set if some step names the buffer. If none does, a run needs no memory for it.
	Used bool `json:"used,omitempty"`
	// Place, if set, is where the buffer lives, and it starts each run undefined. If not, it is the caller's allocation.
	Place *Place `json:"place,omitempty"`
	// Follows, if set, gives the bytes at any sizes, and Bytes is the most of those.
	Follows *sizes.Expr `json:"follows,omitempty"`
}

// Traits are what planning must know of an allocation that its [ir.Buffer] does not say.
type Traits struct {
	Lifetime Lifetime `json:"lifetime,omitempty"`
	// Mappable is set for memory that the host can map with no copy.
	Mappable bool `json:"mappable,omitempty"`
}

// A Lifetime says when a buffer exists.
type Lifetime string

// The lifetimes.
const (
	Lasting   Lifetime = ""          // before and after a run
	Transient Lifetime = "transient" // only during a run
	Made      Lifetime = "made"      // from a run on
	Borrowed  Lifetime = "borrowed"  // from a run of another graph on
)

// A Pool is one allocation that belongs to whoever runs the Plan. Buffers take turns in it.
type Pool struct {
	Bytes    int64 `json:"bytes"`
	Mappable bool  `json:"mappable,omitempty"`
}

// A Place is a byte of a pool.
type Place struct {
	Pool   int   `json:"pool"`
	Offset int64 `json:"offset"`
}

// A Kind is the kind of a step.
type Kind string

// The kinds of step. Host, Wait and Signal meet the outside: whoever runs the Plan knows them by their one command.
// The last four enclose the steps between them in the list, which run in that order.
const (
	Kernel Kind = "kernel"
	Copy   Kind = "copy" // Size bytes to the first argument from the second
	Fill   Kind = "fill" // Size bytes at the first argument, with the second as the pattern
	Join   Kind = "join" // does nothing, and carries edges
	Host   Kind = "host" // a task, which may use the buffers that are its arguments
	Wait   Kind = "wait"
	Signal Kind = "signal"
	While  Kind = "while" // the condition is the Size bytes at the first argument; the others are what outlasts a trip
	If     Kind = "if"    // likewise
	Else   Kind = "else"
	End    Kind = "end"
)

// Launches reports whether a step of the kind is work for the device.
func (k Kind) Launches() bool { return k == Kernel || k == Copy || k == Fill }

// Opens reports whether a step of the kind starts a loop or a branch.
func (k Kind) Opens() bool { return k == While || k == If }

// MeetsOutside reports whether a step of the kind is a stage by itself, unless it is in a loop or a branch.
func (k Kind) MeetsOutside() bool { return k == Host || k == Wait || k == Signal }

// A Step is one thing to do.
type Step struct {
	Kind  Kind   `json:"kind"`
	Label string `json:"label"`
	// Commands numbers the nodes of the planned graph whose work the step does.
	Commands []int `json:"commands,omitempty"`
	// After numbers the steps that must have ended, all earlier in the list. It includes the edges that keep apart
	// the buffers which take turns in a pool.
	After []int `json:"after,omitempty"`
	// Stage is that of the step before, or the next; see [Stage].
	Stage int `json:"stage"`
	// Queue numbers the queue that the step should take, so that it may run beside others of its stage.
	Queue int `json:"queue,omitempty"`

	Program int    `json:"program"`
	Kernel  string `json:"kernel,omitempty"`
	Range   Range  `json:"range,omitzero"`
	// UnknownMemory is set for a kernel that may access memory through addresses that it loads.
	UnknownMemory bool  `json:"unknown_memory,omitempty"`
	Size          int64 `json:"size,omitempty"`
	Args          []Arg `json:"args,omitempty"`
	// Extent, if set, gives the global size at any sizes, or first the Size of a copy or a fill. Nil stands for what is fixed.
	Extent []*sizes.Expr `json:"extent,omitempty"`

	// Limit is the most trips of a loop. Guarded is set if a trip does nothing once the condition is false, so that trips may be
	// enqueued before that is known.
	Limit   int64 `json:"limit,omitempty"`
	Guarded bool  `json:"guarded,omitempty"`
}

// A Range is an [ir.Range]. Local is all zero where the driver chooses.
type Range struct {
	Dims   int      `json:"dims"`
	Global [3]int64 `json:"global"`
	Local  [3]int64 `json:"local"`
	Offset [3]int64 `json:"offset"`
}

// An ArgKind is the kind of an argument.
type ArgKind string

// The kinds of argument.
const (
	BufferArg ArgKind = "buffer" // byte Offset of Buffer; a kernel's Offset is 0
	ValueArg  ArgKind = "value"  // Value
	SlotArg   ArgKind = "slot"   // what the run is given for Slot, counted from 1
	SizeArg   ArgKind = "size"   // the low Size bytes of the scalar Slot of the [Sizing], counted from 1
	LocalArg  ArgKind = "local"  // Size bytes of local memory
	NullArg   ArgKind = "null"
)

// An Arg is an argument as a driver takes it.
type Arg struct {
	Kind   ArgKind `json:"kind"`
	Buffer int     `json:"buffer,omitempty"`
	Offset int64   `json:"offset,omitempty"`
	Value  Bytes   `json:"value,omitempty"`
	Slot   int     `json:"slot,omitempty"`
	Size   int64   `json:"size,omitempty"`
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

// A Report is what the passes did, and why they did no more.
type Report struct {
	Commands        int            `json:"commands"`
	Launches        int            `json:"launches"`
	Internalized    []Internalized `json:"internalized"`
	BarriersRemoved int            `json:"barriers_removed"`
	Traffic         int64          `json:"traffic"`
	Remarks         []ir.Remark    `json:"remarks"`
}

// Internalized is an internal buffer, or a range of one, that no launch uses any more.
type Internalized struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// Decode reads what [json.Marshal] wrote of a Plan, and verifies it.
func Decode(data []byte) (*Plan, error) {
	p, decoder := &Plan{}, json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(p); err != nil {
		return nil, fmt.Errorf("reading a plan: %w", err)
	}
	if err := p.Verify(); err != nil {
		return nil, fmt.Errorf("reading a plan: %w", err)
	}
	return p, nil
}
